/* Choosing the lengths, and arithmetic on places. */
#include "compiler/rules/per_query/places.h"

#include "compiler/analysis/axes.h"
#include "ops/shared/operators.h"
#include "runtime/stream/plan/position.h"

#include <math.h>
#include <string.h>

/* Every short signal, and then ever longer ones that leave different remainders. */
static const int64_t query_counts[RN_SAMPLE_COUNT] = {
    1, 2, 3, 4, 5, 6, 7, 8, 11, 17, 30, 53, 100, 199, 450, 1021, 4099, 65539,
};

/* With fewer lengths than this, different polynomials could agree on all. */
enum {
    FEWEST_SAMPLES = 6
};

static int64_t least_length_for(rn_dim queries, int64_t count)
{
    int64_t too_short = -1;
    int64_t enough = RN_MAX_SYMBOL;

    while (enough - too_short > 1) {
        int64_t trial = RN_MIN(2 * too_short + 2, (too_short + enough) / 2);
        *(rn_at_length(queries, trial) >= count ? &enough : &too_short) = trial;
    }
    return enough;
}

/* How many of a table's two ends a slice of it has come to. */
static int ends_reached(const rn_slice_axis *cut, int64_t size, int64_t length)
{
    int64_t start = rn_at_length(cut->start, length);
    return (start == 0) + (rn_at_length(cut->length, length) == size - start);
}

/* Leaves out the lengths for which a Slice would take more of a table than there is. */
static void fit_table(const rn_graph *graph, const rn_node *slice, const rn_sampled *lengths,
                      int *count)
{
    const rn_fact *table = &slice->inputs[0]->fact;
    rn_slice_axis axes[RN_MAX_RANK];
    if (!rn_fact_is_fixed(table) || !rn_node_slice_axes(slice, graph->dims, axes)) {
        return;
    }

    for (int axis = 0; axis < table->rank; axis++) {
        int64_t size = table->shape[axis].constant;
        const rn_slice_axis *cut = &axes[axis];

        for (int i = FEWEST_SAMPLES; i < *count && !rn_dim_is_int(cut->length); i++) {
            /* Far past a table's start, a bound counts from its end, and may look sound again. */
            double growth = (double)query_counts[i] / (double)query_counts[i - 1];
            double wanted = growth * (double)rn_at_length(cut->length, lengths->at[i - 1]);
            bool fits = wanted < (double)size && ends_reached(cut, size, lengths->at[i]) ==
                                                     ends_reached(cut, size, lengths->at[0]);
            *count = fits ? *count : i;
        }
    }
}

static int count_usable_lengths(const rn_graph *graph, const rn_sampled *lengths)
{
    int count = RN_SAMPLE_COUNT;
    for (const rn_node *node = graph->first; node != graph->sink; node = node->next) {
        if (node->op->id == RN_ID(slice)) {
            fit_table(graph, node, lengths, &count);
        }
    }
    return count;
}

bool rn_score_grid_init(rn_score_grid *grid, const rn_graph *graph, rn_dim queries, rn_dim keys)
{
    *grid = (rn_score_grid){0};
    for (int i = 0; i < RN_SAMPLE_COUNT; i++) {
        grid->lengths.at[i] = least_length_for(queries, query_counts[i]);
    }
    for (int i = count_usable_lengths(graph, &grid->lengths); i < RN_SAMPLE_COUNT; i++) {
        grid->lengths.at[i] = grid->lengths.at[i - 1];
    }

    grid->queries = rn_sample(grid, queries);
    grid->keys = rn_sample(grid, keys);
    rn_sampled lead = rn_sampled_multiply_add(grid, grid->queries, rn_sampled_int(-1), grid->keys);
    grid->lead = lead.at[0];
    return !grid->has_failed && grid->queries.at[FEWEST_SAMPLES - 1] >= FEWEST_SAMPLES &&
           rn_sampled_is_fixed(lead) && grid->lead >= 0;
}

rn_sampled rn_sampled_int(int64_t number)
{
    rn_sampled result;
    for (int i = 0; i < RN_SAMPLE_COUNT; i++) {
        result.at[i] = number;
    }
    return result;
}

rn_sampled rn_sample(rn_score_grid *grid, rn_dim formula)
{
    rn_sampled result;
    for (int i = 0; i < RN_SAMPLE_COUNT; i++) {
        result.at[i] = rn_at_length(formula, grid->lengths.at[i]);
        grid->has_failed |= result.at[i] == RN_UNBOUNDED;
    }
    return result;
}

rn_sampled rn_sampled_multiply_add(rn_score_grid *grid, rn_sampled left, rn_sampled right,
                                   rn_sampled addend)
{
    rn_sampled result;
    for (int i = 0; i < RN_SAMPLE_COUNT; i++) {
        grid->has_failed |= __builtin_mul_overflow(left.at[i], right.at[i], &result.at[i]);
        grid->has_failed |= __builtin_add_overflow(result.at[i], addend.at[i], &result.at[i]);
    }
    return result;
}

bool rn_sampled_same(rn_sampled one, rn_sampled other)
{
    return memcmp(one.at, other.at, sizeof one.at) == 0;
}

bool rn_sampled_is(rn_sampled sampled, int64_t number)
{
    return rn_sampled_same(sampled, rn_sampled_int(number));
}

bool rn_sampled_is_fixed(rn_sampled sampled)
{
    return rn_sampled_is(sampled, sampled.at[0]);
}

rn_place rn_place_make(int64_t per_query, int64_t per_key, rn_sampled offset)
{
    return (rn_place){rn_sampled_int(per_query), rn_sampled_int(per_key), offset, .outer = 1,
                      .inner = 1};
}

rn_place rn_place_multiply_add(rn_score_grid *grid, const rn_place *place, rn_sampled factor,
                               const rn_place *addend)
{
    return (rn_place){
        .per_query = rn_sampled_multiply_add(grid, place->per_query, factor, addend->per_query),
        .per_key = rn_sampled_multiply_add(grid, place->per_key, factor, addend->per_key),
        .offset = rn_sampled_multiply_add(grid, place->offset, factor, addend->offset),
        .outer = 1,
        .inner = 1,
    };
}

bool rn_place_has_slopes(const rn_place *place, int64_t per_query, int64_t per_key)
{
    return rn_sampled_is(place->per_query, per_query) && rn_sampled_is(place->per_key, per_key);
}

bool rn_place_same(const rn_place *one, const rn_place *other)
{
    return rn_sampled_same(one->per_query, other->per_query) &&
           rn_sampled_same(one->per_key, other->per_key) &&
           rn_sampled_same(one->offset, other->offset) && one->outer == other->outer &&
           one->inner == other->inner && one->overflows == other->overflows;
}

static rn_sampled place_at(rn_score_grid *grid, const rn_place *place, rn_sampled query,
                           rn_sampled key)
{
    rn_sampled row_start = rn_sampled_multiply_add(grid, place->per_query, query, place->offset);
    return rn_sampled_multiply_add(grid, place->per_key, key, row_start);
}

bool rn_place_is_within(rn_score_grid *grid, const rn_place *place, rn_sampled size)
{
    /* The pairs form a polygon, with corners in the first and last row and where it bends. */
    rn_sampled rows[3] = {0};
    rn_sampled last_keys[3];
    for (int i = 0; i < RN_SAMPLE_COUNT; i++) {
        int64_t last_key = grid->keys.at[i] - 1;
        rows[2].at[i] = grid->queries.at[i] - 1;
        rows[1].at[i] = rn_clamp(last_key - grid->reach, 0, rows[2].at[i]);
        for (size_t row = 0; row < RN_COUNT_OF(rows); row++) {
            last_keys[row].at[i] = RN_MIN(rows[row].at[i] + grid->reach, last_key);
        }
    }

    bool holds = true;
    for (size_t row = 0; row < RN_COUNT_OF(rows); row++) {
        rn_sampled first = place_at(grid, place, rows[row], rn_sampled_int(0));
        rn_sampled last = place_at(grid, place, rows[row], last_keys[row]);
        for (int i = 0; i < RN_SAMPLE_COUNT; i++) {
            holds &= RN_MIN(first.at[i], last.at[i]) >= 0 &&
                     RN_MAX(first.at[i], last.at[i]) < size.at[i];
        }
    }
    return holds;
}

void rn_place_split(rn_score_grid *grid, const rn_place *place, rn_sampled size, rn_place *row,
                    rn_place *column)
{
    /* The longest signal tells the row's slopes most clearly from the column's. */
    const int longest = RN_SAMPLE_COUNT - 1;
    int64_t width = RN_MAX(size.at[longest], 1);
    int64_t per_query = llround((double)place->per_query.at[longest] / (double)width);
    int64_t per_key = llround((double)place->per_key.at[longest] / (double)width);
    int64_t first_row = rn_floor_div(place->offset.at[longest], width);

    rn_sampled back = rn_sampled_multiply_add(grid, size, rn_sampled_int(-1), rn_sampled_int(0));
    *row = rn_place_make(per_query, per_key, rn_sampled_int(first_row));
    *column = rn_place_multiply_add(grid, row, back, place);
    if (!rn_place_is_within(grid, column, size)) {
        *row = rn_place_make(0, 0, rn_sampled_int(0));
        *column = rn_place_multiply_add(grid, row, back, place);
        column->overflows = true;
    }
}
