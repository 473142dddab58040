/* Rules that sink a Transpose below a node that names its axes, by renaming those. */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/movement/pad.h"
#include "ops/movement/resize.h"
#include "ops/movement/slice.h"
#include "ops/movement/split.h"
#include "ops/reduce/reduce.h"
#include "ops/shared/params.h"

/* The Transpose makes input 0 of the root. */
enum {
    SOURCE,
    TRANSPOSED,
};

/* Slice has the most. */
enum {
    MOST_INPUTS = RN_SLICE_STEPS + 1
};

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
    return rn_emit_axes(rewrite, mapped, (int)count);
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

/* A Reshape takes apart and puts together runs of axes, each without regard to the others. */
typedef struct {
    int input; /* the ends of the runs */
    int output;
} run_ends;

/* Finds the shortest runs from `start` on that have the same number of elements. */
static bool find_runs(rn_dims *dims, const rn_fact *input, const rn_fact *output, run_ends start,
                      run_ends *end)
{
    for (end->input = start.input + 1; end->input <= input->rank; end->input++) {
        rn_dim count = rn_dim_product(dims, input->shape + start.input, end->input - start.input);
        for (end->output = start.output + 1; end->output <= output->rank; end->output++) {
            if (rn_dim_same(count, rn_dim_product(dims, output->shape + start.output,
                                                  end->output - start.output))) {
                return true;
            }
        }
    }
    return false;
}

/* Whether a run of the Transpose's axes is one in its source too, but for axes of size 1. */
static bool is_run_in_source(const rn_rewrite *rewrite, int first, int end)
{
    const rn_fact *source = &rewrite->values[SOURCE]->fact;
    rn_permutation sunk = sunk_permutation(rewrite);
    int next = sunk.at[first];

    for (int axis = first; axis < end; axis++) {
        if (rn_dim_is(source->shape[sunk.at[axis]], 1)) {
            continue;
        }
        while (next < source->rank && rn_dim_is(source->shape[next], 1)) {
            next++;
        }
        if (sunk.at[axis] != next++) {
            return false;
        }
    }
    return true;
}

/*
 * For each axis of the root's output, the first axis of its input that it is made from, or -1 for
 * a new one of size 1. False if the Reshape joins axes that only the Transpose has brought
 * together.
 */
static bool trace_reshape(const rn_rewrite *rewrite, int origins[])
{
    const rn_fact *input = &rewrite->values[TRANSPOSED]->fact;
    const rn_fact *output = &rewrite->root->outputs[0]->fact;

    /* Others may go on needing the Transpose, and a stream needs its time on an axis of its own. */
    bool may_regroup = rewrite->values[TRANSPOSED]->use_count == 1 && !rewrite->is_for_streams;

    run_ends at = {0, 0};
    while (at.input < input->rank || at.output < output->rank) {
        bool input_is_unit = at.input < input->rank && rn_dim_is(input->shape[at.input], 1);
        if (at.output < output->rank && rn_dim_is(output->shape[at.output], 1)) {
            origins[at.output++] = input_is_unit ? at.input++ : -1;
            continue;
        }
        if (input_is_unit) {
            at.input++;
            continue;
        }

        run_ends end;
        if (!find_runs(rewrite->dims, input, output, at, &end) ||
            !is_run_in_source(rewrite, at.input, end.input) ||
            (!may_regroup && (end.input > at.input + 1 || end.output > at.output + 1))) {
            return false;
        }
        while (at.output < end.output) {
            origins[at.output++] = at.input;
        }
        at.input = end.input;
    }
    return true;
}

static rn_value *sink_below_reshape(rn_rewrite *rewrite)
{
    const rn_fact *output = &rewrite->root->outputs[0]->fact;
    int origins[RN_MAX_RANK];
    if (!trace_reshape(rewrite, origins)) {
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

const rn_rule rn_sink_axes_rules[] = {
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
        .build = sink_below_reshape,
    },
    {
        .name = "sink-transpose-below-reduce",
        .pattern = RN_ANY_OP_AS(RN_NO_SLOT, TRANSPOSED_INPUT, RN_REST),
        .build = sink_below_reduce,
    },
    {0},
};
