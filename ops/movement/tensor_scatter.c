/* TensorScatter: writes new steps into a cache of fixed size, at a place for each batch entry. */
#include "ops/shared/axis_split.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

#include <string.h>

enum {
    CACHE,
    UPDATE,
    WRITE_INDICES,
};

typedef enum {
    MODE_LINEAR,
    MODE_CIRCULAR,
} cache_mode;

typedef struct {
    int64_t axis;
    cache_mode mode;
} cache_params;

static const char *const mode_names[] = {"linear", "circular", NULL};

static const rn_attr_spec cache_attrs[] = {
    RN_ATTR_INT(cache_params, axis, -2),
    RN_ATTR_CHOICE(cache_params, mode, mode_names),
    {0},
};

static rn_status cache_infer(rn_infer *ctx)
{
    const cache_params *params = ctx->params;
    const rn_fact *cache = ctx->inputs[CACHE];
    const rn_fact *update = ctx->inputs[UPDATE];

    int axis = 0;
    RN_TRY(rn_infer_axis(ctx, params->axis, cache->rank, &axis));
    RN_REQUIRE(ctx, axis > 0, "the axis cannot be that of the batch");
    RN_REQUIRE(ctx, update->rank == cache->rank, "the cache and the update differ in rank");

    rn_fact expected = *cache;
    expected.shape[axis] = update->shape[axis];
    RN_REQUIRE(ctx,
               rn_infer_may_have_shape(ctx, update, expected.shape, expected.rank) &&
                   rn_infer_may_be_at_most(ctx, update->shape[axis], cache->shape[axis]),
               "the update must have the cache's shape, or be shorter along axis %d", axis);
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[WRITE_INDICES], cache->shape, 1),
               "write_indices must have one index for each entry of the batch");
    return rn_infer_output_like(ctx, 0, cache);
}

static rn_status find_start(const rn_run *ctx, size_t entry, int axis, size_t *start)
{
    const cache_params *params = ctx->params;
    const rn_tensor *indices = ctx->inputs[WRITE_INDICES];
    int64_t capacity = ctx->inputs[CACHE]->shape[axis];
    int64_t steps = ctx->inputs[UPDATE]->shape[axis];

    int64_t index = indices != NULL ? rn_tensor_int(indices, entry) : 0;
    if (index < 0 || (params->mode == MODE_LINEAR && index > capacity - steps)) {
        return RN_FAIL(RN_BAD_INPUT,
                       "%" PRId64 " steps at the index %" PRId64 " are outside a cache of %" PRId64,
                       steps, index, capacity);
    }

    *start = (size_t)(index % capacity);
    return RN_OK;
}

static rn_status cache_run(const rn_run *ctx)
{
    const cache_params *params = ctx->params;
    const rn_tensor *cache = ctx->inputs[CACHE];
    const rn_tensor *update = ctx->inputs[UPDATE];
    if (ctx->outputs[0]->data != cache->data) {
        memcpy(ctx->outputs[0]->data, cache->data, rn_tensor_bytes(cache));
    }

    int axis = rn_axis(params->axis, cache->rank);
    rn_axis_split split = rn_split_at(cache, axis, axis + 1);
    size_t steps = (size_t)update->shape[axis];
    size_t step_size = split.inner * rn_dtype_size(cache->dtype);

    for (size_t row = 0; row < split.outer; row++) {
        size_t start = 0;
        RN_TRY(find_start(ctx, row / rn_tensor_extent(cache, 1, axis), axis, &start));

        char *target = (char *)ctx->outputs[0]->data + row * split.length * step_size;
        const char *source = (const char *)update->data + row * steps * step_size;
        size_t before_wrap = RN_MIN(steps, split.length - start);
        memcpy(target + start * step_size, source, before_wrap * step_size);
        memcpy(target, source + before_wrap * step_size, (steps - before_wrap) * step_size);
    }
    return RN_OK;
}

const rn_op rn_op_tensor_scatter = {
    .id = RN_ID(tensor_scatter),
    .name = "TensorScatter",
    .first_opset = 24,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_SAME_DTYPE | RN_IN_PLACE}, {RN_ANY_TENSOR, RN_SAME_DTYPE},
                 {RN_INDICES, RN_OPTIONAL}),
    RN_OP_PARAMS(cache_params, cache_attrs),
    .infer = cache_infer,
    .run = cache_run,
};
