/* ConvInteger and QLinearConv, as products of the filters with unfolded windows of the input. */
#include "ops/conv/conv.h"

#include "ops/quant/product.h"
#include "ops/shared/operators.h"

static const rn_attr_spec quant_conv_attrs[] = {
    RN_WINDOW_ATTRS,
    RN_ATTR_INT(rn_conv_params, group, 1),
    {0},
};

/* The node as a Conv would see it. `inputs` has room for RN_PRODUCT_INPUT_COUNT. */
static rn_infer as_conv(const rn_infer *ctx, const rn_fact **inputs)
{
    inputs[RN_PRODUCT_INPUT] = ctx->inputs[0];
    inputs[RN_PRODUCT_WEIGHTS] = ctx->inputs[rn_quant_operand_of(ctx->op, RN_QUANT_RIGHT).data];
    inputs[RN_PRODUCT_BIAS] = rn_quant_is_scaled(ctx->op) ? ctx->inputs[RN_QUANT_BIAS] : NULL;
    inputs[RN_PRODUCT_RESIDUAL] = NULL;

    rn_infer plain = *ctx;
    plain.op = &rn_op_conv;
    plain.inputs = inputs;
    plain.input_count = RN_PRODUCT_INPUT_COUNT;
    return plain;
}

static rn_status quant_conv_infer(rn_infer *ctx)
{
    const rn_fact *inputs[RN_PRODUCT_INPUT_COUNT];
    rn_infer plain = as_conv(ctx, inputs);
    RN_TRY(rn_op_conv.infer(&plain));

    RN_TRY(rn_quant_check_operand(ctx, RN_QUANT_LEFT, RN_NO_AXIS, RN_NO_AXIS));
    RN_TRY(rn_quant_check_operand(ctx, RN_QUANT_RIGHT, 0, RN_NO_AXIS));
    return rn_quant_infer_dtype(ctx);
}

/* A product is one group of one image. The scratch holds the centered input first. */
typedef struct {
    rn_conv_shape shape;
    rn_window_problem problem;
    size_t taps;
    size_t channels; /* of the input, in one group */
    size_t input_positions;
    rn_quant_panels panels; /* of windows */
    size_t filters;         /* their offset in the scratch */
} conv_plan;

static rn_status quant_conv_plan(rn_plan *ctx)
{
    conv_plan *plan = RN_PLAN_NEW(ctx, conv_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    const rn_fact *inputs[RN_PRODUCT_INPUT_COUNT];
    rn_infer plain = as_conv(ctx->infer, inputs);
    rn_geometry geometry;
    RN_TRY(rn_window_resolve(&plain, &geometry));
    RN_TRY(rn_conv_describe(plain.op, ctx->params, inputs[RN_PRODUCT_WEIGHTS], &plan->shape));

    int rank = geometry.taps.rank;
    plan->problem = rn_geometry_problem(&geometry);
    plan->taps = rn_box_volume(plan->shape.taps.kernel, rank);
    plan->channels = plan->shape.in_channels / plan->shape.groups;
    plan->input_positions = rn_box_volume(plan->problem.input_size, rank);

    size_t length = plan->channels * plan->taps;
    plan->panels = (rn_quant_panels){
        .products = plan->problem.batch * plan->shape.groups,
        .lines = rn_box_volume(plan->problem.output_size, rank),
        .others = plan->shape.out_channels / plan->shape.groups,
        .length = length,
    };

    rn_plan_scratch(ctx, rn_size_mul(rn_tensor_count(ctx->inputs[0]), sizeof(int16_t)));
    plan->filters =
        rn_plan_scratch(ctx, rn_size_mul(plan->shape.out_channels * length, sizeof(int16_t)));
    rn_quant_plan_panels(ctx, &plan->panels);

    ctx->plan = plan;
    ctx->flops = 2.0 * (double)rn_tensor_count(ctx->outputs[0]) * (double)length;
    return RN_OK;
}

/* Lays out a window as [channel][tap]. Padding is the zero point, which centered is 0. */
static void unfold(const conv_plan *plan, const int16_t *group, size_t position, int16_t *window)
{
    const rn_taps *taps = &plan->shape.taps;
    int64_t point[RN_MAX_WINDOW_RANK];
    rn_box_point(position, plan->problem.output_size, taps->rank, point);

    int64_t tap[RN_MAX_WINDOW_RANK] = {0};
    for (size_t i = 0; i < plan->taps; i++) {
        int64_t index =
            rn_window_locate(taps, plan->problem.input_size, plan->problem.pads, point, tap);
        for (size_t channel = 0; channel < plan->channels; channel++) {
            window[channel * plan->taps + i] =
                (int16_t)(index < 0 ? 0 : group[channel * plan->input_positions + (size_t)index]);
        }
        rn_box_step(tap, taps->kernel, taps->rank);
    }
}

/* `group` counts on through the images. */
static void multiply_panel(const rn_run *ctx, size_t group, size_t first_window, size_t count,
                           int16_t *panel)
{
    const conv_plan *plan = ctx->plan;
    const rn_tensor *bias = rn_quant_is_scaled(ctx->op) ? ctx->inputs[RN_QUANT_BIAS] : NULL;
    const int16_t *input =
        (const int16_t *)ctx->scratch + group * plan->channels * plan->input_positions;

    float scales[RN_QUANT_PANEL_LINES];
    rn_quant_fill(scales, rn_quant_scale(ctx, RN_QUANT_LEFT, 0), RN_QUANT_PANEL_LINES);
    rn_quant_sweep sweep = {
        .length = plan->panels.length,
        .many = panel,
        .count = count,
        .many_scales = scales,
    };
    for (size_t i = 0; i < sweep.count; i++) {
        unfold(plan, input, first_window + i, panel + i * sweep.length);
    }

    size_t filters = plan->panels.others;
    for (size_t map = group * filters; map < (group + 1) * filters; map++) {
        size_t filter = map % plan->shape.out_channels;
        sweep.one = (const int16_t *)(ctx->scratch + plan->filters) + filter * sweep.length;
        sweep.one_scale = rn_quant_scale(ctx, RN_QUANT_RIGHT, filter);
        sweep.bias = bias != NULL ? ((const int32_t *)bias->data)[filter] : 0;
        sweep.output_start = map * plan->panels.lines + first_window;
        rn_quant_multiply(ctx, &sweep);
    }
}

static rn_status quant_conv_run(const rn_run *ctx)
{
    const conv_plan *plan = ctx->plan;
    size_t length = plan->panels.length;

    rn_quant_lines input = {.count = 1, rn_tensor_count(ctx->inputs[0]), .element_step = 1};
    rn_quant_lines filters = {
        .count = plan->shape.out_channels, length, .line_step = length, .element_step = 1};
    rn_quant_center(ctx, RN_QUANT_LEFT, input, (int16_t *)ctx->scratch);
    rn_quant_center(ctx, RN_QUANT_RIGHT, filters, (int16_t *)(ctx->scratch + plan->filters));

    rn_quant_run_panels(ctx, &plan->panels, multiply_panel);
    return RN_OK;
}

static rn_status quant_conv_stream(rn_timing *ctx)
{
    rn_infer *own = ctx->infer;
    for (int i = 1; i < own->input_count; i++) {
        if (ctx->receptive_fields[i].axis != RN_NO_AXIS) {
            return RN_CANNOT_STREAM(RN_LACKS_RULE("its input %d runs along the time axis",
                                                  "use constant weights and scales"),
                                    i);
        }
    }

    const rn_fact *inputs[RN_PRODUCT_INPUT_COUNT];
    rn_infer plain = as_conv(own, inputs);
    ctx->infer = &plain;
    rn_status status = rn_window_stream(ctx);
    ctx->infer = own;
    return status;
}

#define QUANT_CONV                                                                          \
    .first_opset = 10, .flags = RN_OP_PURE, RN_OP_PARAMS(rn_conv_params, quant_conv_attrs), \
    .infer = quant_conv_infer, .plan = quant_conv_plan, .run = quant_conv_run,              \
    .stream = quant_conv_stream

const rn_op rn_op_conv_integer = {
    .id = RN_ID(conv_integer),
    .name = "ConvInteger",
    RN_OP_INPUTS(RN_INTEGER_PRODUCT_INPUTS),
    QUANT_CONV,
};

const rn_op rn_op_qlinear_conv = {
    .id = RN_ID(qlinear_conv),
    .name = "QLinearConv",
    RN_OP_INPUTS(RN_QLINEAR_PRODUCT_INPUTS(RN_QUANT_BYTES, RN_SET(RN_F32)),
                 {RN_SET(RN_I32), RN_OPTIONAL}),
    QUANT_CONV,
};
