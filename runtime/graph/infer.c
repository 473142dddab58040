/* The helpers that an operator's `infer` calls. */
#include "runtime/dim/signal.h"
#include "runtime/graph/op.h"

bool rn_infer_may_equal(rn_infer *ctx, rn_dim left, rn_dim right)
{
    return rn_dim_equal(ctx->dims, left, right) != RN_NO;
}

bool rn_infer_may_be_at_most(rn_infer *ctx, rn_dim left, rn_dim right)
{
    return rn_dim_less_equal(ctx->dims, left, right) != RN_NO;
}

rn_status rn_infer_output(rn_infer *ctx, int index, rn_dtype dtype, const rn_dim *shape, int rank)
{
    if (index >= ctx->output_count) {
        return RN_OK;
    }
    if (rank > RN_MAX_RANK) {
        return RN_FAIL(RN_LIMIT, "output %d would have rank %d, but the limit is %d", index, rank,
                       RN_MAX_RANK);
    }

    rn_fact *output = &ctx->outputs[index];
    output->dtype = dtype;
    output->rank = rank;
    for (int axis = 0; axis < rank; axis++) {
        RN_REQUIRE(ctx, !rn_dim_is_int(shape[axis]) || shape[axis].constant >= 0,
                   "axis %d of output %d would have %" PRId64 " elements", axis, index,
                   shape[axis].constant);
        output->shape[axis] = shape[axis];
    }
    return RN_OK;
}

rn_status rn_infer_output_like(rn_infer *ctx, int index, const rn_fact *like)
{
    if (index < ctx->output_count) {
        ctx->outputs[index].items = like->items;
    }
    return rn_infer_output(ctx, index, like->dtype, like->shape, like->rank);
}

rn_status rn_infer_output_unranked(rn_infer *ctx, int index, rn_dtype dtype)
{
    return rn_infer_output(ctx, index, dtype, NULL, RN_RANK_UNKNOWN);
}

static rn_status store_formulas(rn_infer *ctx, rn_fact *output, const rn_dim *values, size_t count)
{
    rn_dim *stored = RN_ARENA_NEW(ctx->arena, rn_dim, count);
    if (stored == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < count; i++) {
        stored[i] = rn_dim_keep_simple(ctx->dims, values[i]);
    }
    output->values = stored;
    return RN_OK;
}

rn_status rn_infer_output_values(rn_infer *ctx, int index, const rn_dim *values)
{
    int64_t count = index < ctx->output_count ? rn_fact_count(&ctx->outputs[index]) : -1;
    if (count < 0 || count > RN_SMALL_COUNT) {
        return RN_OK;
    }

    rn_fact *output = &ctx->outputs[index];
    int64_t integers[RN_SMALL_COUNT];
    for (int64_t i = 0; i < count; i++) {
        if (!rn_dim_get_int(values[i], &integers[i])) {
            return store_formulas(ctx, output, values, (size_t)count);
        }
    }

    void *data = rn_arena_allocate(ctx->arena, (size_t)count, rn_dtype_size(output->dtype));
    if (data == NULL) {
        return RN_FAIL_MEMORY();
    }
    rn_convert(data, output->dtype, integers, RN_I64, (size_t)count);
    output->data = data;
    return RN_OK;
}

rn_status rn_infer_output_constant(rn_infer *ctx, int index, const rn_tensor *tensor)
{
    if (index < ctx->output_count) {
        rn_fact_from_tensor(&ctx->outputs[index], tensor);
    }
    return RN_OK;
}

bool rn_infer_has_data(rn_infer *ctx, int index)
{
    const rn_fact *input = ctx->inputs[index];
    if (input != NULL && input->data == NULL && rn_fact_count(input) != 0) {
        ctx->awaited_inputs |= UINT32_C(1) << index;
        return false;
    }
    return input != NULL;
}

rn_status rn_infer_list(rn_infer *ctx, int index, rn_dim_list *list)
{
    const rn_fact *input = ctx->inputs[index];
    list->count = 0;
    if (input == NULL) {
        return RN_OK;
    }

    RN_REQUIRE(ctx, input->rank <= 1, "input %d must be a list, but has rank %d", index,
               input->rank);
    int64_t count = rn_fact_count(input);
    if (count > (int64_t)RN_COUNT_OF(list->at)) {
        return RN_FAIL(RN_LIMIT, "input %d has %" PRId64 " elements, but the limit is %zu", index,
                       count, RN_COUNT_OF(list->at));
    }

    bool has_data = rn_infer_has_data(ctx, index);
    list->count = (int)count;
    for (int i = 0; i < list->count; i++) {
        if (has_data) {
            list->at[i] = rn_dim_int(rn_fact_int(input, i));
        } else {
            list->at[i] = input->values != NULL ? input->values[i] : rn_dim_opaque_int(ctx->dims);
        }
    }
    return RN_OK;
}

bool rn_dim_list_is_ints(const rn_dim_list *list)
{
    for (int i = 0; i < list->count; i++) {
        if (!rn_dim_is_int(list->at[i])) {
            return false;
        }
    }
    return list->count >= 0;
}

rn_status rn_infer_axis(rn_infer *ctx, int64_t axis, int rank, int *resolved)
{
    RN_REQUIRE(ctx, axis >= -rank && axis < rank, "axis %" PRId64 " is outside a tensor of rank %d",
               axis, rank);
    *resolved = rn_axis(axis, rank);
    return RN_OK;
}

rn_status rn_infer_broadcast(rn_infer *ctx, rn_dim *shape, int *rank, const rn_dim *other,
                             int other_rank)
{
    if (other_rank > RN_MAX_RANK) {
        return RN_FAIL(RN_LIMIT, "a shape has rank %d, but the limit is %d", other_rank,
                       RN_MAX_RANK);
    }

    /* Shapes line up at their last axes, so going backwards lets `shape` grow in place. */
    int result_rank = RN_MAX(*rank, other_rank);
    for (int back = 1; back <= result_rank; back++) {
        rn_dim own = back <= *rank ? shape[*rank - back] : rn_dim_int(1);
        rn_dim theirs = back <= other_rank ? other[other_rank - back] : rn_dim_int(1);
        RN_REQUIRE(ctx, rn_dim_broadcast(ctx->dims, own, theirs, &shape[result_rank - back]),
                   "the shapes cannot be broadcast together: they differ in axis %d", -back);
    }

    *rank = result_rank;
    return RN_OK;
}
