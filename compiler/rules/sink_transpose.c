/*
 * Rules that merge Transposes, and sink one below a node that can work in the source's layout. The
 * layout rule wraps each convolution in a pair of them; once they have sunk, the pairs between
 * convolutions cancel, and the whole region is channels-last.
 */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/movement/concat.h"

enum {
    SOURCE,
    TRANSPOSED,
};

enum {
    MOST_INPUTS = 32
};

static bool is_transposed(const rn_value *value)
{
    return value != NULL && value->producer != NULL && value->producer->op->id == RN_ID(transpose);
}

static rn_value *merge_transposes(rn_rewrite *rewrite)
{
    rn_permutation first = rn_permutation_of(rewrite->values[TRANSPOSED]->producer);
    rn_permutation both = rn_permutation_of(rewrite->root);
    for (int axis = 0; axis < both.rank; axis++) {
        both.at[axis] = first.at[both.at[axis]];
    }
    return rn_emit_transpose(rewrite, rewrite->values[SOURCE], &both);
}

static rn_value *drop_idle_transpose(rn_rewrite *rewrite)
{
    rn_permutation permutation = rn_permutation_of(rewrite->root);
    for (int axis = 0; axis < permutation.rank; axis++) {
        if (permutation.at[axis] != axis) {
            return NULL;
        }
    }
    return rewrite->values[SOURCE];
}

const rn_rule rn_transpose_rules[] = {
    {
        .name = "idle-transpose",
        .pattern = RN_OP(transpose, RN_VAR(SOURCE)),
        .build = drop_idle_transpose,
    },
    {
        .name = "merge-transposes",
        .pattern = RN_OP(transpose, RN_SHARED_OP_AS(TRANSPOSED, transpose, RN_VAR(SOURCE))),
        .build = merge_transposes,
    },
    {0},
};

/* `fact` with axes of size 1 put in front, as broadcasting does. */
static rn_fact at_rank(const rn_fact *fact, int rank)
{
    rn_fact raised = {.dtype = fact->dtype, .rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        int own = axis - (rank - fact->rank);
        raised.shape[axis] = own >= 0 ? fact->shape[own] : rn_dim_int(1);
    }
    return raised;
}

static bool is_transposed_by(const rn_node *node, const rn_permutation *permutation)
{
    if (node == NULL || node->op->id != RN_ID(transpose)) {
        return false;
    }
    rn_permutation own = rn_permutation_of(node);
    return rn_permutation_same(&own, permutation);
}

/* What it takes to get a node's inputs into the layout of one Transpose's source. */
typedef struct {
    int saved;  /* Transposes that only this node needed */
    int reused; /* Transposes the other way that the graph has already */
    int added;
} sinking_cost;

/* Whether `value` is transposed so for another node's sake. The search is kept short. */
static bool has_lasting_transpose(const rn_value *value, const rn_permutation *permutation,
                                  const rn_node *sinking)
{
    enum {
        MOST_USES = 64
    };

    const rn_use *use = value->uses;
    for (int i = 0; i < MOST_USES && use != NULL; i++, use = use->next) {
        if (is_transposed_by(use->node, permutation)) {
            const rn_value *transposed = use->node->outputs[0];
            return transposed->use_count > 1 ||
                   (transposed->uses != NULL && transposed->uses->node != sinking);
        }
    }
    return false;
}

static void add_cost(sinking_cost *cost, const rn_node *node, int index,
                     const rn_permutation *permutation)
{
    const rn_value *value = node->inputs[index];
    if (value == NULL || value->fact.data != NULL) {
        return;
    }
    if (is_transposed_by(value->producer, permutation)) {
        cost->saved += value->use_count == 1;
        return;
    }

    rn_permutation inverse = rn_permutation_inverse(permutation);
    rn_fact raised = at_rank(&value->fact, permutation->rank);
    if (rn_permutation_is_free(&inverse, &raised)) {
        return;
    }

    bool is_there = has_lasting_transpose(value, &inverse, node);
    cost->reused += is_there;
    cost->added += !is_there;
}

static rn_value *undo(rn_rewrite *rewrite, rn_value *value, const rn_permutation *permutation)
{
    if (value != NULL && is_transposed_by(value->producer, permutation)) {
        return value->producer->inputs[0];
    }
    if (value == NULL || rn_fact_count(&value->fact) == 1) {
        return value;
    }

    rn_permutation inverse = rn_permutation_inverse(permutation);
    rn_fact raised = at_rank(&value->fact, permutation->rank);
    if (!rn_permutation_is_free(&inverse, &raised)) {
        value = rn_emit_reshape(rewrite, value, raised.shape, raised.rank);
        return rn_emit_transpose(rewrite, value, &inverse);
    }

    /* A Transpose here could be the very one that this node is sunk below next, and so for ever. */
    rn_dim shape[RN_MAX_RANK];
    for (int axis = 0; axis < raised.rank; axis++) {
        shape[axis] = raised.shape[inverse.at[axis]];
    }
    return rn_emit_unit_reshape(rewrite, value, shape, raised.rank);
}

/* Finds a transposed input whose permutation the other inputs can follow cheaply. */
static bool find_shared_permutation(const rn_node *node, bool must_be_full_size,
                                    rn_permutation *permutation)
{
    for (int i = 0; i < node->input_count && node->input_count <= MOST_INPUTS; i++) {
        const rn_value *input = node->inputs[i];
        if (!is_transposed(input) || input->fact.data != NULL ||
            (must_be_full_size && !rn_fact_same_shape(&input->fact, &node->outputs[0]->fact))) {
            continue;
        }

        *permutation = rn_permutation_of(input->producer);
        sinking_cost cost = {0};
        for (int j = 0; j < node->input_count; j++) {
            add_cost(&cost, node, j, permutation);
        }

        /* Bringing in other Transposes must be a strict gain, or it could be undone in turn. */
        if (cost.saved > cost.added || cost.added + cost.reused == 0) {
            return true;
        }
    }
    return false;
}

static rn_value *rebuild_on_sources(rn_rewrite *rewrite, const void *params,
                                    const rn_permutation *permutation)
{
    const rn_node *node = rewrite->root;

    rn_value *inputs[MOST_INPUTS];
    for (int i = 0; i < node->input_count; i++) {
        inputs[i] = undo(rewrite, node->inputs[i], permutation);
    }

    rn_value *result = rn_rewrite_emit(rewrite, node->op, params, inputs, node->input_count);
    return rn_emit_transpose_for(rewrite, node->outputs[0], result, permutation);
}

static rn_value *sink_below_elementwise(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    rn_permutation permutation;

    if ((node->op->flags & RN_OP_ELEMENTWISE) == 0 || node->output_count > 1 ||
        !find_shared_permutation(node, true, &permutation)) {
        return NULL;
    }
    return rebuild_on_sources(rewrite, node->params, &permutation);
}

static rn_value *concat_sources(rn_rewrite *rewrite, const rn_permutation *permutation)
{
    rn_concat_params params = *(const rn_concat_params *)rewrite->root->params;
    params.axis = permutation->at[rn_axis(params.axis, permutation->rank)];
    return rebuild_on_sources(rewrite, &params, permutation);
}

static rn_value *sink_below_concat(rn_rewrite *rewrite)
{
    rn_permutation permutation;
    bool is_cheap = find_shared_permutation(rewrite->root, false, &permutation);
    return is_cheap ? concat_sources(rewrite, &permutation) : NULL;
}

/* A cache that comes in with its growing axis outermost: there, a Concat only appends to it. */
static bool extends_outermost_axis(const rn_match *match)
{
    const rn_value *cache = match->values[SOURCE];
    const rn_concat_params *params = match->root->params;
    rn_permutation permutation = rn_permutation_of(match->values[TRANSPOSED]->producer);
    int axis = permutation.at[rn_axis(params->axis, permutation.rank)];

    return cache->is_graph_input && match->root->input_count <= MOST_INPUTS &&
           !rn_dim_is_int(cache->fact.shape[axis]) &&
           rn_dim_is(rn_dim_product(match->graph->dims, cache->fact.shape, axis), 1);
}

static rn_value *append_to_cache(rn_rewrite *rewrite)
{
    rn_permutation permutation = rn_permutation_of(rewrite->values[TRANSPOSED]->producer);
    return concat_sources(rewrite, &permutation);
}

const rn_rule rn_cache_rules[] = {
    {
        .name = "append-to-cache",
        .pattern = RN_OP(concat, RN_OP_AS(TRANSPOSED, transpose, RN_VAR(SOURCE)), RN_REST),
        .where = extends_outermost_axis,
        .build = append_to_cache,
    },
    {0},
};

const rn_rule rn_sink_rules[] = {
    {
        .name = "sink-transpose-below-elementwise",
        .pattern = RN_ANY_OP_AS(RN_NO_SLOT, RN_REST),
        .build = sink_below_elementwise,
    },
    {
        .name = "sink-transpose-below-concat",
        .pattern = RN_OP(concat, RN_REST),
        .build = sink_below_concat,
    },
    {0},
};
