/* Follows an index back through the operators that move elements. */
#include "compiler/analysis/axes.h"
#include "compiler/analysis/element_parts.h"
#include "ops/movement/concat.h"
#include "ops/movement/scatter.h"
#include "ops/shared/operators.h"
#include "ops/shared/params.h"

#include <stdio.h>

static rn_dim size_of(rn_prover *prover, const rn_value *value, int axis)
{
    return rn_prover_dim(prover, value->fact.shape[axis]);
}

/* Sets sizes[axis] to the elements of that axis and all after it. */
static void multiply_sizes(rn_prover *prover, const rn_value *value, rn_dim *sizes)
{
    sizes[value->fact.rank] = rn_dim_int(1);
    for (int axis = value->fact.rank - 1; axis >= 0; axis--) {
        sizes[axis] = rn_dim_mul(&prover->dims, sizes[axis + 1], size_of(prover, value, axis));
    }
}

/* Spreads a position in a run of a value's axes over those axes. */
static void unflatten(rn_prover *prover, const rn_value *value, int first, int end, rn_dim position,
                      rn_index *index)
{
    rn_dims *dims = &prover->dims;
    while (first < end - 1 && rn_dim_is(size_of(prover, value, first), 1)) {
        first++;
    }

    for (int axis = end - 1; axis > first; axis--) {
        rn_dim size = size_of(prover, value, axis);
        rn_prover_note_divisor(prover, size);
        index->at[axis] = rn_dim_mod(dims, position, size);
        position = rn_dim_floor_div(dims, position, size);
    }
    if (first < end) {
        index->at[first] = position;
    }
}

/* Runs of axes that hold the same elements on both sides are followed apart from the rest. */
static rn_element follow_view(rn_prover *prover, const rn_node *node, const rn_index *index)
{
    rn_dims *dims = &prover->dims;
    const rn_value *input = node->inputs[0];
    const rn_value *output = node->outputs[0];

    rn_dim before[RN_MAX_RANK + 1];
    rn_dim after[RN_MAX_RANK + 1];
    multiply_sizes(prover, input, before);
    multiply_sizes(prover, output, after);
    if (rn_dim_is(before[0], 0)) {
        return rn_element_data();
    }

    rn_index source = {0};
    rn_dim position = rn_dim_int(0);
    int first = 0;
    for (int axis = 0; axis < output->fact.rank; axis++) {
        rn_dim size = size_of(prover, output, axis);
        if (!rn_dim_is(size, 1)) {
            position = rn_dim_add(dims, rn_dim_mul(dims, position, size), index->at[axis]);
        }

        int end = input->fact.rank;
        while (end > first && !rn_dim_same(before[end], after[axis + 1])) {
            end--;
        }
        if (end > first) {
            unflatten(prover, input, first, end, position, &source);
            position = rn_dim_int(0);
            first = end;
        }
    }
    return rn_element_of(prover, input, &source);
}

static rn_element follow_slice(rn_prover *prover, const rn_node *node, const rn_index *index)
{
    rn_slice_axis axes[RN_MAX_RANK];
    if (!rn_node_slice_axes(node, prover->graph_dims, axes)) {
        return rn_element_data();
    }

    rn_index source = {0};
    for (int axis = 0; axis < node->inputs[0]->fact.rank; axis++) {
        rn_dim steps = rn_dim_affine(&prover->dims, index->at[axis], axes[axis].step, 0);
        source.at[axis] = rn_dim_add(&prover->dims, rn_prover_dim(prover, axes[axis].start), steps);
    }
    return rn_element_of(prover, node->inputs[0], &source);
}

static rn_element follow_tile(rn_prover *prover, const rn_node *node, const rn_index *index)
{
    const rn_value *input = node->inputs[0];

    rn_index source = *index;
    for (int axis = 0; axis < input->fact.rank; axis++) {
        if (!rn_dim_same(input->fact.shape[axis], node->outputs[0]->fact.shape[axis])) {
            source.at[axis] =
                rn_dim_mod(&prover->dims, index->at[axis], size_of(prover, input, axis));
        }
    }
    return rn_element_of(prover, input, &source);
}

static bool is_at_most(rn_prover *prover, rn_dim left, rn_dim right)
{
    return rn_dim_less_equal(&prover->dims, left, right) == RN_YES;
}

static rn_element piece_at(rn_prover *prover, const rn_value *piece, rn_index index, int axis,
                           rn_dim position)
{
    index.at[axis] = position;
    return rn_element_of(prover, piece, &index);
}

/* Whether one formula holds for all pieces, as when the number before a range is put ahead of it.
 */
static bool continues_last_piece(rn_prover *prover, const rn_node *node, const rn_index *index,
                                 int axis, rn_element *element)
{
    rn_dims *dims = &prover->dims;
    char name[32];
    snprintf(name, sizeof name, "position at depth %d", prover->depth);
    rn_dim symbol = rn_dim_symbol(dims, name);

    rn_element last = piece_at(prover, node->inputs[node->input_count - 1], *index, axis, symbol);
    rn_dim start = rn_dim_int(0); /* of a piece, counted from the last one's */
    bool agree = rn_element_is_whole(last);

    for (int i = node->input_count - 2; agree && i >= 0; i--) {
        rn_dim size = size_of(prover, node->inputs[i], axis);
        rn_dim position = rn_dim_is(size, 1) ? rn_dim_int(0) : symbol;
        rn_element own = piece_at(prover, node->inputs[i], *index, axis, position);

        start = rn_dim_sub(dims, start, size);
        rn_dim continued =
            rn_dim_substitute(dims, last.formula, name, rn_dim_add(dims, start, position));
        agree = rn_element_is_whole(own) && rn_dim_same(own.formula, continued);
    }

    rn_dim position = rn_dim_add(dims, start, index->at[axis]);
    *element = rn_element_fraction(rn_dim_substitute(dims, last.formula, name, position), 1);
    return agree;
}

static rn_element follow_concat(rn_prover *prover, const rn_node *node, const rn_index *index)
{
    rn_dims *dims = &prover->dims;
    int axis = rn_axis(((const rn_concat_params *)node->params)->axis, node->inputs[0]->fact.rank);

    rn_dim position = index->at[axis];
    int piece = 0;
    for (; piece < node->input_count - 1; piece++) {
        rn_dim size = size_of(prover, node->inputs[piece], axis);
        if (!is_at_most(prover, size, position)) {
            break;
        }
        position = rn_dim_sub(dims, position, size);
    }
    if (piece == node->input_count - 1 || is_at_most(prover, rn_dim_affine(dims, position, 1, 1),
                                                     size_of(prover, node->inputs[piece], axis))) {
        return piece_at(prover, node->inputs[piece], *index, axis, position);
    }

    rn_element element;
    return continues_last_piece(prover, node, index, axis, &element) ? element : rn_element_data();
}

/* Where an index that data holds points, along one axis of `source`. */
static rn_dim picked_position(rn_prover *prover, rn_element index, const rn_value *source, int axis)
{
    if (rn_element_is_whole(index) && is_at_most(prover, rn_dim_int(0), index.formula)) {
        return index.formula;
    }
    if (rn_element_is_whole(index) && is_at_most(prover, index.formula, rn_dim_int(-1))) {
        return rn_dim_add(&prover->dims, index.formula, size_of(prover, source, axis));
    }
    return rn_dim_opaque_size(&prover->dims);
}

static rn_index index_along_axis(rn_prover *prover, const rn_node *node, int64_t named_axis,
                                 const rn_index *index)
{
    const rn_value *data = node->inputs[0];
    const rn_value *indices = node->inputs[1];
    int picked = rn_axis(named_axis, data->fact.rank);

    /* A Gather has all the axes of its indices in the place of the picked one. */
    rn_index source = *index;
    rn_index own = *index;
    if (node->op->id == RN_ID(gather)) {
        for (int axis = 0; axis < indices->fact.rank; axis++) {
            own.at[axis] = index->at[picked + axis];
        }
        for (int axis = picked + 1; axis < data->fact.rank; axis++) {
            source.at[axis] = index->at[axis + indices->fact.rank - 1];
        }
    }

    source.at[picked] = picked_position(prover, rn_element_of(prover, indices, &own), data, picked);
    return source;
}

static rn_index index_of_slice(rn_prover *prover, const rn_node *node, const rn_index *index)
{
    const rn_value *data = node->inputs[0];
    const rn_value *indices = node->inputs[1];
    int last = indices->fact.rank - 1;
    if (!rn_dim_is_int(indices->fact.shape[last])) {
        return rn_prover_any_index(prover);
    }

    /* The data's axes are those of the batch, the picked ones, and those that are taken whole. */
    int whole_count = rn_indexed_value(node)->fact.rank - last;
    int first_whole = data->fact.rank - whole_count;
    int first_picked = first_whole - (int)indices->fact.shape[last].constant;

    rn_index source = *index;
    for (int axis = first_picked; axis < first_whole; axis++) {
        rn_element picked =
            piece_at(prover, indices, *index, last, rn_dim_int(axis - first_picked));
        source.at[axis] = picked_position(prover, picked, data, axis);
    }
    for (int i = 0; i < whole_count; i++) {
        source.at[first_whole + i] = index->at[last + i];
    }
    return source;
}

rn_value *rn_indexed_value(const rn_node *node)
{
    bool scatters = node->op->id == RN_ID(scatter_nd) || node->op->id == RN_ID(scatter_elements);
    return scatters ? node->inputs[RN_SCATTER_UPDATES] : node->outputs[0];
}

rn_index rn_index_in_data(rn_prover *prover, const rn_node *node, const rn_index *index)
{
    switch (node->op->id) {
    case RN_ID(gather):
    case RN_ID(gather_elements):
        return index_along_axis(prover, node, ((const rn_gather_params *)node->params)->axis,
                                index);
    case RN_ID(scatter_elements):
        return index_along_axis(prover, node, ((const rn_scatter_params *)node->params)->axis,
                                index);
    default:
        return index_of_slice(prover, node, index);
    }
}

static rn_element follow_gather(rn_prover *prover, const rn_node *node, const rn_index *index)
{
    rn_index source = rn_index_in_data(prover, node, index);
    return rn_element_of(prover, node->inputs[0], &source);
}

rn_element rn_element_moved(rn_prover *prover, const rn_node *node, const rn_index *index)
{
    switch (node->op->id) {
    case RN_ID(concat):
        return follow_concat(prover, node, index);
    case RN_ID(expand):
    case RN_ID(transpose):
        return rn_element_of_input(prover, node, 0, index);
    case RN_ID(gather):
    case RN_ID(gather_elements):
    case RN_ID(gather_nd):
        return follow_gather(prover, node, index);
    case RN_ID(slice):
        return follow_slice(prover, node, index);
    case RN_ID(tile):
        return follow_tile(prover, node, index);
    default:
        return (node->op->flags & RN_OP_VIEW) != 0 ? follow_view(prover, node, index)
                                                   : rn_element_data();
    }
}
