/* DequantizePacked: a tensor of floats from the bytes of its blocks. */
#include "ops/quant/gguf.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/graph/frozen.h"

enum {
    GRAIN_ELEMENTS = 8 * 1024
};

typedef struct {
    const rn_attr *format;
    rn_int_list shape;
    int64_t output_dtype;
} packed_params;

static const rn_attr_spec packed_attrs[] = {
    RN_ATTR_REQUIRED_RAW(packed_params, format, RN_ATTR_KIND_STRINGS),
    RN_ATTR_INT_LIST(packed_params, shape),
    RN_ATTR_INT(packed_params, output_dtype, RN_F32),
    {0},
};

static const rn_gguf_format *format_of(const packed_params *params)
{
    return rn_gguf_find(params->format->strings[0].bytes);
}

static rn_status check_format(rn_infer *ctx)
{
    const packed_params *params = ctx->params;
    RN_REQUIRE(ctx, params->format->count == 1, "the format must be one string");

    const char *name = params->format->strings[0].bytes;
    RN_REQUIRE(ctx, format_of(params) != NULL, "ONNX defines no format \"%s\"", name);
    return RN_OK;
}

static rn_status packed_infer(rn_infer *ctx)
{
    const packed_params *params = ctx->params;
    rn_dtype dtype = RN_F32;
    RN_TRY(check_format(ctx));
    RN_TRY(rn_attr_dtype("output_dtype", params->output_dtype, RN_FLOATS, &dtype));

    int rank = params->shape.count;
    rn_dim shape[RN_INT_LIST_CAPACITY];
    RN_REQUIRE(ctx, rank > 0, "the shape must have at least one axis");
    for (int axis = 0; axis < rank; axis++) {
        RN_REQUIRE(ctx, params->shape.at[axis] >= 0, "element %d of the shape is negative", axis);
        shape[axis] = rn_dim_int(params->shape.at[axis]);
    }

    const rn_gguf_format *format = format_of(params);
    rn_dim block = rn_dim_int((int64_t)format->elements);
    RN_REQUIRE(ctx, rn_infer_may_divide(ctx, shape[rank - 1], block.constant),
               "the last axis must be a multiple of the block's %zu elements", format->elements);

    rn_dim blocks = rn_dim_floor_div(ctx->dims, rn_dim_product(ctx->dims, shape, rank), block);
    rn_dim bytes = rn_dim_affine(ctx->dims, blocks, (int64_t)format->bytes, 0);
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[0], &bytes, 1),
               "the input must be a list of %zu bytes for each block", format->bytes);
    return rn_infer_output(ctx, 0, dtype, shape, rank);
}

static void decode_blocks(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const rn_gguf_format *format = format_of(ctx->params);
    const rn_tensor *output = ctx->outputs[0];
    size_t size = format->elements * rn_dtype_size(output->dtype);

    for (size_t block = begin; block < end; block++) {
        const uint8_t *bytes = (const uint8_t *)ctx->inputs[0]->data + block * format->bytes;
        float elements[RN_GGUF_LARGEST_BLOCK];
        for (size_t i = 0; i < format->elements; i++) {
            elements[i] = format->decode(bytes, i);
        }
        rn_convert((char *)output->data + block * size, output->dtype, elements, RN_F32,
                   format->elements);
    }
}

static rn_status packed_run(const rn_run *ctx)
{
    size_t block = format_of(ctx->params)->elements;
    rn_workers_for(ctx->machine->workers, rn_tensor_count(ctx->outputs[0]) / block,
                   rn_workers_grain(GRAIN_ELEMENTS, block), decode_blocks, (void *)ctx);
    return RN_OK;
}

const rn_op rn_op_dequantize_packed = {
    .id = RN_ID(dequantize_packed),
    .name = "DequantizePacked",
    .first_opset = 29,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_SET(RN_U8), 0}),
    RN_OP_RAW_PARAMS(packed_params, packed_attrs),
    .infer = packed_infer,
    .run = packed_run,
};
