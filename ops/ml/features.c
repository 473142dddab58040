/* Preparing numeric features: Scaler, Imputer, Binarizer and Normalizer. */
#include "ops/ml/scoring.h"
#include "runtime/graph/frozen.h"
#include "runtime/tensor/wide.h"

#include <math.h>
#include <string.h>

#define FEATURE_OP                                                           \
    .domain = RN_ML_DOMAIN, .flags = RN_OP_PURE, .compute = RN_COMPUTE_WIDE, \
    RN_OP_INPUTS({RN_ML_NUMBERS, 0}), .stream = rn_stream_each_row

static size_t row_length(const rn_tensor *tensor)
{
    return tensor->rank > 0 ? (size_t)tensor->shape[tensor->rank - 1] : 1;
}

/* A list has one entry for all features, or one for each. */
static rn_status check_per_feature(rn_infer *ctx, const rn_attr *list)
{
    const rn_fact *input = ctx->inputs[0];
    rn_dim features = input->rank > 0 ? input->shape[input->rank - 1] : rn_dim_int(1);
    RN_REQUIRE(ctx,
               rn_attr_count(list) <= 1 ||
                   rn_infer_may_equal(ctx, features, rn_dim_int((int64_t)list->count)),
               "attribute \"%s\" is for %zu features", list->name, list->count);
    return RN_OK;
}

static size_t entry_for(const rn_attr *list, size_t feature)
{
    return list->count == 1 ? 0 : feature;
}

static rn_status infer_floats(rn_infer *ctx)
{
    return rn_infer_output(ctx, 0, RN_F32, ctx->inputs[0]->shape, ctx->inputs[0]->rank);
}

static rn_status infer_same(rn_infer *ctx)
{
    return rn_infer_output_like(ctx, 0, ctx->inputs[0]);
}

typedef struct {
    const rn_attr *offset;
    const rn_attr *scale;
} scaler_params;

static const rn_attr_spec scaler_attrs[] = {
    RN_ATTR_RAW(scaler_params, offset, RN_ATTR_KIND_FLOATS),
    RN_ATTR_RAW(scaler_params, scale, RN_ATTR_KIND_FLOATS),
    {0},
};

static rn_status scaler_infer(rn_infer *ctx)
{
    const scaler_params *params = ctx->params;
    RN_TRY(check_per_feature(ctx, params->offset));
    RN_TRY(check_per_feature(ctx, params->scale));
    return infer_floats(ctx);
}

static float float_for(const rn_attr *list, size_t feature, float fallback)
{
    return rn_attr_count(list) > 0 ? list->floats[entry_for(list, feature)] : fallback;
}

static rn_status scaler_run(const rn_run *ctx)
{
    const scaler_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[0];
    float *output = ctx->outputs[0]->data;
    size_t length = row_length(input);

    /* A tree that follows may split on the last bit, so a float32 is rounded after each step. */
    for (size_t start = 0, count = rn_tensor_count(input); start < count; start += length) {
        for (size_t i = 0; i < length; i++) {
            double centred = rn_wide_get(input, start + i) - float_for(params->offset, i, 0);
            centred = input->dtype == RN_F64 ? centred : (float)centred;
            output[start + i] = (float)(centred * float_for(params->scale, i, 1));
        }
    }
    return RN_OK;
}

const rn_op rn_op_scaler = {
    .id = RN_ID(scaler),
    .name = "Scaler",
    FEATURE_OP,
    RN_OP_RAW_PARAMS(scaler_params, scaler_attrs),
    .infer = scaler_infer,
    .run = scaler_run,
};

typedef struct {
    const rn_attr *imputed_value_floats;
    const rn_attr *imputed_value_int64s;
    float replaced_value_float;
    int64_t replaced_value_int64;
} imputer_params;

static const rn_attr_spec imputer_attrs[] = {
    RN_ATTR_RAW(imputer_params, imputed_value_floats, RN_ATTR_KIND_FLOATS),
    RN_ATTR_RAW(imputer_params, imputed_value_int64s, RN_ATTR_KIND_INTS),
    RN_ATTR_FLOAT(imputer_params, replaced_value_float, 0),
    RN_ATTR_INT(imputer_params, replaced_value_int64, 0),
    {0},
};

static const rn_attr *imputed_values(const imputer_params *params, rn_dtype dtype)
{
    return rn_dtype_is_float(dtype) ? params->imputed_value_floats : params->imputed_value_int64s;
}

static rn_status imputer_infer(rn_infer *ctx)
{
    const rn_attr *values = imputed_values(ctx->params, ctx->inputs[0]->dtype);
    RN_REQUIRE(ctx, rn_attr_count(values) > 0, "it has no values for an input of this type");
    RN_TRY(check_per_feature(ctx, values));
    return infer_same(ctx);
}

static rn_status imputer_run(const rn_run *ctx)
{
    const imputer_params *params = ctx->params;
    const rn_tensor *output = ctx->outputs[0];
    const rn_attr *values = imputed_values(params, output->dtype);
    size_t length = row_length(output);
    memcpy(output->data, ctx->inputs[0]->data, rn_tensor_bytes(output));

    double missing = params->replaced_value_float;
    for (size_t i = 0, count = rn_tensor_count(output); i < count; i++) {
        if (output->dtype == RN_I64) {
            int64_t *element = (int64_t *)output->data + i;
            if (*element == params->replaced_value_int64) {
                *element = values->ints[entry_for(values, i % length)];
            }
        } else if (isnan(missing) ? isnan(rn_wide_get(output, i))
                                  : rn_wide_get(output, i) == missing) {
            rn_wide_set(output, i, values->floats[entry_for(values, i % length)]);
        }
    }
    return RN_OK;
}

const rn_op rn_op_imputer = {
    .id = RN_ID(imputer),
    .name = "Imputer",
    FEATURE_OP,
    RN_OP_RAW_PARAMS(imputer_params, imputer_attrs),
    .infer = imputer_infer,
    .run = imputer_run,
};

typedef struct {
    float threshold;
} binarizer_params;

static const rn_attr_spec binarizer_attrs[] = {
    RN_ATTR_FLOAT(binarizer_params, threshold, 0),
    {0},
};

static rn_status binarizer_run(const rn_run *ctx)
{
    const binarizer_params *params = ctx->params;
    for (size_t i = 0, count = rn_tensor_count(ctx->inputs[0]); i < count; i++) {
        rn_wide_set(ctx->outputs[0], i, rn_wide_get(ctx->inputs[0], i) > params->threshold);
    }
    return RN_OK;
}

const rn_op rn_op_binarizer = {
    .id = RN_ID(binarizer),
    .name = "Binarizer",
    FEATURE_OP,
    RN_OP_PARAMS(binarizer_params, binarizer_attrs),
    .infer = infer_same,
    .run = binarizer_run,
};

typedef enum {
    LARGEST,
    SUM_OF_MAGNITUDES,
    EUCLIDEAN,
} norm_kind;

enum {
    SPAN = 256,        /* elements that are widened at a time */
    LONGEST_PLAIN = 16 /* a shorter row is not worth a span */
};

static const char *const norm_names[] = {"MAX", "L1", "L2", NULL};

typedef struct {
    norm_kind norm;
} normalizer_params;

static const rn_attr_spec normalizer_attrs[] = {
    RN_ATTR_CHOICE(normalizer_params, norm, norm_names),
    {0},
};

/* The standard's MAX is the largest element, not the largest magnitude. */
static double largest_of(const rn_tensor *input, size_t start, size_t end)
{
    double largest = -INFINITY;
    for (size_t i = start; i < end; i++) {
        double value = rn_wide_get(input, i);
        largest = value > largest ? value : largest;
    }
    return largest;
}

static double term_of(norm_kind kind, double value)
{
    return kind == EUCLIDEAN ? value * value : fabs(value);
}

/* Separate sums need not wait for each other. */
static double sum_by_spans(norm_kind kind, const rn_tensor *input, size_t start, size_t end)
{
    double sums[4] = {0};
    double span[SPAN];

    for (size_t first = start; first < end; first += SPAN) {
        size_t count = RN_MIN(end - first, SPAN);
        rn_convert(span, RN_F64, (const char *)input->data + first * rn_dtype_size(input->dtype),
                   input->dtype, count);
        for (size_t i = 0; i < count; i++) {
            span[i] = term_of(kind, span[i]);
        }
        while (count % RN_COUNT_OF(sums) != 0) {
            span[count++] = 0;
        }

        for (size_t i = 0; i < count; i += RN_COUNT_OF(sums)) {
            for (size_t j = 0; j < RN_COUNT_OF(sums); j++) {
                sums[j] += span[i + j];
            }
        }
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* The sum of magnitudes, or of squares. */
static double sum_of(norm_kind kind, const rn_tensor *input, size_t start, size_t end)
{
    if (end - start > LONGEST_PLAIN) {
        return sum_by_spans(kind, input, start, end);
    }

    double sum = 0;
    for (size_t i = start; i < end; i++) {
        sum += term_of(kind, rn_wide_get(input, i));
    }
    return sum;
}

static void divide_row(const rn_tensor *input, size_t start, size_t end, double norm, float *output)
{
    /* The reciprocal of a float32's norm cannot overflow a float64, and multiplying is faster. */
    if (input->dtype == RN_F32) {
        const float *values = input->data;
        double reciprocal = 1 / norm;
        for (size_t i = start; i < end; i++) {
            output[i] = (float)(values[i] * reciprocal);
        }
        return;
    }

    for (size_t i = start; i < end; i++) {
        output[i] = (float)(rn_wide_get(input, i) / norm);
    }
}

static rn_status normalizer_run(const rn_run *ctx)
{
    norm_kind kind = ((const normalizer_params *)ctx->params)->norm;
    const rn_tensor *input = ctx->inputs[0];
    size_t length = row_length(input);

    for (size_t start = 0, count = rn_tensor_count(input); start < count; start += length) {
        size_t end = start + length;
        double norm =
            kind == LARGEST ? largest_of(input, start, end) : sum_of(kind, input, start, end);
        norm = kind == EUCLIDEAN ? sqrt(norm) : norm;
        divide_row(input, start, end, norm != 0 ? norm : 1, ctx->outputs[0]->data);
    }
    return RN_OK;
}

const rn_op rn_op_normalizer = {
    .id = RN_ID(normalizer),
    .name = "Normalizer",
    FEATURE_OP,
    RN_OP_PARAMS(normalizer_params, normalizer_attrs),
    .infer = infer_floats,
    .run = normalizer_run,
};
