/*
 * DequantizeCache and FollowBeams, which read a cache where it lies, and give the keys or values
 * that attention is to see.
 */
#include "ops/attention/cache.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/tensor/cache.h"

#include <string.h>

enum {
    BATCH,
    HEADS,
    TOKENS,
    SIZE,
};

enum {
    CACHE,

    /* The fewest elements that are worth handing to another thread. */
    THREAD_GRAIN = 32 * 1024,
};

static void for_heads(const rn_run *ctx, rn_range_fn *range)
{
    const rn_tensor *output = ctx->outputs[0];
    rn_workers_for(ctx->machine->workers, rn_tensor_extent(output, 0, TOKENS),
                   rn_workers_grain(THREAD_GRAIN, rn_tensor_extent(output, TOKENS, RN_CACHE_RANK)),
                   range, (void *)ctx);
}

/* Heads are numbered through the whole batch. */
static const char *head_of(const rn_run *ctx, size_t head)
{
    const rn_tensor *cache = ctx->inputs[CACHE];
    size_t token_size = (size_t)cache->shape[SIZE] * rn_dtype_size(cache->dtype);
    return (const char *)cache->data + head * (size_t)rn_run_room(ctx, cache) * token_size;
}

enum {
    SCALES = CACHE + 1,
    LENGTH,
};

static rn_status dequantize_infer(rn_infer *ctx)
{
    rn_fact floats = *ctx->inputs[CACHE];
    RN_REQUIRE(ctx, floats.rank == RN_CACHE_RANK, "a cache must be [batch, heads, tokens, size]");
    floats.shape[SIZE] =
        rn_dim_affine(ctx->dims, floats.shape[SIZE], 1 + (floats.dtype == RN_U8), 0);
    RN_REQUIRE(ctx,
               rn_infer_may_have_shape(ctx, ctx->inputs[SCALES],
                                       (rn_dim[]){floats.shape[HEADS], floats.shape[SIZE]}, 2),
               "a cache needs one scale, or one for each element of each head");

    if (ctx->inputs[LENGTH] != NULL) {
        rn_dim length;
        RN_TRY(rn_infer_count(ctx, LENGTH, "the total length", &length));
        floats.shape[TOKENS] = rn_dim_min(ctx->dims, floats.shape[TOKENS], length);
    }
    return rn_infer_output(ctx, 0, RN_F32, floats.shape, RN_CACHE_RANK);
}

static void widen_bytes(const int8_t *levels, const float *scales, float *restrict output,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        output[i] = (float)levels[i] * scales[i];
    }
}

static void widen_nibbles(const uint8_t *pairs, const float *scales, float *restrict output,
                          size_t count)
{
    for (size_t i = 0; i < count / 2; i++) {
        output[2 * i] = (float)(pairs[i] % RN_NIBBLE_LEVELS - RN_NIBBLE_ZERO) * scales[2 * i];
        output[2 * i + 1] = (float)((pairs[i] >> 4) - RN_NIBBLE_ZERO) * scales[2 * i + 1];
    }
}

static void dequantize_heads(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const rn_tensor *output = ctx->outputs[0];
    size_t tokens = (size_t)output->shape[TOKENS];
    size_t size = (size_t)output->shape[SIZE];

    for (size_t head = begin; head < end; head++) {
        const char *levels = head_of(ctx, head);
        const float *scales =
            (const float *)ctx->inputs[SCALES]->data + head % (size_t)output->shape[HEADS] * size;

        for (size_t token = 0; token < tokens; token++) {
            float *row = (float *)output->data + (head * tokens + token) * size;
            if (ctx->inputs[CACHE]->dtype == RN_U8) {
                widen_nibbles((const uint8_t *)levels + token * size / 2, scales, row, size);
            } else {
                widen_bytes((const int8_t *)levels + token * size, scales, row, size);
            }
        }
    }
}

static rn_status dequantize_run(const rn_run *ctx)
{
    for_heads(ctx, dequantize_heads);
    return RN_OK;
}

const rn_op rn_op_dequantize_cache = {
    .id = RN_ID(dequantize_cache),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "DequantizeCache",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_SET(RN_I8) | RN_SET(RN_U8), RN_ROOMY}, {RN_SET(RN_F32), 0},
                 {RN_INDICES, RN_OPTIONAL}),
    .infer = dequantize_infer,
    .run = dequantize_run,
    .stream = rn_cache_stream,
};

enum {
    SOURCES = CACHE + 1,
    OLD_TOKENS,
    ALL_TOKENS,
};

static rn_status follow_infer(rn_infer *ctx)
{
    const rn_fact *cache = ctx->inputs[CACHE];
    const rn_fact *sources = ctx->inputs[SOURCES];
    RN_REQUIRE(ctx,
               cache->rank == RN_CACHE_RANK && sources->rank == 3 &&
                   rn_infer_may_equal(ctx, cache->shape[BATCH],
                                      rn_dim_product(ctx->dims, sources->shape, 2)),
               "cache_indirection must be [batch, beams, tokens], with a beam for each sequence");
    RN_TRY(rn_infer_single(ctx, OLD_TOKENS, "past_sequence_length"));
    RN_TRY(rn_infer_single(ctx, ALL_TOKENS, "the total length"));
    return rn_infer_output_like(ctx, 0, cache);
}

static void follow_heads(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const rn_tensor *sources = ctx->inputs[SOURCES];
    const rn_tensor *output = ctx->outputs[0];
    size_t heads = (size_t)output->shape[HEADS];
    size_t capacity = (size_t)output->shape[TOKENS];
    size_t size = (size_t)output->shape[SIZE] * rn_dtype_size(output->dtype);
    size_t old = (size_t)rn_tensor_int(ctx->inputs[OLD_TOKENS], 0);
    size_t all = (size_t)rn_tensor_int(ctx->inputs[ALL_TOKENS], 0);

    for (size_t head = begin; head < end; head++) {
        size_t row = head / heads;
        size_t first_beam = row - row % (size_t)sources->shape[1];
        const int32_t *beams = (const int32_t *)sources->data + row * (size_t)sources->shape[2];
        char *target = (char *)output->data + head * capacity * size;

        for (size_t token = 0; token < all; token++) {
            size_t source = token < old ? first_beam + (size_t)beams[token] : row;
            memcpy(target + token * size,
                   head_of(ctx, source * heads + head % heads) + token * size, size);
        }
        memset(target + all * size, 0, (capacity - all) * size);
    }
}

static rn_status follow_run(const rn_run *ctx)
{
    const rn_tensor *sources = ctx->inputs[SOURCES];
    int64_t old = rn_tensor_int(ctx->inputs[OLD_TOKENS], 0);
    int64_t all = rn_tensor_int(ctx->inputs[ALL_TOKENS], 0);
    if (old < 0 || old > sources->shape[2] || all < old || all > ctx->outputs[0]->shape[TOKENS]) {
        return RN_FAIL(RN_BAD_INPUT,
                       "the cache and cache_indirection do not both reach token %" PRId64, old);
    }

    for (size_t row = 0; row < rn_tensor_extent(sources, 0, 2); row++) {
        const int32_t *beams = (const int32_t *)sources->data + row * (size_t)sources->shape[2];
        for (int64_t token = 0; token < old; token++) {
            if (beams[token] < 0 || beams[token] >= sources->shape[1]) {
                return RN_FAIL(RN_BAD_INPUT,
                               "cache_indirection names beam %" PRId32 ", but there are %" PRId64,
                               beams[token], sources->shape[1]);
            }
        }
    }

    for_heads(ctx, follow_heads);
    return RN_OK;
}

const rn_op rn_op_follow_beams = {
    .id = RN_ID(follow_beams),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "FollowBeams",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_FLOATS, RN_ROOMY}, {RN_SET(RN_I32), 0}, {RN_INDICES, 0}, {RN_INDICES, 0}),
    .infer = follow_infer,
    .run = follow_run,
    .stream = rn_cache_stream,
};
