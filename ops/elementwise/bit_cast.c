/* BitCast. */
#include "ops/elementwise/params.h"
#include "ops/shared/operators.h"

#define PLAIN_BITS (RN_NUMBERS | (RN_TINY_NUMBERS & ~RN_FLOAT6S) | RN_SET(RN_BOOL))

static const rn_attr_spec bit_cast_attrs[] = {
    RN_ATTR_REQUIRED_INT(rn_cast_params, to),
    {0},
};

static rn_status bit_cast_infer(rn_infer *ctx)
{
    const rn_cast_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];

    rn_dtype dtype = RN_DTYPE_UNKNOWN;
    RN_TRY(rn_attr_dtype("to", params->to, PLAIN_BITS, &dtype));
    RN_REQUIRE(ctx, rn_dtype_bits(dtype) == rn_dtype_bits(input->dtype),
               "%s has %d bits, but %s has %d", rn_dtype_name(input->dtype),
               rn_dtype_bits(input->dtype), rn_dtype_name(dtype), rn_dtype_bits(dtype));
    return rn_infer_output(ctx, 0, dtype, input->shape, input->rank);
}

/* Only types that give a meaning to every bit of their bytes can share the input's memory. */
static rn_status bit_cast_plan(rn_plan *ctx)
{
    rn_dtype dtype = ctx->outputs[0]->dtype;
    ctx->is_view = dtype != RN_BOOL && rn_dtype_bits(dtype) >= CHAR_BIT;
    return RN_OK;
}

static rn_status bit_cast_run(const rn_run *ctx)
{
    const rn_tensor *output = ctx->outputs[0];
    rn_dtype holder = output->dtype == RN_F4E2M1 ? RN_U4 : output->dtype;
    rn_convert(output->data, holder, ctx->inputs[0]->data, RN_U8, rn_tensor_count(output));
    return RN_OK;
}

const rn_op rn_op_bit_cast = {
    .id = RN_ID(bit_cast),
    .name = "BitCast",
    .first_opset = 26,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({PLAIN_BITS, 0}),
    RN_OP_PARAMS(rn_cast_params, bit_cast_attrs),
    .infer = bit_cast_infer,
    .plan = bit_cast_plan,
    .run = bit_cast_run,
    .stream = rn_stream_each_frame,
};
