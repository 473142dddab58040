/* Picking and joining columns: ArrayFeatureExtractor and FeatureVectorizer. */
#include "ops/shared/operators.h"
#include "runtime/graph/frozen.h"

#include <string.h>

static rn_status extractor_infer(rn_infer *ctx)
{
    const rn_fact *indices = ctx->inputs[1];
    rn_fact output = *ctx->inputs[0];
    RN_REQUIRE(ctx, output.rank >= 1, "the input must not be a scalar");

    /* A list counts as one row. */
    if (output.rank == 1) {
        output.shape[0] = rn_dim_int(1);
        output.rank = 2;
    }
    output.shape[output.rank - 1] = rn_dim_product(ctx->dims, indices->shape, indices->rank);
    return rn_infer_output_like(ctx, 0, &output);
}

static rn_status extractor_run(const rn_run *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    const int64_t *indices = ctx->inputs[1]->data;
    size_t count = rn_tensor_count(ctx->inputs[1]);
    int64_t width = input->shape[input->rank - 1];

    for (size_t i = 0; i < count; i++) {
        if (indices[i] < 0 || indices[i] >= width) {
            return RN_FAIL(RN_BAD_INPUT,
                           "index %" PRId64 " is outside a row of %" PRId64 " features", indices[i],
                           width);
        }
    }

    size_t size = rn_dtype_size(input->dtype);
    const char *source = input->data;
    char *target = ctx->outputs[0]->data;
    for (size_t rows = rn_tensor_extent(input, 0, input->rank - 1); rows > 0; rows--) {
        for (size_t i = 0; i < count; i++, target += size) {
            memcpy(target, source + (size_t)indices[i] * size, size);
        }
        source += (size_t)width * size;
    }
    return RN_OK;
}

const rn_op rn_op_array_feature_extractor = {
    .id = RN_ID(array_feature_extractor),
    .domain = RN_ML_DOMAIN,
    .name = "ArrayFeatureExtractor",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, 0}, {RN_SET(RN_I64), 0}),
    .infer = extractor_infer,
    .run = extractor_run,
};

typedef struct {
    const rn_attr *inputdimensions;
} columns_params;

static const rn_attr_spec vectorizer_attrs[] = {
    RN_ATTR_REQUIRED_RAW(columns_params, inputdimensions, RN_ATTR_KIND_INTS),
    {0},
};

static rn_status vectorizer_infer(rn_infer *ctx)
{
    const rn_attr *widths = ((const columns_params *)ctx->params)->inputdimensions;
    RN_REQUIRE(ctx, widths->count == (size_t)ctx->input_count, "it needs a width for each input");

    rn_dim shape[] = {rn_dim_int(1), rn_dim_int(0)};
    for (int i = 0; i < ctx->input_count; i++) {
        const rn_fact *input = ctx->inputs[i];
        rn_dim rows = input->rank > 1 ? input->shape[0] : rn_dim_int(1);
        RN_REQUIRE(ctx, i == 0 || rn_infer_may_equal(ctx, rows, shape[0]),
                   "its inputs differ in their number of rows");
        RN_REQUIRE(ctx, widths->ints[i] >= 0, "the width of input %d is negative", i);

        shape[0] = rows;
        shape[1] = rn_dim_affine(ctx->dims, shape[1], 1, widths->ints[i]);
    }
    return rn_infer_output(ctx, 0, RN_F32, shape, 2);
}

/* Each input is cut, or padded with zeros, to its declared width. */
static rn_status vectorizer_run(const rn_run *ctx)
{
    const rn_attr *widths = ((const columns_params *)ctx->params)->inputdimensions;
    const rn_tensor *output = ctx->outputs[0];
    float *column = memset(output->data, 0, rn_tensor_bytes(output));

    for (int i = 0; i < ctx->input_count; i++) {
        const rn_tensor *input = ctx->inputs[i];
        size_t given = rn_tensor_extent(input, input->rank > 1, input->rank);
        size_t row_size = given * rn_dtype_size(input->dtype);

        for (int64_t row = 0; row < output->shape[0]; row++) {
            rn_convert(column + row * output->shape[1], RN_F32,
                       (const char *)input->data + (size_t)row * row_size, input->dtype,
                       RN_MIN(given, (size_t)widths->ints[i]));
        }
        column += widths->ints[i];
    }
    return RN_OK;
}

const rn_op rn_op_feature_vectorizer = {
    .id = RN_ID(feature_vectorizer),
    .domain = RN_ML_DOMAIN,
    .name = "FeatureVectorizer",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_NUMBERS, RN_VARIADIC}),
    RN_OP_RAW_PARAMS(columns_params, vectorizer_attrs),
    .infer = vectorizer_infer,
    .run = vectorizer_run,
};
