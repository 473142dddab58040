/* ExtendCache: new keys or values after the old ones, which stay where they are if they can. */
#include "ops/attention/cache.h"

#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

#include <string.h>

enum {
    BATCH,
    HEADS,
    TOKENS,
    SIZE,
    AXIS_COUNT,
};

enum {
    /* The fewest bytes that are worth handing to another thread. */
    THREAD_GRAIN = 128 * 1024
};

static rn_status read_added_shape(rn_infer *ctx, rn_dim *shape)
{
    const rn_cache_params *params = ctx->params;
    const rn_fact *added = ctx->inputs[RN_CACHE_ADDED];
    if (params->heads == 0) {
        RN_REQUIRE(ctx, added->rank == AXIS_COUNT,
                   "the new keys and values must be [batch, heads, tokens, size]");
        memcpy(shape, added->shape, AXIS_COUNT * sizeof *shape);
        return RN_OK;
    }

    RN_REQUIRE(ctx, added->rank == 3 && rn_infer_may_divide(ctx, added->shape[2], params->heads),
               "the new keys and values must be [batch, tokens, heads * size]");
    shape[BATCH] = added->shape[0];
    shape[HEADS] = rn_dim_int(params->heads);
    shape[TOKENS] = added->shape[1];
    shape[SIZE] = rn_dim_floor_div(ctx->dims, added->shape[2], shape[HEADS]);
    return RN_OK;
}

rn_status rn_cache_read_shape(rn_infer *ctx, rn_dim *shape)
{
    const rn_fact *past = ctx->inputs[RN_CACHE_PAST];
    RN_TRY(read_added_shape(ctx, shape));
    RN_REQUIRE(ctx,
               past == NULL ||
                   (past->rank == AXIS_COUNT &&
                    rn_infer_may_have_shape(
                        ctx, past,
                        (rn_dim[]){shape[BATCH], shape[HEADS], past->shape[TOKENS], shape[SIZE]},
                        AXIS_COUNT)),
               "the past keys and values must be [batch, heads, tokens, size], like the new ones");
    return RN_OK;
}

static rn_status cache_infer(rn_infer *ctx)
{
    const rn_fact *past = ctx->inputs[RN_CACHE_PAST];
    rn_dim shape[AXIS_COUNT];
    RN_TRY(rn_cache_read_shape(ctx, shape));

    rn_dim added = shape[TOKENS];
    rn_dim old = past != NULL ? past->shape[TOKENS] : rn_dim_int(0);
    shape[TOKENS] = rn_dim_add(ctx->dims, old, added);

    if (ctx->inputs[RN_CACHE_LAST_KEYS] != NULL) {
        RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[RN_CACHE_LAST_KEYS], shape, 1),
                   "each entry of the batch needs one length");

        rn_dim longest;
        RN_TRY(rn_infer_count(ctx, RN_CACHE_LONGEST, "the total length", &longest));
        RN_REQUIRE(
            ctx,
            rn_infer_may_be_at_most(ctx, added, longest) &&
                rn_infer_may_be_at_most(ctx, longest, shape[TOKENS]),
            "the total length must lie between that of the new tokens and that of all tokens");
        shape[TOKENS] = rn_dim_max(ctx->dims, old, longest);
    }
    return rn_infer_output(ctx, 0, ctx->inputs[RN_CACHE_ADDED]->dtype, shape, AXIS_COUNT);
}

typedef struct {
    const rn_run *ctx;
    size_t added; /* tokens */
    size_t row_size;
    size_t past_room;
    size_t room;
    bool is_in_place;
} extension;

/* How many of its old tokens an entry of the batch keeps. */
static size_t kept_tokens(const extension *job, size_t entry)
{
    const int32_t *last_keys = rn_optional_data(job->ctx, RN_CACHE_LAST_KEYS);
    size_t length = last_keys != NULL ? (size_t)last_keys[entry] + 1
                                      : (size_t)job->ctx->outputs[0]->shape[TOKENS];
    return RN_MAX(length, job->added) - job->added;
}

void rn_cache_copy_added(const rn_run *ctx, size_t head, size_t first, size_t end, char *target)
{
    const rn_tensor *added = ctx->inputs[RN_CACHE_ADDED];
    size_t tokens = (size_t)added->shape[added->rank - 2];
    size_t heads = (size_t)ctx->outputs[0]->shape[HEADS];
    size_t row_size = (size_t)ctx->outputs[0]->shape[SIZE] * rn_dtype_size(added->dtype);

    for (size_t token = first; token < end; token++, target += row_size) {
        size_t row = added->rank == AXIS_COUNT
                         ? head * tokens + token
                         : (head / heads * tokens + token) * heads + head % heads;
        memcpy(target, (const char *)added->data + row * row_size, row_size);
    }
}

/* Heads are numbered through the whole batch. */
static void extend_heads(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const extension *job = context;
    const rn_tensor *output = job->ctx->outputs[0];
    const rn_tensor *past = job->ctx->inputs[RN_CACHE_PAST];
    bool keeps_rest = ((const rn_cache_params *)job->ctx->params)->keeps_rest;
    size_t row_size = job->row_size;

    for (size_t head = begin; head < end; head++) {
        size_t kept = kept_tokens(job, head / (size_t)output->shape[HEADS]);
        char *target = (char *)output->data + head * job->room * row_size;

        if (!job->is_in_place) {
            size_t copied = keeps_rest ? (size_t)past->shape[TOKENS] : kept;
            size_t length = RN_MAX(copied, kept + job->added);
            if (copied > 0) {
                memcpy(target, (const char *)past->data + head * job->past_room * row_size,
                       copied * row_size);
            }
            memset(target + length * row_size, 0,
                   ((size_t)output->shape[TOKENS] - length) * row_size);
        }
        rn_cache_copy_added(job->ctx, head, 0, job->added, target + kept * row_size);
    }
}

static rn_status check_last_keys(const rn_run *ctx)
{
    const int32_t *last_keys = ctx->inputs[RN_CACHE_LAST_KEYS]->data;
    int64_t longest = rn_tensor_int(ctx->inputs[RN_CACHE_LONGEST], 0);

    for (int64_t i = 0; i < ctx->outputs[0]->shape[BATCH]; i++) {
        if (last_keys[i] < 0 || last_keys[i] >= longest) {
            return RN_FAIL(RN_BAD_INPUT,
                           "sequence %" PRId64 " ends at key %" PRId32
                           ", but the total length is %" PRId64,
                           i, last_keys[i], longest);
        }
    }
    return RN_OK;
}

/* In place, the tokens by which the cache grows hold nothing yet, even after a short sequence. */
static void clear_growth(const extension *job)
{
    const rn_tensor *output = job->ctx->outputs[0];
    size_t old = (size_t)job->ctx->inputs[RN_CACHE_PAST]->shape[TOKENS];
    size_t growth = (size_t)output->shape[TOKENS] - old;

    for (size_t head = 0; head < rn_tensor_extent(output, 0, TOKENS); head++) {
        memset((char *)output->data + (head * job->room + old) * job->row_size, 0,
               growth * job->row_size);
    }
}

static rn_status cache_run(const rn_run *ctx)
{
    const rn_tensor *added = ctx->inputs[RN_CACHE_ADDED];
    const rn_tensor *past = ctx->inputs[RN_CACHE_PAST];
    const rn_tensor *output = ctx->outputs[0];
    RN_TRY(ctx->inputs[RN_CACHE_LAST_KEYS] != NULL ? check_last_keys(ctx) : RN_OK);

    extension job = {
        .ctx = ctx,
        .added = (size_t)added->shape[added->rank - 2],
        .row_size = (size_t)output->shape[SIZE] * rn_dtype_size(output->dtype),
    };
    size_t first_changed = SIZE_MAX;
    for (size_t entry = 0; entry < (size_t)output->shape[BATCH]; entry++) {
        first_changed = RN_MIN(first_changed, kept_tokens(&job, entry));
    }

    if (past != NULL) {
        RN_TRY(rn_run_extend_cache(ctx, RN_CACHE_PAST, (int64_t)first_changed));
        job.past_room = (size_t)rn_run_room(ctx, past);
        job.is_in_place = output->data == past->data && rn_tensor_count(past) > 0;
    }
    job.room = (size_t)rn_run_room(ctx, output);
    if (job.is_in_place && ctx->inputs[RN_CACHE_LAST_KEYS] != NULL) {
        clear_growth(&job);
    }

    size_t written = job.is_in_place ? job.added : (size_t)output->shape[TOKENS];
    rn_workers_for(ctx->machine->workers, rn_tensor_extent(output, 0, TOKENS),
                   rn_workers_grain(THREAD_GRAIN, written * job.row_size), extend_heads, &job);
    return RN_OK;
}

rn_status rn_cache_stream(rn_timing *ctx)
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
    RN_OP_INPUTS({RN_CACHE_DTYPES, RN_SAME_DTYPE}, {RN_SET(RN_I32), RN_OPTIONAL},
                 {RN_INDICES, RN_OPTIONAL},
                 {RN_CACHE_DTYPES, RN_SAME_DTYPE | RN_OPTIONAL | RN_EXTENDED}),
    RN_OP_PARAMS(rn_cache_params, NULL),
    .infer = cache_infer,
    .run = cache_run,
    .stream = rn_cache_stream,
};
