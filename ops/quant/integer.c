/* IntegerConv and IntegerMatMul. The second is run as a convolution with one tap. */
#include "ops/quant/integer.h"

#include "ops/kernels/frozen.h"
#include "ops/kernels/integer_winograd.h"
#include "ops/linalg/matmul.h"
#include "ops/quant/bytes.h"
#include "ops/quant/rounding.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/graph/frozen.h"

#include <string.h>

static rn_status integer_infer(rn_infer *ctx)
{
    const rn_integer_params *params = ctx->params;

    if (ctx->op->id == RN_ID(integer_conv)) {
        RN_TRY(rn_op_conv.infer(ctx));
    } else {
        RN_TRY(rn_matmul_infer(ctx,
                               &(rn_matmul_params){.transpose_right = params->transposes_weights}));
        RN_TRY(rn_infer_check_residual(ctx));
    }

    ctx->outputs[0].dtype = ctx->inputs[RN_INTEGER_FACTOR] != NULL ? RN_F32 : RN_I32;
    if (rn_quantization_is_given(&params->quantization.output)) {
        ctx->outputs[0].dtype = rn_quantization_dtype(&params->quantization.output);
    }
    return RN_OK;
}

/* The shape of the product, and all of the weights' description but their addresses. */
typedef struct {
    rn_conv_shape shape;
    rn_byte_weights weights;
} layout;

static rn_status lay_out(const rn_op *op, const rn_integer_params *params,
                         const rn_fact *const *inputs, layout *result)
{
    const rn_fact *weights = inputs[RN_PRODUCT_WEIGHTS];
    const rn_fact *zero_points = inputs[RN_INTEGER_WEIGHT_ZERO_POINT];
    rn_conv_shape *shape = &result->shape;

    *result = (layout){
        .weights.is_signed = weights->dtype == RN_I8,
        .weights.input_stride = 1,
        .weights.zero_point_step = zero_points != NULL && rn_fact_count(zero_points) > 1,
    };

    if (op->id == RN_ID(integer_conv)) {
        RN_TRY(rn_conv_describe(op, &params->conv, weights, shape));
        result->weights.output_stride = shape->in_channels / shape->groups *
                                        rn_box_volume(shape->taps.kernel, shape->taps.rank);
        return RN_OK;
    }

    rn_matmul_params matmul = {.transpose_right = params->transposes_weights};
    rn_matrix matrix =
        rn_matmul_right_matrix(&matmul, weights->shape[0].constant, weights->shape[1].constant);
    *shape = rn_integer_matrix_shape(matrix.k, matrix.n);
    result->weights.input_stride = matrix.row_stride;
    result->weights.output_stride = matrix.column_stride;
    return RN_OK;
}

static rn_status lay_out_constants(const rn_prepare *ctx, layout *result)
{
    const rn_fact *zero_points = ctx->inputs[RN_INTEGER_WEIGHT_ZERO_POINT];
    RN_TRY(lay_out(ctx->op, ctx->params, ctx->inputs, result));
    result->weights.data = ctx->inputs[RN_PRODUCT_WEIGHTS]->data;
    result->weights.zero_points = zero_points != NULL ? zero_points->data : NULL;
    return RN_OK;
}

typedef struct {
    const rn_integer_conv *direct;
    const void *winograd; /* or NULL */
} integer_forms;

static rn_status prepare_winograd(const rn_prepare *ctx, integer_forms *forms)
{
    const rn_integer_conv *conv = forms->direct;
    void *memory = rn_arena_allocate_bulk(
        ctx->arena, rn_integer_winograd_packed_size(conv->kernels, &conv->shape));
    if (memory == NULL) {
        return RN_FAIL_MEMORY();
    }

    forms->winograd = rn_integer_winograd_pack(conv, ctx->machine->workers, memory) ? memory : NULL;
    return RN_OK;
}

static rn_status integer_prepare(rn_prepare *ctx)
{
    const rn_integer_params *params = ctx->params;
    const rn_machine *machine = ctx->machine;
    if (rn_fact_count(ctx->inputs[RN_PRODUCT_WEIGHTS]) == 0) {
        return RN_OK;
    }

    layout source;
    RN_TRY(lay_out_constants(ctx, &source));

    integer_forms *forms = RN_ARENA_NEW(ctx->arena, integer_forms, 1);
    void *memory = rn_arena_allocate_bulk(
        ctx->arena, rn_integer_conv_packed_size(machine->kernels, &source.shape));
    if (forms == NULL || memory == NULL) {
        return RN_FAIL_MEMORY();
    }

    forms->direct = rn_integer_conv_pack(machine->kernels, machine->workers, &source.shape,
                                         &source.weights, memory);
    if (params->prefers_winograd) {
        RN_TRY(rn_workers_status(machine->workers));
        RN_TRY(prepare_winograd(ctx, forms));
    }

    ctx->prepared = forms;
    ctx->packed_inputs = 1U << RN_PRODUCT_WEIGHTS;
    ctx->unpackable_inputs = ctx->packed_inputs;
    return RN_OK;
}

static void list_forms(rn_members *members, const void *object)
{
    const integer_forms *forms = object;
    RN_LIST_POINTER(members, forms, direct, &rn_integer_conv_type, 1);
    RN_LIST_PACKED(members, forms, winograd);
}

static const rn_type forms_type = RN_STRUCT_TYPE(integer_forms, list_forms);

static void integer_list(rn_members *members, const rn_node *node)
{
    RN_LIST_POINTER(members, node, prepared, &forms_type, 1);
}

static rn_status integer_unpack(const rn_prepare *ctx, int input, void *target)
{
    (void)input;
    layout source;
    RN_TRY(lay_out_constants(ctx, &source));
    const integer_forms *forms = ctx->prepared;
    rn_integer_conv_unpack(forms->direct, ctx->machine->workers, &source.weights, target);
    return RN_OK;
}

static void integer_clear_unread(void *params)
{
    rn_integer_params *integer = params;
    rn_conv_clear_unread(&integer->conv);
    memset(&integer->quantization, 0, sizeof integer->quantization);
}

static const rn_packer integer_packer = {
    .inputs = 1U << RN_PRODUCT_WEIGHTS | 1U << RN_INTEGER_WEIGHT_ZERO_POINT,
    .clear_unread = integer_clear_unread,
    .unpack = integer_unpack,
};

typedef struct {
    layout source;
    rn_window_problem window;
    bool uses_winograd;

    rn_relayout input;
    rn_relayout residual;
    rn_relayout output;

    /* Offsets in the scratch. */
    size_t packed;
    size_t workspace;
} integer_plan;

static rn_status plan_window(rn_plan *ctx, integer_plan *plan)
{
    const rn_tensor *input = ctx->inputs[RN_PRODUCT_INPUT];

    if (ctx->op->id == RN_ID(integer_matmul)) {
        plan->window = rn_integer_matrix_window(rn_tensor_extent(input, 0, input->rank - 1));
        return RN_OK;
    }

    rn_geometry geometry;
    RN_TRY(rn_window_resolve(ctx->infer, &geometry));
    plan->window = rn_geometry_problem(&geometry);

    RN_TRY(rn_window_plan_relayout(ctx, input, false, &plan->input));
    RN_TRY(rn_window_plan_relayout(ctx, ctx->inputs[RN_PRODUCT_RESIDUAL], false, &plan->residual));
    return rn_window_plan_relayout(ctx, ctx->outputs[0], true, &plan->output);
}

/* There is room for either method, so that smaller shapes never ask for more. */
static void plan_method(rn_plan *ctx, integer_plan *plan)
{
    const rn_kernels *kernels = ctx->machine->kernels;
    const rn_conv_shape *shape = &plan->source.shape;
    const integer_forms *forms = ctx->prepared;
    int threads = rn_workers_count(ctx->machine->workers);

    size_t size = rn_integer_conv_scratch_size(kernels, shape, &plan->window, threads);
    if (forms != NULL && forms->winograd != NULL) {
        size_t tiles_size =
            rn_integer_winograd_scratch_size(kernels, shape, &plan->window, threads);
        size = RN_MAX(size, tiles_size);
        plan->uses_winograd = rn_integer_winograd_pays(kernels, shape, plan->window.output_size);
    }

    plan->workspace = rn_plan_scratch(ctx, size);
    if (forms == NULL) {
        plan->packed = rn_plan_scratch(ctx, rn_integer_conv_packed_size(kernels, shape));
    }
}

static rn_status integer_make_plan(rn_plan *ctx)
{
    integer_plan *plan = RN_PLAN_NEW(ctx, integer_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }
    RN_TRY(lay_out(ctx->op, ctx->params, ctx->infer->inputs, &plan->source));
    RN_TRY(plan_window(ctx, plan));
    plan_method(ctx, plan);

    size_t depth =
        rn_tensor_count(ctx->inputs[RN_PRODUCT_WEIGHTS]) / plan->source.shape.out_channels;
    ctx->flops = 2.0 * (double)rn_tensor_count(ctx->outputs[0]) * (double)depth;
    ctx->plan = plan;
    return RN_OK;
}

static integer_forms packed_weights(const rn_run *ctx)
{
    const integer_plan *plan = ctx->plan;
    if (ctx->prepared != NULL) {
        return *(const integer_forms *)ctx->prepared;
    }

    rn_byte_weights weights = plan->source.weights;
    weights.data = ctx->inputs[RN_PRODUCT_WEIGHTS]->data;
    weights.zero_points = rn_optional_data(ctx, RN_INTEGER_WEIGHT_ZERO_POINT);
    return (integer_forms){
        .direct = rn_integer_conv_pack(ctx->machine->kernels, ctx->machine->workers,
                                       &plan->source.shape, &weights, ctx->scratch + plan->packed)};
}

static rn_status integer_run(const rn_run *ctx)
{
    const rn_integer_params *params = ctx->params;
    const integer_plan *plan = ctx->plan;
    const rn_tensor *factors = ctx->inputs[RN_INTEGER_FACTOR];
    const uint8_t *zero_point = rn_optional_data(ctx, RN_INTEGER_INPUT_ZERO_POINT);

    rn_integer_epilogue epilogue = {
        .integer_bias = rn_optional_data(ctx, RN_INTEGER_BIAS),
        .factors = factors != NULL ? factors->data : NULL,
        .factor_step = factors != NULL && rn_tensor_count(factors) > 1,
        .real = rn_fused_epilogue(ctx, &params->conv.fused),
        .quantization = params->quantization,
    };
    rn_integer_problem problem = {
        .window = plan->window,
        .input = rn_relayout_input(ctx, plan->input, ctx->inputs[RN_PRODUCT_INPUT]),
        .input_is_signed = ctx->inputs[RN_PRODUCT_INPUT]->dtype == RN_I8,
        .input_zero_point = zero_point != NULL ? *zero_point : 0,
        .output = rn_relayout_output(ctx, plan->output, ctx->outputs[0]),
        .residual = rn_relayout_input(ctx, plan->residual, ctx->inputs[RN_PRODUCT_RESIDUAL]),
    };

    integer_forms forms = packed_weights(ctx);
    char *workspace = ctx->scratch + plan->workspace;
    if (plan->uses_winograd) {
        rn_integer_winograd_run(forms.direct, forms.winograd, ctx->machine->workers, &epilogue,
                                &problem, workspace);
    } else {
        rn_integer_conv_run(forms.direct, ctx->machine->workers, &epilogue, &problem, workspace);
    }
    rn_relayout_finish(ctx, plan->output, ctx->outputs[0]);
    return RN_OK;
}

#define INTEGER_PRODUCT                                                                         \
    .domain = RN_PRIVATE_DOMAIN, .flags = RN_OP_PURE,                                           \
    RN_OP_INPUTS({RN_QUANT_BYTES, 0}, {RN_QUANT_BYTES, 0}, {RN_SET(RN_F32), RN_OPTIONAL},       \
                 {RN_SET(RN_F32) | RN_QUANT_BYTES, RN_OPTIONAL}, {RN_QUANT_BYTES, RN_OPTIONAL}, \
                 {RN_QUANT_BYTES, RN_OPTIONAL}, {RN_SET(RN_F32), RN_OPTIONAL},                  \
                 {RN_SET(RN_I32), RN_OPTIONAL}),                                                \
    RN_OP_PARAMS(rn_integer_params, NULL), .infer = integer_infer, .prepare = integer_prepare,  \
    .list = RN_IF_FREEZING(integer_list), .packer = &integer_packer, .plan = integer_make_plan, \
    .run = integer_run

const rn_op rn_op_integer_conv = {
    .id = RN_ID(integer_conv),
    .name = "IntegerConv",
    INTEGER_PRODUCT,
    .data = &(const rn_window_kind){RN_WINDOW_CONV},
    .stream = rn_window_stream,
};

const rn_op rn_op_integer_matmul = {
    .id = RN_ID(integer_matmul),
    .name = "IntegerMatMul",
    INTEGER_PRODUCT,
    .stream = rn_stream_each_frame,
};
