/*
 * The product of floats with weights of a few bits, which stay packed and are unpacked in
 * registers.
 *
 * Along k the weights come in blocks, each with a scale and a zero point. A block adds
 * scale * (sum of input * level - zero point * sum of input) to its output, in the order of k. The
 * bits are the same whatever the tile, the other rows or the number of threads.
 *
 * That difference would leave an outlier's rounding error in outputs whose weight for it is zero,
 * and turn infinity into NaN. So outliers are left out of the blocks, and added one by one.
 */
#ifndef RN_KERNELS_BLOCK_GEMM_H
#define RN_KERNELS_BLOCK_GEMM_H

#include "ops/kernels/gemm.h"
#include "runtime/base/integer.h"

enum {
    RN_SMALLEST_BLOCK = 16,
    RN_LARGEST_BLOCK = 1 << 15, /* whose integer sums still fit 32 bits */
};

typedef struct rn_block_shape {
    size_t k;
    size_t n;
    size_t block_size; /* a power of two, within the bounds above */
    size_t bits;       /* 2, 4 or 8 */

    /* Without them, the zero point is the middle level. */
    bool has_zero_points;

    /* Each block of an input row is rounded to signed bytes, with 127 for its largest magnitude. */
    bool rounds_input;
} rn_block_shape;

static inline size_t rn_block_count(const rn_block_shape *shape)
{
    return rn_size_pieces(shape->k, shape->block_size);
}

typedef struct rn_block_weights {
    /* For each column, whole blocks of levels, the first in a byte's low bits. Any alignment. */
    const uint8_t *levels;

    /* Gives `count` blocks of one column, from `first` on, their scales and zero points if any. */
    void (*read)(const void *context, size_t column, size_t first, size_t count, float *scales,
                 float *zero_points);
    const void *context;
} rn_block_weights;

/* In bytes, a multiple of RN_ALIGNMENT; SIZE_MAX if it overflows. */
size_t rn_block_packed_size(const rn_kernels *kernels, const rn_block_shape *shape);

/* Fills `panels`, which is aligned to RN_ALIGNMENT. */
void rn_block_pack(const rn_kernels *kernels, rn_workers *workers, const rn_block_shape *shape,
                   const rn_block_weights *source, float *panels);

/* The inverse: writes the levels, or the scales as floats, column by column at any alignment. */
void rn_block_unpack_levels(const rn_kernels *kernels, rn_workers *workers,
                            const rn_block_shape *shape, const float *panels, void *target);
void rn_block_unpack_scales(const rn_kernels *kernels, rn_workers *workers,
                            const rn_block_shape *shape, const float *panels, void *target);

/* The matrices are dense. The output overlaps neither the input nor the residual. */
typedef struct rn_block_product {
    const rn_kernels *kernels;
    rn_block_shape shape;
    const float *panels;
    rn_epilogue epilogue;

    size_t rows;
    const float *input;
    const float *residual; /* may be NULL */
    float *output;

    /* Scratch memory, of rn_block_scratch_size bytes. */
    float *arranged;
} rn_block_product;

size_t rn_block_scratch_size(const rn_block_shape *shape, size_t rows);

void rn_block_multiply(const rn_block_product *product, rn_workers *workers);

/*
 * The rest is between the driver and the tables.
 *
 * A panel holds, for each block, a row of scales, perhaps one of zero points, and then rows of
 * 32-bit words of levels. An arranged input row holds, for each block, the two numbers below and
 * then the inputs, in the form and order in which a tile meets them.
 */
enum {
    RN_ARRANGED_NEGATED_SUM,
    RN_ARRANGED_SCALE,
    RN_ARRANGED_INPUTS,
};

static inline size_t rn_block_words(const rn_block_shape *shape)
{
    return shape->block_size * shape->bits / 32;
}

static inline size_t rn_block_packed_rows(const rn_block_shape *shape)
{
    return 1 + shape->has_zero_points + rn_block_words(shape);
}

/* The floats that a block takes in an arranged row. Some tables give 8-bit levels 16-bit inputs. */
static inline size_t rn_block_arranged_length(const rn_block_shape *shape)
{
    size_t rounded_size = shape->bits == 8 ? sizeof(int16_t) : sizeof(int8_t);
    size_t input_size = shape->rounds_input ? rounded_size : sizeof(float);
    return RN_ARRANGED_INPUTS + shape->block_size * input_size / sizeof(float);
}

/* Adds what arranging left out of a row to some of its sums. */
void rn_block_add_outliers(const rn_block_product *product, size_t row, size_t first_column,
                           size_t end_column);

struct rn_block_gemm_kernels {
    /* Leaves out inputs above the size that it returns, which is infinity if there are none. */
    float (*arrange)(const rn_block_shape *shape, const float *row, float *arranged);

    /* An rn_gemm_method on an rn_block_product whose rows are arranged. */
    void (*multiply)(const void *product, const rn_gemm_rows *rows, size_t group,
                     size_t first_column, size_t end_column);
};

#endif
