/* Cast and CastLike. */
#include "ops/elementwise/elementwise.h"
#include "ops/elementwise/params.h"
#include "ops/kernels/quantization.h"
#include "ops/shared/number_text.h"
#include "runtime/dim/signal.h"

/* The fewest elements that are worth handing to another thread. */
enum {
    THREAD_GRAIN = 16 * 1024
};

static const char *const round_modes[] = {"up", "down", "nearest", NULL};

/* `saturate` and `round_mode` concern only the 8-bit floats. */
static const rn_attr_spec cast_attrs[] = {
    RN_ATTR_REQUIRED_INT(rn_cast_params, to),
    RN_ATTR_BOOL(rn_cast_params, saturate, true),
    RN_ATTR_CHOICE(rn_cast_params, round_mode, round_modes),
    {0},
};

static bool cast_formula(const rn_formula_call *formula, rn_dim *result)
{
    if (formula->dtype == RN_STRING) {
        return false;
    }
    if (formula->dtype != RN_BOOL) {
        return rn_formula_keep(formula, result);
    }

    return rn_dim_truth(formula->dims, formula->operands[0], result);
}

static rn_status cast_infer(rn_infer *ctx)
{
    const rn_cast_params *params = ctx->params;
    bool is_dtype = params->to > 0 && params->to < RN_DTYPE_LIMIT;
    if (!is_dtype || rn_dtype_size((rn_dtype)params->to) == 0) {
        return RN_FAIL(RN_UNSUPPORTED, "cannot cast to ONNX's element type %" PRId64, params->to);
    }
    return rn_elementwise_infer_as(ctx, (rn_dtype)params->to);
}

static bool is_byte(rn_dtype dtype)
{
    return dtype == RN_U8 || dtype == RN_I8;
}

/* Pixels to and from floats, by the vector kernels if the build has them. Returns how many it did.
 */
static size_t cast_bytes(const rn_run *ctx, void *target, const void *source, size_t count)
{
    const struct rn_quantization_kernels *kernels = ctx->machine->kernels->quantization;
    rn_dtype from = ctx->inputs[0]->dtype;
    rn_dtype to = ctx->outputs[0]->dtype;

    if (kernels != NULL && is_byte(from) && to == RN_F32) {
        rn_quantization whole_numbers = {.scale = 1, .lowest = from == RN_I8 ? INT8_MIN : 0};
        kernels->dequantize(&whole_numbers, source, target, count);
        return count;
    }
    return kernels != NULL && from == RN_F32 && is_byte(to)
               ? kernels->truncate(source, target, count)
               : 0;
}

static void cast_range(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const rn_cast_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[0];
    const rn_tensor *output = ctx->outputs[0];

    size_t input_size = rn_dtype_size(input->dtype);
    size_t output_size = rn_dtype_size(output->dtype);
    begin += cast_bytes(ctx, (char *)output->data + begin * output_size,
                        (const char *)input->data + begin * input_size, end - begin);

    char *target = (char *)output->data + begin * output_size;
    const char *source = (const char *)input->data + begin * input_size;
    rn_rounding rounding = {params->saturate, params->round_mode};
    rn_convert_rounded(target, output->dtype, source, input->dtype, end - begin, rounding);
}

static rn_status cast_run(const rn_run *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    const rn_tensor *output = ctx->outputs[0];
    size_t count = rn_tensor_count(output);
    if (input->dtype == RN_STRING || output->dtype == RN_STRING) {
        return rn_run_convert(ctx, output->data, output->dtype, input->data, input->dtype, count);
    }

    rn_workers_for(ctx->machine->workers, count, THREAD_GRAIN, cast_range, (void *)ctx);
    return RN_OK;
}

const rn_op rn_op_cast = {
    .id = RN_ID(cast),
    .name = "Cast",
    .flags = RN_OP_PURE | RN_OP_ELEMENTWISE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_UNALIGNED}),
    RN_OP_PARAMS(rn_cast_params, cast_attrs),
    .data = &(const rn_elementwise){.formula = cast_formula},
    .infer = cast_infer,
    .run = cast_run,
};

static const rn_attr_spec cast_like_attrs[] = {
    RN_ATTR_BOOL(rn_cast_params, saturate, true),
    RN_ATTR_CHOICE(rn_cast_params, round_mode, round_modes),
    {0},
};

static rn_status cast_like_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];
    return rn_infer_output(ctx, 0, ctx->inputs[1]->dtype, input->shape, input->rank);
}

/* Not elementwise, since the second input's shape is free. It is lowered to Cast, which is. */
const rn_op rn_op_cast_like = {
    .id = RN_ID(cast_like),
    .name = "CastLike",
    .first_opset = 15,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_UNALIGNED}, {RN_ANY_TENSOR, RN_UNALIGNED}),
    RN_OP_PARAMS(rn_cast_params, cast_like_attrs),
    .infer = cast_like_infer,
    .run = cast_run,
};
