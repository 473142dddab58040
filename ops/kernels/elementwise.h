/*
 * Arithmetic over arrays of floats. A result's bits do not depend on where it stands in the array.
 * An output may be one of the inputs, but may not overlap one otherwise.
 *
 * Results are correctly rounded, but where a bound is given: on relative error, in units of
 * FLT_EPSILON, wherever the result is a normal number.
 */
#ifndef RN_KERNELS_ELEMENTWISE_H
#define RN_KERNELS_ELEMENTWISE_H

#include "ops/kernels/kernels.h"

#include <stdint.h>

typedef enum {
    RN_UNARY_ABS,
    RN_UNARY_NEG,
    RN_UNARY_SIGN,
    RN_UNARY_FLOOR,
    RN_UNARY_CEIL,
    RN_UNARY_ROUND,
    RN_UNARY_RECIPROCAL,
    RN_UNARY_SQRT,
    RN_UNARY_HALF_POWER, /* pow(x, 0.5), which is not sqrt at -0 and at -infinity */
    RN_UNARY_CUBE,       /* within 1 */
    RN_UNARY_SIN,        /* within 2 */
    RN_UNARY_COS,        /* within 2 */
    RN_UNARY_ATAN,       /* within 3 */
    RN_UNARY_SOFTSIGN,   /* within 1 */
    RN_UNARY_SOFTPLUS,   /* within 4 */
    RN_UNARY_MISH,       /* within 6, down to x = -87 */
    RN_UNARY_COUNT,
} rn_unary_kind;

typedef enum {
    RN_BINARY_ADD,
    RN_BINARY_SUB,
    RN_BINARY_MUL,
    RN_BINARY_DIV,
    RN_BINARY_MIN, /* this and the next pass on a NaN from either side */
    RN_BINARY_MAX,
    RN_BINARY_PRELU, /* left < 0 ? left right : left */
    RN_BINARY_COUNT,
} rn_binary_kind;

typedef enum {
    RN_COMPARE_EQUAL,
    RN_COMPARE_LESS,
    RN_COMPARE_LESS_EQUAL,
    RN_COMPARE_COUNT,
} rn_compare_kind;

/* An array, with a step of 1, or one element that stands for all, with a step of 0. */
typedef struct {
    const void *data;
    size_t step;
} rn_elements;

/* x > 0 ? slope x : depth (e^(rate x) - 1), for a positive rate. Within 3. */
typedef struct {
    float slope;
    float depth;
    float rate;
} rn_elu_curve;

/* Where there are several operands, one at least is an array, unless `count` is 1. */
struct rn_elementwise_kernels {
    void (*unary[RN_UNARY_COUNT])(const float *input, float *output, size_t count);
    void (*binary[RN_BINARY_COUNT])(rn_elements left, rn_elements right, float *output,
                                    size_t count);
    void (*compare[RN_COMPARE_COUNT])(rn_elements left, rn_elements right, uint8_t *output,
                                      size_t count);

    /* Copies the bits of elements of four bytes, so it serves integers too. */
    void (*select)(const uint8_t *conditions, rn_elements if_true, rn_elements if_false,
                   void *output, size_t count);

    void (*elu)(const rn_elu_curve *curve, const float *input, float *output, size_t count);

    /*
     * Sums `row_count` adjoining rows of `length`, each times its weight as a float. Every product
     * and sum is rounded, in order. There is a row at least, and the output overlaps none.
     */
    void (*blend)(const float *rows, const double *weights, size_t row_count, float *output,
                  size_t length);
};

#endif
