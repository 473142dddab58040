/*
 * Pack and Unpack: small codes as a stream of bits along an axis. Each group of codes is the digits
 * of one number, which takes as many bits as the largest such number needs.
 */
#include "ops/shared/axis_split.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

#include <string.h>

enum {
    LARGEST_RADIX = 256
};

#define WORDS (RN_SET(RN_U8) | RN_SET(RN_U32))

typedef struct {
    int64_t axis;
    int64_t bits;
    int64_t radix;
    int64_t group_size;
    int64_t output_type; /* Pack only */
} codes_params;

/* clang-format off */
#define CODE_ATTRS                                     \
    RN_ATTR_INT(codes_params, axis, -1),               \
    RN_ATTR_INT(codes_params, bits, RN_ATTR_ABSENT),   \
    RN_ATTR_INT(codes_params, radix, RN_ATTR_ABSENT),  \
    RN_ATTR_INT(codes_params, group_size, RN_ATTR_ABSENT)
/* clang-format on */

typedef struct {
    uint64_t radix;
    size_t digits;
    int bits; /* 0 if the group's numbers do not fit int64 */
} grouping;

static grouping grouping_of(const codes_params *params)
{
    if (params->bits != RN_ATTR_ABSENT) {
        return (grouping){(uint64_t)1 << params->bits, 1, (int)params->bits};
    }

    grouping group = {.radix = (uint64_t)params->radix, .digits = rn_size_of(params->group_size)};
    uint64_t numbers = 1;
    for (size_t i = 0; i < group.digits; i++) {
        if (numbers > INT64_MAX / group.radix) {
            return group;
        }
        numbers *= group.radix;
    }
    while ((numbers - 1) >> group.bits != 0) {
        group.bits++;
    }
    return group;
}

/* Checks the attributes, and gives how many words so many codes take. */
static rn_status infer_words(rn_infer *ctx, rn_dim codes, rn_dtype word, rn_dim *words)
{
    const codes_params *params = ctx->params;
    if (params->bits != RN_ATTR_ABSENT) {
        RN_REQUIRE(ctx, params->radix == RN_ATTR_ABSENT && params->group_size == RN_ATTR_ABSENT,
                   "give either bits, or radix and group_size");
        RN_REQUIRE(ctx, params->bits >= 1 && params->bits <= CHAR_BIT, "bits must be from 1 to 8");
    } else {
        RN_REQUIRE(ctx,
                   params->radix >= 2 && params->radix <= LARGEST_RADIX && params->group_size > 0,
                   "without bits, it needs a radix from 2 to 256 and a positive group_size");
    }

    grouping group = grouping_of(params);
    RN_REQUIRE(ctx, group.bits > 0, "radix to the power of group_size must fit int64");

    rn_dim groups = rn_dim_ceil_div(ctx->dims, codes, rn_dim_int((int64_t)group.digits));
    *words = rn_dim_ceil_div(ctx->dims, rn_dim_affine(ctx->dims, groups, group.bits, 0),
                             rn_dim_int(rn_dtype_bits(word)));
    return RN_OK;
}

/* One sequence of words, and a place among its bits. */
typedef struct {
    const rn_tensor *tensor;
    size_t start;
    size_t stride;
    size_t bit;
} bit_cursor;

static void write_bits(bit_cursor *cursor, uint64_t number, int count)
{
    size_t word_bits = (size_t)rn_dtype_bits(cursor->tensor->dtype);
    for (size_t end = cursor->bit + (size_t)count; cursor->bit < end;) {
        size_t index = cursor->start + cursor->bit / word_bits * cursor->stride;
        size_t shift = cursor->bit % word_bits;
        if (word_bits == CHAR_BIT) {
            ((uint8_t *)cursor->tensor->data)[index] |= (uint8_t)(number << shift);
        } else {
            ((uint32_t *)cursor->tensor->data)[index] |= (uint32_t)(number << shift);
        }

        size_t taken = RN_MIN(word_bits - shift, end - cursor->bit);
        number >>= taken;
        cursor->bit += taken;
    }
}

static uint64_t read_bits(bit_cursor *cursor, int count)
{
    size_t word_bits = (size_t)rn_dtype_bits(cursor->tensor->dtype);
    uint64_t number = 0;
    for (size_t done = 0; done < (size_t)count;) {
        size_t index = cursor->start + cursor->bit / word_bits * cursor->stride;
        size_t shift = cursor->bit % word_bits;
        uint64_t word = word_bits == CHAR_BIT ? ((const uint8_t *)cursor->tensor->data)[index]
                                              : ((const uint32_t *)cursor->tensor->data)[index];
        number |= word >> shift << done;

        size_t taken = RN_MIN(word_bits - shift, (size_t)count - done);
        done += taken;
        cursor->bit += taken;
    }
    return number & (((uint64_t)1 << count) - 1);
}

static rn_axis_split split_along_axis(const rn_run *ctx, const rn_tensor *tensor)
{
    int axis = rn_axis(((const codes_params *)ctx->params)->axis, tensor->rank);
    return rn_split_at(tensor, axis, axis + 1);
}

static rn_status codes_stream(rn_timing *ctx)
{
    const codes_params *params = ctx->infer->params;
    int axis = rn_axis(params->axis, ctx->infer->inputs[0]->rank);
    if (ctx->receptive_fields[0].axis == axis) {
        return RN_CANNOT_STREAM(
            RN_LACKS_RULE("its codes are packed along the time axis", "pack them along another"));
    }
    return rn_stream_each_frame(ctx);
}

static const rn_attr_spec pack_attrs[] = {
    CODE_ATTRS,
    RN_ATTR_INT(codes_params, output_type, RN_U8),
    {0},
};

static rn_status pack_infer(rn_infer *ctx)
{
    const codes_params *params = ctx->params;
    rn_fact output = *ctx->inputs[0];

    int axis = 0;
    RN_TRY(rn_infer_axis(ctx, params->axis, output.rank, &axis));
    RN_TRY(rn_attr_dtype("output_type", params->output_type, WORDS, &output.dtype));
    RN_TRY(infer_words(ctx, output.shape[axis], output.dtype, &output.shape[axis]));
    return rn_infer_output(ctx, 0, output.dtype, output.shape, output.rank);
}

static rn_status pack_run(const rn_run *ctx)
{
    grouping group = grouping_of(ctx->params);
    rn_axis_split codes = split_along_axis(ctx, ctx->inputs[0]);
    rn_axis_split words = split_along_axis(ctx, ctx->outputs[0]);
    memset(ctx->outputs[0]->data, 0, rn_tensor_bytes(ctx->outputs[0]));

    for (size_t row = 0; row < codes.outer * codes.inner; row++) {
        const uint8_t *input = (const uint8_t *)ctx->inputs[0]->data + rn_split_start(&codes, row);
        bit_cursor cursor = {ctx->outputs[0], rn_split_start(&words, row), .stride = words.inner};

        for (size_t first = 0; first < codes.length; first += group.digits) {
            uint64_t number = 0;
            for (size_t i = RN_MIN(first + group.digits, codes.length); i-- > first;) {
                uint8_t code = input[i * codes.inner];
                if (code >= group.radix) {
                    return RN_FAIL(RN_BAD_INPUT, "the code %d is not below %" PRIu64, code,
                                   group.radix);
                }
                number = number * group.radix + code;
            }
            write_bits(&cursor, number, group.bits);
        }
    }
    return RN_OK;
}

const rn_op rn_op_pack = {
    .id = RN_ID(pack),
    .name = "Pack",
    .first_opset = 29,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_SET(RN_U8), 0}),
    RN_OP_PARAMS(codes_params, pack_attrs),
    .infer = pack_infer,
    .run = pack_run,
    .stream = codes_stream,
};

static const rn_attr_spec unpack_attrs[] = {
    CODE_ATTRS,
    {0},
};

static rn_status unpack_infer(rn_infer *ctx)
{
    const codes_params *params = ctx->params;
    rn_fact output = *ctx->inputs[0];

    int axis = 0;
    rn_dim count;
    rn_dim words;
    RN_TRY(rn_infer_axis(ctx, params->axis, output.rank, &axis));
    RN_TRY(rn_infer_count(ctx, 1, "the count", &count));
    RN_TRY(infer_words(ctx, count, output.dtype, &words));
    RN_REQUIRE(ctx, rn_infer_may_equal(ctx, output.shape[axis], words),
               "axis %d does not have as many words as the count of codes takes", axis);

    output.shape[axis] = count;
    return rn_infer_output(ctx, 0, RN_U8, output.shape, output.rank);
}

static rn_status unpack_run(const rn_run *ctx)
{
    grouping group = grouping_of(ctx->params);
    rn_axis_split words = split_along_axis(ctx, ctx->inputs[0]);
    rn_axis_split codes = split_along_axis(ctx, ctx->outputs[0]);

    for (size_t row = 0; row < codes.outer * codes.inner; row++) {
        uint8_t *output = (uint8_t *)ctx->outputs[0]->data + rn_split_start(&codes, row);
        bit_cursor cursor = {ctx->inputs[0], rn_split_start(&words, row), .stride = words.inner};

        for (size_t first = 0; first < codes.length; first += group.digits) {
            uint64_t number = read_bits(&cursor, group.bits);
            for (size_t i = first; i < RN_MIN(first + group.digits, codes.length); i++) {
                output[i * codes.inner] = (uint8_t)(number % group.radix);
                number /= group.radix;
            }
        }
    }
    return RN_OK;
}

const rn_op rn_op_unpack = {
    .id = RN_ID(unpack),
    .name = "Unpack",
    .first_opset = 29,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({WORDS, 0}, {RN_SET(RN_I64), 0}),
    RN_OP_PARAMS(codes_params, unpack_attrs),
    .infer = unpack_infer,
    .run = unpack_run,
    .stream = codes_stream,
};
