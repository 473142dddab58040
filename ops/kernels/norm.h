/*
 * Softmax and normalization of floats. An output may be its input, but may not overlap it
 * otherwise. Lengths are at least 1. Bounds are in units of FLT_EPSILON, and hold at any length,
 * because long sums pass to double precision as they go.
 */
#ifndef RN_KERNELS_NORM_H
#define RN_KERNELS_NORM_H

#include "ops/kernels/kernels.h"

enum {
    RN_MOST_MEASURED_ROWS = 16
};

typedef struct {
    float mean;
    float variance;
} rn_moments;

/* (x - mean) factor + bias. */
typedef struct {
    float mean;
    float factor;
    float bias;
} rn_affine;

struct rn_norm_kernels {
    /*
     * The softmax, or its logarithm, of one row; or down `count` adjacent columns whose elements
     * are `stride` apart. An element that lies d below the largest has a relative error within
     * 20 + d / 2, or may be 0 if d > 87. Its logarithm has an absolute error within 20 + d,
     * and that of a largest element keeps its digits however near to 0 it is.
     */
    void (*softmax_row)(const float *input, float *output, size_t length, bool takes_log);
    void (*softmax_columns)(const float *input, float *output, size_t length, size_t stride,
                            size_t count, bool takes_log);

    /*
     * Of up to RN_MOST_MEASURED_ROWS rows that adjoin. A row's bits do not depend on the other
     * rows. Two passes, so that a large mean costs the variance nothing: its relative error is
     * within 20. The mean's error is within 1 of its own size plus 20 of the elements' range.
     */
    void (*moments)(const float *input, size_t length, size_t count, rn_moments *results);

    /* The mean of the squares, within 20. */
    float (*mean_square)(const float *input, size_t length);

    /* These round once for each operation. */
    void (*affine)(rn_affine map, const float *input, float *output, size_t length);

    /* (x - mean) factor scales[i] + biases[i]. `biases` may be NULL. */
    void (*normalize)(float mean, float factor, const float *scales, const float *biases,
                      const float *input, float *output, size_t length);

    /* As `affine`, with a map for each element. */
    void (*affine_each)(const float *means, const float *factors, const float *biases,
                        const float *input, float *output, size_t length);
};

#endif
