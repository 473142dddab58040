/*
 * The driver of the classical models. Each turns a row of features into a row of scores; the driver
 * shares blocks of rows among threads, transforms the scores, and writes them and the labels.
 */
#ifndef RN_ML_SCORING_H
#define RN_ML_SCORING_H

#include "ops/shared/operators.h"

#define RN_ML_NUMBERS (RN_FLOATS | RN_INDICES)

/* In the order of TreeEnsemble's numbers for them. */
typedef enum {
    RN_TRANSFORM_NONE,
    RN_TRANSFORM_SOFTMAX,
    RN_TRANSFORM_LOGISTIC,
    RN_TRANSFORM_SOFTMAX_ZERO,
    RN_TRANSFORM_PROBIT,
    RN_TRANSFORM_COUNT,
} rn_transform;

extern const char *const rn_transform_names[];

enum {
    RN_ROW_BLOCK = 32
};

/* What a node's attributes say of its results. */
typedef struct {
    size_t width; /* scores in a row */
    rn_transform transform;
    const rn_attr *labels; /* NULL for a regressor */
    bool keeps_dtype;      /* the scores have the input's dtype, and not float32 */
    size_t workspace;      /* doubles that a block needs */
    size_t cost;           /* of a row, roughly, in multiply-adds */

    /* Given to `describe`: the file itself fixes the number of features, and not a caller. */
    bool are_features_fixed;
} rn_score_spec;

/* Up to RN_ROW_BLOCK rows. */
typedef struct {
    const void *params;
    const void *prepared;
    const rn_tensor *input; /* of a wide dtype */
    size_t feature_count;
    size_t first_row;
    size_t row_count;
    size_t width;
    double *workspace;

    double *scores;
    size_t *winners; /* for each row of a classifier, the index of its label */
} rn_row_block;

/* An operator's `data`. Its `prepare`, if it has one, reads only params. */
typedef struct {
    /* Refuses attributes that do not fit each other or `feature_count`, unless that is negative. */
    rn_status (*describe)(const void *params, int64_t feature_count, rn_score_spec *scoring);

    /* Optional. The part of that check which needs what was prepared. */
    rn_status (*check)(const void *prepared, size_t feature_count);

    void (*score)(const rn_row_block *block);
} rn_scorer;

RN_MUST_CHECK rn_status rn_scoring_infer(rn_infer *ctx);
RN_MUST_CHECK rn_status rn_scoring_plan(rn_plan *ctx);
RN_MUST_CHECK rn_status rn_scoring_run(const rn_run *ctx);

/* For an operator that mixes only along the last axis of its input 0. */
RN_MUST_CHECK rn_status rn_stream_each_row(rn_timing *ctx);

#define RN_SCORER(output_count, ...)                                                             \
    .domain = RN_ML_DOMAIN, .flags = RN_OP_PURE | RN_OP_UNMEASURED | RN_OP_ANY_RANK,             \
    .compute = RN_COMPUTE_WIDE, RN_OP_INPUTS({RN_ML_NUMBERS, 0}), .max_outputs = (output_count), \
    .data = &(const rn_scorer){__VA_ARGS__}, .infer = rn_scoring_infer, .plan = rn_scoring_plan, \
    .run = rn_scoring_run, .stream = rn_stream_each_row

/* Sets `labels` to whichever list is given. */
RN_MUST_CHECK rn_status rn_choose_labels(const rn_attr *ints, const rn_attr *strings,
                                         const rn_attr **labels);

/* Reads one of the block's rows into `features`. */
void rn_row_read(const rn_row_block *block, size_t row, double *features);

double rn_row_dot(const double *features, const float *weights, size_t count);

/* The index of the first of the largest. */
size_t rn_row_best(const double *scores, size_t count);

/* Turns the one score of a model of two classes, in scores[0], into one for each. */
static inline void rn_row_mirror(double scores[2])
{
    scores[1] = scores[0];
    scores[0] = -scores[0];
}

#endif
