/* Reads the shapes, sizes and axes that operators take as operands. */
#include "ops/shared/operands.h"

rn_dim rn_infer_element(rn_infer *ctx, int index, int64_t element)
{
    rn_dim value;
    bool is_formula = rn_fact_value(ctx->inputs[index], element, &value);
    if (!is_formula || rn_dim_is_opaque(value)) {
        /* Asking is what makes the executor wait for the contents. */
        (void)rn_infer_has_data(ctx, index);
    }
    return is_formula ? value : rn_dim_opaque_int(ctx->dims);
}

rn_status rn_infer_sizes(rn_infer *ctx, int index, rn_dim_list *sizes)
{
    RN_TRY(rn_infer_list(ctx, index, sizes));
    if (sizes->count > RN_MAX_RANK) {
        return RN_FAIL(RN_LIMIT, "a tensor would have rank %d, but the limit is %d", sizes->count,
                       RN_MAX_RANK);
    }

    for (int i = 0; i < sizes->count; i++) {
        RN_REQUIRE(ctx, rn_infer_may_be_at_most(ctx, rn_dim_int(0), sizes->at[i]),
                   "element %d of input %d is negative", i, index);
    }
    return RN_OK;
}

rn_status rn_infer_distinct_axes(rn_infer *ctx, const rn_int_list *given, int rank,
                                 rn_axis_list *axes)
{
    RN_REQUIRE(ctx, given->count <= rank, "%d axes are too many for a tensor of rank %d",
               given->count, rank);

    bool is_taken[RN_MAX_RANK] = {false};
    axes->count = given->count;
    for (int i = 0; i < given->count; i++) {
        RN_TRY(rn_infer_axis(ctx, given->at[i], rank, &axes->at[i]));
        RN_REQUIRE(ctx, !is_taken[axes->at[i]], "axis %d is given twice", axes->at[i]);
        is_taken[axes->at[i]] = true;
    }
    return RN_OK;
}

rn_status rn_infer_drop_repeats(rn_infer *ctx, int rank, rn_int_list *given)
{
    unsigned seen = 0;
    int count = 0;
    for (int i = 0; i < given->count; i++) {
        int axis = 0;
        RN_TRY(rn_infer_axis(ctx, given->at[i], rank, &axis));
        given->at[count] = axis;
        count += (seen >> axis & 1) == 0;
        seen |= 1U << axis;
    }

    given->count = count;
    return RN_OK;
}

rn_status rn_infer_axes_input(rn_infer *ctx, int index, int rank, int fallback_count,
                              rn_axis_list *axes)
{
    rn_dim_list list;
    RN_TRY(rn_infer_list(ctx, index, &list));
    if (!rn_dim_list_is_ints(&list)) {
        axes->count = -1;
        return RN_OK;
    }

    rn_int_list given = {.count = list.count > 0 ? list.count : fallback_count};
    for (int i = 0; i < given.count; i++) {
        given.at[i] = list.count > 0 ? list.at[i].constant : i;
    }
    return rn_infer_distinct_axes(ctx, &given, rank, axes);
}

rn_status rn_infer_output_unsized(rn_infer *ctx, int rank)
{
    rn_dtype dtype = ctx->inputs[0]->dtype;
    if (rank == RN_RANK_UNKNOWN) {
        return rn_infer_output_unranked(ctx, 0, dtype);
    }

    rn_dim shape[RN_MAX_RANK];
    for (int axis = 0; axis < RN_MIN(rank, RN_MAX_RANK); axis++) {
        shape[axis] = rn_dim_opaque_size(ctx->dims);
    }
    return rn_infer_output(ctx, 0, dtype, shape, rank);
}

rn_status rn_infer_axes_or_all(rn_infer *ctx, const rn_int_list *given, rn_axis_list *axes)
{
    int rank = ctx->inputs[0]->rank;
    if (given->count > 0) {
        return rn_infer_distinct_axes(ctx, given, rank, axes);
    }

    axes->count = rank;
    for (int axis = 0; axis < rank; axis++) {
        axes->at[axis] = axis;
    }
    return RN_OK;
}

rn_status rn_stream_outside_list(rn_timing *ctx, const rn_axis_list *axes)
{
    for (int i = 0; i < axes->count; i++) {
        RN_TRY(rn_timing_avoid_axes(ctx, axes->at[i], axes->at[i] + 1));
    }
    return rn_stream_outside_axes(ctx, 0, 0);
}

rn_status rn_infer_exact_sizes(rn_infer *ctx, int index, int count, rn_dim_list *sizes)
{
    RN_TRY(rn_infer_sizes(ctx, index, sizes));
    RN_REQUIRE(ctx, sizes->count == count || sizes->count < 0,
               "input %d has %d sizes, but must have %d", index, sizes->count, count);

    for (int i = 0; i < count && sizes->count < 0; i++) {
        sizes->at[i] = rn_dim_opaque_size(ctx->dims);
    }
    sizes->count = count;
    return RN_OK;
}

rn_status rn_infer_single(rn_infer *ctx, int index, const char *name)
{
    int64_t count = ctx->inputs[index] != NULL ? rn_fact_count(ctx->inputs[index]) : 1;
    RN_REQUIRE(ctx, count == 1 || count < 0, "%s must be one number", name);
    return RN_OK;
}

rn_status rn_infer_scalar(rn_infer *ctx, int index, const char *name, rn_dim *value)
{
    const rn_fact *input = ctx->inputs[index];
    RN_TRY(rn_infer_single(ctx, index, name));

    *value =
        input->data != NULL ? rn_dim_int(rn_fact_int(input, 0)) : rn_infer_element(ctx, index, 0);
    return RN_OK;
}

rn_status rn_infer_count(rn_infer *ctx, int index, const char *name, rn_dim *value)
{
    RN_TRY(rn_infer_scalar(ctx, index, name, value));
    RN_REQUIRE(ctx, rn_infer_may_be_at_most(ctx, rn_dim_int(0), *value), "%s is negative", name);
    return RN_OK;
}

bool rn_infer_may_have_shape(rn_infer *ctx, const rn_fact *input, const rn_dim *shape, int rank)
{
    if (input == NULL) {
        return true;
    }

    bool fits = input->rank == rank;
    for (int axis = 0; fits && axis < rank; axis++) {
        fits = rn_infer_may_equal(ctx, input->shape[axis], shape[axis]);
    }
    return fits;
}

bool rn_infer_may_divide(rn_infer *ctx, rn_dim size, int64_t divisor)
{
    return divisor > 0 &&
           rn_infer_may_equal(ctx, rn_dim_mod(ctx->dims, size, rn_dim_int(divisor)), rn_dim_int(0));
}
