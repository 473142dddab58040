/*
 * Experts. Each expert in turn takes all the tokens that chose it through its two products, so its
 * weights are read once. A token's results are added in the order of the experts, whatever the
 * batch.
 */
#include "ops/experts/layer.h"
#include "ops/experts/routing.h"
#include "ops/linalg/fused.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/graph/frozen.h"

#include <math.h>
#include <string.h>

enum {
    MOST_ROWS = 2 * RN_GEMM_BLOCK_ROWS,
    THREAD_GRAIN = 8 * 1024,

    PACKED_PARTS = 1U << RN_LAYER_WEIGHTS | 1U << RN_LAYER_SCALES | 1U << RN_LAYER_ZERO_POINTS,
    PACKED_INPUTS = (PACKED_PARTS | PACKED_PARTS << RN_LAYER_INPUT_COUNT) << RN_EXPERTS_LAYERS,
};

static rn_status experts_infer(rn_infer *ctx)
{
    const rn_experts_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[RN_EXPERTS_INPUT];
    int64_t width = params->layers[0].k;
    RN_REQUIRE(ctx,
               input->rank > 0 &&
                   rn_infer_may_equal(ctx, input->shape[input->rank - 1], rn_dim_int(width)),
               "the input's last axis must have %" PRId64 " elements", width);

    rn_fact routes = *input;
    routes.shape[routes.rank - 1] = rn_dim_int(params->experts);
    for (int i = RN_EXPERTS_ROUTER; i <= RN_EXPERTS_MIXING; i++) {
        RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[i], routes.shape, routes.rank),
                   "the router must give each token a number for each of %" PRId64 " experts",
                   params->experts);
    }

    for (int layer = 0; layer < RN_EXPERT_LAYERS; layer++) {
        RN_TRY(rn_layer_check(ctx, layer));
    }
    return rn_infer_output_like(ctx, 0, input);
}

/* What is prepared is the experts one after another, each with its layers in order. */
static size_t panels_offset(const rn_machine *machine, const rn_experts_params *params,
                            size_t expert, int layer)
{
    size_t first = rn_layer_packed_size(machine, &params->layers[0]);
    size_t both = rn_size_add(first, rn_layer_packed_size(machine, &params->layers[1]));
    return rn_size_add(rn_size_mul(expert, both), layer > 0 ? first : 0);
}

static rn_layer_source constant_source(const rn_prepare *ctx, int layer)
{
    const rn_fact *const *parts = ctx->inputs + rn_layer_input(layer, 0);
    rn_layer_source source = {.weights = parts[RN_LAYER_WEIGHTS]->data};
    if (parts[RN_LAYER_SCALES] != NULL) {
        source.scales = parts[RN_LAYER_SCALES]->data;
        source.scale_dtype = parts[RN_LAYER_SCALES]->dtype;
    }
    if (parts[RN_LAYER_ZERO_POINTS] != NULL) {
        source.zero_points = parts[RN_LAYER_ZERO_POINTS]->data;
    }
    return source;
}

static rn_status experts_prepare(rn_prepare *ctx)
{
    const rn_experts_params *params = ctx->params;
    for (int i = 0; i < ctx->input_count; i++) {
        if ((PACKED_INPUTS >> i & 1) != 0 && ctx->inputs[i] != NULL &&
            ctx->inputs[i]->data == NULL) {
            return RN_OK;
        }
    }

    size_t experts = (size_t)params->experts;
    char *memory =
        rn_arena_allocate_bulk(ctx->arena, panels_offset(ctx->machine, params, experts, 0));
    if (memory == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int layer = 0; layer < RN_EXPERT_LAYERS; layer++) {
        const rn_expert_layer *form = &params->layers[layer];
        rn_layer_source source = constant_source(ctx, layer);
        for (size_t expert = 0; expert < experts; expert++) {
            char *panels = memory + panels_offset(ctx->machine, params, expert, layer);
            rn_layer_pack(ctx->machine, form, &source, expert, (float *)panels);
        }

        ctx->unpackable_inputs |= 1U << rn_layer_input(layer, RN_LAYER_WEIGHTS);
        if (form->bits != 0 && !form->scales_columns) {
            ctx->unpackable_inputs |= 1U << rn_layer_input(layer, RN_LAYER_SCALES);
        }
    }

    ctx->prepared = memory;
    ctx->packed_inputs = PACKED_INPUTS;
    return RN_OK;
}

static void unpack_part(const rn_prepare *ctx, int input, void *target)
{
    const rn_experts_params *params = ctx->params;
    int layer = (input - RN_EXPERTS_LAYERS) / RN_LAYER_INPUT_COUNT;

    for (size_t expert = 0; expert < (size_t)params->experts; expert++) {
        const char *panels =
            (const char *)ctx->prepared + panels_offset(ctx->machine, params, expert, layer);
        rn_layer_unpack(ctx->machine, &params->layers[layer], input - rn_layer_input(layer, 0),
                        (const float *)panels, expert, target);
    }
}

static rn_status experts_unpack(const rn_prepare *ctx, int input, void *target)
{
    if (ctx->inputs[input]->dtype != RN_U8) {
        return rn_unpack_floats(ctx, input, unpack_part, target);
    }
    unpack_part(ctx, input, target);
    return RN_OK;
}

/* Offsets into the scratch. The rows are some of those that chose one expert. */
typedef struct {
    size_t tokens;
    size_t shares;
    size_t rows;      /* as they go into the first layer, and then as they leave the second */
    size_t inner;     /* as they leave the first */
    size_t activated; /* as they go into the second */
    size_t product;
    size_t panels; /* one expert's, if they were not prepared */
} experts_plan;

static size_t plan_floats(rn_plan *ctx, size_t rows, int64_t columns)
{
    return rn_plan_scratch(ctx, rn_size_mul(rn_size_mul(rows, (size_t)columns), sizeof(float)));
}

static rn_status plan_experts(rn_plan *ctx)
{
    const rn_experts_params *params = ctx->params;
    const rn_expert_layer *layers = params->layers;
    experts_plan *plan = RN_PLAN_NEW(ctx, experts_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    plan->tokens = rn_tensor_count(ctx->outputs[0]) / (size_t)layers[0].k;
    size_t rows = RN_MIN(plan->tokens, MOST_ROWS);
    plan->shares = plan_floats(ctx, plan->tokens, params->experts);
    plan->rows = plan_floats(ctx, rows, layers[0].k);
    plan->inner = plan_floats(ctx, rows, layers[0].n);
    plan->activated = plan_floats(ctx, rows, layers[1].k);
    plan->product = rn_plan_scratch(ctx, RN_MAX(rn_layer_scratch_size(&layers[0], rows),
                                                rn_layer_scratch_size(&layers[1], rows)));
    if (ctx->prepared == NULL) {
        plan->panels = rn_plan_scratch(ctx, panels_offset(ctx->machine, params, 1, 0));
    }

    double weights = (double)layers[0].k * (double)(layers[0].n + layers[1].k);
    ctx->flops = (double)plan->tokens * (double)params->k * (2 * weights + (double)params->experts);
    ctx->plan = plan;
    return RN_OK;
}

static float *scratch_at(const rn_run *ctx, size_t offset)
{
    return (float *)(ctx->scratch + offset);
}

/* activation(gate) (value + beta), of gates and values that keep within the limit. */
static void apply_gates(const rn_run *ctx, const rn_activation *activation, const float *pairs,
                        float *restrict output, size_t count)
{
    const rn_experts_params *params = ctx->params;
    bool is_swiglu = params->activation_type == RN_EXPERTS_SWIGLU;
    float limit = is_swiglu ? params->swiglu_limit : INFINITY;
    float beta = is_swiglu ? params->activation_beta : 0;

    for (size_t i = 0; i < count; i++) {
        output[i] = pairs[2 * i] > limit ? limit : pairs[2 * i];
    }
    ctx->machine->kernels->activation->apply(activation, output, output, count);

    for (size_t i = 0; i < count; i++) {
        float value = pairs[2 * i + 1] > limit ? limit : pairs[2 * i + 1];
        output[i] *= (value < -limit ? -limit : value) + beta;
    }
}

static void activate(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const rn_experts_params *params = ctx->params;
    const rn_activation activations[] = {
        [RN_EXPERTS_RELU] = {.kind = RN_ACTIVATION_RELU},
        [RN_EXPERTS_GELU] = {.kind = RN_ACTIVATION_GELU_TANH},
        [RN_EXPERTS_SILU] = {.kind = RN_ACTIVATION_SILU, .alpha = 1},
        [RN_EXPERTS_IDENTITY] = {.kind = RN_ACTIVATION_NONE},
        [RN_EXPERTS_SWIGLU] = {.kind = RN_ACTIVATION_SILU, .alpha = params->activation_alpha},
        [RN_EXPERTS_GEGLU] = {.kind = RN_ACTIVATION_GELU_TANH},
    };
    const rn_activation *activation = &activations[params->activation_type];

    const experts_plan *plan = ctx->plan;
    const float *inner = scratch_at(ctx, plan->inner);
    float *output = scratch_at(ctx, plan->activated) + begin;
    if (rn_experts_are_gated(params->activation_type)) {
        apply_gates(ctx, activation, inner + 2 * begin, output, end - begin);
    } else {
        ctx->machine->kernels->activation->apply(activation, inner + begin, output, end - begin);
    }
}

static const float *panels_of(const rn_run *ctx, size_t expert, int layer)
{
    const rn_experts_params *params = ctx->params;
    if (ctx->prepared != NULL) {
        size_t offset = panels_offset(ctx->machine, params, expert, layer);
        return (const float *)((const char *)ctx->prepared + offset);
    }

    const rn_tensor *scales = ctx->inputs[rn_layer_input(layer, RN_LAYER_SCALES)];
    rn_layer_source source = {
        .weights = ctx->inputs[rn_layer_input(layer, RN_LAYER_WEIGHTS)]->data,
        .scales = scales != NULL ? scales->data : NULL,
        .scale_dtype = scales != NULL ? scales->dtype : RN_F32,
        .zero_points = rn_optional_data(ctx, rn_layer_input(layer, RN_LAYER_ZERO_POINTS)),
    };
    float *panels = scratch_at(ctx, ((const experts_plan *)ctx->plan)->panels);
    rn_layer_pack(ctx->machine, &params->layers[layer], &source, expert, panels);
    return panels;
}

static void apply_layer(const rn_run *ctx, size_t expert, int layer, size_t rows)
{
    const experts_plan *plan = ctx->plan;
    const rn_expert_layer *form = &((const rn_experts_params *)ctx->params)->layers[layer];
    const float *bias = rn_optional_data(ctx, rn_layer_input(layer, RN_LAYER_BIAS));

    rn_layer_product product = {
        .panels = panels_of(ctx, expert, layer),
        .bias = bias != NULL ? bias + expert * (size_t)form->n : NULL,
        .rows = rows,
        .input = scratch_at(ctx, layer == 0 ? plan->rows : plan->activated),
        .output = scratch_at(ctx, layer == 0 ? plan->inner : plan->rows),
        .scratch = scratch_at(ctx, plan->product),
    };
    rn_layer_multiply(ctx->machine, form, &product);
}

static void add_scaled(float *restrict target, const float *source, float factor, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        target[i] += factor * source[i];
    }
}

static void consult_expert(const rn_run *ctx, size_t expert, const size_t *tokens, size_t count)
{
    const rn_experts_params *params = ctx->params;
    const experts_plan *plan = ctx->plan;
    const float *input = ctx->inputs[RN_EXPERTS_INPUT]->data;
    size_t width = (size_t)params->layers[0].k;
    float *rows = scratch_at(ctx, plan->rows);
    for (size_t i = 0; i < count; i++) {
        memcpy(rows + i * width, input + tokens[i] * width, width * sizeof *rows);
    }

    apply_layer(ctx, expert, 0, count);
    rn_workers_for(ctx->machine->workers, count * (size_t)params->layers[1].k, THREAD_GRAIN,
                   activate, (void *)ctx);
    apply_layer(ctx, expert, 1, count);

    const float *shares = scratch_at(ctx, plan->shares) + expert;
    for (size_t i = 0; i < count; i++) {
        add_scaled((float *)ctx->outputs[0]->data + tokens[i] * width, rows + i * width,
                   shares[tokens[i] * (size_t)params->experts], width);
    }
}

static rn_status experts_run(const rn_run *ctx)
{
    const experts_plan *plan = ctx->plan;
    size_t experts = (size_t)((const rn_experts_params *)ctx->params)->experts;
    float *shares = scratch_at(ctx, plan->shares);
    rn_route_tokens(ctx, plan->tokens, shares);
    memset(ctx->outputs[0]->data, 0, rn_tensor_bytes(ctx->outputs[0]));

    size_t takers[MOST_ROWS] = {0};
    for (size_t expert = 0; expert < experts; expert++) {
        for (size_t token = 0; token < plan->tokens;) {
            size_t count = 0;
            for (; token < plan->tokens && count < MOST_ROWS; token++) {
                takers[count] = token;
                count += shares[token * experts + expert] != 0;
            }
            if (count > 0 && rn_run_goes_on(ctx)) {
                consult_expert(ctx, expert, takers, count);
            }
        }
    }
    return RN_OK;
}

static rn_status experts_stream(rn_timing *ctx)
{
    for (int i = RN_EXPERTS_LAYERS; i < ctx->infer->input_count; i++) {
        if (ctx->receptive_fields[i].axis != RN_NO_AXIS) {
            return RN_CANNOT_STREAM(RN_WEIGHTS_VARY);
        }
    }

    int rank = ctx->infer->inputs[RN_EXPERTS_INPUT]->rank;
    RN_TRY(rn_timing_avoid_axes(ctx, rank - 1, rank));
    return rn_stream_each_frame(ctx);
}

/* clang-format off */
#define LAYER_INPUTS                                                                     \
    {RN_SET(RN_F32) | RN_SET(RN_U8), 0}, {RN_SINGLE_FLOATS, RN_OPTIONAL | RN_UNALIGNED}, \
    {RN_SET(RN_U8), RN_OPTIONAL}, {RN_SET(RN_F32), RN_OPTIONAL}
/* clang-format on */

const rn_op rn_op_experts = {
    .id = RN_ID(experts),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "Experts",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_SET(RN_F32), 0}, {RN_SET(RN_F32), 0}, {RN_SET(RN_F32), RN_OPTIONAL},
                 LAYER_INPUTS, LAYER_INPUTS),
    RN_OP_PARAMS(rn_experts_params, NULL),
    .infer = experts_infer,
    .prepare = experts_prepare,
    .list = RN_IF_FREEZING(rn_list_prepared_bytes),
    .packer = &(const rn_packer){.inputs = PACKED_INPUTS, .unpack = experts_unpack},
    .plan = plan_experts,
    .run = experts_run,
    .stream = experts_stream,
};
