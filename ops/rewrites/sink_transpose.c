/*
 * Rules that merge Transposes, and sink one below a node that can work in the source's layout. The
 * layout rule wraps each convolution in a pair of them; once they have sunk, the pairs between
 * convolutions cancel, and the whole region is channels-last.
 */
#include "ops/movement/concat.h"
#include "ops/movement/gather.h"
#include "ops/movement/pad.h"
#include "ops/movement/resize.h"
#include "ops/movement/slice.h"
#include "ops/movement/split.h"
#include "ops/reduce/reduce.h"
#include "ops/rewrites/emit.h"
#include "ops/rewrites/rules.h"

enum {
    SOURCE,
    TRANSPOSED,
    ROOT
};

enum {
    MOST_INPUTS = 32
};

static bool is_transposed(const rn_value *value)
{
    return value != NULL && value->producer != NULL && value->producer->op == &rn_op_transpose;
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
    if (node == NULL || node->op != &rn_op_transpose) {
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
    return rn_emit_reshape(rewrite, value, shape, raised.rank);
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

/* The rest sink the Transpose of input 0, which the pattern has put in TRANSPOSED. */

static rn_permutation sunk_permutation(const rn_rewrite *rewrite)
{
    return rn_permutation_of(rewrite->values[TRANSPOSED]->producer);
}

/* The root on the Transpose's source, with one more input replaced unless its index is 0. */
static rn_node *emit_on_source(rn_rewrite *rewrite, const void *params, int index, rn_value *input)
{
    const rn_node *node = rewrite->root;

    rn_value *inputs[MOST_INPUTS];
    for (int i = 0; i < node->input_count; i++) {
        inputs[i] = i == index ? input : node->inputs[i];
    }
    inputs[0] = rewrite->values[SOURCE];

    rn_node_spec spec = {.op = node->op, .params = params, .inputs = inputs};
    spec.input_count = node->input_count;
    spec.output_count = node->output_count;
    return rn_rewrite_emit_node(rewrite, &spec);
}

/* Transposes a new node's outputs, which lack the source's axes whose bits are set in `removed`. */
static rn_value *restore(rn_rewrite *rewrite, const rn_node *made, unsigned removed)
{
    if (made == NULL) {
        return NULL;
    }

    rn_permutation whole = sunk_permutation(rewrite);
    rn_permutation rest = {0};
    for (int axis = 0; axis < whole.rank; axis++) {
        unsigned bit = 1U << whole.at[axis];
        if ((removed & bit) == 0) {
            rest.at[rest.rank++] = whole.at[axis] - __builtin_popcount(removed & (bit - 1));
        }
    }

    rn_value *const *old = rewrite->root->outputs;
    for (int i = 1; i < made->output_count; i++) {
        rn_value *output = rn_emit_transpose_for(rewrite, old[i], made->outputs[i], &rest);
        rn_rewrite_replace(rewrite, old[i], output);
    }
    return rn_emit_transpose_for(rewrite, old[0], made->outputs[0], &rest);
}

/*
 * The source's axes for a list of the root's, which stands for the first `fallback_count` when it
 * is absent or empty. NULL when the list is not constant. `mask` may be NULL.
 */
static rn_value *source_axes(rn_rewrite *rewrite, const rn_value *axes, int64_t fallback_count,
                             unsigned *mask)
{
    rn_permutation permutation = sunk_permutation(rewrite);
    int64_t given = axes != NULL ? rn_fact_count(&axes->fact) : 0;
    int64_t count = given != 0 ? given : fallback_count;
    if ((given != 0 && axes->fact.data == NULL) || count <= 0 || count > permutation.rank) {
        return NULL;
    }

    int mapped[RN_MAX_RANK];
    for (int i = 0; i < count; i++) {
        int64_t axis = given != 0 ? rn_fact_int(&axes->fact, i) : i;
        mapped[i] = permutation.at[rn_axis(axis, permutation.rank)];
        if (mask != NULL) {
            *mask |= 1U << mapped[i];
        }
    }
    return rn_emit_ints(rewrite, mapped, (int)count);
}

static rn_value *sink_with_axes(rn_rewrite *rewrite, int axes_index, int64_t fallback_count)
{
    const rn_node *node = rewrite->root;
    rn_value *axes = source_axes(rewrite, node->inputs[axes_index], fallback_count, NULL);
    if (axes == NULL) {
        return NULL;
    }
    return restore(rewrite, emit_on_source(rewrite, node->params, axes_index, axes), 0);
}

static rn_value *sink_below_slice(rn_rewrite *rewrite)
{
    const rn_value *starts = rewrite->root->inputs[RN_SLICE_STARTS];
    return sink_with_axes(rewrite, RN_SLICE_AXES, rn_fact_count(&starts->fact));
}

static rn_value *sink_below_pad(rn_rewrite *rewrite)
{
    return sink_with_axes(rewrite, RN_PAD_AXES, rewrite->values[SOURCE]->fact.rank);
}

static rn_value *sink_below_reduce(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    const rn_reduce_params *params = node->params;
    if (node->op->run != rn_reduce_run) {
        return NULL;
    }

    unsigned reduced = 0;
    rn_value *axes = source_axes(rewrite, node->inputs[1], 0, &reduced);
    if (axes == NULL) {
        return NULL;
    }
    return restore(rewrite, emit_on_source(rewrite, params, 1, axes),
                   params->keepdims ? 0 : reduced);
}

static rn_value *sink_below_split(rn_rewrite *rewrite)
{
    rn_permutation permutation = sunk_permutation(rewrite);
    rn_split_params params = *(const rn_split_params *)rewrite->root->params;
    params.axis = permutation.at[rn_axis(params.axis, permutation.rank)];
    return restore(rewrite, emit_on_source(rewrite, &params, 0, NULL), 0);
}

static rn_value *sink_below_gather(rn_rewrite *rewrite)
{
    int index_rank = rewrite->root->inputs[1]->fact.rank;
    if (index_rank > 1) {
        return NULL;
    }

    rn_permutation permutation = sunk_permutation(rewrite);
    rn_gather_params params = *(const rn_gather_params *)rewrite->root->params;
    params.axis = permutation.at[rn_axis(params.axis, permutation.rank)];

    unsigned removed = index_rank == 0 ? 1U << params.axis : 0;
    return restore(rewrite, emit_on_source(rewrite, &params, 0, NULL), removed);
}

static rn_value *sink_below_resize(rn_rewrite *rewrite)
{
    rn_permutation permutation = sunk_permutation(rewrite);
    rn_resize_params params = *(const rn_resize_params *)rewrite->root->params;

    bool has_axes = params.axes.count > 0;
    params.axes.count = has_axes ? params.axes.count : permutation.rank;
    params.axes.is_given = true;
    for (int i = 0; i < params.axes.count; i++) {
        params.axes.at[i] =
            permutation.at[rn_axis(has_axes ? params.axes.at[i] : i, permutation.rank)];
    }
    return restore(rewrite, emit_on_source(rewrite, &params, 0, NULL), 0);
}

/*
 * For a Reshape that only adds or drops axes of size 1: which axis of its input each axis of its
 * output is, or -1 for a new one. False for any other Reshape.
 */
static bool trace_unit_reshape(const rn_fact *input, const rn_fact *output, int origins[])
{
    int next = 0;
    for (int axis = 0; axis < output->rank; axis++) {
        bool is_unit = rn_dim_is(output->shape[axis], 1);
        while (!is_unit && next < input->rank && rn_dim_is(input->shape[next], 1)) {
            next++;
        }

        bool continues = next < input->rank && rn_dim_same(input->shape[next], output->shape[axis]);
        if (!continues && !is_unit) {
            return false;
        }
        origins[axis] = continues ? next++ : -1;
    }

    while (next < input->rank && rn_dim_is(input->shape[next], 1)) {
        next++;
    }
    return next == input->rank;
}

static rn_value *sink_below_unit_reshape(rn_rewrite *rewrite)
{
    const rn_fact *output = &rewrite->root->outputs[0]->fact;
    int origins[RN_MAX_RANK];
    if (!trace_unit_reshape(&rewrite->values[TRANSPOSED]->fact, output, origins)) {
        return NULL;
    }

    /* Order the axes as the source has them. A new axis goes just ahead of the one it precedes. */
    rn_permutation sunk = sunk_permutation(rewrite);
    int keys[RN_MAX_RANK];
    int key = RN_MAX_RANK;
    for (int axis = output->rank; axis-- > 0;) {
        key = origins[axis] >= 0 ? sunk.at[origins[axis]] : key;
        keys[axis] = key * RN_MAX_RANK + axis;
    }

    rn_permutation after = {.rank = output->rank};
    rn_dim shape[RN_MAX_RANK];
    for (int axis = 0; axis < output->rank; axis++) {
        for (int other = 0; other < output->rank; other++) {
            after.at[axis] += keys[other] < keys[axis];
        }
        shape[after.at[axis]] = output->shape[axis];
    }

    rn_value *reshaped = rn_emit_reshape(rewrite, rewrite->values[SOURCE], shape, output->rank);
    return rn_emit_transpose_for(rewrite, rewrite->root->outputs[0], reshaped, &after);
}

#define TRANSPOSED_INPUT RN_SHARED_OP_AS(TRANSPOSED, transpose, RN_VAR(SOURCE))

const rn_rule rn_sink_rules[] = {
    {
        .name = "sink-transpose-below-elementwise",
        .pattern = RN_ANY_OP_AS(ROOT, RN_REST),
        .build = sink_below_elementwise,
    },
    {
        .name = "sink-transpose-below-concat",
        .pattern = RN_OP(concat, RN_REST),
        .build = sink_below_concat,
    },
    {
        .name = "sink-transpose-below-slice",
        .pattern = RN_OP(slice, TRANSPOSED_INPUT, RN_REST),
        .build = sink_below_slice,
    },
    {
        .name = "sink-transpose-below-pad",
        .pattern = RN_OP(pad, TRANSPOSED_INPUT, RN_REST),
        .build = sink_below_pad,
    },
    {
        .name = "sink-transpose-below-split",
        .pattern = RN_OP(split, TRANSPOSED_INPUT, RN_REST),
        .build = sink_below_split,
    },
    {
        .name = "sink-transpose-below-gather",
        .pattern = RN_OP(gather, TRANSPOSED_INPUT, RN_REST),
        .build = sink_below_gather,
    },
    {
        .name = "sink-transpose-below-resize",
        .pattern = RN_OP(resize, TRANSPOSED_INPUT, RN_REST),
        .build = sink_below_resize,
    },
    {
        .name = "sink-transpose-below-reshape",
        .pattern = RN_OP(reshape, TRANSPOSED_INPUT, RN_REST),
        .build = sink_below_unit_reshape,
    },
    {
        .name = "sink-transpose-below-reduce",
        .pattern = RN_ANY_OP_AS(ROOT, TRANSPOSED_INPUT, RN_REST),
        .build = sink_below_reduce,
    },
    {0},
};
