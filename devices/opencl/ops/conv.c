/* Conv, ConvTranspose, and the pairs of Convs that the optimizer makes. */
#include "devices/opencl/ops/product.h"
#include "devices/opencl/ops/window.h"
#include "ops/conv/pair.h"

enum {
    /* A group with fewer outputs would leave most of a tile's columns idle. */
    LEAST_TILED_CHANNELS = 8,

    /* Each is a launch of its own. */
    MOST_PHASES = 1024,
};

/* The inputs of a pair, after its first Conv's input, weights and bias. */
enum {
    SECOND_WEIGHTS = RN_PRODUCT_BIAS + 1,
    SECOND_BIAS,
};

/* The weights become [taps, in, groups, out], with `in` and `out` those of one group. */
static rn_region order_of_weights(const rn_tensor *weights, int64_t groups, bool is_transposed)
{
    int64_t taps = (int64_t)rn_tensor_extent(weights, 2, weights->rank);
    int64_t outer = weights->shape[0] / groups;
    int64_t inner = weights->shape[1];

    rn_region order = {.rank = 4,
                       .shape = {taps, inner, groups, outer},
                       .source.strides = {1, taps, outer * inner * taps, inner * taps}};
    if (is_transposed) {
        order = (rn_region){.rank = 4,
                            .shape = {taps, outer, groups, inner},
                            .source.strides = {1, inner * taps, outer * inner * taps, taps}};
    }
    return order;
}

static bool arrange_conv(const rn_node *node, int input, const rn_tensor *shape, rn_region *order)
{
    if (input == RN_PRODUCT_WEIGHTS) {
        *order = order_of_weights(shape, ((const rn_conv_params *)node->params)->group,
                                  node->op->id == RN_ID(conv_transpose));
    }
    return input == RN_PRODUCT_WEIGHTS;
}

static bool arrange_pair(const rn_node *node, int input, const rn_tensor *shape, rn_region *order)
{
    const rn_conv_pair_params *params = node->params;
    if (input == SECOND_WEIGHTS) {
        *order = order_of_weights(shape, params->convs[1].group, false);
    }
    return input == SECOND_WEIGHTS || arrange_conv(node, input, shape, order);
}

static void launch_conv(ocl_plan *plan, const ocl_product_operands *operands, ocl_conv job)
{
    job.product.rows = job.window.images;
    job.product.depth = job.in_channels;
    for (int axis = 0; axis < OCL_WINDOW_RANK; axis++) {
        job.product.rows *= job.window.axes[axis].positions;
        job.product.depth *= job.window.axes[axis].taps;
    }

    size_t count =
        (size_t)job.product.matrices * (size_t)job.product.rows * (size_t)job.product.columns;
    ocl_problem problem = {*operands, {"window.cl", "conv.cl"}, &job.product, sizeof job, true};
    plan->flops += 2.0 * (double)count * job.product.depth;

    if (job.product.columns >= LEAST_TILED_CHANNELS && count > 0) {
        ocl_plan_tiles(plan, &problem);
    } else {
        ocl_launch_product(plan, &problem, "convolve_directly",
                           (const char *[]){"direct_conv.cl", NULL}, ocl_groups_for(plan, count));
    }
}

static ocl_conv describe_conv(ocl_plan *plan, const rn_conv_params *params,
                              const rn_geometry *geometry, const ocl_product_operands *operands)
{
    const rn_tensor *output = &operands->output->tensor;
    int64_t out_channels = output->shape[rn_window_channel_axis(&params->window, output->rank)];

    ocl_conv job = {
        .product.matrices = (int)params->group,
        .product.columns = (int)(out_channels / params->group),
        .product.epilogue = ocl_epilogue_of(operands, &params->fused),
        .window = ocl_window_of(plan, &params->window, geometry, &operands->left->tensor, output),
        .in_channels = (int)(geometry->channels.constant / params->group),
    };

    /* Without input channels the taps add nothing, and no weights pay for their number. */
    for (int axis = 0; job.in_channels == 0 && axis < OCL_WINDOW_RANK; axis++) {
        job.window.axes[axis].taps = 1;
    }
    return job;
}

static void plan_conv(ocl_plan *plan)
{
    rn_geometry geometry;
    ocl_product_operands operands = ocl_operands_of_product(plan);
    if (ocl_plan_check(plan, rn_window_resolve(plan->infer, &geometry))) {
        launch_conv(plan, &operands, describe_conv(plan, plan->node->params, &geometry, &operands));
    }
}

/*
 * Input i reaches output i * stride + tap * dilation - pad. So the outputs that leave one remainder
 * by the stride, a *phase*, are a forward convolution with every few taps, which go backwards.
 */
static void narrow_to_phase(ocl_conv *job, ocl_window_axis *axis, int phase)
{
    int stride = axis->step;
    int dilation = axis->tap_step;
    int common = (int)rn_gcd(stride, dilation);
    int taps_apart = stride / common;
    int reach = phase - axis->origin;

    int first = 0;
    while (first < RN_MIN(axis->taps, taps_apart) && (reach - first * dilation) % stride != 0) {
        first++;
    }
    bool has_taps = first < RN_MIN(axis->taps, taps_apart);

    job->window.output_start += phase * axis->output_stride;
    job->first_tap += has_taps ? first * axis->weight_stride : 0;
    axis->positions = (int)rn_ceil_div(RN_MAX(axis->positions - phase, 0), stride);
    axis->origin = (reach - first * dilation) / stride;
    axis->step = 1;
    axis->taps = has_taps ? (int)rn_ceil_div(axis->taps - first, taps_apart) : 0;
    axis->tap_step = -dilation / common;
    axis->output_stride *= axis->positions > 1 ? stride : 0;
    axis->weight_stride *= axis->taps > 1 ? taps_apart : 0;
}

static void plan_conv_transpose(ocl_plan *plan)
{
    rn_geometry geometry;
    if (!ocl_plan_check(plan, rn_window_resolve(plan->infer, &geometry))) {
        return;
    }

    ocl_product_operands operands = ocl_operands_of_product(plan);
    ocl_conv whole = describe_conv(plan, plan->node->params, &geometry, &operands);
    int rank = geometry.taps.rank;

    int64_t counts[OCL_WINDOW_RANK];
    for (int axis = 0; axis < rank; axis++) {
        counts[axis] = RN_MIN(geometry.taps.strides[axis], geometry.output[axis].constant);
    }

    int64_t phases[OCL_WINDOW_RANK] = {0};
    for (bool more = true; more && plan->status == RN_OK;
         more = rn_box_step(phases, counts, rank)) {
        ocl_conv job = whole;
        for (int axis = 0; axis < rank; axis++) {
            narrow_to_phase(&job, &job.window.axes[ocl_first_window_axis(&geometry) + axis],
                            (int)phases[axis]);
        }
        launch_conv(plan, &operands, job);
    }
}

/* The device's memory is too fast to gain from pairing, so each Conv runs by itself. */
static void plan_half_of_pair(ocl_plan *plan, const rn_conv_params *params,
                              ocl_product_operands operands)
{
    rn_fact facts[2];
    rn_fact output = {0};
    rn_fact_from_tensor(&facts[RN_PRODUCT_INPUT], &operands.left->tensor);
    rn_fact_from_tensor(&facts[RN_PRODUCT_WEIGHTS], &operands.right->tensor);

    rn_infer ctx = *plan->infer;
    ctx.params = params;
    ctx.inputs = (const rn_fact *[]){&facts[RN_PRODUCT_INPUT], &facts[RN_PRODUCT_WEIGHTS]};
    ctx.outputs = &output;

    rn_geometry geometry;
    rn_dim channels = facts[RN_PRODUCT_WEIGHTS].shape[0];
    if (ocl_plan_check(plan, rn_registry_get(&plan->machine->operators, RN_ID(conv), &ctx.op)) &&
        ocl_plan_check(plan, rn_window_resolve(&ctx, &geometry)) &&
        ocl_plan_check(plan, rn_window_infer_output(&ctx, 0, RN_F32, &geometry, channels)) &&
        ocl_plan_check(plan, rn_fact_to_tensor(&output, &operands.output->tensor))) {
        launch_conv(plan, &operands, describe_conv(plan, params, &geometry, &operands));
    }
}

static void plan_pair(ocl_plan *plan)
{
    const rn_conv_pair_params *params = plan->node->params;
    ocl_value *const *inputs = plan->inputs;
    ocl_value *middle = ocl_scratch(plan, RN_F32, 0);
    if (middle == NULL) {
        return;
    }

    plan_half_of_pair(plan, &params->convs[0],
                      (ocl_product_operands){middle, inputs[RN_PRODUCT_INPUT],
                                             inputs[RN_PRODUCT_WEIGHTS],
                                             .bias = inputs[RN_PRODUCT_BIAS]});
    plan_half_of_pair(plan, &params->convs[1],
                      (ocl_product_operands){plan->outputs[0], middle, inputs[SECOND_WEIGHTS],
                                             .bias = inputs[SECOND_BIAS]});
}

static const char *refuse_conv(const rn_node *node)
{
    const rn_window *window = node->params;
    if (node->op->id == RN_ID(conv_transpose) &&
        rn_box_volume(window->strides.at, window->strides.count) > MOST_PHASES) {
        return "the product of its strides is above the device's limit of 1024";
    }
    return ocl_refuse_window(window, &node->inputs[0]->fact);
}

static const char *refuse_pair(const rn_node *node)
{
    const rn_conv_pair_params *params = node->params;
    const char *reason = ocl_refuse_window(&params->convs[1].window, &node->inputs[0]->fact);
    return reason != NULL ? reason : refuse_conv(node);
}

const ocl_operator ocl_conv_operators[] = {
    {RN_ID(conv), RN_SET(RN_F32), 0, true, refuse_conv, arrange_conv, plan_conv},
    {RN_ID(conv_transpose), RN_SET(RN_F32), 0, true, refuse_conv, arrange_conv,
     plan_conv_transpose},
    {RN_ID(conv_pair), RN_SET(RN_F32), 0, true, refuse_pair, arrange_pair, plan_pair},
    {0},
};
