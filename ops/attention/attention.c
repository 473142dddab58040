/* ONNX's Attention, with its masks, its cache, and its scores as an output. */
#include "ops/attention/plain.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/graph/frozen.h"

#include <math.h>

/* How far the scores have come when they are given out. */
enum {
    SCORES_PRODUCT,
    SCORES_CAPPED,
    SCORES_MASKED,
    SCORES_SOFTMAX,
};

enum {
    SCORE_RANK = 4
};

/* The softmax is in double precision, which no softmax_precision would better. */
static const rn_attr_spec attention_attrs[] = {
    RN_ATTR_FLOAT(rn_plain_params, scale, NAN),
    RN_ATTR_INT(rn_plain_params, softmax_precision, RN_ATTR_ABSENT),
    RN_ATTR_BOOL(rn_plain_params, is_causal, false),
    RN_ATTR_INT(rn_plain_params, q_num_heads, 0),
    RN_ATTR_INT(rn_plain_params, kv_num_heads, 0),
    RN_ATTR_INT(rn_plain_params, qk_matmul_output_mode, SCORES_PRODUCT),
    RN_ATTR_INT(rn_plain_params, left_window_size, -1),
    RN_ATTR_INT(rn_plain_params, right_window_size, -1),
    RN_ATTR_FLOAT(rn_plain_params, softcap, 0.0f),
    RN_ATTR_BOOL(rn_plain_params, broadcasts_mask, false),
    {0},
};

static rn_status infer_past_length(rn_infer *ctx, rn_dim *length)
{
    const rn_fact *keys = ctx->inputs[RN_PLAIN_PAST_KEY];
    RN_REQUIRE(ctx, (keys == NULL) == (ctx->inputs[RN_PLAIN_PAST_VALUE] == NULL),
               "past_key and past_value must be given together");
    RN_REQUIRE(ctx, keys == NULL || keys->rank == 4, "past_key must have rank 4");
    *length = keys != NULL ? keys->shape[2] : rn_dim_int(0);
    return RN_OK;
}

/* `cache` is 0 for the keys, and 1 for the values. */
static rn_status infer_cache(rn_infer *ctx, int cache, const rn_head_shape *added,
                             rn_dim past_length)
{
    const rn_fact *past = ctx->inputs[RN_PLAIN_PAST_KEY + cache];
    rn_dtype dtype = ctx->inputs[RN_PLAIN_KEY + cache]->dtype;
    rn_dim shape[] = {added->batch, added->heads, past_length, added->size};
    RN_REQUIRE(
        ctx, rn_infer_may_have_shape(ctx, past, shape, 4) && (past == NULL || past->dtype == dtype),
        "the past %s do not match the new ones", cache == 0 ? "keys" : "values");

    shape[2] = rn_dim_add(ctx->dims, past_length, added->tokens);
    return rn_infer_output(ctx, RN_PLAIN_PRESENT_KEY + cache, dtype, shape, 4);
}

static bool may_mask(rn_infer *ctx, const rn_fact *mask, const rn_dim *scores)
{
    bool fits = mask->rank <= SCORE_RANK;
    for (int back = 1; fits && back <= mask->rank; back++) {
        rn_dim size = mask->shape[mask->rank - back];
        rn_dim full = scores[SCORE_RANK - back];
        fits = rn_infer_may_equal(ctx, size, rn_dim_int(1)) ||
               (back == 1 ? rn_infer_may_be_at_most(ctx, size, full)
                          : rn_infer_may_equal(ctx, size, full));
    }
    return fits;
}

static rn_status attention_infer(rn_infer *ctx)
{
    const rn_plain_params *params = ctx->params;
    RN_REQUIRE(
        ctx, params->qk_matmul_output_mode >= 0 && params->qk_matmul_output_mode <= SCORES_SOFTMAX,
        "qk_matmul_output_mode must be from 0 to %d", SCORES_SOFTMAX);
    RN_REQUIRE(ctx, params->left_window_size >= -1 && params->right_window_size >= -1,
               "a window's size must be -1, for no limit, or at least 0");

    rn_head_shape shapes[RN_PLAIN_MASK];
    rn_dim past_length;
    RN_TRY(rn_plain_infer(ctx, shapes));
    RN_TRY(infer_past_length(ctx, &past_length));
    RN_TRY(infer_cache(ctx, 0, &shapes[RN_PLAIN_KEY], past_length));
    RN_TRY(infer_cache(ctx, 1, &shapes[RN_PLAIN_VALUE], past_length));

    const rn_head_shape *query = &shapes[RN_PLAIN_QUERY];
    const rn_fact *mask = ctx->inputs[RN_PLAIN_MASK];
    rn_dim keys = rn_dim_add(ctx->dims, past_length, shapes[RN_PLAIN_KEY].tokens);
    rn_dim scores[] = {query->batch, query->heads, query->tokens, keys};
    RN_REQUIRE(ctx, mask == NULL || may_mask(ctx, mask, scores),
               "the mask does not broadcast to [batch, heads, queries, keys]");
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[RN_PLAIN_KEY_COUNTS], scores, 1),
               "nonpad_kv_seqlen must have one length for each entry of the batch");
    return rn_infer_output(ctx, RN_PLAIN_SCORES, ctx->inputs[0]->dtype, scores, SCORE_RANK);
}

typedef struct {
    size_t first;
    size_t end;
} key_span;

/* The other keys are hidden from a row, whatever the mask holds. */
static key_span visible_keys(const rn_run *ctx, size_t row)
{
    const rn_plain_params *params = ctx->params;
    const rn_plain_attention *plan = ctx->plan;
    const rn_tensor *past = ctx->inputs[RN_PLAIN_PAST_KEY];
    const rn_tensor *counts = ctx->inputs[RN_PLAIN_KEY_COUNTS];

    int64_t end = (int64_t)plan->keys;
    int64_t keys_before_queries = past != NULL ? past->shape[2] : 0;
    if (counts != NULL) {
        end = rn_clamp(rn_tensor_int(counts, row / plan->queries / plan->heads), 0, end);
    }

    /* In a cache that the caller keeps, the queries' own keys are the last that are not padding. */
    if (counts != NULL && past == NULL) {
        keys_before_queries = end - (int64_t)plan->queries;
    }

    int64_t place = keys_before_queries + (int64_t)(row % plan->queries);
    int64_t behind = params->left_window_size;
    int64_t ahead = params->is_causal ? 0 : params->right_window_size;
    if (ahead >= 0 && ahead < end - place) {
        end = RN_MAX(place + ahead + 1, 0);
    }
    return (key_span){behind >= 0 && behind < place ? (size_t)(place - behind) : 0, (size_t)end};
}

/* Returns how many keys the mask reaches. */
static size_t apply_mask(const rn_run *ctx, size_t row, double *scores, size_t end)
{
    const rn_plain_attention *plan = ctx->plan;
    const rn_tensor *mask = ctx->inputs[RN_PLAIN_MASK];
    size_t columns = mask->rank > 0 ? (size_t)mask->shape[mask->rank - 1] : 1;
    size_t point[] = {row / plan->queries / plan->heads, row / plan->queries % plan->heads,
                      row % plan->queries};

    size_t mask_row = 0;
    for (int axis = 0; axis < SCORE_RANK - 1; axis++) {
        int own_axis = axis + mask->rank - SCORE_RANK;
        size_t size = own_axis >= 0 ? (size_t)mask->shape[own_axis] : 1;
        mask_row = mask_row * size + point[axis] % size;
    }

    bool repeats = mask->rank == 0 ||
                   (columns == 1 && ((const rn_plain_params *)ctx->params)->broadcasts_mask);
    end = repeats ? end : RN_MIN(end, columns);
    for (size_t key = 0; key < end; key++) {
        double entry = rn_tensor_real(mask, mask_row * columns + (repeats ? 0 : key));
        if (mask->dtype != RN_BOOL) {
            scores[key] += entry;
        } else if (entry == 0) {
            scores[key] = -INFINITY;
        }
    }
    return end;
}

static void offer_scores(const rn_run *ctx, size_t row, const double *scores, int which)
{
    const rn_tensor *output = rn_run_output(ctx, RN_PLAIN_SCORES);
    if (output != NULL && ((const rn_plain_params *)ctx->params)->qk_matmul_output_mode == which) {
        size_t keys = (size_t)output->shape[SCORE_RANK - 1];
        rn_convert((char *)output->data + row * keys * rn_dtype_size(output->dtype), output->dtype,
                   scores, RN_F64, keys);
    }
}

static void attend_rows(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    size_t keys = ((const rn_plain_attention *)ctx->plan)->keys;
    double cap = ((const rn_plain_params *)ctx->params)->softcap;
    double *scores = rn_plain_row(ctx, thread);

    for (size_t row = begin; row < end; row++) {
        rn_plain_score(ctx, row, scores);
        offer_scores(ctx, row, scores, SCORES_PRODUCT);

        for (size_t key = 0; key < keys && cap > 0; key++) {
            scores[key] = cap * tanh(scores[key] / cap);
        }
        offer_scores(ctx, row, scores, SCORES_CAPPED);

        key_span visible = visible_keys(ctx, row);
        if (ctx->inputs[RN_PLAIN_MASK] != NULL) {
            visible.end = apply_mask(ctx, row, scores, visible.end);
        }
        for (size_t key = 0; key < keys; key++) {
            scores[key] = key >= visible.first && key < visible.end ? scores[key] : -INFINITY;
        }
        offer_scores(ctx, row, scores, SCORES_MASKED);

        rn_plain_softmax(scores, keys);
        offer_scores(ctx, row, scores, SCORES_SOFTMAX);
        rn_plain_mix(ctx, row, thread);
    }
}

static rn_status attention_run(const rn_run *ctx)
{
    for (int cache = 0; cache < 2; cache++) {
        const rn_tensor *present = rn_run_output(ctx, RN_PLAIN_PRESENT_KEY + cache);
        if (present != NULL) {
            rn_plain_gather(ctx, RN_PLAIN_KEY + cache, present->data, present->dtype);
        }
    }

    rn_plain_load(ctx);
    rn_plain_for_rows(ctx, attend_rows, (void *)ctx);
    return RN_OK;
}

static rn_status attention_stream(rn_timing *ctx)
{
    if (ctx->output_axis != 0) {
        return RN_CANNOT_STREAM("its dtype, attributes or shapes rule out the fused attention, "
                                "which is the one that streams");
    }
    return rn_timing_avoid_axes(ctx, 1, RN_MAX_RANK);
}

const rn_op rn_op_attention = {
    .id = RN_ID(attention),
    .name = "Attention",
    .first_opset = 23,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, 0},
                 {RN_NUMBERS | RN_SET(RN_BOOL), RN_OPTIONAL}, {RN_FLOATS, RN_OPTIONAL},
                 {RN_FLOATS, RN_OPTIONAL}, {RN_INDICES, RN_OPTIONAL}),
    .max_outputs = RN_PLAIN_SCORES + 1,
    RN_OP_RAW_PARAMS(rn_plain_params, attention_attrs),
    .infer = attention_infer,
    .plan = rn_plain_plan,
    .run = attention_run,
    .stream = attention_stream,
};
