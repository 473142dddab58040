/*
 * Packing the right operand of a product.
 *
 * Packed weights are panels of `panel_width` columns, the last one filled up with zeros. A panel
 * holds its k rows one after another, so that a product reads it straight through.
 */
#ifndef RN_KERNELS_PACK_H
#define RN_KERNELS_PACK_H

#include "ops/kernels/kernels.h"
#include "runtime/base/workers.h"

#include <stdbool.h>

/* The width of a panel, in vectors. */
enum {
    RN_PANEL_VECTORS = 2
};

/* A matrix of floats with k rows and n columns, at any alignment. Strides count floats. */
typedef struct rn_matrix {
    const void *data;
    size_t k;
    size_t n;
    size_t row_stride;
    size_t column_stride;

    /* Several such matrices make the blocks of a block-diagonal one. 0 stands for 1. */
    size_t groups;
    size_t group_stride;

    /* Rows in the order [channel][tap] are packed in the order [tap][channel]. 0 stands for 1. */
    size_t taps;
} rn_matrix;

/* Only good for the table that packed it. */
typedef struct rn_weights {
    const float *panels;
    size_t k;
    size_t n;
    size_t groups;

    /* Each column has an input channel to itself, and k counts taps. Only convolution sets it. */
    bool depthwise;
} rn_weights;

/* In bytes, a multiple of RN_ALIGNMENT; SIZE_MAX if it overflows. Reads only k, n and groups. */
size_t rn_pack_size(const rn_kernels *kernels, const rn_matrix *matrix);

/* Fills `memory`, which is best aligned to RN_ALIGNMENT, and returns a view of it. */
rn_weights rn_pack(const rn_kernels *kernels, rn_workers *workers, const rn_matrix *matrix,
                   void *memory);

/* The inverse: writes packed weights to `target`, which is laid out as `matrix` says. */
void rn_unpack(const rn_kernels *kernels, rn_workers *workers, const rn_matrix *matrix,
               const float *panels, void *target);

struct rn_pack_kernels {
    size_t panel_width;

    /* Packs a matrix of one group, with at least one tap, into as many panels as it needs. */
    void (*pack)(const rn_matrix *matrix, float *panels);
};

#endif
