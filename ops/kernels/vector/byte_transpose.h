/* Transposes a matrix of bytes. */
#ifndef RN_KERNELS_VECTOR_BYTE_TRANSPOSE_H
#define RN_KERNELS_VECTOR_BYTE_TRANSPOSE_H

#include "ops/kernels/simd/simd.h"

#include <limits.h>

/* `rows` and `columns` are the target's. */
typedef struct {
    uint8_t *target;
    ptrdiff_t target_stride;
    const uint8_t *source;
    ptrdiff_t source_stride;
    ptrdiff_t rows;
    ptrdiff_t columns;
} byte_matrix;

enum {
    LANE_BYTES = sizeof(float),
    BLOCK_COLUMNS = LANE_BYTES * VEC_LANES,
};

/*
 * A few columns whose rows adjoin, as an image's colours do, and the reverse. Compilers make
 * shuffles of these two loops, given a constant number of `ways`.
 */
VEC_INLINE void interleave_bytes(uint8_t *restrict target, const uint8_t *restrict source,
                                 ptrdiff_t source_stride, ptrdiff_t rows, ptrdiff_t ways)
{
    for (ptrdiff_t row = 0; row < rows; row++) {
        VEC_UNROLL
        for (ptrdiff_t way = 0; way < ways; way++) {
            target[row * ways + way] = source[way * source_stride + row];
        }
    }
}

VEC_INLINE void take_every(uint8_t *restrict target, const uint8_t *restrict source,
                           ptrdiff_t count, ptrdiff_t ways)
{
    for (ptrdiff_t i = 0; i < count; i++) {
        target[i] = source[i * ways];
    }
}

/* False if the matrix is not of either kind. */
VEC_INLINE bool transpose_ways(byte_matrix m, ptrdiff_t ways)
{
    if (m.columns == ways && m.target_stride == ways) {
        interleave_bytes(m.target, m.source, m.source_stride, m.rows, ways);
        return true;
    }

    for (ptrdiff_t row = 0; m.source_stride == ways && row < m.rows; row++) {
        take_every(m.target + row * m.target_stride, m.source + row, m.columns, ways);
    }
    return m.source_stride == ways;
}

/* VEC_LANES rows by BLOCK_COLUMNS. Four columns are joined in each lane, and then move as one. */
VEC_INLINE void transpose_byte_block(byte_matrix m, ptrdiff_t row, ptrdiff_t column)
{
    const uint8_t *source = m.source + column * m.source_stride + row;
    vec square[VEC_LANES];
    VEC_UNROLL
    for (size_t i = 0; i < VEC_LANES; i++) {
        vec_int joined = vec_int_splat(0);
        VEC_UNROLL
        for (int byte = 0; byte < LANE_BYTES; byte++) {
            vec_int bytes =
                vec_load_bytes(source + ((ptrdiff_t)i * LANE_BYTES + byte) * m.source_stride);
            joined = vec_int_xor(joined, vec_int_shift_left(bytes, byte * CHAR_BIT));
        }
        square[i] = vec_as_float(joined);
    }

    vec_transpose(square);

    VEC_UNROLL
    for (ptrdiff_t i = 0; i < VEC_LANES; i++) {
        vec_int_store(m.target + (row + i) * m.target_stride + column, vec_as_int(square[i]));
    }
}

static void transpose_bytes(uint8_t *target, ptrdiff_t target_stride, const uint8_t *source,
                            ptrdiff_t source_stride, ptrdiff_t rows, ptrdiff_t columns)
{
    byte_matrix m = {target, target_stride, source, source_stride, rows, columns};
    if (transpose_ways(m, 2) || transpose_ways(m, 3) || transpose_ways(m, 4)) {
        return;
    }

    /* The last block each way may overlap the one before it. */
    if (rows >= VEC_LANES && columns >= BLOCK_COLUMNS) {
        for (ptrdiff_t row = 0; row < rows; row += VEC_LANES) {
            for (ptrdiff_t column = 0; column < columns; column += BLOCK_COLUMNS) {
                transpose_byte_block(m, RN_MIN(row, rows - VEC_LANES),
                                     RN_MIN(column, columns - BLOCK_COLUMNS));
            }
        }
        return;
    }

    for (ptrdiff_t row = 0; row < rows; row++) {
        take_every(target + row * target_stride, source + row, columns, source_stride);
    }
}

#endif
