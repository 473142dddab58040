/*
 * Walks a forest. A row goes down several trees in step, with no branch that depends on its values,
 * so that the loads overlap. Those trees then serve the block's other rows from the cache.
 */
#include "ops/ml/forest.h"

#include "runtime/tensor/wide.h"

#include <math.h>

enum {
    LANES = 8,
    NODES_PER_COST = 4, /* a row meets only a few of a tree's nodes */
};

void rn_forest_describe(size_t node_count, int64_t feature_count, rn_score_spec *scoring)
{
    size_t most_columns = 1 + RN_MIN(node_count, 2 * (size_t)RN_MAX(feature_count, 0));
    scoring->workspace = most_columns * RN_ROW_BLOCK;
    scoring->cost = node_count / NODES_PER_COST;
}

rn_status rn_forest_check(const void *prepared, size_t feature_count)
{
    const rn_forest *forest = prepared;
    if (feature_count < forest->feature_count) {
        return RN_FAIL(RN_BAD_INPUT, "the trees need %zu features, but a row has %zu",
                       forest->feature_count, feature_count);
    }
    return RN_OK;
}

static void read_columns(const rn_forest *forest, const rn_row_block *block, size_t row)
{
    size_t start = (block->first_row + row) * block->feature_count;
    double *values = block->workspace + row * forest->column_count;

    values[0] = 0;
    for (size_t i = 1; i < forest->column_count; i++) {
        double value = rn_wide_get(block->input, start + forest->columns[i].feature);
        values[i] = forest->columns[i].lowers_nan && isnan(value) ? -INFINITY : value;
    }
}

static bool is_member(const rn_forest *forest, const rn_forest_node *node, const double *values)
{
    double value = values[node->column % RN_NAN_IS_MEMBER];
    if (isnan(value)) {
        return (node->column & RN_NAN_IS_MEMBER) != 0;
    }

    const double *members = forest->members + node->members.first;
    size_t count = node->members.count;
    while (count > 1) {
        size_t half = count / 2;
        members += members[half] <= value ? half : 0;
        count -= half;
    }
    return count == 1 && *members == value;
}

/* Takes each lane from its root to its leaf. */
static inline void descend(const rn_forest *forest, const double *values, uint32_t places[LANES],
                           bool tests_members)
{
    const rn_forest_node *nodes = forest->nodes;

    for (uint32_t moved = 1; moved != 0;) {
        moved = 0;
#pragma GCC unroll 8
        for (size_t i = 0; i < LANES; i++) {
            const rn_forest_node *node = &nodes[places[i]];
            bool passes = tests_members && (node->column & RN_TESTS_MEMBERS) != 0
                              ? is_member(forest, node, values)
                              : values[node->column] <= node->threshold;

            uint32_t next = node->next + !passes;
            moved |= next ^ places[i];
            places[i] = next;
        }
    }
}

static inline void cast_votes(const rn_forest *forest, uint32_t leaf, double *scores)
{
    rn_forest_range range = forest->leaf_votes[leaf];
    const rn_forest_vote *vote = forest->votes + range.first;

    for (const rn_forest_vote *end = vote + range.count; vote < end; vote++) {
        double *score = &scores[vote->target];
        if (forest->aggregate == RN_AGGREGATE_MIN) {
            *score = fmin(*score, vote->weight);
        } else if (forest->aggregate == RN_AGGREGATE_MAX) {
            *score = fmax(*score, vote->weight);
        } else {
            *score += vote->weight;
        }
    }
}

static void score_trees(const rn_forest *forest, const rn_row_block *block, size_t first_tree)
{
    size_t count = RN_MIN(forest->tree_count - first_tree, LANES);

    for (size_t row = 0; row < block->row_count; row++) {
        const double *values = block->workspace + row * forest->column_count;
        uint32_t places[LANES];
        for (size_t i = 0; i < LANES; i++) {
            places[i] = (uint32_t)(first_tree + RN_MIN(i, count - 1));
        }

        if (forest->tests_members) {
            descend(forest, values, places, true);
        } else {
            descend(forest, values, places, false);
        }
        for (size_t i = 0; i < count; i++) {
            cast_votes(forest, places[i], block->scores + row * block->width);
        }
    }
}

void rn_forest_score(const rn_forest *forest, const rn_row_block *block)
{
    /* Any vote takes the place of a NaN in fmin and fmax. */
    bool picks = forest->aggregate == RN_AGGREGATE_MIN || forest->aggregate == RN_AGGREGATE_MAX;
    size_t score_count = block->row_count * block->width;
    for (size_t i = 0; i < score_count; i++) {
        block->scores[i] = picks ? NAN : 0;
    }

    for (size_t row = 0; row < block->row_count; row++) {
        read_columns(forest, block, row);
    }
    for (size_t tree = 0; tree < forest->tree_count; tree += LANES) {
        score_trees(forest, block, tree);
    }

    for (size_t i = 0; i < score_count; i++) {
        if (picks && isnan(block->scores[i])) {
            block->scores[i] = 0;
        } else if (forest->aggregate == RN_AGGREGATE_AVERAGE) {
            block->scores[i] /= (double)RN_MAX(forest->tree_count, 1);
        }
    }
}
