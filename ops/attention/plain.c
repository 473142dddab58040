/* Attention in double precision, on copies of the operands that have their heads first. */
#include "ops/attention/plain.h"

#include "ops/kernels/dot.h"
#include "ops/shared/operands.h"
#include "ops/shared/running.h"

#include <float.h>
#include <math.h>
#include <string.h>

enum {
    THREAD_GRAIN = 16 * 1024
};

static rn_status read_shape(rn_infer *ctx, int operand, rn_head_shape *shape)
{
    const rn_plain_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[operand];
    const rn_dim *sizes = input->shape;
    RN_REQUIRE(ctx, (input->rank == 3 || input->rank == 4) && input->rank == ctx->inputs[0]->rank,
               "the queries, keys and values must all have rank 3, or all rank 4");
    if (input->rank == 4) {
        *shape = (rn_head_shape){sizes[0], sizes[1], sizes[2], sizes[3]};
        return RN_OK;
    }

    rn_dim heads =
        rn_dim_int(operand == RN_PLAIN_QUERY ? params->q_num_heads : params->kv_num_heads);
    RN_REQUIRE(
        ctx, rn_infer_may_divide(ctx, sizes[2], heads.constant),
        "inputs of rank 3 need a q_num_heads and a kv_num_heads that divide their last axes");
    *shape =
        (rn_head_shape){sizes[0], heads, sizes[1], rn_dim_floor_div(ctx->dims, sizes[2], heads)};
    return RN_OK;
}

rn_status rn_plain_infer(rn_infer *ctx, rn_head_shape shapes[RN_PLAIN_MASK])
{
    for (int i = 0; i < RN_PLAIN_MASK; i++) {
        RN_TRY(read_shape(ctx, i, &shapes[i]));
        RN_REQUIRE(ctx, rn_infer_may_equal(ctx, shapes[i].batch, shapes[0].batch),
                   "input %d has another batch size", i);
    }

    const rn_head_shape *query = &shapes[RN_PLAIN_QUERY];
    const rn_head_shape *key = &shapes[RN_PLAIN_KEY];
    const rn_head_shape *value = &shapes[RN_PLAIN_VALUE];
    RN_REQUIRE(ctx, rn_infer_may_equal(ctx, query->size, key->size),
               "the queries and the keys differ in head size");
    RN_REQUIRE(ctx,
               rn_infer_may_equal(ctx, key->tokens, value->tokens) &&
                   rn_infer_may_equal(ctx, key->heads, value->heads),
               "the keys and the values differ in their heads or their length");
    RN_REQUIRE(ctx,
               !rn_dim_is_int(key->heads) ||
                   rn_infer_may_divide(ctx, query->heads, key->heads.constant),
               "the heads of the queries must be a multiple of those of the keys");

    rn_fact output = *ctx->inputs[RN_PLAIN_QUERY];
    output.shape[output.rank - 1] =
        output.rank == 4 ? value->size : rn_dim_mul(ctx->dims, query->heads, value->size);
    return rn_infer_output_like(ctx, 0, &output);
}

double rn_plain_scale(const rn_plain_params *params, int64_t head_size)
{
    return isnan(params->scale) ? 1 / sqrt((double)RN_MAX(head_size, 1)) : params->scale;
}

/* NULL when there is none. */
static const rn_tensor *past_of(const rn_tensor *const *inputs, int input_count, int operand)
{
    int index = RN_PLAIN_PAST_KEY + operand - RN_PLAIN_KEY;
    return operand != RN_PLAIN_QUERY && index < input_count ? inputs[index] : NULL;
}

rn_status rn_plain_plan(rn_plan *ctx)
{
    rn_plain_attention *plan = RN_PLAN_NEW(ctx, rn_plain_attention, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_head_shape shapes[RN_PLAIN_MASK];
    for (int i = 0; i < RN_PLAIN_MASK; i++) {
        RN_TRY(read_shape(ctx->infer, i, &shapes[i]));
        const rn_tensor *past = past_of(ctx->inputs, ctx->input_count, i);
        size_t count = rn_tensor_count(ctx->inputs[i]) + (past != NULL ? rn_tensor_count(past) : 0);
        shapes[i].tokens.constant += past != NULL ? past->shape[2] : 0;
        plan->operand_offsets[i] = rn_plan_scratch(ctx, rn_size_mul(count, sizeof(double)));
    }

    const rn_head_shape *query = &shapes[RN_PLAIN_QUERY];
    const rn_head_shape *value = &shapes[RN_PLAIN_VALUE];
    plan->heads = (size_t)query->heads.constant;
    plan->shared_heads = (size_t)value->heads.constant;
    plan->queries = (size_t)query->tokens.constant;
    plan->keys = (size_t)value->tokens.constant;
    plan->rows = (size_t)query->batch.constant * plan->heads * plan->queries;
    plan->key_size = (size_t)query->size.constant;
    plan->value_size = (size_t)value->size.constant;
    plan->scale = rn_plain_scale(ctx->params, query->size.constant);

    plan->thread_size = rn_size_mul(plan->keys + plan->value_size, sizeof(double));
    plan->thread_offset = rn_plan_thread_scratch(ctx, plan->thread_size);
    ctx->flops =
        2.0 * (double)plan->rows * (double)plan->keys * (double)(plan->key_size + plan->value_size);
    ctx->plan = plan;
    return RN_OK;
}

/* The element at which a token of a head begins. Heads are numbered through the whole batch. */
static size_t token_start(const rn_tensor *tensor, size_t heads, size_t head, size_t token)
{
    size_t tokens = (size_t)tensor->shape[tensor->rank - 2];
    size_t width = (size_t)tensor->shape[tensor->rank - 1];
    if (tensor->rank == 4) {
        return (head * tokens + token) * width;
    }
    return (head / heads * tokens + token) * width + head % heads * (width / heads);
}

/* Returns the end of what it wrote. */
static char *gather_head(const rn_tensor *source, size_t heads, size_t head, char *target,
                         rn_dtype dtype)
{
    size_t size = (size_t)source->shape[source->rank - 1] / (source->rank == 4 ? 1 : heads);
    for (size_t token = 0; token < (size_t)source->shape[source->rank - 2]; token++) {
        size_t offset = token_start(source, heads, head, token) * rn_dtype_size(source->dtype);
        rn_convert(target, dtype, (const char *)source->data + offset, source->dtype, size);
        target += size * rn_dtype_size(dtype);
    }
    return target;
}

void rn_plain_gather(const rn_run *ctx, int operand, void *target, rn_dtype dtype)
{
    const rn_plain_attention *plan = ctx->plan;
    const rn_tensor *past = past_of(ctx->inputs, ctx->input_count, operand);
    size_t heads = operand == RN_PLAIN_QUERY ? plan->heads : plan->shared_heads;

    /* An empty operand may have any number of heads or of tokens. */
    const rn_tensor *added = ctx->inputs[operand];
    bool has_past = past != NULL && rn_tensor_count(past) > 0;
    if (!has_past && rn_tensor_count(added) == 0) {
        return;
    }

    for (size_t head = 0; head < (size_t)added->shape[0] * heads; head++) {
        if (has_past) {
            target = gather_head(past, heads, head, target, dtype);
        }
        target = gather_head(added, heads, head, target, dtype);
    }
}

static double *loaded(const rn_run *ctx, int operand)
{
    const rn_plain_attention *plan = ctx->plan;
    return (double *)(ctx->scratch + plan->operand_offsets[operand]);
}

void rn_plain_load(const rn_run *ctx)
{
    for (int i = 0; i < RN_PLAIN_MASK; i++) {
        rn_plain_gather(ctx, i, loaded(ctx, i), RN_F64);
    }
}

void rn_plain_for_rows(const rn_run *ctx, rn_range_fn *range, void *context)
{
    const rn_plain_attention *plan = ctx->plan;
    rn_workers_for(ctx->machine->workers, plan->rows,
                   rn_workers_grain(THREAD_GRAIN, plan->keys * plan->key_size), range, context);
}

double *rn_plain_row(const rn_run *ctx, int thread)
{
    const rn_plain_attention *plan = ctx->plan;
    return rn_thread_scratch(ctx->scratch + plan->thread_offset, plan->thread_size, thread);
}

/* The first of the keys, and of the values, that a row reads. */
static size_t first_key(const rn_plain_attention *plan, size_t row)
{
    return row / plan->queries / (plan->heads / plan->shared_heads) * plan->keys;
}

void rn_plain_score(const rn_run *ctx, size_t row, double *scores)
{
    const rn_plain_attention *plan = ctx->plan;
    const double *query = loaded(ctx, RN_PLAIN_QUERY) + row * plan->key_size;
    const double *keys = loaded(ctx, RN_PLAIN_KEY) + first_key(plan, row) * plan->key_size;

    for (size_t key = 0; key < plan->keys; key++) {
        scores[key] = plan->scale * rn_dot(query, keys + key * plan->key_size, plan->key_size);
    }
}

void rn_plain_softmax(double *scores, size_t count)
{
    double largest = -DBL_MAX;
    for (size_t i = 0; i < count; i++) {
        largest = fmax(largest, scores[i]);
    }

    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        scores[i] = exp(scores[i] - largest);
        sum += scores[i];
    }

    for (size_t i = 0; i < count && sum != 0; i++) {
        scores[i] /= sum;
    }
}

void rn_plain_mix(const rn_run *ctx, size_t row, int thread)
{
    const rn_plain_attention *plan = ctx->plan;
    const double *values = loaded(ctx, RN_PLAIN_VALUE) + first_key(plan, row) * plan->value_size;
    double *weights = rn_plain_row(ctx, thread);
    double *sums = weights + plan->keys;
    memset(sums, 0, plan->value_size * sizeof *sums);

    /* The masked part of a cache may hold anything, even NaN. */
    for (size_t key = 0; key < plan->keys; key++) {
        double weight = weights[key];
        for (size_t i = 0; i < (weight != 0 ? plan->value_size : 0); i++) {
            sums[i] += weight * values[key * plan->value_size + i];
        }
    }

    const rn_tensor *output = ctx->outputs[0];
    size_t start = token_start(output, plan->heads, row / plan->queries, row % plan->queries);
    rn_convert((char *)output->data + start * rn_dtype_size(output->dtype), output->dtype, sums,
               RN_F64, plan->value_size);
}
