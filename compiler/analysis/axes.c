/* Which axes of its inputs each kind of operator carries through to its output. */
#include "compiler/analysis/axes.h"

#include "compiler/analysis/permutation.h"
#include "ops/conv/conv.h"
#include "ops/linalg/matmul.h"
#include "ops/movement/concat.h"
#include "ops/norm/params.h"
#include "ops/reduce/reduce.h"
#include "ops/shared/params.h"

enum {
    MOST_INPUTS = RN_SLICE_STEPS + 1
};

/* A node of few inputs, as the helpers of its operator's `infer` take it. */
typedef struct {
    rn_infer infer;
    const rn_fact *inputs[MOST_INPUTS];
} node_call;

static rn_infer *describe_call(node_call *call, const rn_node *node, rn_dims *dims)
{
    for (int i = 0; i < MOST_INPUTS; i++) {
        bool is_present = i < node->input_count && node->inputs[i] != NULL;
        call->inputs[i] = is_present ? &node->inputs[i]->fact : NULL;
    }
    call->infer = (rn_infer){
        .op = node->op,
        .params = node->params,
        .dims = dims,
        .inputs = call->inputs,
        .input_count = node->input_count,
        .node = node,
        .is_loading = true,
    };
    return &call->infer;
}

bool rn_node_slice_axes(const rn_node *slice, rn_dims *dims, rn_slice_axis axes[RN_MAX_RANK])
{
    node_call call;
    bool is_known = rn_slice_resolve(describe_call(&call, slice, dims), axes) == RN_OK;
    for (int axis = 0; is_known && axis < slice->inputs[0]->fact.rank; axis++) {
        is_known = axes[axis].step != 0 && !rn_dim_is_opaque(axes[axis].start);
    }
    return is_known;
}

bool rn_node_pad_axes(const rn_node *pad, rn_dims *dims, rn_pad_axis axes[RN_MAX_RANK])
{
    node_call call;
    bool is_known = rn_pad_resolve(describe_call(&call, pad, dims), axes) == RN_OK;
    for (int axis = 0; is_known && axis < pad->inputs[0]->fact.rank; axis++) {
        is_known = !rn_dim_is_opaque(axes[axis].before) && !rn_dim_is_opaque(axes[axis].after);
    }
    return is_known;
}

static void mix(rn_axis_map *map, int first, int end)
{
    for (int axis = first; axis < end; axis++) {
        map->at[axis] = RN_AXIS_MIXED;
    }
}

static bool map_product(const rn_node *node, int input, rn_axis_map *map)
{
    const rn_matmul_params *params = node->params;
    if (node->inputs[RN_PRODUCT_INPUT]->fact.rank < 2 ||
        node->inputs[RN_PRODUCT_WEIGHTS]->fact.rank < 2) {
        return false;
    }

    int last = node->inputs[input]->fact.rank - 1;
    int output_last = node->outputs[0]->fact.rank - 1;
    if (input == RN_PRODUCT_INPUT) {
        map->at[params->transpose_left ? last : last - 1] = output_last - 1;
        map->at[params->transpose_left ? last - 1 : last] = RN_AXIS_MIXED;
    } else if (input == RN_PRODUCT_WEIGHTS) {
        map->at[params->transpose_right ? last - 1 : last] = output_last;
        map->at[params->transpose_right ? last : last - 1] = RN_AXIS_MIXED;
    }
    return true;
}

static void map_gather(const rn_node *node, int input, rn_axis_map *map)
{
    const rn_gather_params *params = node->params;
    int picked = rn_axis(params->axis, node->inputs[0]->fact.rank);

    for (int axis = 0; axis < node->inputs[input]->fact.rank; axis++) {
        if (input == 1) {
            map->at[axis] = picked + axis;
        } else if (axis <= picked) {
            map->at[axis] = axis < picked ? axis : RN_AXIS_MIXED;
        }
    }
}

static bool map_reduction(const rn_node *node, rn_dims *dims, rn_axis_map *map)
{
    const rn_reduce_params *params = node->params;
    node_call call;
    unsigned reduced = 0;
    bool is_known = false;
    if (rn_reduce_axes(describe_call(&call, node, dims), &reduced, &is_known) != RN_OK) {
        return false;
    }

    int next = 0;
    for (int axis = 0; axis < node->inputs[0]->fact.rank; axis++) {
        bool is_reduced = (reduced >> axis & 1) != 0;
        map->at[axis] = is_reduced ? RN_AXIS_MIXED : next;
        next += !is_reduced || params->keepdims;
    }
    return is_known;
}

/* Only a convolution that mixes nothing but channels. */
static bool map_convolution(const rn_node *node, rn_axis_map *map)
{
    const rn_window *window = &((const rn_conv_params *)node->params)->window;
    const rn_fact *weights = &node->inputs[RN_PRODUCT_WEIGHTS]->fact;

    bool is_pointwise = node->inputs[RN_PRODUCT_RESIDUAL] == NULL;
    for (int axis = 2; axis < weights->rank; axis++) {
        is_pointwise &= rn_dim_is(weights->shape[axis], 1);
    }
    for (int i = 0; i < window->strides.count; i++) {
        is_pointwise &= window->strides.at[i] == 1;
    }
    for (int i = 0; i < window->pads.count; i++) {
        is_pointwise &= window->pads.at[i] == 0;
    }

    map->at[rn_window_channel_axis(window, weights->rank)] = RN_AXIS_MIXED;
    return is_pointwise;
}

/* For the operators whose first input is data, and whose others only say what to do with it. */
static bool map_data(const rn_node *node, rn_dims *dims, rn_axis_map *map)
{
    int rank = node->inputs[0]->fact.rank;

    switch (node->op->id) {
    case RN_ID(transpose): {
        rn_permutation permutation = rn_permutation_of(node);
        for (int axis = 0; axis < rank; axis++) {
            map->at[permutation.at[axis]] = axis;
        }
        return true;
    }
    case RN_ID(conv):
        return map_convolution(node, map);
    case RN_ID(softmax): {
        const rn_softmax_params *params = node->params;
        int axis = rn_axis(params->axis, rank);
        mix(map, axis, params->flatten ? rank : axis + 1);
        return true;
    }
    case RN_ID(layer_normalization):
    case RN_ID(rms_normalization):
        mix(map, rn_axis(((const rn_layer_norm_params *)node->params)->axis, rank), rank);
        return true;
    case RN_ID(reduce_max):
    case RN_ID(reduce_mean):
    case RN_ID(reduce_sum):
        return map_reduction(node, dims, map);
    default:
        return node->op->id == RN_ID(expand) || node->op->id == RN_ID(trilu);
    }
}

bool rn_node_map_axes(const rn_node *node, rn_dims *dims, int input, rn_axis_map *map)
{
    /* Broadcasting lines up the last axes. */
    int rank = node->inputs[input]->fact.rank;
    for (int axis = 0; axis < rank; axis++) {
        map->at[axis] = axis + node->outputs[0]->fact.rank - rank;
    }

    switch (node->op->id) {
    case RN_ID(matmul):
        return map_product(node, input, map);
    case RN_ID(gather):
        map_gather(node, input, map);
        return true;
    case RN_ID(gather_elements):
        if (input == 0) {
            map->at[rn_axis(((const rn_gather_params *)node->params)->axis, rank)] = RN_AXIS_MIXED;
        }
        return true;
    case RN_ID(gather_nd):
        for (int axis = 0; axis < rank; axis++) {
            map->at[axis] = input == 1 && axis < rank - 1 ? axis : RN_AXIS_MIXED;
        }
        return true;
    case RN_ID(concat):
        map->at[rn_axis(((const rn_concat_params *)node->params)->axis, rank)] = RN_AXIS_MIXED;
        return true;
    default:
        break;
    }

    if ((node->op->flags & RN_OP_ELEMENTWISE) != 0) {
        return true;
    }
    if (input == 0) {
        return map_data(node, dims, map);
    }
    mix(map, 0, rank);
    return true;
}
