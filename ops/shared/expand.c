/* Emitting small, common groups of nodes. */
#include "ops/shared/expand.h"

#include "ops/shared/params.h"

#include <string.h>

rn_value *rn_emit_ints(rn_rewrite *rewrite, const int64_t *values, size_t count)
{
    void *data = NULL;
    rn_value *list = rn_rewrite_constant(rewrite, RN_I64, &(int64_t){(int64_t)count}, 1, &data);
    if (list != NULL) {
        memcpy(data, values, count * sizeof *values);
    }
    return list;
}

rn_value *rn_emit_cast(rn_rewrite *rewrite, rn_value *value, rn_dtype dtype)
{
    if (value == NULL || value->fact.dtype == dtype) {
        return value;
    }

    rn_cast_params params = {.to = dtype,
                             .is_implied = rn_dtype_is_float(dtype) && dtype != RN_F32};
    return RN_EMIT(rewrite, cast, &params, value);
}

rn_value *rn_emit_add(rn_rewrite *rewrite, rn_value *one, rn_value *other)
{
    if (one == NULL || other == NULL) {
        return one != NULL ? one : other;
    }
    return RN_EMIT(rewrite, add, NULL, one, other);
}

rn_value *rn_emit_size(rn_rewrite *rewrite, rn_value *value, int axis)
{
    return rn_emit_pick(rewrite, RN_EMIT(rewrite, shape, NULL, value), 0, axis);
}

rn_value *rn_emit_places(rn_rewrite *rewrite, rn_value *value, int axis)
{
    rn_value *size = rn_emit_size(rewrite, value, axis);
    rn_value *places = RN_EMIT(rewrite, range, NULL, rn_rewrite_scalar(rewrite, RN_I64, 0), size,
                               rn_rewrite_scalar(rewrite, RN_I64, 1));
    return RN_EMIT(rewrite, unsqueeze, NULL, places, RN_EMIT_INTS(rewrite, 0));
}

rn_value *rn_emit_pick(rn_rewrite *rewrite, rn_value *value, int axis, int index)
{
    return RN_EMIT(rewrite, gather, &(rn_gather_params){axis}, value,
                   rn_rewrite_scalar(rewrite, RN_I64, index));
}

rn_value *rn_emit_unsigned_indices(rn_rewrite *rewrite, rn_value *indices, rn_value *size)
{
    if (indices == NULL) {
        return NULL;
    }

    rn_value *zero = rn_rewrite_scalar(rewrite, indices->fact.dtype, 0);
    return RN_EMIT(rewrite, where, NULL, RN_EMIT(rewrite, less, NULL, indices, zero), size,
                   indices);
}

rn_value *rn_emit_move_axis(rn_rewrite *rewrite, rn_value *value, int rank, int from, int to)
{
    rn_transpose_params params = {.perm = {.count = rank, .is_given = true}};
    for (int axis = 0; axis < rank; axis++) {
        int among_others = axis - (axis > to);
        params.perm.at[axis] = axis == to ? from : among_others + (among_others >= from);
    }
    return RN_EMIT(rewrite, transpose, &params, value);
}

bool rn_output_is_wanted(const rn_rewrite *rewrite, int output)
{
    const rn_node *node = rewrite->root;
    return output < node->output_count && node->outputs[output] != NULL &&
           node->outputs[output]->uses != NULL;
}

void rn_replace_output(rn_rewrite *rewrite, int output, rn_value *value)
{
    if (rn_output_is_wanted(rewrite, output)) {
        rn_rewrite_replace(rewrite, rewrite->root->outputs[output], value);
    }
}
