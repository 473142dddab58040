/* Emitting the nodes that many rules need. */
#include "compiler/rules/emit.h"

#include "ops/elementwise/params.h"
#include "ops/movement/reshape.h"
#include "ops/shared/operators.h"
#include "ops/shared/params.h"
#include "runtime/exec/observe.h"

#include <string.h>

rn_value *rn_emit_transpose(rn_rewrite *rewrite, rn_value *value, const rn_permutation *permutation)
{
    rn_transpose_params params = {.perm = {.count = permutation->rank, .is_given = true}};
    bool moves = false;
    for (int axis = 0; axis < permutation->rank; axis++) {
        params.perm.at[axis] = permutation->at[axis];
        moves |= permutation->at[axis] != axis;
    }
    return moves && value != NULL ? RN_EMIT(rewrite, transpose, &params, value) : value;
}

/* Lets an observer see the file's value that `old` held, now that `value` holds it permuted. */
static void note_transposed(rn_rewrite *rewrite, const rn_value *old, rn_value *value,
                            const rn_permutation *permutation)
{
    const rn_transposed *earlier = rn_value_transposed(old);
    if (old->name == NULL && earlier == NULL) {
        return;
    }

    rn_transposed *transposed = RN_ARENA_NEW(rewrite->graph->arena, rn_transposed, 1);
    if (transposed == NULL) {
        rewrite->status = RN_FAIL_MEMORY();
        return;
    }

    transposed->name = old->name != NULL ? old->name : earlier->name;
    for (int axis = 0; axis < permutation->rank; axis++) {
        transposed->axes[axis] = permutation->at[old->name != NULL ? axis : earlier->axes[axis]];
    }
    rn_rewrite_note(rewrite, value, &rn_note_transposed, (rn_note_data){.pointer = transposed});
}

rn_value *rn_emit_transpose_for(rn_rewrite *rewrite, const rn_value *old, rn_value *value,
                                const rn_permutation *permutation)
{
    if (value != NULL && old != NULL) {
        note_transposed(rewrite, old, value, permutation);
    }
    return rn_emit_transpose(rewrite, value, permutation);
}

rn_value *rn_emit_reshape(rn_rewrite *rewrite, rn_value *value, const rn_dim *shape, int rank)
{
    if (value == NULL) {
        return NULL;
    }

    rn_fact wanted = {.rank = rank};
    for (int axis = 0; axis < rank; axis++) {
        wanted.shape[axis] = shape[axis];
    }
    if (rn_fact_same_shape(&value->fact, &wanted)) {
        return value;
    }

    rn_reshape_params params = {.allowzero = true};
    return RN_EMIT(rewrite, reshape, &params, value, rn_rewrite_dims(rewrite, shape, rank));
}

/* A Squeeze or an Unsqueeze of the axes on which `shape` has size 1. */
static rn_value *emit_on_unit_axes(rn_rewrite *rewrite, rn_op_id op, rn_value *value,
                                   const rn_dim *shape, int rank)
{
    int axes[RN_MAX_RANK];
    int count = 0;
    for (int axis = 0; axis < rank; axis++) {
        if (rn_dim_is(shape[axis], 1)) {
            axes[count++] = axis;
        }
    }
    if (count == 0) {
        return value;
    }

    rn_value *inputs[] = {value, rn_emit_axes(rewrite, axes, count)};
    return rn_rewrite_emit(rewrite, rn_rewrite_need(rewrite, op), NULL, inputs,
                           RN_COUNT_OF(inputs));
}

rn_value *rn_emit_unit_reshape(rn_rewrite *rewrite, rn_value *value, const rn_dim *shape, int rank)
{
    bool has_formulas = true;
    for (int axis = 0; axis < rank; axis++) {
        has_formulas &= !rn_dim_is_opaque(shape[axis]);
    }
    if (has_formulas || value == NULL) {
        return rn_emit_reshape(rewrite, value, shape, rank);
    }

    value = emit_on_unit_axes(rewrite, RN_ID(squeeze), value, value->fact.shape, value->fact.rank);
    return emit_on_unit_axes(rewrite, RN_ID(unsqueeze), value, shape, rank);
}

rn_value *rn_emit_slice(rn_rewrite *rewrite, rn_value *value, int axis, rn_dim start, rn_dim end,
                        int64_t step)
{
    rn_value *steps = step != 1 ? rn_rewrite_dims(rewrite, (rn_dim[]){rn_dim_int(step)}, 1) : NULL;
    return RN_EMIT(rewrite, slice, NULL, value, rn_rewrite_dims(rewrite, &start, 1),
                   rn_rewrite_dims(rewrite, &end, 1), rn_emit_axes(rewrite, &axis, 1), steps);
}

rn_value *rn_emit_range(rn_rewrite *rewrite, int64_t first, rn_dim end)
{
    rn_value *limit = rn_emit_reshape(rewrite, rn_rewrite_dims(rewrite, &end, 1), NULL, 0);
    return RN_EMIT(rewrite, range, NULL, rn_rewrite_scalar(rewrite, RN_I64, (double)first), limit,
                   rn_rewrite_scalar(rewrite, RN_I64, 1));
}

rn_value *rn_emit_reduce_max(rn_rewrite *rewrite, rn_value *value, int axis)
{
    return RN_EMIT(rewrite, reduce_max, NULL, value, rn_emit_axes(rewrite, &axis, 1));
}

rn_value *rn_emit_rounding_cast(rn_rewrite *rewrite, rn_value *value, rn_dtype dtype)
{
    if (value == NULL || value->fact.dtype == dtype) {
        return value;
    }
    return RN_EMIT(rewrite, cast, &(rn_cast_params){.to = dtype}, value);
}

rn_value *rn_emit_axes(rn_rewrite *rewrite, const int *values, int count)
{
    rn_dim dims[RN_INT_LIST_CAPACITY];
    for (int i = 0; i < count; i++) {
        dims[i] = rn_dim_int(values[i]);
    }
    return rn_rewrite_dims(rewrite, dims, count);
}

rn_value **rn_new_input_list(rn_rewrite *rewrite, int count)
{
    rn_value **list = RN_ARENA_NEW(rewrite->graph->arena, rn_value *, (size_t)count);
    if (list == NULL) {
        rewrite->status = RN_FAIL_MEMORY();
    }
    return list;
}

rn_value *rn_keep_first_slot(rn_rewrite *rewrite)
{
    return rewrite->values[0];
}
