/* What gradient rules are written with. Sizes come from Shape nodes, which the optimizer folds. */
#include "compiler/gradient/rule.h"

#include "compiler/rules/emit.h"
#include "ops/movement/concat.h"
#include "ops/movement/reshape.h"
#include "ops/movement/scatter.h"
#include "ops/reduce/reduce.h"

rn_value *rn_back_refuse(rn_rewrite *rewrite, const char *reason)
{
    if (rewrite->status == RN_OK) {
        rewrite->status = RN_FAIL(RN_UNSUPPORTED, "Runnel has no gradient %s", reason);
    }
    return NULL;
}

rn_status rn_back_call(const rn_backward *back, rn_infer *ctx)
{
    const rn_rewrite *rewrite = back->rewrite;
    RN_TRY(rewrite->status);
    return rn_node_refresh(rewrite->graph, back->node, rewrite->machine, rewrite->room, ctx);
}

rn_value *rn_back_sizes(rn_rewrite *rewrite, rn_value *value, int first, int end)
{
    rn_value *shape = RN_EMIT(rewrite, shape, NULL, value);
    return RN_EMIT(rewrite, slice, NULL, shape, RN_EMIT_INTS(rewrite, first),
                   RN_EMIT_INTS(rewrite, end));
}

rn_value *rn_back_extent(rn_rewrite *rewrite, rn_value *value, int first, int end)
{
    return RN_EMIT(rewrite, reduce_prod, NULL, rn_back_sizes(rewrite, value, first, end));
}

rn_value *rn_back_formulas(rn_rewrite *rewrite, const rn_dim *formulas, int count)
{
    for (int i = 0; i < count; i++) {
        if (rn_dim_is_opaque(formulas[i])) {
            return rn_back_refuse(rewrite, "for it when its sizes depend on data");
        }
    }
    return rn_rewrite_dims(rewrite, formulas, count);
}

rn_value *rn_back_reshape(rn_rewrite *rewrite, rn_value *value, rn_value *const *lists, int count)
{
    rn_value *shape = RN_EMIT_LIST(rewrite, concat, &(rn_concat_params){0}, lists, count);
    return RN_EMIT(rewrite, reshape, &(rn_reshape_params){.allowzero = true}, value, shape);
}

rn_value *rn_back_reshape_like(rn_rewrite *rewrite, rn_value *value, rn_value *like)
{
    if (value == NULL || like == NULL || rn_fact_same_shape(&value->fact, &like->fact)) {
        return value;
    }

    rn_value *shape = RN_EMIT(rewrite, shape, NULL, like);
    return rn_back_reshape(rewrite, value, &shape, 1);
}

rn_value *rn_back_expand_like(rn_rewrite *rewrite, rn_value *value, rn_value *like)
{
    return RN_EMIT(rewrite, expand, NULL, value, RN_EMIT(rewrite, shape, NULL, like));
}

rn_value *rn_back_full(rn_rewrite *rewrite, double number, rn_value *like)
{
    if (like == NULL) {
        return NULL;
    }
    return rn_back_expand_like(rewrite, rn_rewrite_scalar(rewrite, like->fact.dtype, number), like);
}

rn_value *rn_back_axis_list(rn_rewrite *rewrite, unsigned axes)
{
    int list[RN_MAX_RANK];
    int count = 0;
    for (int axis = 0; axis < RN_MAX_RANK; axis++) {
        if (axes >> axis & 1) {
            list[count++] = axis;
        }
    }
    return rn_emit_axes(rewrite, list, count);
}

rn_value *rn_back_reduce(rn_rewrite *rewrite, rn_op_id op, rn_value *value, unsigned axes)
{
    if (axes == 0) {
        return value;
    }

    rn_value *inputs[] = {value, rn_back_axis_list(rewrite, axes)};
    return rn_rewrite_emit(rewrite, rn_rewrite_need(rewrite, op), NULL, inputs,
                           RN_COUNT_OF(inputs));
}

rn_value *rn_back_sum_copies(rn_rewrite *rewrite, rn_value *value, int axis, rn_value *like,
                             int like_axis)
{
    if (value == NULL || rn_dim_same(value->fact.shape[axis], like->fact.shape[like_axis])) {
        return value;
    }

    rn_value *size = rn_back_sizes(rewrite, like, like_axis, like_axis + 1);
    rn_value *divisor = RN_EMIT(rewrite, max, NULL, size, RN_EMIT_INTS(rewrite, 1));
    rn_value *lists[] = {
        rn_back_sizes(rewrite, value, 0, axis),
        RN_EMIT(rewrite, div, NULL, rn_back_sizes(rewrite, value, axis, axis + 1), divisor),
        size,
        rn_back_sizes(rewrite, value, axis + 1, value->fact.rank),
    };

    rn_value *copies = rn_back_reshape(rewrite, value, lists, RN_COUNT_OF(lists));
    return RN_EMIT(rewrite, reduce_sum, &(rn_reduce_params){.keepdims = false}, copies,
                   RN_EMIT_INTS(rewrite, axis));
}

rn_value *rn_back_unbroadcast(rn_rewrite *rewrite, rn_value *value, rn_value *like, int spared)
{
    if (value == NULL || like == NULL) {
        return NULL;
    }

    int rank = value->fact.rank;
    int added = rank - like->fact.rank;
    unsigned surely = 0;
    unsigned perhaps = 0;
    for (int axis = 0; axis < rank - spared; axis++) {
        rn_dim size = axis < added ? rn_dim_int(1) : like->fact.shape[axis - added];
        if (!rn_dim_is(value->fact.shape[axis], 1)) {
            rn_answer is_one = rn_dim_equal(rewrite->dims, size, rn_dim_int(1));
            surely |= (unsigned)(is_one == RN_YES) << axis;
            perhaps |= (unsigned)(is_one == RN_UNKNOWN) << axis;
        }
    }

    value = rn_back_reduce(rewrite, RN_ID(reduce_sum), value, surely);
    for (int axis = 0; axis < rank; axis++) {
        if (perhaps >> axis & 1) {
            value = rn_back_sum_copies(rewrite, value, axis, like, axis - added);
        }
    }
    return value;
}

rn_value *rn_back_scatter(rn_rewrite *rewrite, rn_value *like, int64_t axis, rn_value *indices,
                          rn_value *updates)
{
    rn_scatter_params params = {.axis = axis, .reduction = RN_SCATTER_ADD};
    return RN_EMIT(rewrite, scatter_elements, &params, rn_back_full(rewrite, 0, like), indices,
                   updates);
}
