/* LinearRegressor and LinearClassifier. */
#include "ops/ml/scoring.h"
#include "runtime/graph/frozen.h"

typedef struct {
    const rn_attr *coefficients;
    const rn_attr *intercepts;
    rn_transform post_transform;
    int64_t targets;
    const rn_attr *classlabels_ints;
    const rn_attr *classlabels_strings;
} linear_model_params;

#define LINEAR_ATTRS                                                              \
    RN_ATTR_REQUIRED_RAW(linear_model_params, coefficients, RN_ATTR_KIND_FLOATS), \
        RN_ATTR_RAW(linear_model_params, intercepts, RN_ATTR_KIND_FLOATS),        \
        RN_ATTR_CHOICE(linear_model_params, post_transform, rn_transform_names)

static rn_status describe(const linear_model_params *params, int64_t feature_count,
                          size_t equation_count, rn_score_spec *scoring)
{
    size_t intercept_count = rn_attr_count(params->intercepts);
    if (intercept_count != 0 && intercept_count != equation_count) {
        return RN_FAIL(RN_INVALID_MODEL, "it needs %zu intercepts", equation_count);
    }

    /* ONNX Runtime leaves spare coefficients unread. A caller's input that is too narrow is a slip.
     */
    size_t given = params->coefficients->count;
    size_t needed = rn_size_mul(equation_count, (size_t)feature_count);
    if (feature_count >= 0 && (scoring->are_features_fixed ? given < needed : given != needed)) {
        return RN_FAIL(RN_BAD_INPUT, "its %zu coefficients do not fit %" PRId64 " features",
                       params->coefficients->count, feature_count);
    }

    scoring->transform = params->post_transform;
    scoring->workspace = rn_size_of(RN_MAX(feature_count, 0));
    scoring->cost = params->coefficients->count;
    return RN_OK;
}

static double *score_row(const rn_row_block *block, size_t row, size_t equation_count)
{
    const linear_model_params *params = block->params;
    double *scores = block->scores + row * block->width;
    rn_row_read(block, row, block->workspace);

    for (size_t i = 0; i < equation_count; i++) {
        const float *weights = params->coefficients->floats + i * block->feature_count;
        scores[i] = rn_row_dot(block->workspace, weights, block->feature_count);
        scores[i] += rn_attr_count(params->intercepts) > 0 ? params->intercepts->floats[i] : 0;
    }
    return scores;
}

static const rn_attr_spec regressor_attrs[] = {
    LINEAR_ATTRS,
    RN_ATTR_INT(linear_model_params, targets, 1),
    {0},
};

static rn_status describe_regressor(const void *given, int64_t feature_count,
                                    rn_score_spec *scoring)
{
    const linear_model_params *params = given;
    scoring->width = rn_size_of(params->targets);
    return describe(params, feature_count, scoring->width, scoring);
}

static void regress(const rn_row_block *block)
{
    for (size_t i = 0; i < block->row_count; i++) {
        score_row(block, i, block->width);
    }
}

const rn_op rn_op_linear_regressor = {
    .id = RN_ID(linear_regressor),
    .name = "LinearRegressor",
    RN_OP_RAW_PARAMS(linear_model_params, regressor_attrs),
    RN_SCORER(1, .describe = describe_regressor, .score = regress),
};

/* `multi_class` records how the model was trained; `post_transform` says what follows from it. */
static const rn_attr_spec classifier_attrs[] = {
    LINEAR_ATTRS,
    RN_ATTR_RAW(linear_model_params, classlabels_ints, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(linear_model_params, classlabels_strings, RN_ATTR_KIND_STRINGS),
    RN_ATTR_IGNORED("multi_class"),
    {0},
};

/* Two classes may share one equation. */
static size_t count_equations(const linear_model_params *params, size_t class_count,
                              size_t feature_count)
{
    bool has_one = rn_attr_count(params->intercepts) == 1 ||
                   (feature_count > 0 && params->coefficients->count == feature_count);
    return class_count == 2 && has_one ? 1 : class_count;
}

static rn_status describe_classifier(const void *given, int64_t feature_count,
                                     rn_score_spec *scoring)
{
    const linear_model_params *params = given;
    RN_TRY(
        rn_choose_labels(params->classlabels_ints, params->classlabels_strings, &scoring->labels));

    scoring->width = scoring->labels->count;
    size_t equation_count =
        count_equations(params, scoring->width, rn_size_of(RN_MAX(feature_count, 0)));
    return describe(params, feature_count, equation_count, scoring);
}

static void classify(const rn_row_block *block)
{
    size_t equation_count = count_equations(block->params, block->width, block->feature_count);

    for (size_t i = 0; i < block->row_count; i++) {
        double *scores = score_row(block, i, equation_count);
        if (equation_count < block->width) {
            rn_row_mirror(scores);
        }
        block->winners[i] = rn_row_best(scores, block->width);
    }
}

const rn_op rn_op_linear_classifier = {
    .id = RN_ID(linear_classifier),
    .name = "LinearClassifier",
    RN_OP_RAW_PARAMS(linear_model_params, classifier_attrs),
    RN_SCORER(2, .describe = describe_classifier, .score = classify),
};
