/* Products of a matrix and a vector. Both kernels read several rows at once, each front to back. */
#include "ops/kernels/matrix_vector.h"

#include "ops/kernels/simd/simd.h"
#include "ops/kernels/summation.h"

#include <string.h>

enum {
    ROWS_AT_ONCE = 4,
    WORD_VECTORS = 8,

    /* The sums of this many columns stay in the nearest cache. */
    STRIP_COLUMNS = 1024,
};

VEC_INLINE void add_terms(const rn_matrix_vector *product, const float *matrix, size_t rows,
                          size_t k, size_t lanes, vec *sums)
{
    vec factors = vec_load_up_to(product->vector + k, lanes);
    VEC_UNROLL
    for (size_t r = 0; r < rows; r++) {
        vec terms = vec_load_up_to(matrix + r * product->row_stride + k, lanes);
        sums[r] = vec_fma(terms, factors, sums[r]);
    }
}

/* Adds the terms from `begin` up to `end` to the outputs of `rows` rows, which is a constant. */
VEC_INLINE void add_dots(const rn_matrix_vector *product, size_t first_row, size_t rows,
                         size_t begin, size_t end)
{
    const float *matrix = product->matrix + first_row * product->row_stride;
    vec sums[ROWS_AT_ONCE];
    VEC_UNROLL
    for (size_t r = 0; r < rows; r++) {
        sums[r] = vec_zero();
    }

    size_t k = begin;
    for (; k + VEC_LANES <= end; k += VEC_LANES) {
        /* Short rows end before the hardware has noticed them, so the next ones are sent for. */
        __builtin_prefetch(matrix + rows * (product->row_stride + k));
        __builtin_prefetch(matrix + rows * (product->row_stride + k + VEC_LANES / 2));
        add_terms(product, matrix, rows, k, VEC_LANES, sums);
    }
    if (k < end) {
        add_terms(product, matrix, rows, k, end - k, sums);
    }

    VEC_UNROLL
    for (size_t r = 0; r < rows; r++) {
        product->output[first_row + r] += vec_reduce_sum(sums[r]);
    }
}

/* Covers as many rows from `row` on as groups of this size fit, and returns the first one left. */
VEC_INLINE size_t dot_rows(const rn_matrix_vector *product, size_t rows, size_t row, size_t end)
{
    size_t block = rn_sum_block_length(product->terms);
    for (; row + rows <= end; row += rows) {
        for (size_t k = 0; k < product->terms; k += block) {
            add_dots(product, row, rows, k, RN_MIN(k + block, product->terms));
        }
    }
    return row;
}

static void along_rows(const rn_matrix_vector *product, size_t begin, size_t end)
{
    memset(product->output + begin, 0, (end - begin) * sizeof(float));
    dot_rows(product, 1, dot_rows(product, ROWS_AT_ONCE, begin, end), end);
}

typedef struct {
    const rn_matrix_vector *product;
    size_t first_column;
    size_t columns;
    float sums[STRIP_COLUMNS];
} strip;

/* As dot_rows covers rows. */
VEC_INLINE size_t add_rows(strip *own, size_t rows, size_t row, size_t end)
{
    const rn_matrix_vector product = *own->product;
    size_t columns = own->columns;

    for (; row + rows <= end; row += rows) {
        const float *matrix = product.matrix + row * product.row_stride + own->first_column;
        vec factors[ROWS_AT_ONCE];
        VEC_UNROLL
        for (size_t r = 0; r < rows; r++) {
            factors[r] = vec_splat(product.vector[row + r]);
        }

        for (size_t j = 0; j < columns; j += VEC_LANES) {
            vec sum = vec_load(own->sums + j);
            VEC_UNROLL
            for (size_t r = 0; r < rows; r++) {
                vec terms = vec_load_up_to(matrix + r * product.row_stride + j, columns - j);
                sum = vec_fma(terms, factors[r], sum);
            }
            vec_store(own->sums + j, sum);
        }
    }
    return row;
}

static void add_block(strip *own, size_t begin, size_t end)
{
    memset(own->sums, 0, rn_size_round_up(own->columns, VEC_LANES) * sizeof(float));
    add_rows(own, 1, add_rows(own, ROWS_AT_ONCE, begin, end), end);

    float *output = own->product->output + own->first_column;
    for (size_t j = 0; j < own->columns; j++) {
        output[j] += own->sums[j];
    }
}

static void down_columns(const rn_matrix_vector *product, size_t begin, size_t end)
{
    size_t block = rn_sum_block_length(product->terms);
    memset(product->output + begin, 0, (end - begin) * sizeof(float));

    strip own;
    own.product = product;
    for (own.first_column = begin; own.first_column < end; own.first_column += STRIP_COLUMNS) {
        own.columns = RN_MIN(end - own.first_column, STRIP_COLUMNS);
        for (size_t k = 0; k < product->terms; k += block) {
            add_block(&own, k, RN_MIN(k + block, product->terms));
        }
    }
}

/* The upper halves go through the same steps in lanes of their own, to no purpose. */
VEC_INLINE void sum_words(const rn_word_product *product, size_t first, size_t vectors,
                          size_t lanes)
{
    vec_int sums[WORD_VECTORS];
    VEC_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        sums[v] = vec_int_splat(0);
    }

    for (size_t k = 0; k < product->terms; k++) {
        const float *row = (const float *)(product->matrix + k * product->columns) + first;
        vec_int factor = vec_int_splat((uint32_t)product->vector[k]);
        VEC_UNROLL
        for (size_t v = 0; v < vectors; v++) {
            vec words =
                lanes == VEC_LANES ? vec_load(row + v * VEC_LANES) : vec_load_partial(row, lanes);
            sums[v] = vec_int_add(sums[v], vec_int_mul(factor, vec_as_int(words)));
        }
    }

    float results[WORD_VECTORS * VEC_LANES];
    VEC_UNROLL
    for (size_t v = 0; v < vectors; v++) {
        vec_store(results + v * VEC_LANES, vec_as_float(sums[v]));
    }
    memcpy((char *)product->output + first * sizeof(float), results,
           vectors * lanes * sizeof(float));
}

static void down_words(const rn_word_product *product)
{
    size_t words = 2 * product->columns;
    size_t first = 0;
    for (; first + WORD_VECTORS * VEC_LANES <= words; first += WORD_VECTORS * VEC_LANES) {
        sum_words(product, first, WORD_VECTORS, VEC_LANES);
    }
    for (; first < words; first += VEC_LANES) {
        sum_words(product, first, 1, RN_MIN(words - first, VEC_LANES));
    }
}

RN_KERNELS(matrix_vector) = {
    .down_words = down_words,
    .along_rows = along_rows,
    .down_columns = down_columns,
};
