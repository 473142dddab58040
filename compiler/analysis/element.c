/* The walk back through a graph that works out an element. */
#include "compiler/analysis/axes.h"
#include "compiler/analysis/element_parts.h"
#include "ops/elementwise/elementwise.h"
#include "ops/movement/constant_of_shape.h"
#include "ops/movement/trilu.h"
#include "ops/reduce/cumulative.h"

enum {
    MOST_VISITS = 2048,
    MOST_DEPTH = 48,
};

/* The index along an axis of `size`, when that is broadcast to `full`. */
static rn_dim broadcast_position(rn_prover *prover, rn_dim size, rn_dim full, rn_dim position)
{
    rn_dims *dims = &prover->dims;
    if (rn_dim_same(size, full)) {
        return position;
    }

    size = rn_prover_dim(prover, size);
    full = rn_prover_dim(prover, full);
    int64_t highest = rn_dim_highest(size);
    if (highest <= 1) {
        return rn_dim_int(0);
    }

    /* A table that is cut to length has min(full, its own), and fails to broadcast unless equal. */
    bool is_full = prover->sizes_agree || rn_dim_lowest(size) > 1 || rn_dim_same(size, full) ||
                   rn_dim_same(size, rn_dim_min(dims, full, rn_dim_int(highest)));
    return is_full ? position : rn_dim_opaque_size(dims);
}

static rn_element element_through(rn_prover *prover, const rn_value *value, const rn_axis_map *map,
                                  const rn_dim *shape, const rn_index *index)
{
    rn_index source = {0};
    for (int axis = 0; axis < value->fact.rank; axis++) {
        int shared = map->at[axis];
        source.at[axis] = shared == RN_AXIS_MIXED
                              ? rn_dim_opaque_size(&prover->dims)
                              : broadcast_position(prover, value->fact.shape[axis], shape[shared],
                                                   index->at[shared]);
    }
    return rn_element_of(prover, value, &source);
}

rn_element rn_element_broadcast(rn_prover *prover, const rn_value *value, const rn_dim *shape,
                                int rank, const rn_index *index)
{
    rn_axis_map map;
    for (int axis = 0; axis < value->fact.rank; axis++) {
        map.at[axis] = axis + rank - value->fact.rank;
    }
    return element_through(prover, value, &map, shape, index);
}

rn_element rn_element_of_input(rn_prover *prover, const rn_node *node, int input,
                               const rn_index *index)
{
    rn_axis_map map;
    if (node->inputs[input] == NULL || !rn_node_map_axes(node, prover->graph_dims, input, &map)) {
        return rn_element_data();
    }
    return element_through(prover, node->inputs[input], &map, node->outputs[0]->fact.shape, index);
}

static rn_element of_elementwise(rn_prover *prover, const rn_node *node, const rn_index *index)
{
    if (node->input_count > RN_MAX_OPERANDS) {
        return rn_element_data();
    }

    rn_element operands[RN_MAX_OPERANDS] = {0};
    for (int i = 0; i < node->input_count; i++) {
        bool is_unchosen =
            node->op->id == RN_ID(where) && i > 0 && rn_element_is(operands[0], i == 1 ? 0 : 1);
        operands[i] = is_unchosen ? rn_element_data() : rn_element_of_input(prover, node, i, index);
    }
    return rn_element_compute(prover, node, operands);
}

/* The one element of an input, as a whole number. An absent input is 0. */
static bool read_number(rn_prover *prover, const rn_node *node, int input, rn_dim *number)
{
    rn_element element = node->inputs[input] != NULL
                             ? rn_element_of(prover, node->inputs[input], &(rn_index){0})
                             : rn_element_number(0);
    *number = element.formula;
    return rn_element_is_whole(element);
}

static rn_element of_range(rn_prover *prover, const rn_node *node, const rn_index *index)
{
    rn_dims *dims = &prover->dims;
    rn_dim start;
    rn_dim delta;
    if (rn_dtype_size(node->outputs[0]->fact.dtype) < sizeof(int32_t) ||
        !read_number(prover, node, 0, &start) || !read_number(prover, node, 2, &delta)) {
        return rn_element_data();
    }
    return rn_element_fraction(rn_dim_add(dims, start, rn_dim_mul(dims, delta, index->at[0])), 1);
}

static rn_element of_trilu(rn_prover *prover, const rn_node *node, const rn_index *index)
{
    rn_dims *dims = &prover->dims;
    const rn_trilu_params *params = node->params;
    int last = node->outputs[0]->fact.rank - 1;

    rn_answer keeps = RN_UNKNOWN;
    rn_dim diagonal;
    if (read_number(prover, node, 1, &diagonal)) {
        rn_dim past_row = rn_dim_sub(dims, index->at[last], index->at[last - 1]);
        keeps = params->upper ? rn_dim_less_equal(dims, diagonal, past_row)
                              : rn_dim_less_equal(dims, past_row, diagonal);
    }

    rn_element zero = rn_element_number(0);
    rn_element kept = keeps != RN_NO ? rn_element_of_input(prover, node, 0, index) : zero;
    return keeps == RN_YES ? kept : rn_element_either(kept, zero);
}

/* A running sum of one number counts positions, as it does for a mask of ones. */
static rn_element of_running_sum(rn_prover *prover, const rn_node *node, const rn_index *index)
{
    const rn_cumulative_params *params = node->params;
    int rank = node->outputs[0]->fact.rank;
    rn_dim axis;
    if (!read_number(prover, node, 1, &axis) || !rn_dim_is_int(axis) || axis.constant < -rank ||
        axis.constant >= rank) {
        return rn_element_data();
    }

    rn_index source = *index;
    rn_dim *position = &source.at[rn_axis(axis.constant, rank)];
    rn_dim count = rn_dim_affine(&prover->dims, *position, 1, !params->exclusive);
    *position = rn_dim_opaque_size(&prover->dims);

    rn_element term = rn_element_of(prover, node->inputs[0], &source);
    bool is_counted = rn_element_is_whole(term) && !term.adds_data &&
                      (rn_element_is(term, 0) || !params->reverse) &&
                      rn_dtype_size(node->outputs[0]->fact.dtype) >= sizeof(int32_t);
    return is_counted ? rn_element_fraction(rn_dim_mul(&prover->dims, term.formula, count), 1)
                      : rn_element_data();
}

static int count_varying_axes(const rn_fact *fact)
{
    int count = 0;
    for (int axis = 0; axis < fact->rank; axis++) {
        count += !rn_dim_is_int(fact->shape[axis]);
    }
    return count;
}

static rn_element of_softmax(rn_prover *prover, const rn_node *node, const rn_index *index)
{
    bool is_hidden = prover->fills_hide && count_varying_axes(&node->outputs[0]->fact) >= 2 &&
                     rn_element_of(prover, node->inputs[0], index).highest <= RN_HIGHEST_FILL;
    return is_hidden ? rn_element_number(0) : rn_element_between(0, 1);
}

static bool is_ranked(const rn_node *node)
{
    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i] != NULL && node->inputs[i]->fact.rank == RN_RANK_UNKNOWN) {
            return false;
        }
    }
    return true;
}

static rn_element find(rn_prover *prover, const rn_value *value, const rn_index *index)
{
    const rn_node *node = value->producer;
    if (value->fact.data != NULL || value->fact.values != NULL) {
        return rn_element_of_constant(prover, &value->fact, index);
    }
    if (node == NULL || value != node->outputs[0] || !is_ranked(node)) {
        return rn_element_data();
    }

    switch (node->op->id) {
    case RN_ID(constant_of_shape): {
        const rn_attr *fill = ((const rn_constant_of_shape_params *)node->params)->value;
        return rn_element_number(fill != NULL ? rn_tensor_real(fill->tensor, 0) : 0);
    }
    case RN_ID(cum_sum):
        return of_running_sum(prover, node, index);
    case RN_ID(range):
        return of_range(prover, node, index);
    case RN_ID(softmax):
        return of_softmax(prover, node, index);
    case RN_ID(trilu):
        return of_trilu(prover, node, index);
    default:
        return (node->op->flags & RN_OP_ELEMENTWISE) != 0 ? of_elementwise(prover, node, index)
                                                          : rn_element_moved(prover, node, index);
    }
}

static bool masks_by_position(const rn_value *value)
{
    static const rn_op_id makers_of_masks[] = {
        RN_ID(equal), RN_ID(greater), RN_ID(greater_or_equal),
        RN_ID(less),  RN_ID(slice),   RN_ID(less_or_equal),
        RN_ID(trilu), RN_NO_ID,
    };

    const rn_node *node = value->producer;
    return count_varying_axes(&value->fact) >= 2 && node != NULL &&
           rn_op_is_among(node->op, makers_of_masks) &&
           (node->op->id != RN_ID(slice) || node->inputs[0]->fact.data != NULL);
}

rn_element rn_element_of(rn_prover *prover, const rn_value *value, const rn_index *index)
{
    rn_dtype dtype = value->fact.dtype;
    prover->visits = prover->depth > 0 ? prover->visits + 1 : 0;

    rn_element element = rn_element_data();
    if (value->fact.rank != RN_RANK_UNKNOWN && prover->depth < MOST_DEPTH &&
        prover->visits < MOST_VISITS && (RN_SET(dtype) & (RN_NUMBERS | RN_SET(RN_BOOL))) != 0) {
        prover->has_masked_by_position |= masks_by_position(value);
        rn_index own = *index;
        for (int axis = 0; axis < value->fact.rank; axis++) {
            own.at[axis] = rn_dim_is(value->fact.shape[axis], 1) ? rn_dim_int(0) : own.at[axis];
        }

        prover->depth++;
        element = find(prover, value, &own);
        prover->depth--;
    }

    /* After an overflow, the formulas are stand-ins. */
    if (prover->dims.failure != RN_OK) {
        element = rn_element_data();
    }
    return dtype == RN_BOOL && element.adds_data ? rn_element_between(0, 1) : element;
}
