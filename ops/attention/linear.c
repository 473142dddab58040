/*
 * LinearAttention: a matrix for each head, which every token's key and value update and its query
 * reads.
 */
#include "ops/attention/linear.h"

#include "ops/kernels/activation.h"
#include "ops/kernels/linear_attention.h"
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

const char *const rn_update_rule_names[] = {"gated_delta", "gated", "delta", "linear", NULL};

static const rn_attr_spec linear_attrs[] = {
    RN_LINEAR_ATTRS,
    RN_ATTR_INT(rn_linear_params, v_num_heads, 0),
    {0},
};

/* Each head of the values has a state, a decay and a beta. */
static int64_t state_heads(const rn_linear_params *params)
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
    const rn_linear_params *params = ctx->params;
    rn_update_rule rule = params->update_rule;
    bool decays = rule == RN_RULE_GATED_DELTA || rule == RN_RULE_GATED;
    bool corrects = rule == RN_RULE_GATED_DELTA || rule == RN_RULE_DELTA;
    RN_REQUIRE(ctx,
               decays == (ctx->inputs[DECAY] != NULL) && corrects == (ctx->inputs[BETA] != NULL),
               "the rule \"%s\" takes %s decay and %s beta", rn_update_rule_names[rule],
               decays ? "a" : "no", corrects ? "a" : "no");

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

/* With v_num_heads, this allows all that ONNX Runtime does, which is more than ONNX. */
static rn_status check_heads(rn_infer *ctx)
{
    const rn_linear_params *params = ctx->params;
    int64_t queries = params->q_num_heads;
    int64_t values = state_heads(params);
    bool share_evenly = queries > 0 && values > 0 && params->kv_num_heads > 0 &&
                        values % params->kv_num_heads == 0 &&
                        RN_MAX(queries, values) % RN_MIN(queries, values) == 0;
    RN_REQUIRE(ctx, params->v_num_heads != 0 || (share_evenly && queries >= values),
               "q_num_heads must be a positive multiple of kv_num_heads");
    RN_REQUIRE(ctx, share_evenly,
               "v_num_heads must be a multiple of kv_num_heads, and a multiple or a divisor of "
               "q_num_heads");
    return RN_OK;
}

static rn_status linear_infer(rn_infer *ctx)
{
    const rn_linear_params *params = ctx->params;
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

/*
 * A task is a strip of the columns of one head's state. A thread's scratch holds that strip between
 * tokens, and then the factors by which its rows decay.
 */
typedef struct {
    size_t heads;
    size_t readers;       /* the heads of the output that read one state */
    size_t key_sharers;   /* the states that one head of the keys serves */
    size_t query_sharers; /* the same for the queries */
    size_t key_size;
    size_t value_size;
    size_t strip_width;
    size_t strips; /* of a head */
    size_t thread_size;
    float scale;
} linear_plan;

static rn_status plan_heads(rn_plan *ctx)
{
    const rn_linear_params *params = ctx->params;
    linear_plan *plan = RN_PLAN_NEW(ctx, linear_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    plan->heads = (size_t)state_heads(params);
    plan->readers = rn_size_pieces((size_t)params->q_num_heads, plan->heads);
    plan->key_sharers = plan->heads / (size_t)params->kv_num_heads;
    plan->query_sharers = rn_size_pieces(plan->heads, (size_t)params->q_num_heads);
    plan->key_size = (size_t)(ctx->inputs[KEY]->shape[2] / params->kv_num_heads);
    plan->value_size = (size_t)ctx->inputs[VALUE]->shape[2] / plan->heads;
    plan->scale = params->scale != 0 ? params->scale : 1 / sqrtf((float)RN_MAX(plan->key_size, 1));

    plan->strip_width = RN_STRIP_VECTORS * ctx->machine->kernels->lanes;
    plan->strips = rn_size_pieces(plan->value_size, plan->strip_width);
    plan->thread_size = rn_size_mul(plan->key_size + 1, (plan->strip_width + 1) * sizeof(float));
    rn_plan_thread_scratch(ctx, plan->thread_size);
    ctx->plan = plan;
    return RN_OK;
}

static const float *floats_of(const rn_run *ctx, int input, size_t offset)
{
    return (const float *)ctx->inputs[input]->data + offset;
}

/* A slot is one head of one token of one batch entry, numbered as the values have them. */
static void set_gates(const rn_run *ctx, size_t slot, float *decays, rn_linear_step *step)
{
    const linear_plan *plan = ctx->plan;
    const rn_tensor *decay = ctx->inputs[DECAY];
    const rn_tensor *beta = ctx->inputs[BETA];

    step->decays = decays;
    if (decay == NULL || (size_t)decay->shape[2] == plan->heads) {
        decays[0] = decay != NULL ? expf(*floats_of(ctx, DECAY, slot)) : 1;
    } else {
        step->decay_step = 1;
        ctx->machine->kernels->activation->exp(floats_of(ctx, DECAY, slot * plan->key_size), decays,
                                               plan->key_size);
    }

    step->corrects = beta != NULL;
    step->share =
        beta != NULL ? *floats_of(ctx, BETA, beta->shape[2] == 1 ? slot / plan->heads : slot) : 1;
}

static void take_step(const rn_run *ctx, size_t slot, size_t column, rn_linear_step *step)
{
    const linear_plan *plan = ctx->plan;
    const struct rn_linear_attention_kernels *kernels = ctx->machine->kernels->linear_attention;
    step->key = floats_of(ctx, KEY, slot / plan->key_sharers * plan->key_size);
    step->value = floats_of(ctx, VALUE, slot * plan->value_size + column);

    for (size_t i = 0; i < plan->readers && (i == 0 || rn_run_goes_on(ctx)); i++) {
        size_t reader = slot * plan->readers + i;
        step->query = floats_of(ctx, QUERY, reader / plan->query_sharers * plan->key_size);
        step->output = (float *)ctx->outputs[0]->data + reader * plan->value_size + column;
        (i == 0 ? kernels->update : kernels->read)(step);
    }
}

/* A strip of one of the matrices of `states`, or else `fallback` if that is absent. */
static rn_state_strip strip_of(const linear_plan *plan, const rn_tensor *states, size_t matrix,
                               size_t column, rn_state_strip fallback)
{
    size_t offset = matrix * plan->key_size * plan->value_size + column;
    return states != NULL ? (rn_state_strip){(float *)states->data + offset, plan->value_size}
                          : fallback;
}

static void copy_strip(const rn_linear_step *step, rn_state_strip target)
{
    for (size_t i = 0; i < step->rows && target.data != step->before.data; i++) {
        memcpy(target.data + i * target.stride, step->before.data + i * step->before.stride,
               step->columns * sizeof(float));
    }
}

/* The first token reads the past where it lies, and the last writes the present. */
static void run_strip(const rn_run *ctx, size_t head, size_t column, float *scratch)
{
    const linear_plan *plan = ctx->plan;
    size_t tokens = (size_t)ctx->inputs[QUERY]->shape[1];
    rn_state_strip own = {scratch, plan->strip_width};
    rn_state_strip present = strip_of(plan, rn_run_output(ctx, PRESENT_STATE), head, column, own);

    rn_linear_step step = {
        .rows = plan->key_size,
        .columns = RN_MIN(plan->value_size - column, plan->strip_width),
        .before = strip_of(plan, ctx->inputs[PAST_STATE], head, column, own),
        .scale = plan->scale,
    };
    if (ctx->inputs[PAST_STATE] == NULL) {
        memset(scratch, 0, step.rows * own.stride * sizeof *scratch);
    }

    for (size_t token = 0; token < tokens && rn_run_goes_on(ctx); token++) {
        size_t slot = (head / plan->heads * tokens + token) * plan->heads + head % plan->heads;
        step.after = strip_of(plan, rn_run_output(ctx, STATES), slot, column,
                              token + 1 == tokens ? present : own);
        set_gates(ctx, slot, scratch + step.rows * own.stride, &step);
        take_step(ctx, slot, column, &step);
        step.before = step.after;
    }
    copy_strip(&step, present);
}

static void run_strips(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    const linear_plan *plan = ctx->plan;
    float *scratch = rn_thread_scratch(ctx->scratch, plan->thread_size, thread);

    for (size_t task = begin; task < end; task++) {
        run_strip(ctx, task / plan->strips, task % plan->strips * plan->strip_width, scratch);
    }
}

static rn_status linear_run(const rn_run *ctx)
{
    const linear_plan *plan = ctx->plan;
    const int64_t *shape = ctx->inputs[QUERY]->shape;
    size_t strip_work = (size_t)shape[1] * plan->key_size * plan->strip_width;
    rn_workers_for(ctx->machine->workers, (size_t)shape[0] * plan->heads * plan->strips,
                   rn_workers_grain(THREAD_GRAIN, strip_work), run_strips, (void *)ctx);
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
    RN_OP_PARAMS(rn_linear_params, linear_attrs),
    .infer = linear_infer,
    .plan = plan_heads,
    .run = linear_run,
    .stream = linear_stream,
};
