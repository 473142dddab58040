/*
 * Products of a matrix and a vector, straight from the matrix as it lies. Each of its elements is
 * used once, so packing it would take longer than the product does.
 *
 * Sums go in the blocks of summation.h. An output's bits depend only on its own terms, but are not
 * those of gemm.h.
 */
#ifndef RN_KERNELS_MATRIX_VECTOR_H
#define RN_KERNELS_MATRIX_VECTOR_H

#include "ops/kernels/kernels.h"

#include <stdint.h>

typedef struct {
    const float *matrix;
    size_t row_stride;
    const float *vector;
    size_t terms; /* the vector's length, which may be 0 */
    float *output;
} rn_matrix_vector;

/* Integers of 32 bits, widened. Only the lower half of an output means anything, and it wraps. */
typedef struct {
    const uint64_t *matrix; /* dense, with a row for each term */
    size_t columns;
    const uint64_t *vector;
    size_t terms;
    uint64_t *output;
} rn_word_product;

/* The first two compute the outputs from `begin` up to `end`. */
struct rn_matrix_vector_kernels {
    /* An output for each row: its dot product with the vector. */
    void (*along_rows)(const rn_matrix_vector *product, size_t begin, size_t end);

    /* An output for each column: the rows' sum, weighted by the vector. */
    void (*down_columns)(const rn_matrix_vector *product, size_t begin, size_t end);

    /* The same for integers. */
    void (*down_words)(const rn_word_product *product);
};

#endif
