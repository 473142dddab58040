/* BlockMatMul: a product with weights of 2, 4 or 8 bits. */
#include "ops/quant/blocks.h"

#include "ops/shared/expand.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "runtime/graph/frozen.h"

#include <string.h>

enum {
    PACKED_INPUTS = 1U << RN_PRODUCT_WEIGHTS | 1U << RN_BLOCKS_SCALES | 1U << RN_BLOCKS_ZERO_POINTS,
};

rn_status rn_blocks_check_params(const rn_blocks_params *params)
{
    if (params->K < 1 || params->N < 1 || params->K > INT32_MAX || params->N > INT32_MAX) {
        return RN_FAIL(RN_INVALID_MODEL, "attributes \"K\" and \"N\" must be from 1 to %d",
                       INT32_MAX);
    }
    if (params->bits != 2 && params->bits != 4 && params->bits != CHAR_BIT) {
        return RN_FAIL(RN_UNSUPPORTED, "weights have 2, 4 or 8 bits, not %" PRId64, params->bits);
    }
    if (!rn_block_size_is_valid(params->block_size)) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "attribute \"block_size\" must be a power of two from %d to %d",
                       RN_SMALLEST_BLOCK, RN_LARGEST_BLOCK);
    }
    if (params->weight_prepacked != 0) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "the weights are packed for a GPU; export the model for the CPU");
    }
    return RN_OK;
}

/* Files differ in how they shape these operands, so only the numbers of elements count. */
static rn_status check_count(rn_infer *ctx, int index, const char *name, int64_t count)
{
    const rn_fact *fact = ctx->inputs[index];
    RN_REQUIRE(ctx,
               fact == NULL ||
                   rn_infer_may_equal(ctx, rn_dim_product(ctx->dims, fact->shape, fact->rank),
                                      rn_dim_int(count)),
               "the %s must have %" PRId64 " elements", name, count);
    return RN_OK;
}

static rn_status blocks_infer(rn_infer *ctx)
{
    const rn_blocks_params *params = ctx->params;
    const rn_fact *input = ctx->inputs[0];
    const rn_fact *zero_points = ctx->inputs[RN_BLOCKS_ZERO_POINTS];
    RN_TRY(rn_blocks_check_params(params));

    int64_t blocks = rn_ceil_div(params->K, params->block_size);
    bool are_packed = zero_points != NULL && zero_points->dtype == RN_U8;
    int64_t zero_point_count = are_packed ? rn_ceil_div(blocks * params->bits, CHAR_BIT) : blocks;
    int64_t block_bytes = params->block_size * params->bits / CHAR_BIT;

    RN_TRY(
        check_count(ctx, RN_PRODUCT_WEIGHTS, "packed weights", params->N * blocks * block_bytes));
    RN_TRY(check_count(ctx, RN_BLOCKS_SCALES, "scales", params->N * blocks));
    RN_TRY(check_count(ctx, RN_BLOCKS_ZERO_POINTS, "zero points", params->N * zero_point_count));
    RN_TRY(check_count(ctx, RN_PRODUCT_BIAS, "bias", params->N));
    RN_REQUIRE(ctx,
               input->rank > 0 &&
                   rn_infer_may_equal(ctx, input->shape[input->rank - 1], rn_dim_int(params->K)),
               "the input's last axis must have K = %" PRId64 " elements", params->K);

    RN_TRY(rn_infer_output_like(ctx, 0, input));
    ctx->outputs[0].shape[input->rank - 1] = rn_dim_int(params->N);
    return rn_infer_check_residual(ctx);
}

rn_value *rn_blocks_emit(rn_rewrite *rewrite, const rn_blocks_params *params,
                         rn_value *const *operands)
{
    rn_value *input = operands[RN_NBITS_INPUT];
    rn_value *bias = operands[RN_NBITS_BIAS];

    rn_value *product = RN_EMIT(rewrite, block_matmul, params, rn_emit_cast(rewrite, input, RN_F32),
                                operands[RN_NBITS_LEVELS],
                                bias != NULL ? rn_emit_cast(rewrite, bias, RN_F32) : NULL, NULL,
                                operands[RN_NBITS_SCALES], operands[RN_NBITS_ZERO_POINTS]);
    return rn_emit_cast(rewrite, product, input->fact.dtype);
}

static rn_block_shape shape_of(const rn_blocks_params *params, bool has_zero_points)
{
    return (rn_block_shape){
        .k = (size_t)params->K,
        .n = (size_t)params->N,
        .block_size = (size_t)params->block_size,
        .bits = (size_t)params->bits,
        .has_zero_points = has_zero_points,
        .rounds_input = params->accuracy_level == RN_BYTE_ACCURACY,
    };
}

/* An operand at any alignment. An absent one has no data. */
typedef struct {
    const char *data;
    rn_dtype dtype;
} numbers;

typedef struct {
    rn_block_shape shape;
    numbers scales;
    numbers zero_points;
} block_numbers;

static void read_floats(numbers source, size_t first, size_t count, float *target)
{
    rn_convert(target, RN_F32, source.data + first * rn_dtype_size(source.dtype), source.dtype,
               count);
}

static void read_blocks(const void *context, size_t column, size_t first, size_t count,
                        float *scales, float *zero_points)
{
    const block_numbers *source = context;
    size_t blocks = rn_block_count(&source->shape);
    size_t bits = source->shape.bits;
    read_floats(source->scales, column * blocks + first, count, scales);

    if (source->zero_points.dtype == RN_U8) {
        const char *row =
            source->zero_points.data + column * rn_size_pieces(blocks * bits, CHAR_BIT);
        for (size_t i = 0; i < count; i++) {
            zero_points[i] = (float)rn_packed_level((const uint8_t *)row, bits, first + i);
        }
    } else if (source->shape.has_zero_points) {
        read_floats(source->zero_points, column * blocks + first, count, zero_points);
    }
}

static const float *pack(const rn_machine *machine, const block_numbers *source, const void *levels,
                         void *memory)
{
    rn_block_pack(machine->kernels, machine->workers, &source->shape,
                  &(rn_block_weights){levels, read_blocks, source}, memory);
    return memory;
}

static rn_status blocks_prepare(rn_prepare *ctx)
{
    const rn_fact *levels = ctx->inputs[RN_PRODUCT_WEIGHTS];
    const rn_fact *scales = ctx->inputs[RN_BLOCKS_SCALES];
    const rn_fact *zero_points = ctx->inputs[RN_BLOCKS_ZERO_POINTS];
    if (levels->data == NULL || scales->data == NULL ||
        (zero_points != NULL && zero_points->data == NULL)) {
        return RN_OK;
    }

    block_numbers source = {shape_of(ctx->params, zero_points != NULL),
                            .scales = {scales->data, scales->dtype}};
    if (zero_points != NULL) {
        source.zero_points = (numbers){zero_points->data, zero_points->dtype};
    }

    void *memory = rn_arena_allocate_bulk(
        ctx->arena, rn_block_packed_size(ctx->machine->kernels, &source.shape));
    if (memory == NULL) {
        return RN_FAIL_MEMORY();
    }

    ctx->prepared = pack(ctx->machine, &source, levels->data, memory);
    ctx->packed_inputs = PACKED_INPUTS;
    ctx->unpackable_inputs = 1U << RN_PRODUCT_WEIGHTS | 1U << RN_BLOCKS_SCALES;
    return RN_OK;
}

static void unpack_scales(const rn_prepare *ctx, int input, void *target)
{
    (void)input;
    rn_block_shape shape = shape_of(ctx->params, ctx->inputs[RN_BLOCKS_ZERO_POINTS] != NULL);
    rn_block_unpack_scales(ctx->machine->kernels, ctx->machine->workers, &shape, ctx->prepared,
                           target);
}

static rn_status blocks_unpack(const rn_prepare *ctx, int input, void *target)
{
    if (input == RN_BLOCKS_SCALES) {
        return rn_unpack_floats(ctx, input, unpack_scales, target);
    }

    rn_block_shape shape = shape_of(ctx->params, ctx->inputs[RN_BLOCKS_ZERO_POINTS] != NULL);
    rn_block_unpack_levels(ctx->machine->kernels, ctx->machine->workers, &shape, ctx->prepared,
                           target);
    return RN_OK;
}

static void blocks_clear_unread(void *params)
{
    memset(&((rn_blocks_params *)params)->fused, 0, sizeof(rn_fused));
}

/* The scratch holds the weights, if they were not prepared, and then the arranged rows. */
static size_t unprepared_size(const rn_machine *machine, const void *prepared,
                              const rn_block_shape *shape)
{
    return prepared == NULL ? rn_block_packed_size(machine->kernels, shape) : 0;
}

static rn_status blocks_plan(rn_plan *ctx)
{
    rn_block_shape shape = shape_of(ctx->params, ctx->inputs[RN_BLOCKS_ZERO_POINTS] != NULL);
    size_t count = rn_tensor_count(ctx->outputs[0]);

    rn_plan_scratch(ctx, unprepared_size(ctx->machine, ctx->prepared, &shape));
    rn_plan_scratch(ctx, rn_block_scratch_size(&shape, count / shape.n));
    ctx->flops = 2.0 * (double)count * (double)shape.k;
    return RN_OK;
}

static const float *packed_weights(const rn_run *ctx, const rn_block_shape *shape)
{
    const rn_tensor *scales = ctx->inputs[RN_BLOCKS_SCALES];
    const rn_tensor *zero_points = ctx->inputs[RN_BLOCKS_ZERO_POINTS];
    if (ctx->prepared != NULL) {
        return ctx->prepared;
    }

    block_numbers source = {*shape, .scales = {scales->data, scales->dtype}};
    if (zero_points != NULL) {
        source.zero_points = (numbers){zero_points->data, zero_points->dtype};
    }
    return pack(ctx->machine, &source, ctx->inputs[RN_PRODUCT_WEIGHTS]->data, ctx->scratch);
}

static rn_status blocks_run(const rn_run *ctx)
{
    const rn_blocks_params *params = ctx->params;
    rn_block_shape shape = shape_of(params, ctx->inputs[RN_BLOCKS_ZERO_POINTS] != NULL);

    rn_block_product product = {
        .kernels = ctx->machine->kernels,
        .shape = shape,
        .panels = packed_weights(ctx, &shape),
        .epilogue = rn_fused_epilogue(ctx, &params->fused),
        .rows = rn_tensor_count(ctx->outputs[0]) / shape.n,
        .input = ctx->inputs[RN_PRODUCT_INPUT]->data,
        .residual = rn_optional_data(ctx, RN_PRODUCT_RESIDUAL),
        .output = ctx->outputs[0]->data,
        .arranged = (float *)(ctx->scratch + unprepared_size(ctx->machine, ctx->prepared, &shape)),
    };
    rn_block_multiply(&product, ctx->machine->workers);
    return RN_OK;
}

static rn_status blocks_stream(rn_timing *ctx)
{
    for (int i = RN_PRODUCT_WEIGHTS; i < ctx->infer->input_count; i++) {
        if (i != RN_PRODUCT_RESIDUAL && ctx->receptive_fields[i].axis != RN_NO_AXIS) {
            return RN_CANNOT_STREAM(RN_WEIGHTS_VARY);
        }
    }
    return rn_stream_each_frame(ctx);
}

const rn_op rn_op_block_matmul = {
    .id = RN_ID(block_matmul),
    .domain = RN_PRIVATE_DOMAIN,
    .name = "BlockMatMul",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_SET(RN_F32), 0}, {RN_SET(RN_U8), 0}, {RN_SET(RN_F32), RN_OPTIONAL},
                 {RN_SET(RN_F32), RN_OPTIONAL}, {RN_SINGLE_FLOATS, RN_UNALIGNED},
                 {RN_SINGLE_FLOATS | RN_SET(RN_U8), RN_OPTIONAL | RN_UNALIGNED}),
    RN_OP_PARAMS(rn_blocks_params, NULL),
    .infer = blocks_infer,
    .prepare = blocks_prepare,
    .list = RN_IF_FREEZING(rn_list_prepared_bytes),
    .packer = &(const rn_packer){PACKED_INPUTS, blocks_clear_unread, blocks_unpack},
    .plan = blocks_plan,
    .run = blocks_run,
    .stream = blocks_stream,
};
