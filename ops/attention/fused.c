/* The attention that rewrite rules put together: its shapes, and the strides that they give. */
#include "ops/attention/fused.h"

#include "ops/kernels/soft_mask.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

enum {
    BATCH,
    HEADS,
    TOKENS,
    SIZE,
    AXIS_COUNT,
};

/*
 * Each operand as [batch, heads, tokens, size], whatever its layout. The mask's size is its keys.
 */
typedef rn_dim operand_shapes[RN_ATTENTION_OPERAND_COUNT][AXIS_COUNT];

static rn_status read_operand(rn_infer *ctx, int index, rn_dim *shape)
{
    const rn_attention_params *params = ctx->params;
    const rn_attention_operand *operand = &params->operands[index];
    const rn_fact *input = ctx->inputs[index];
    RN_REQUIRE(ctx, input->rank == (operand->is_token_major ? 3 : 4), "input %d has rank %d", index,
               input->rank);

    shape[BATCH] = input->shape[0];
    shape[TOKENS] = input->shape[input->rank - 2];
    shape[HEADS] = operand->is_token_major ? rn_dim_int(operand->heads) : input->shape[HEADS];
    shape[SIZE] = operand->is_token_major ? rn_dim_int(operand->size) : input->shape[SIZE];

    rn_dim end = rn_dim_int(operand->offset + operand->heads * operand->size);
    RN_REQUIRE(ctx, rn_infer_may_be_at_most(ctx, end, input->shape[input->rank - 1]),
               "input %d is too narrow for its heads", index);
    return RN_OK;
}

static rn_status read_mask(rn_infer *ctx, operand_shapes shapes)
{
    const rn_fact *mask = ctx->inputs[RN_ATTENTION_MASK];
    int rank = mask != NULL ? mask->rank : 0;
    RN_REQUIRE(ctx, rank <= AXIS_COUNT, "the mask has rank %d", rank);

    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        int own_axis = axis - (AXIS_COUNT - rank);
        rn_dim size = mask != NULL && own_axis >= 0 ? mask->shape[own_axis] : rn_dim_int(1);
        rn_dim full =
            axis == SIZE ? shapes[RN_ATTENTION_KEY][TOKENS] : shapes[RN_ATTENTION_QUERY][axis];
        RN_REQUIRE(ctx,
                   axis == BATCH || axis == TOKENS ||
                       (axis == SIZE && ctx->inputs[RN_ATTENTION_LAST_KEYS] != NULL) ||
                       rn_infer_may_equal(ctx, size, rn_dim_int(1)) ||
                       rn_infer_may_equal(ctx, size, full),
                   "the mask does not broadcast to [batch, heads, queries, keys]");
        shapes[RN_ATTENTION_MASK][axis] = size;
    }
    return RN_OK;
}

static bool may_divide(rn_dim divisor, rn_dim dividend)
{
    return !rn_dim_is_int(divisor) || !rn_dim_is_int(dividend) || dividend.constant == 0 ||
           (divisor.constant > 0 && dividend.constant % divisor.constant == 0);
}

static rn_status read_shapes(rn_infer *ctx, operand_shapes shapes)
{
    for (int i = 0; i < RN_ATTENTION_MASK; i++) {
        RN_TRY(read_operand(ctx, i, shapes[i]));
    }
    RN_TRY(read_mask(ctx, shapes));

    const rn_dim *query = shapes[RN_ATTENTION_QUERY];
    const rn_dim *key = shapes[RN_ATTENTION_KEY];
    const rn_dim *value = shapes[RN_ATTENTION_VALUE];
    RN_REQUIRE(ctx, rn_infer_may_equal(ctx, query[SIZE], key[SIZE]),
               "the heads of the queries and of the keys differ in size");
    RN_REQUIRE(ctx, rn_infer_may_equal(ctx, key[TOKENS], value[TOKENS]),
               "the keys and the values differ in number");
    RN_REQUIRE(ctx, may_divide(key[HEADS], query[HEADS]) && may_divide(value[HEADS], query[HEADS]),
               "the queries' heads cannot share those of the keys and values evenly");

    rn_dim *output = shapes[RN_ATTENTION_OUTPUT];
    output[BATCH] = query[BATCH];
    output[HEADS] = query[HEADS];
    output[SIZE] = value[SIZE];
    RN_REQUIRE(ctx,
               rn_dim_broadcast(ctx->dims, query[TOKENS], shapes[RN_ATTENTION_MASK][TOKENS],
                                &output[TOKENS]),
               "the mask has another number of queries");
    for (int i = RN_ATTENTION_KEY; i <= RN_ATTENTION_MASK; i++) {
        RN_REQUIRE(ctx,
                   rn_dim_broadcast(ctx->dims, output[BATCH], shapes[i][BATCH], &output[BATCH]),
                   "input %d has another batch size", i);
    }

    RN_REQUIRE(ctx,
               rn_infer_may_have_shape(ctx, ctx->inputs[RN_ATTENTION_LAST_KEYS], &output[BATCH], 1),
               "each entry of the batch needs one length");
    RN_REQUIRE(ctx,
               rn_infer_may_have_shape(ctx, ctx->inputs[RN_ATTENTION_SINKS], &output[HEADS], 1),
               "each head needs one sink");
    return RN_OK;
}

static rn_status attention_infer(rn_infer *ctx)
{
    const rn_attention_params *params = ctx->params;
    operand_shapes shapes;
    RN_TRY(read_shapes(ctx, shapes));

    const rn_dim *output = shapes[RN_ATTENTION_OUTPUT];
    rn_dim bounds[] = {output[BATCH], output[HEADS],
                       rn_dim_int(sizeof(rn_score_bounds) / sizeof(float))};
    RN_TRY(rn_infer_output(ctx, RN_ATTENTION_BOUNDS, RN_F32, bounds, RN_COUNT_OF(bounds)));
    RN_TRY(rn_infer_output(ctx, RN_ATTENTION_PEAKS, RN_F32, output, TOKENS + 1));

    if (!params->output_is_token_major) {
        return rn_infer_output(ctx, RN_ATTENTION_RESULT, RN_F32, output, AXIS_COUNT);
    }

    rn_dim width = rn_dim_mul(ctx->dims, output[HEADS], output[SIZE]);
    return rn_infer_output(ctx, RN_ATTENTION_RESULT, RN_F32,
                           (rn_dim[]){output[BATCH], output[TOKENS], width}, 3);
}

/* `width` is that of a token-major operand, and 0 for any other. */
static rn_head_layout layout_of(const rn_dim *shape, size_t width, size_t all_heads)
{
    size_t heads = (size_t)shape[HEADS].constant;
    size_t tokens = (size_t)shape[TOKENS].constant;
    size_t size = (size_t)shape[SIZE].constant;

    rn_head_layout layout = {
        .batch_stride = tokens * (width > 0 ? width : heads * size),
        .head_stride = width > 0 ? size : tokens * size,
        .row_stride = width > 0 ? width : size,
        .group = all_heads / heads,
    };
    layout.batch_stride *= !rn_dim_is(shape[BATCH], 1);
    layout.row_stride *= tokens != 1;
    return layout;
}

static void plan_layouts(const rn_plan *ctx, operand_shapes shapes, rn_attention *plan)
{
    const rn_attention_params *params = ctx->params;
    for (int i = 0; i < RN_ATTENTION_MASK; i++) {
        size_t width = params->operands[i].is_token_major ? (size_t)ctx->inputs[i]->shape[2] : 0;
        plan->layouts[i] = layout_of(shapes[i], width, plan->heads);
        plan->layouts[i].offset = (size_t)params->operands[i].offset;
    }

    size_t width = params->output_is_token_major ? plan->heads * plan->value_size : 0;
    plan->layouts[RN_ATTENTION_OUTPUT] = layout_of(shapes[RN_ATTENTION_OUTPUT], width, plan->heads);

    const rn_dim *mask = shapes[RN_ATTENTION_MASK];
    plan->layouts[RN_ATTENTION_MASK] = layout_of(mask, 0, plan->heads);

    plan->mask_key_stride = !rn_dim_is(mask[SIZE], 1);
}

static rn_status attention_plan(rn_plan *ctx)
{
    const rn_attention_params *params = ctx->params;
    const rn_tensor *mask = ctx->inputs[RN_ATTENTION_MASK];
    operand_shapes shapes;
    RN_TRY(read_shapes(ctx->infer, shapes));

    rn_attention *plan = RN_PLAN_NEW(ctx, rn_attention, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    const rn_dim *output = shapes[RN_ATTENTION_OUTPUT];
    *plan = (rn_attention){
        .scoring = params->scoring,
        .batch = (size_t)output[BATCH].constant,
        .heads = (size_t)output[HEADS].constant,
        .queries = (size_t)output[TOKENS].constant,
        .keys = (size_t)shapes[RN_ATTENTION_KEY][TOKENS].constant,
        .key_size = (size_t)shapes[RN_ATTENTION_KEY][SIZE].constant,
        .value_size = (size_t)output[SIZE].constant,
        .mask_is_bool = mask != NULL && mask->dtype == RN_BOOL,
        .reads_halves = ctx->inputs[RN_ATTENTION_KEY]->dtype == RN_F16,
        .is_row_by_row = ctx->machine->is_batch_invariant,
    };
    plan_layouts(ctx, shapes, plan);

    double scores = (double)(plan->batch * plan->heads * plan->queries) * (double)plan->keys;
    ctx->flops = 2.0 * scores * (double)(plan->key_size + plan->value_size);
    ctx->plan = plan;
    rn_plan_scratch(ctx, rn_attention_scratch_size(plan, rn_workers_count(ctx->machine->workers)));
    return RN_OK;
}

static rn_status check_last_keys(const rn_run *ctx, const int32_t *last_keys)
{
    const rn_attention *plan = ctx->plan;
    const rn_tensor *mask = ctx->inputs[RN_ATTENTION_MASK];

    int64_t keys = (int64_t)plan->keys;
    if (plan->mask_key_stride != 0) {
        keys = RN_MIN(keys, mask->shape[mask->rank - 1]);
    }

    for (size_t i = 0; last_keys != NULL && i < plan->batch; i++) {
        if (last_keys[i] < 0 || last_keys[i] >= keys) {
            return RN_FAIL(RN_BAD_INPUT,
                           "sequence %zu ends at key %" PRId32
                           ", but the keys and their mask reach only %" PRId64,
                           i, last_keys[i], keys - 1);
        }
    }
    return RN_OK;
}

/* A stream has given out its earlier frames, so a key that they would see now comes too late. */
static rn_status check_soft_mask(const rn_run *ctx, const rn_attention *plan,
                                 const rn_attention_data *data)
{
    const rn_score_bounds *earlier = rn_optional_data(ctx, RN_ATTENTION_EARLIER_BOUNDS);
    rn_score_bounds *bounds = ctx->outputs[RN_ATTENTION_BOUNDS]->data;
    size_t first_new_key = earlier != NULL ? plan->keys - plan->queries : 0;

    for (size_t i = 0; i < plan->batch * plan->heads; i++) {
        rn_attention_data head = rn_attention_head(plan, data, i);
        bounds[i] = earlier != NULL ? earlier[i] : (rn_score_bounds){0};
        rn_score_bounds_widen(&bounds[i], plan, &head, first_new_key);

        if (!rn_soft_mask_hides(&plan->scoring, &bounds[i])) {
            return RN_FAIL(
                RN_BAD_INPUT,
                "its scores have grown so large that the mask's fill of %g may no longer "
                "hide keys, and a whole run may see what a stream cannot: scale the "
                "input down, or export the model with a fill of minus infinity",
                (double)plan->scoring.soft.fill);
        }
    }
    return RN_OK;
}

/* A cache may have room after each head, which only a run knows. */
static void step_over_room(const rn_run *ctx, rn_attention *attention)
{
    for (int i = RN_ATTENTION_KEY; i <= RN_ATTENTION_VALUE; i++) {
        const rn_tensor *operand = ctx->inputs[i];
        rn_head_layout *layout = &attention->layouts[i];
        if (operand->rank == AXIS_COUNT) {
            layout->head_stride = (size_t)(rn_run_room(ctx, operand) * operand->shape[SIZE]);
            layout->batch_stride =
                operand->shape[BATCH] > 1 ? layout->head_stride * (size_t)operand->shape[HEADS] : 0;
        }
    }
}

static rn_status attention_run(const rn_run *ctx)
{
    rn_attention_data data = {
        .query = ctx->inputs[RN_ATTENTION_QUERY]->data,
        .key = ctx->inputs[RN_ATTENTION_KEY]->data,
        .value = ctx->inputs[RN_ATTENTION_VALUE]->data,
        .mask = rn_optional_data(ctx, RN_ATTENTION_MASK),
        .output = ctx->outputs[RN_ATTENTION_RESULT]->data,
        .last_keys = rn_optional_data(ctx, RN_ATTENTION_LAST_KEYS),
        .sinks = rn_optional_data(ctx, RN_ATTENTION_SINKS),
    };
    RN_TRY(check_last_keys(ctx, data.last_keys));
    if (rn_run_output(ctx, RN_ATTENTION_PEAKS) != NULL) {
        data.peaks = ctx->outputs[RN_ATTENTION_PEAKS]->data;
    }

    rn_attention attention = *(const rn_attention *)ctx->plan;
    step_over_room(ctx, &attention);
    if (rn_run_output(ctx, RN_ATTENTION_BOUNDS) != NULL) {
        RN_TRY(check_soft_mask(ctx, &attention, &data));
        attention.scoring.soft.fill = 0;
    }

    rn_attention_run(ctx->machine->kernels, ctx->machine->workers, &attention, &data, ctx->scratch);
    return RN_OK;
}

/* Which of [batch, heads, tokens, size] an axis is. RN_NO_AXIS stays that. */
static int role_of(int axis, bool is_token_major)
{
    return is_token_major && axis > BATCH ? axis + 1 : axis;
}

/* That of the time axis of the queries, keys or values. */
static int time_of(const rn_timing *ctx, int operand)
{
    const rn_attention_params *params = ctx->infer->params;
    return role_of(ctx->receptive_fields[operand].axis, params->operands[operand].is_token_major);
}

/* Along any axis but the keys' tokens, each frame must be a problem of its own. */
static rn_status stream_apart(rn_timing *ctx)
{
    const rn_attention_params *params = ctx->infer->params;
    int time = role_of(ctx->output_axis, params->output_is_token_major);

    if (time_of(ctx, RN_ATTENTION_QUERY) == SIZE || time_of(ctx, RN_ATTENTION_KEY) == SIZE) {
        return RN_CANNOT_STREAM("it sums over the time axis, so it sees all of time");
    }
    if (time != HEADS &&
        (time_of(ctx, RN_ATTENTION_KEY) == HEADS || time_of(ctx, RN_ATTENTION_VALUE) == HEADS)) {
        return RN_CANNOT_STREAM(
            "the heads that it shares depend on the total length of the signal");
    }
    if (time == SIZE && params->output_is_token_major) {
        return RN_CANNOT_STREAM("its output has time folded into one axis with the heads");
    }
    if (time == TOKENS && (params->scoring.is_causal || params->scoring.band > 0)) {
        return RN_CANNOT_STREAM("its mask depends on the total length of the signal");
    }
    return rn_stream_each_frame(ctx);
}

static int token_axis(const rn_attention_params *params, int operand)
{
    return params->operands[operand].is_token_major ? 1 : TOKENS;
}

/* The input is read from the first key that a query may see up to the query's own. */
static void read_earlier_keys(rn_timing *ctx, int input, int64_t lead, int64_t band)
{
    rn_timing_window(ctx, input, 1, band > 0 ? lead - (band - 1) : 0, lead);
    ctx->receptive_fields[input].from_start = band == 0;
}

static rn_status attention_stream(rn_timing *ctx)
{
    const rn_attention_params *params = ctx->infer->params;
    const rn_fact *const *inputs = ctx->infer->inputs;

    if (inputs[RN_ATTENTION_LAST_KEYS] != NULL) {
        return RN_CANNOT_STREAM("the number of its keys depends on data");
    }

    bool keys_move = time_of(ctx, RN_ATTENTION_KEY) == TOKENS;
    bool values_move = time_of(ctx, RN_ATTENTION_VALUE) == TOKENS;
    if (!keys_move && !values_move) {
        return stream_apart(ctx);
    }

    rn_dim queries = inputs[RN_ATTENTION_QUERY]->shape[token_axis(params, RN_ATTENTION_QUERY)];
    rn_dim keys = inputs[RN_ATTENTION_KEY]->shape[token_axis(params, RN_ATTENTION_KEY)];
    int64_t lead = -1;
    rn_dim_get_int(rn_dim_sub(ctx->infer->dims, keys, queries), &lead);
    if (!params->scoring.is_causal || lead < 0 || !keys_move || !values_move) {
        return RN_CANNOT_STREAM(RN_SEES_ALL_KEYS);
    }

    if (params->scoring.soft.fill != 0) {
        if (params->scoring.band > 0 && lead >= params->scoring.band) {
            return RN_CANNOT_STREAM(
                "its mask has a finite fill, and hides some keys from the start");
        }
        rn_timing_carry(ctx, RN_ATTENTION_BOUNDS, RN_ATTENTION_EARLIER_BOUNDS);
    }

    read_earlier_keys(ctx, RN_ATTENTION_KEY, lead, params->scoring.band);
    read_earlier_keys(ctx, RN_ATTENTION_VALUE, lead, params->scoring.band);

    const rn_fact *mask = inputs[RN_ATTENTION_MASK];
    if (mask != NULL && mask->rank > 0 && !rn_dim_is(mask->shape[mask->rank - 1], 1)) {
        if (ctx->receptive_fields[RN_ATTENTION_MASK].axis != mask->rank - 1) {
            return RN_CANNOT_STREAM("its mask is fixed to one length of signal");
        }
        read_earlier_keys(ctx, RN_ATTENTION_MASK, lead, params->scoring.band);
    }
    return RN_OK;
}

#define KEYS_OR_VALUES                                            \
    {                                                             \
        RN_SET(RN_F32) | RN_SET(RN_F16), RN_SAME_DTYPE | RN_ROOMY \
    }

const rn_op rn_op_fused_attention = {
    .id = RN_ID(fused_attention),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "Attention",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_SET(RN_F32), 0}, KEYS_OR_VALUES, KEYS_OR_VALUES,
                 {RN_SET(RN_F32) | RN_SET(RN_BOOL), RN_OPTIONAL}, {RN_SET(RN_I32), RN_OPTIONAL},
                 {RN_SET(RN_F32), RN_OPTIONAL}, {RN_SET(RN_F32), RN_OPTIONAL}),
    .max_outputs = RN_ATTENTION_OUTPUT_COUNT,
    RN_OP_PARAMS(rn_attention_params, NULL),
    .infer = attention_infer,
    .plan = attention_plan,
    .run = attention_run,
    .stream = attention_stream,
};
