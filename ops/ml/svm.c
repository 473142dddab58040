/* SVMRegressor and SVMClassifier. Without support vectors, either is a linear model. */
#include "ops/ml/coupling.h"
#include "ops/ml/scoring.h"
#include "runtime/graph/frozen.h"

#include <math.h>
#include <string.h>

typedef enum {
    LINEAR,
    POLYNOMIAL,
    RADIAL,
    SIGMOID,
} kernel_kind;

static const char *const kernel_names[] = {"LINEAR", "POLY", "RBF", "SIGMOID", NULL};

enum {
    GAMMA,
    CONSTANT_TERM,
    DEGREE,
    KERNEL_PARAM_COUNT,
};

typedef struct {
    kernel_kind kernel_type;
    const rn_attr *kernel_params;
    const rn_attr *support_vectors;
    const rn_attr *coefficients;
    const rn_attr *rho;
    rn_transform post_transform;

    int64_t n_supports;
    bool one_class;

    const rn_attr *vectors_per_class;
    const rn_attr *prob_a;
    const rn_attr *prob_b;
    const rn_attr *classlabels_ints;
    const rn_attr *classlabels_strings;
} svm_params;

#define SVM_ATTRS                                                            \
    RN_ATTR_CHOICE(svm_params, kernel_type, kernel_names),                   \
        RN_ATTR_RAW(svm_params, kernel_params, RN_ATTR_KIND_FLOATS),         \
        RN_ATTR_RAW(svm_params, support_vectors, RN_ATTR_KIND_FLOATS),       \
        RN_ATTR_REQUIRED_RAW(svm_params, coefficients, RN_ATTR_KIND_FLOATS), \
        RN_ATTR_REQUIRED_RAW(svm_params, rho, RN_ATTR_KIND_FLOATS),          \
        RN_ATTR_CHOICE(svm_params, post_transform, rn_transform_names)

static double squared_distance(const double *features, const float *vector, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += (features[i] - vector[i]) * (features[i] - vector[i]);
    }
    return sum;
}

static double kernel(const svm_params *params, const double *features, const float *vector,
                     size_t count)
{
    if (params->kernel_type == LINEAR) {
        return rn_row_dot(features, vector, count);
    }

    const float *given = params->kernel_params->floats;
    if (params->kernel_type == RADIAL) {
        return exp(-given[GAMMA] * squared_distance(features, vector, count));
    }

    double term = given[GAMMA] * rn_row_dot(features, vector, count) + given[CONSTANT_TERM];
    return params->kernel_type == SIGMOID ? tanh(term) : pow(term, given[DEGREE]);
}

/* The workspace starts with the row's features. Returns what follows: each vector's kernel. */
static double *apply_kernels(const rn_row_block *block, size_t row, size_t vector_count)
{
    const svm_params *params = block->params;
    double *kernels = block->workspace + block->feature_count;
    rn_row_read(block, row, block->workspace);

    for (size_t i = 0; i < vector_count; i++) {
        const float *vector = params->support_vectors->floats + i * block->feature_count;
        kernels[i] = kernel(params, block->workspace, vector, block->feature_count);
    }
    return kernels;
}

/* `row_count` is that of the coefficients, which have one column for each vector or feature. */
static rn_status describe(const svm_params *params, int64_t feature_count, size_t vector_count,
                          size_t row_count, rn_score_spec *scoring)
{
    if (params->rho->count == 0 || (vector_count > 0 && params->kernel_type != LINEAR &&
                                    rn_attr_count(params->kernel_params) != KERNEL_PARAM_COUNT)) {
        return RN_FAIL(RN_INVALID_MODEL, "it needs rho, and three parameters for its kernel");
    }

    size_t features = rn_size_of(RN_MAX(feature_count, 0));
    size_t coefficient_count = rn_size_mul(row_count, vector_count > 0 ? vector_count : features);
    bool vectors_fit = vector_count == 0 ||
                       (params->support_vectors != NULL &&
                        params->support_vectors->count == rn_size_mul(vector_count, features));
    if (feature_count >= 0 && (params->coefficients->count != coefficient_count || !vectors_fit)) {
        return RN_FAIL(RN_BAD_INPUT, "its vectors and coefficients do not fit %zu features",
                       features);
    }

    scoring->transform = params->post_transform;
    scoring->workspace = rn_size_add(scoring->workspace, rn_size_add(features, vector_count));
    scoring->cost = rn_attr_count(params->support_vectors) + params->coefficients->count;
    return RN_OK;
}

static const rn_attr_spec regressor_attrs[] = {
    SVM_ATTRS,
    RN_ATTR_INT(svm_params, n_supports, 0),
    RN_ATTR_BOOL(svm_params, one_class, false),
    {0},
};

static rn_status describe_regressor(const void *given, int64_t feature_count,
                                    rn_score_spec *scoring)
{
    const svm_params *params = given;
    scoring->width = 1;
    return describe(params, feature_count, rn_size_of(params->n_supports), 1, scoring);
}

static void regress(const rn_row_block *block)
{
    const svm_params *params = block->params;
    const rn_attr *coefficients = params->coefficients;

    for (size_t i = 0; i < block->row_count; i++) {
        const double *kernels = apply_kernels(block, i, (size_t)params->n_supports);
        const double *terms = params->n_supports > 0 ? kernels : block->workspace;

        double score = rn_row_dot(terms, coefficients->floats, coefficients->count);
        score += params->rho->floats[0];
        double side = score > 0 ? 1 : -1;
        block->scores[i] = params->one_class ? side : score;
    }
}

const rn_op rn_op_svm_regressor = {
    .id = RN_ID(svm_regressor),
    .name = "SVMRegressor",
    RN_OP_RAW_PARAMS(svm_params, regressor_attrs),
    RN_SCORER(1, .describe = describe_regressor, .score = regress),
};

static const rn_attr_spec classifier_attrs[] = {
    SVM_ATTRS,
    RN_ATTR_RAW(svm_params, vectors_per_class, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(svm_params, prob_a, RN_ATTR_KIND_FLOATS),
    RN_ATTR_RAW(svm_params, prob_b, RN_ATTR_KIND_FLOATS),
    RN_ATTR_RAW(svm_params, classlabels_ints, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(svm_params, classlabels_strings, RN_ATTR_KIND_STRINGS),
    {0},
};

/* A negative count makes the sum SIZE_MAX, which nothing fits. */
static size_t count_vectors(const svm_params *params)
{
    size_t total = 0;
    for (size_t i = 0; i < rn_attr_count(params->vectors_per_class); i++) {
        int64_t count = params->vectors_per_class->ints[i];
        total = rn_size_add(total, rn_size_of(count));
    }
    return total;
}

static rn_status describe_classifier(const void *given, int64_t feature_count,
                                     rn_score_spec *scoring)
{
    const svm_params *params = given;
    RN_TRY(
        rn_choose_labels(params->classlabels_ints, params->classlabels_strings, &scoring->labels));

    size_t class_count = scoring->labels->count;
    size_t vector_count = count_vectors(params);
    scoring->width = class_count;
    if (vector_count == 0) {
        return describe(params, feature_count, 0, class_count, scoring);
    }

    size_t pair_count = class_count * (class_count - 1) / 2;
    size_t sigmoid_count = rn_attr_count(params->prob_a);
    if (class_count < 2 || params->vectors_per_class->count != class_count ||
        params->rho->count != pair_count || sigmoid_count != rn_attr_count(params->prob_b) ||
        (sigmoid_count != 0 && sigmoid_count != pair_count)) {
        return RN_FAIL(RN_INVALID_MODEL, "its attributes do not fit %zu classes", class_count);
    }

    /* After the kernels come the decisions, the pairwise probabilities, and room to couple them. */
    scoring->width = sigmoid_count > 0 || class_count == 2 ? class_count : pair_count;
    scoring->workspace = pair_count + class_count * (2 * class_count + 1);
    return describe(params, feature_count, vector_count, class_count - 1, scoring);
}

/* Decides between each two classes, and returns the class that wins most often. */
static size_t decide_pairs(const svm_params *params, const double *kernels, size_t vector_count,
                           double *decisions, double *votes)
{
    const int64_t *counts = params->vectors_per_class->ints;
    size_t class_count = params->vectors_per_class->count;
    memset(votes, 0, class_count * sizeof *votes);

    size_t pair = 0;
    size_t own = 0;
    for (size_t i = 0; i < class_count; i++) {
        size_t other = own + (size_t)counts[i];

        /* A class's vectors have a row of coefficients for each of the other classes. */
        for (size_t j = i + 1; j < class_count; j++) {
            const float *against_j = params->coefficients->floats + (j - 1) * vector_count;
            const float *against_i = params->coefficients->floats + i * vector_count;

            decisions[pair] = rn_row_dot(kernels + own, against_j + own, (size_t)counts[i]) +
                              rn_row_dot(kernels + other, against_i + other, (size_t)counts[j]) +
                              params->rho->floats[pair];
            votes[decisions[pair] > 0 ? i : j]++;

            other += (size_t)counts[j];
            pair++;
        }
        own += (size_t)counts[i];
    }
    return rn_row_best(votes, class_count);
}

static void estimate_probabilities(const svm_params *params, const double *decisions,
                                   double *pairwise, double *probabilities)
{
    const double least = 1e-7;
    size_t count = params->vectors_per_class->count;

    for (size_t i = 0, pair = 0; i < count; i++) {
        for (size_t j = i + 1; j < count; j++, pair++) {
            double odds =
                exp(decisions[pair] * params->prob_a->floats[pair] + params->prob_b->floats[pair]);
            pairwise[i * count + j] = fmin(fmax(1 / (1 + odds), least), 1 - least);
            pairwise[j * count + i] = 1 - pairwise[i * count + j];
        }
    }
    rn_couple_probabilities(pairwise, count, pairwise + count * count, probabilities);
}

static size_t classify_row(const rn_row_block *block, size_t row, size_t vector_count)
{
    const svm_params *params = block->params;
    double *scores = block->scores + row * block->width;
    double *kernels = apply_kernels(block, row, vector_count);

    if (vector_count == 0) {
        for (size_t i = 0; i < block->width; i++) {
            const float *weights = params->coefficients->floats + i * block->feature_count;
            scores[i] = rn_row_dot(block->workspace, weights, block->feature_count);
            scores[i] += params->rho->floats[0];
        }
        return rn_row_best(scores, block->width);
    }

    double *decisions = kernels + vector_count;
    double *room = decisions + params->rho->count;
    size_t winner = decide_pairs(params, kernels, vector_count, decisions, room);

    if (rn_attr_count(params->prob_a) > 0) {
        estimate_probabilities(params, decisions, room, scores);
    } else {
        memcpy(scores, decisions, params->rho->count * sizeof *scores);
        if (params->rho->count == 1) {
            rn_row_mirror(scores);
        }
    }
    return winner;
}

static void classify(const rn_row_block *block)
{
    size_t vector_count = count_vectors(block->params);
    for (size_t i = 0; i < block->row_count; i++) {
        block->winners[i] = classify_row(block, i, vector_count);
    }
}

const rn_op rn_op_svm_classifier = {
    .id = RN_ID(svm_classifier),
    .name = "SVMClassifier",
    RN_OP_RAW_PARAMS(svm_params, classifier_attrs),
    RN_SCORER(2, .describe = describe_classifier, .score = classify),
};
