/* ExtendCache: the keys or values of sequences whose lengths are data. */
#include "ops/attention/cache.h"

#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

#include <string.h>

enum {
    /* The fewest bytes that are worth handing to another thread. */
    THREAD_GRAIN = 128 * 1024
};

static rn_status cache_infer(rn_infer *ctx)
{
    const rn_cache_params *params = ctx->params;
    const rn_fact *added = ctx->inputs[RN_CACHE_ADDED];
    const rn_fact *past = ctx->inputs[RN_CACHE_PAST];
    RN_REQUIRE(ctx, added->rank == 3 && rn_infer_may_divide(ctx, added->shape[2], params->heads),
               "the new keys and values must be [batch, tokens, heads * size]");
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[RN_CACHE_LAST_KEYS], added->shape, 1),
               "each entry of the batch needs one length");

    rn_dim heads = rn_dim_int(params->heads);
    rn_dim room = past != NULL && past->rank == 4 ? past->shape[2] : rn_dim_int(0);
    rn_dim shape[] = {added->shape[0], heads, room,
                      rn_dim_floor_div(ctx->dims, added->shape[2], heads)};
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, past, shape, 4),
               "the past keys and values must be [batch, heads, tokens, size], like the new ones");

    rn_dim longest;
    RN_TRY(rn_infer_count(ctx, RN_CACHE_LONGEST, "the total length", &longest));
    RN_REQUIRE(
        ctx,
        rn_infer_may_be_at_most(ctx, added->shape[1], longest) &&
            rn_infer_may_be_at_most(ctx, longest, rn_dim_add(ctx->dims, room, added->shape[1])),
        "the total length must lie between that of the new tokens and that of all tokens");

    shape[2] = rn_dim_max(ctx->dims, room, longest);
    return rn_infer_output(ctx, 0, added->dtype, shape, 4);
}

/* Heads are numbered through the whole batch. */
static void extend_heads(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const rn_tensor *added = ctx->inputs[RN_CACHE_ADDED];
    const rn_tensor *past = ctx->inputs[RN_CACHE_PAST];
    const rn_tensor *output = ctx->outputs[0];
    const int32_t *last_keys = ctx->inputs[RN_CACHE_LAST_KEYS]->data;

    size_t heads = (size_t)output->shape[1];
    size_t room = (size_t)output->shape[2];
    size_t tokens = (size_t)added->shape[1];
    size_t row_size = (size_t)output->shape[3] * rn_dtype_size(output->dtype);

    for (size_t head = begin; head < end; head++) {
        size_t entry = head / heads;
        size_t kept = RN_MAX((size_t)last_keys[entry] + 1, tokens) - tokens;
        char *target = (char *)output->data + head * room * row_size;
        if (past != NULL && kept > 0) {
            memcpy(target, (const char *)past->data + head * (size_t)past->shape[2] * row_size,
                   kept * row_size);
        }

        for (size_t token = 0; token < tokens; token++) {
            size_t row = (entry * tokens + token) * heads + head % heads;
            memcpy(target + (kept + token) * row_size, (const char *)added->data + row * row_size,
                   row_size);
        }
        memset(target + (kept + tokens) * row_size, 0, (room - kept - tokens) * row_size);
    }
}

static rn_status cache_run(const rn_run *ctx)
{
    const rn_tensor *output = ctx->outputs[0];
    const int32_t *last_keys = ctx->inputs[RN_CACHE_LAST_KEYS]->data;
    int64_t longest = rn_tensor_int(ctx->inputs[RN_CACHE_LONGEST], 0);

    for (int64_t i = 0; i < output->shape[0]; i++) {
        if (last_keys[i] < 0 || last_keys[i] >= longest) {
            return RN_FAIL(RN_BAD_INPUT,
                           "sequence %" PRId64 " ends at key %" PRId32
                           ", but the total length is %" PRId64,
                           i, last_keys[i], longest);
        }
    }

    size_t head_size = rn_tensor_extent(output, 2, 4) * rn_dtype_size(output->dtype);
    rn_workers_for(ctx->machine->workers, rn_tensor_extent(output, 0, 2),
                   rn_workers_grain(THREAD_GRAIN, head_size), extend_heads, (void *)ctx);
    return RN_OK;
}

static rn_status cache_stream(rn_timing *ctx)
{
    (void)ctx;
    return RN_CANNOT_STREAM("Runnel has a rule only for an empty past, with lengths that are the "
                            "signal's own or its mask's sum: bind the cache as state instead, and "
                            "run the model in steps");
}

const rn_op rn_op_extend_cache = {
    .id = RN_ID(extend_cache),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "ExtendCache",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_SET(RN_I32), 0}, {RN_INDICES, 0},
                 {RN_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}),
    RN_OP_PARAMS(rn_cache_params, NULL),
    .infer = cache_infer,
    .run = cache_run,
    .stream = cache_stream,
};
