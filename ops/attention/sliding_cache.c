/*
 * SlideCache: a cache of a fixed capacity, which drops its oldest tokens once it is full. It drops
 * all that the window can spare at once, so most steps only append.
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
    /* A cache that starts empty gets room for its window, and for this part of it again. */
    SLACK_DIVISOR = 8,

    THREAD_GRAIN = 128 * 1024,
};

static rn_status slide_infer(rn_infer *ctx)
{
    const rn_cache_params *params = ctx->params;
    const rn_fact *past = ctx->inputs[RN_CACHE_PAST];
    rn_dims *dims = ctx->dims;
    rn_dim one = rn_dim_int(1);

    rn_dim shape[RN_CACHE_RANK];
    RN_TRY(rn_cache_read_shape(ctx, shape));
    rn_dim added = shape[TOKENS];
    for (int i = RN_CACHE_LAST_KEYS; i <= RN_SLIDE_COUNTS; i++) {
        RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[i], shape, 1),
                   "each entry of the batch needs one length");
    }

    rn_dim given = past->shape[TOKENS];
    RN_REQUIRE(ctx,
               rn_infer_may_equal(ctx, given, rn_dim_int(0)) ||
                   rn_infer_may_be_at_most(ctx, rn_dim_int(params->window), given),
               "a sliding cache must be empty, or have room for its window of %" PRId64 " tokens",
               params->window);
    RN_REQUIRE(ctx, rn_infer_may_be_at_most(ctx, one, added), "there are no new tokens");

    int64_t fresh = params->window + params->window / SLACK_DIVISOR;
    shape[TOKENS] =
        rn_dim_add(dims, given, rn_dim_affine(dims, rn_dim_min(dims, given, one), -fresh, fresh));
    RN_TRY(rn_infer_output(ctx, RN_SLIDE_PRESENT, past->dtype, shape, RN_CACHE_RANK));

    rn_dim queries = rn_dim_affine(dims, added, 1, params->stages_all ? 0 : -1);
    shape[TOKENS] = rn_dim_add(
        dims, queries, rn_dim_affine(dims, rn_dim_min(dims, queries, one), params->window - 1, 0));
    RN_TRY(rn_infer_output(ctx, RN_SLIDE_STAGED, past->dtype, shape, RN_CACHE_RANK));
    RN_TRY(rn_infer_output(ctx, RN_SLIDE_LAST_PRESENT, RN_I32, shape, 1));
    return rn_infer_output(ctx, RN_SLIDE_LAST_STAGED, RN_I32, shape, 1);
}

typedef struct {
    const rn_run *ctx;
    size_t window;
    size_t capacity;
    size_t added;  /* tokens, padding included */
    size_t staged; /* of those */
    size_t row_size;
    size_t past_room;
    size_t room;
} slide;

/* What a step does to one entry of the batch, in tokens. */
typedef struct {
    size_t held;    /* by the past */
    size_t counted; /* of the new ones, those that are not padding */
    size_t kept;    /* by the present */
    size_t context; /* of the past's, those that the first new token sees */
} entry_step;

/* How many of a sequence's tokens the cache holds. ONNX Runtime defines this. */
static size_t resident_tokens(const slide *job, size_t length)
{
    size_t dropped_at_once = job->capacity - job->window + 1;
    return length <= job->capacity
               ? length
               : length - rn_size_round_up(length - job->capacity, dropped_at_once);
}

static entry_step step_of(const slide *job, size_t entry)
{
    const int32_t *counts = rn_optional_data(job->ctx, RN_SLIDE_COUNTS);
    size_t length =
        (size_t)((const int32_t *)job->ctx->inputs[RN_CACHE_LAST_KEYS]->data)[entry] + 1;

    entry_step step = {.counted =
                           counts != NULL ? (size_t)counts[entry] : RN_MIN(job->added, length)};
    step.held = resident_tokens(job, length - step.counted);
    step.kept = resident_tokens(job, length);
    step.context = RN_MIN(step.held, job->window - 1);
    return step;
}

static rn_status check_lengths(const slide *job, size_t entry)
{
    const int32_t *counts = rn_optional_data(job->ctx, RN_SLIDE_COUNTS);
    int64_t length = rn_tensor_int(job->ctx->inputs[RN_CACHE_LAST_KEYS], entry) + 1;
    if (length < 1 || (counts != NULL && (counts[entry] < 0 ||
                                          counts[entry] > RN_MIN(length, (int64_t)job->added)))) {
        return RN_FAIL(RN_BAD_INPUT,
                       "sequence %zu ends at key %" PRId64 ", which does not fit its new tokens",
                       entry, length - 1);
    }
    if (step_of(job, entry).held > (size_t)job->ctx->inputs[RN_CACHE_PAST]->shape[TOKENS]) {
        return RN_FAIL(RN_BAD_INPUT, "sequence %zu has earlier tokens, but its cache is empty",
                       entry);
    }
    return RN_OK;
}

/* Writes `old` tokens from the end of the past's, and then the new ones from `first` up to `end`.
 */
static char *join(const slide *job, size_t head, size_t old, size_t first, size_t end, char *target)
{
    const rn_run *ctx = job->ctx;
    size_t heads = (size_t)ctx->inputs[RN_CACHE_PAST]->shape[HEADS];
    size_t start = head * job->past_room + step_of(job, head / heads).held - old;
    const char *source = (const char *)ctx->inputs[RN_CACHE_PAST]->data + start * job->row_size;

    if (old > 0 && source != target) {
        memmove(target, source, old * job->row_size);
    }
    target += old * job->row_size;
    rn_cache_copy_added(ctx, head, first, end, target);
    return target + (end - first) * job->row_size;
}

/* Heads are numbered through the whole batch. Staging comes first, as the past may be the present.
 */
static void slide_heads(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const slide *job = context;
    const rn_tensor *present = job->ctx->outputs[RN_SLIDE_PRESENT];
    const rn_tensor *staged = rn_run_output(job->ctx, RN_SLIDE_STAGED);

    for (size_t head = begin; head < end; head++) {
        entry_step step = step_of(job, head / (size_t)present->shape[HEADS]);
        if (staged != NULL && job->staged > 0) {
            char *start =
                (char *)staged->data + head * (size_t)staged->shape[TOKENS] * job->row_size;
            memset(join(job, head, step.context, 0, job->staged, start), 0,
                   (job->window - 1 - step.context) * job->row_size);
        }

        size_t taken = RN_MIN(step.counted, step.kept);
        char *rest = join(job, head, step.kept - taken, step.counted - taken, step.counted,
                          (char *)present->data + head * job->room * job->row_size);
        if (present->data != job->ctx->inputs[RN_CACHE_PAST]->data) {
            memset(rest, 0, (job->capacity - step.kept) * job->row_size);
        }
    }
}

static void set_last_key(const rn_run *ctx, int output, size_t entry, size_t count)
{
    if (rn_run_output(ctx, output) != NULL) {
        ((int32_t *)ctx->outputs[output]->data)[entry] = (int32_t)RN_MIN(count, INT32_MAX) - 1;
    }
}

static rn_status slide_run(const rn_run *ctx)
{
    const rn_cache_params *params = ctx->params;
    const rn_tensor *added = ctx->inputs[RN_CACHE_ADDED];
    const rn_tensor *present = ctx->outputs[RN_SLIDE_PRESENT];
    slide job = {
        .ctx = ctx,
        .window = rn_size_of(params->window),
        .capacity = (size_t)present->shape[TOKENS],
        .added = (size_t)added->shape[added->rank - 2],
        .row_size = (size_t)present->shape[SIZE] * rn_dtype_size(present->dtype),
    };
    job.staged = job.added - !params->stages_all;

    int64_t first_changed = INT64_MAX;
    for (size_t entry = 0; entry < (size_t)present->shape[BATCH]; entry++) {
        RN_TRY(check_lengths(&job, entry));
        entry_step step = step_of(&job, entry);
        bool drops = step.kept < step.held + step.counted;
        first_changed = RN_MIN(first_changed, drops ? RN_DROPS_TOKENS : (int64_t)step.held);

        set_last_key(ctx, RN_SLIDE_LAST_PRESENT, entry, step.kept);
        set_last_key(ctx, RN_SLIDE_LAST_STAGED, entry, step.context + job.staged);
    }

    RN_TRY(rn_run_extend_cache(ctx, RN_CACHE_PAST, first_changed));
    job.past_room = (size_t)rn_run_room(ctx, ctx->inputs[RN_CACHE_PAST]);
    job.room = (size_t)rn_run_room(ctx, present);

    bool only_appends = present->data == ctx->inputs[RN_CACHE_PAST]->data && first_changed >= 0;
    size_t written = job.added + (only_appends && job.staged == 0 ? 0 : job.capacity);
    rn_workers_for(ctx->machine->workers, rn_tensor_extent(present, 0, TOKENS),
                   rn_workers_grain(THREAD_GRAIN, written * job.row_size), slide_heads, &job);
    return RN_OK;
}

const rn_op rn_op_slide_cache = {
    .id = RN_ID(slide_cache),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "SlideCache",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_CACHE_DTYPES, RN_SAME_DTYPE}, {RN_SET(RN_I32), 0},
                 {RN_SET(RN_I32), RN_OPTIONAL},
                 {RN_CACHE_DTYPES, RN_SAME_DTYPE | RN_EXTENDED | RN_SLIDING}),
    .max_outputs = RN_SLIDE_OUTPUT_COUNT,
    RN_OP_PARAMS(rn_cache_params, NULL),
    .infer = slide_infer,
    .run = slide_run,
    .stream = rn_cache_stream,
};
