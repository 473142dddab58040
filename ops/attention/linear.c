/*
 * LinearAttention: a matrix for each head, which every token's key and value update and its query
 * reads.
 */
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

#include <math.h>
#include <string.h>

enum {
    QUERY,
    KEY,
    VALUE,
    PAST_STATE,
    DECAY,
    BETA,
};

enum {
    PRESENT_STATE = 1,
    STATES = 2, /* the state after each token */
    THREAD_GRAIN = 16 * 1024,
};

typedef enum {
    RULE_GATED_DELTA,
    RULE_GATED,
    RULE_DELTA,
    RULE_LINEAR,
} update_rule;

typedef struct {
    int64_t q_num_heads;
    int64_t kv_num_heads;
    int64_t v_num_heads; /* 0 for as many as the keys have */
    float scale;
    update_rule update_rule;
} linear_params;

static const char *const rule_names[] = {"gated_delta", "gated", "delta", "linear", NULL};

static const rn_attr_spec linear_attrs[] = {
    RN_ATTR_REQUIRED_INT(linear_params, q_num_heads),
    RN_ATTR_REQUIRED_INT(linear_params, kv_num_heads),
    RN_ATTR_INT(linear_params, v_num_heads, 0),
    RN_ATTR_FLOAT(linear_params, scale, 0.0f),
    RN_ATTR_CHOICE(linear_params, update_rule, rule_names),
    RN_ATTR_IGNORED("chunk_size"),
    {0},
};

/* Each head of the values has a state, a decay and a beta. */
static int64_t state_heads(const linear_params *params)
{
    return params->v_num_heads != 0 ? params->v_num_heads : params->kv_num_heads;
}

/* Whether an input is absent, or has `width` numbers for each of the queries' tokens. */
static bool may_have_width(rn_infer *ctx, int index, rn_dim width)
{
    const rn_dim *query = ctx->inputs[QUERY]->shape;
    return rn_infer_may_have_shape(ctx, ctx->inputs[index], (rn_dim[]){query[0], query[1], width},
                                   3);
}

static rn_status check_gates(rn_infer *ctx, rn_dim key_size)
{
    const linear_params *params = ctx->params;
    update_rule rule = params->update_rule;
    bool decays = rule == RULE_GATED_DELTA || rule == RULE_GATED;
    bool corrects = rule == RULE_GATED_DELTA || rule == RULE_DELTA;
    RN_REQUIRE(ctx,
               decays == (ctx->inputs[DECAY] != NULL) && corrects == (ctx->inputs[BETA] != NULL),
               "the rule \"%s\" takes %s decay and %s beta", rule_names[rule], decays ? "a" : "no",
               corrects ? "a" : "no");

    rn_dim heads = rn_dim_int(state_heads(params));
    RN_REQUIRE(
        ctx,
        may_have_width(ctx, DECAY, heads) ||
            may_have_width(ctx, DECAY, rn_dim_mul(ctx->dims, heads, key_size)),
        "the decay must have a number for each head of the values, or for each row of its state");
    RN_REQUIRE(ctx, may_have_width(ctx, BETA, heads) || may_have_width(ctx, BETA, rn_dim_int(1)),
               "beta must have a number for each head of the values, or one for all");
    return RN_OK;
}

static rn_status check_heads(rn_infer *ctx)
{
    const linear_params *params = ctx->params;
    RN_REQUIRE(ctx,
               params->q_num_heads > 0 &&
                   rn_infer_may_divide(ctx, rn_dim_int(params->q_num_heads), params->kv_num_heads),
               "q_num_heads must be a positive multiple of kv_num_heads");
    RN_REQUIRE(ctx,
               params->v_num_heads == 0 ||
                   (params->v_num_heads > 0 && params->v_num_heads % params->kv_num_heads == 0 &&
                    params->q_num_heads == params->kv_num_heads),
               "v_num_heads must be a multiple of kv_num_heads, which must then equal q_num_heads");
    return RN_OK;
}

static rn_status linear_infer(rn_infer *ctx)
{
    const linear_params *params = ctx->params;
    const rn_fact *query = ctx->inputs[QUERY];
    RN_TRY(check_heads(ctx));
    RN_REQUIRE(ctx,
               query->rank == 3 && ctx->inputs[KEY]->rank == 3 && ctx->inputs[VALUE]->rank == 3,
               "the queries, keys and values must be [batch, tokens, heads * size]");

    rn_dims *dims = ctx->dims;
    rn_dim heads = rn_dim_int(state_heads(params));
    rn_dim key_heads = rn_dim_int(params->kv_num_heads);
    rn_dim key_size = rn_dim_floor_div(dims, ctx->inputs[KEY]->shape[2], key_heads);
    rn_dim value_size = rn_dim_floor_div(dims, ctx->inputs[VALUE]->shape[2], heads);
    RN_REQUIRE(ctx,
               may_have_width(ctx, QUERY, rn_dim_affine(dims, key_size, params->q_num_heads, 0)) &&
                   may_have_width(ctx, KEY, rn_dim_mul(dims, key_size, key_heads)) &&
                   may_have_width(ctx, VALUE, rn_dim_mul(dims, value_size, heads)),
               "the queries, keys and values do not fit each other and the numbers of heads");
    RN_TRY(check_gates(ctx, key_size));

    const rn_fact *past = ctx->inputs[PAST_STATE];
    rn_dim state[] = {query->shape[0], heads, key_size, value_size};
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, past, state, 4),
               "past_state must be [batch, value heads, key size, value size]");

    int64_t output_heads = RN_MAX(params->q_num_heads, params->v_num_heads);
    rn_dim output[] = {query->shape[0], query->shape[1],
                       rn_dim_affine(dims, value_size, output_heads, 0)};
    rn_dim states[] = {query->shape[0], query->shape[1], heads, key_size, value_size};
    rn_dtype state_dtype = (past != NULL ? past : query)->dtype;
    RN_TRY(rn_infer_output(ctx, 0, query->dtype, output, 3));
    RN_TRY(rn_infer_output(ctx, PRESENT_STATE, state_dtype, state, 4));
    return rn_infer_output(ctx, STATES, state_dtype, states, 5);
}

/* A thread's scratch is one head's state, [key_size][value_size], and then a row to add to it. */
typedef struct {
    size_t heads;
    size_t group;   /* the query heads that read one state */
    size_t sharers; /* the states that one head of the queries and keys serves */
    size_t key_size;
    size_t value_size;
    size_t thread_size;
    float scale;
} linear_plan;

static rn_status plan_heads(rn_plan *ctx)
{
    const linear_params *params = ctx->params;
    linear_plan *plan = RN_PLAN_NEW(ctx, linear_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    plan->heads = (size_t)state_heads(params);
    plan->group = (size_t)(params->q_num_heads / params->kv_num_heads);
    plan->sharers = plan->heads / (size_t)params->kv_num_heads;
    plan->key_size = (size_t)(ctx->inputs[KEY]->shape[2] / params->kv_num_heads);
    plan->value_size = (size_t)ctx->inputs[VALUE]->shape[2] / plan->heads;
    plan->scale = params->scale != 0 ? params->scale : 1 / sqrtf((float)RN_MAX(plan->key_size, 1));
    plan->thread_size = rn_size_mul(plan->key_size + 1, plan->value_size * sizeof(float));
    rn_plan_thread_scratch(ctx, plan->thread_size);
    ctx->plan = plan;
    return RN_OK;
}

static void add_scaled(float *restrict target, const float *source, float factor, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        target[i] += factor * source[i];
    }
}

/* Adds `factor` times the product of a key or a query with the state. */
static void read_state(const linear_plan *plan, const float *state, const float *probe,
                       float factor, float *sums)
{
    for (size_t i = 0; i < plan->key_size; i++) {
        add_scaled(sums, state + i * plan->value_size, factor * probe[i], plan->value_size);
    }
}

/* A slot is one head of one token of one batch entry, numbered as the values have them. */
static void decay_state(const linear_plan *plan, const rn_tensor *decay, size_t slot, float *state)
{
    bool is_per_head = (size_t)decay->shape[2] == plan->heads;
    size_t parts = is_per_head ? 1 : plan->key_size;
    size_t part_size = plan->value_size * (is_per_head ? plan->key_size : 1);

    for (size_t part = 0; part < parts; part++) {
        float factor = expf(((const float *)decay->data)[slot * parts + part]);
        for (size_t i = part * part_size; i < (part + 1) * part_size; i++) {
            state[i] *= factor;
        }
    }
}

static void take_step(const rn_run *ctx, size_t slot, float *state)
{
    const linear_plan *plan = ctx->plan;
    const float *key =
        (const float *)ctx->inputs[KEY]->data + slot / plan->sharers * plan->key_size;
    size_t size = plan->value_size;
    float *news = state + plan->key_size * size;
    memcpy(news, (const float *)ctx->inputs[VALUE]->data + slot * size, size * sizeof *news);

    if (ctx->inputs[DECAY] != NULL) {
        decay_state(plan, ctx->inputs[DECAY], slot, state);
    }

    /* The delta rule writes only a share of what the state does not already hold for the key. */
    float share = 1;
    const rn_tensor *beta = ctx->inputs[BETA];
    if (beta != NULL) {
        share = ((const float *)beta->data)[beta->shape[2] == 1 ? slot / plan->heads : slot];
        read_state(plan, state, key, -1, news);
    }
    for (size_t i = 0; i < plan->key_size; i++) {
        add_scaled(state + i * size, news, share * key[i], size);
    }

    for (size_t reader = slot * plan->group; reader < (slot + 1) * plan->group; reader++) {
        float *output = (float *)ctx->outputs[0]->data + reader * size;
        memset(output, 0, size * sizeof *output);
        const float *query = ctx->inputs[QUERY]->data;
        read_state(plan, state, query + reader / plan->sharers * plan->key_size, plan->scale,
                   output);
    }

    const rn_tensor *states = rn_run_output(ctx, STATES);
    if (states != NULL) {
        size_t count = plan->key_size * size;
        memcpy((float *)states->data + slot * count, state, count * sizeof *state);
    }
}

static void run_heads(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    const linear_plan *plan = ctx->plan;
    const rn_tensor *past = ctx->inputs[PAST_STATE];
    const rn_tensor *present = rn_run_output(ctx, PRESENT_STATE);
    size_t tokens = (size_t)ctx->inputs[QUERY]->shape[1];
    size_t state_size = plan->key_size * plan->value_size * sizeof(float);
    float *state = rn_thread_scratch(ctx->scratch, plan->thread_size, thread);

    for (size_t head = begin; head < end; head++) {
        if (past != NULL) {
            memcpy(state, (const char *)past->data + head * state_size, state_size);
        } else {
            memset(state, 0, state_size);
        }

        for (size_t token = 0; token < tokens && rn_run_goes_on(ctx); token++) {
            take_step(ctx, (head / plan->heads * tokens + token) * plan->heads + head % plan->heads,
                      state);
        }

        if (present != NULL) {
            memcpy((char *)present->data + head * state_size, state, state_size);
        }
    }
}

static rn_status linear_run(const rn_run *ctx)
{
    const linear_plan *plan = ctx->plan;
    const int64_t *shape = ctx->inputs[QUERY]->shape;
    size_t head_work = (size_t)shape[1] * plan->key_size * plan->value_size;
    rn_workers_for(ctx->machine->workers, (size_t)shape[0] * plan->heads,
                   rn_workers_grain(THREAD_GRAIN, head_work), run_heads, (void *)ctx);
    return RN_OK;
}

static rn_status linear_stream(rn_timing *ctx)
{
    RN_TRY(rn_timing_avoid_axes(ctx, 2, RN_MAX_RANK));
    if (ctx->output_axis == 1) {
        rn_timing_carry(ctx, PRESENT_STATE, PAST_STATE);
    }
    return rn_stream_each_frame(ctx);
}

const rn_op rn_op_linear_attention = {
    .id = RN_ID(linear_attention),
    .name = "LinearAttention",
    .first_opset = 27,
    .flags = RN_OP_PURE | RN_OP_UNMEASURED,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_SINGLE_FLOATS, RN_SAME_DTYPE}, {RN_SINGLE_FLOATS, RN_SAME_DTYPE},
                 {RN_SINGLE_FLOATS, RN_SAME_DTYPE}, {RN_SINGLE_FLOATS, RN_OPTIONAL},
                 {RN_SINGLE_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL},
                 {RN_SINGLE_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}),
    .max_outputs = STATES + 1,
    RN_OP_PARAMS(linear_params, linear_attrs),
    .infer = linear_infer,
    .plan = plan_heads,
    .run = linear_run,
    .stream = linear_stream,
};
