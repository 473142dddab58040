/*
 * Folding sequences of floats into one number each.
 *
 * The order of the arithmetic depends on a sequence's length and on nothing else, so a result has
 * the same bits however its sequence is laid out and whatever is folded beside it. Sums pass to
 * double precision every 64 additions: at any length, their error is within 35 FLT_EPSILON of the
 * sum of the terms' sizes, and it is typically below 1.
 */
#ifndef RN_KERNELS_FOLD_H
#define RN_KERNELS_FOLD_H

#include "ops/kernels/kernels.h"

#include <stdint.h>

enum {
    RN_FOLD_MAX_COUNT = 128
};

/* Every kind passes NaN on. */
typedef enum {
    RN_FOLD_SUM,
    RN_FOLD_SUM_ABS,
    RN_FOLD_SUM_SQUARES,
    RN_FOLD_LOG_SUM_EXP, /* never overflows */
    RN_FOLD_MIN,
    RN_FOLD_MAX,
} rn_fold_kind;

/* Element j of sequence i is data[i * spacing + j * stride]. One of the two distances is 1. */
typedef struct {
    const float *data;
    size_t count; /* from 1 to RN_FOLD_MAX_COUNT */
    size_t spacing;
    size_t length; /* at least 1 */
    size_t stride;
} rn_sequences;

struct rn_fold_kernels {
    void (*fold)(rn_fold_kind kind, const rn_sequences *sequences, double *results);

    /* The first place of `value`, which may be NaN; or `count` if it is not there. */
    size_t (*find)(const float *input, size_t count, float value);

    /*
     * For sequences with a spacing of 1, and a length that fits 32 bits: the first or the last
     * place in each that holds its entry of `values`, or a NaN. There is such a place.
     */
    void (*find_across)(const rn_sequences *sequences, const float *values, bool wants_last,
                        uint32_t *places);
};

#endif
