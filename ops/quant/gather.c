/* GatherBlockQuantized: a Gather from a quantized table, which restores just the part it picks. */
#include "ops/movement/gather.h"
#include "ops/quant/blocks.h"
#include "ops/quant/rounding.h"
#include "ops/shared/operators.h"

#include <string.h>

enum {
    TABLE,
    INDICES,
    SCALES,
    ZERO_POINTS,
};

typedef struct {
    int64_t gather_axis;
    int64_t quantize_axis;
    int64_t block_size; /* 0 for all of the axis */
    int64_t bits;
} table_params;

static const rn_attr_spec table_attrs[] = {
    RN_ATTR_INT(table_params, gather_axis, 0),
    RN_ATTR_INT(table_params, quantize_axis, 1),
    RN_ATTR_INT(table_params, block_size, 128),
    RN_ATTR_INT(table_params, bits, 4),
    {0},
};

/* Unsigned bytes hold several levels each, along the last axis. Other types hold one. */
static int64_t levels_per_element(const table_params *params, rn_dtype dtype)
{
    return dtype == RN_U8 ? CHAR_BIT / params->bits : 1;
}

static rn_status check_scales(rn_infer *ctx, const rn_fact *levels, int quantized_axis)
{
    const table_params *params = ctx->params;
    const rn_fact *scales = ctx->inputs[SCALES];
    const rn_fact *zero_points = ctx->inputs[ZERO_POINTS];
    RN_REQUIRE(ctx,
               scales->rank == levels->rank &&
                   (zero_points == NULL || zero_points->rank == levels->rank),
               "the scales and zero points must have the table's rank");

    for (int axis = 0; axis < levels->rank; axis++) {
        rn_dim size = levels->shape[axis];
        if (axis == quantized_axis && params->block_size > 0) {
            size = rn_dim_ceil_div(ctx->dims, size, rn_dim_int(params->block_size));
        }

        bool is_shared = rn_infer_may_equal(ctx, scales->shape[axis], rn_dim_int(1));
        RN_REQUIRE(ctx, is_shared || rn_infer_may_equal(ctx, scales->shape[axis], size),
                   "axis %d of the scales does not suit the table", axis);

        int64_t packing = axis == levels->rank - 1 ? levels_per_element(params, levels->dtype) : 1;
        rn_dim packed = rn_dim_ceil_div(ctx->dims, scales->shape[axis], rn_dim_int(packing));
        RN_REQUIRE(ctx,
                   zero_points == NULL || rn_infer_may_equal(ctx, zero_points->shape[axis], packed),
                   "axis %d of the zero points does not suit the scales", axis);
    }
    return RN_OK;
}

static rn_status table_infer(rn_infer *ctx)
{
    const table_params *params = ctx->params;
    rn_fact levels = *ctx->inputs[TABLE];

    int quantized_axis = 0;
    RN_TRY(rn_infer_axis(ctx, params->quantize_axis, levels.rank, &quantized_axis));
    RN_REQUIRE(ctx, params->block_size >= 0, "attribute \"block_size\" is negative");
    RN_REQUIRE(ctx,
               levels.dtype != RN_U8 || params->bits == 2 || params->bits == 4 ||
                   params->bits == CHAR_BIT,
               "attribute \"bits\" must be 2, 4 or 8");

    rn_dim *last = &levels.shape[levels.rank - 1];
    *last = rn_dim_affine(ctx->dims, *last, levels_per_element(params, levels.dtype), 0);
    RN_TRY(check_scales(ctx, &levels, quantized_axis));

    rn_infer gather = *ctx;
    levels.dtype = ctx->inputs[SCALES]->dtype;
    gather.params = &(rn_gather_params){params->gather_axis};
    gather.inputs = (const rn_fact *[]){&levels, ctx->inputs[INDICES]};
    return rn_op_gather.infer(&gather);
}

/* Consecutive levels that have one scale. */
typedef struct {
    size_t length;
    size_t scale_row; /* the scale's place along all axes but the last */
    size_t scale_column;
} stretch;

/* `levels` has the table's shape, with a level for each element. */
static stretch stretch_from(const rn_run *ctx, const rn_tensor *levels, size_t position)
{
    const table_params *params = ctx->params;
    const rn_tensor *scales = ctx->inputs[SCALES];
    int quantized_axis = rn_axis(params->quantize_axis, levels->rank);

    stretch part = {0};
    size_t row_step = 1;
    for (int axis = levels->rank; axis-- > 0;) {
        size_t size = (size_t)levels->shape[axis];
        size_t index = position % size;
        position /= size;

        size_t block = axis == quantized_axis ? rn_size_of(params->block_size) : 1;
        block = block == 0 || scales->shape[axis] == 1 ? size : block;
        if (axis == levels->rank - 1) {
            part.length = RN_MIN(block - index % block, size - index);
            part.scale_column = index / block;
        } else {
            part.scale_row += index / block * row_step;
            row_step *= (size_t)scales->shape[axis];
        }
    }
    return part;
}

static float zero_point_of(const rn_run *ctx, stretch part)
{
    const rn_tensor *zero_points = ctx->inputs[ZERO_POINTS];
    size_t bits = (size_t)((const table_params *)ctx->params)->bits;
    bool is_packed = ctx->inputs[TABLE]->dtype == RN_U8;
    if (zero_points == NULL) {
        return is_packed ? (float)(1U << (bits - 1)) : 0;
    }

    size_t row = part.scale_row * (size_t)zero_points->shape[zero_points->rank - 1];
    return is_packed ? (float)rn_packed_level((const uint8_t *)zero_points->data + row, bits,
                                              part.scale_column)
                     : (float)rn_tensor_real(zero_points, row + part.scale_column);
}

/* Writes `count` levels of the table, from `position` on, as numbers. */
static void restore(const rn_run *ctx, const rn_tensor *levels, size_t position, size_t count,
                    char *target)
{
    const rn_tensor *scales = ctx->inputs[SCALES];
    size_t bits = (size_t)((const table_params *)ctx->params)->bits;

    for (size_t end = position + count; position < end;) {
        stretch part = stretch_from(ctx, levels, position);
        size_t length = RN_MIN(RN_MIN(part.length, end - position), RN_QUANT_SPAN);
        size_t scale_index =
            part.scale_row * (size_t)scales->shape[scales->rank - 1] + part.scale_column;
        float scale = (float)rn_tensor_real(scales, scale_index);
        float zero_point = zero_point_of(ctx, part);

        float values[RN_QUANT_SPAN];
        if (levels->dtype == RN_U8) {
            for (size_t i = 0; i < length; i++) {
                values[i] = (float)rn_packed_level(levels->data, bits, position + i);
            }
        } else {
            rn_convert(values, RN_F32, (const char *)levels->data + position, levels->dtype,
                       length);
        }

        for (size_t i = 0; i < length; i++) {
            values[i] = (values[i] - zero_point) * scale;
        }
        rn_convert(target, scales->dtype, values, RN_F32, length);

        target += length * rn_dtype_size(scales->dtype);
        position += length;
    }
}

static rn_status table_run(const rn_run *ctx)
{
    const table_params *params = ctx->params;
    const rn_tensor *indices = ctx->inputs[INDICES];

    rn_tensor levels = *ctx->inputs[TABLE];
    levels.shape[levels.rank - 1] *= levels_per_element(params, levels.dtype);

    int axis = rn_axis(params->gather_axis, levels.rank);
    int64_t size = levels.shape[axis];
    size_t inner = rn_tensor_extent(&levels, axis + 1, levels.rank);
    size_t slice_size = inner * rn_dtype_size(ctx->outputs[0]->dtype);
    char *target = ctx->outputs[0]->data;

    for (size_t outer = 0; outer < rn_tensor_extent(&levels, 0, axis); outer++) {
        for (size_t i = 0; i < rn_tensor_count(indices); i++, target += slice_size) {
            int64_t index = rn_tensor_int(indices, i);

            /* Unlike Gather, this operator defines an index out of range to give zeros. */
            if (index < -size || index >= size) {
                memset(target, 0, slice_size);
            } else {
                size_t slice = outer * (size_t)size + (size_t)(index < 0 ? index + size : index);
                restore(ctx, &levels, slice * inner, inner, target);
            }
        }
    }
    return RN_OK;
}

static rn_status table_stream(rn_timing *ctx)
{
    for (int i = 0; i < ctx->infer->input_count; i++) {
        if (i != INDICES && ctx->receptive_fields[i].axis != RN_NO_AXIS) {
            return RN_CANNOT_STREAM(
                RN_LACKS_RULE("its table has a time axis", "make it a constant"));
        }
    }
    return rn_stream_each_frame(ctx);
}

#define LEVELS (RN_SET(RN_U8) | RN_SET(RN_I4) | RN_SET(RN_U4) | RN_FLOAT8S | RN_SET(RN_F4E2M1))

const rn_op rn_op_microsoft_gather_block_quantized = {
    .id = RN_ID(microsoft_gather_block_quantized),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "GatherBlockQuantized",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({LEVELS, RN_SAME_DTYPE}, {RN_INDICES, 0}, {RN_SINGLE_FLOATS, RN_UNALIGNED},
                 {LEVELS, RN_SAME_DTYPE | RN_OPTIONAL}),
    RN_OP_PARAMS(table_params, table_attrs),
    .infer = table_infer,
    .run = table_run,
    .stream = table_stream,
};
