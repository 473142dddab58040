/* Transposes a matrix in squares that fit in registers. */
#include "ops/kernels/transpose.h"

#include "ops/kernels/simd/simd.h"

#include <string.h>

enum {
    COLOURS = 3
};

VEC_INLINE void transpose_square(float *target, ptrdiff_t target_stride, const float *source,
                                 ptrdiff_t source_stride, ptrdiff_t rows, ptrdiff_t columns)
{
    vec square[VEC_LANES];
    VEC_UNROLL
    for (ptrdiff_t i = 0; i < VEC_LANES; i++) {
        square[i] = vec_zero();
        if (i < columns) {
            square[i] = vec_load_up_to(source + i * source_stride, (size_t)rows);
        }
    }

    vec_transpose(square);

    VEC_UNROLL
    for (ptrdiff_t i = 0; i < VEC_LANES; i++) {
        if (i < rows) {
            vec_store_up_to(target + i * target_stride, square[i], (size_t)columns);
        }
    }
}

/*
 * For short rows that adjoin. Each is stored as a whole vector, whose
 * excess the next rows write over. Returns how many it did, which leaves room for that excess.
 */
static ptrdiff_t interleave(float *target, const float *source, ptrdiff_t source_stride,
                            ptrdiff_t rows, ptrdiff_t columns)
{
    ptrdiff_t row = 0;
    for (; row + 2 * VEC_LANES <= rows; row += VEC_LANES) {
        vec square[VEC_LANES];
        VEC_UNROLL
        for (ptrdiff_t i = 0; i < VEC_LANES; i++) {
            square[i] = i < columns ? vec_load(source + i * source_stride + row) : vec_zero();
        }

        vec_transpose(square);

        VEC_UNROLL
        for (ptrdiff_t i = 0; i < VEC_LANES; i++) {
            vec_store(target + (row + i) * columns, square[i]);
        }
    }
    return row;
}

/*
 * The inverse: each of the source's short rows is loaded as a whole vector, with the start of the
 * next ones. Returns how many it did.
 */
static ptrdiff_t separate(float *target, ptrdiff_t target_stride, const float *source,
                          ptrdiff_t rows, ptrdiff_t columns)
{
    ptrdiff_t column = 0;
    for (; (column + VEC_LANES - 1) * rows + VEC_LANES <= columns * rows; column += VEC_LANES) {
        vec square[VEC_LANES];
        VEC_UNROLL
        for (ptrdiff_t i = 0; i < VEC_LANES; i++) {
            square[i] = vec_load(source + (column + i) * rows);
        }

        vec_transpose(square);

        VEC_UNROLL
        for (ptrdiff_t i = 0; i < VEC_LANES; i++) {
            if (i < rows) {
                vec_store(target + i * target_stride + column, square[i]);
            }
        }
    }
    return column;
}

/* Colours are common enough to have loops of their own, which the compiler turns into shuffles. */
VEC_INLINE void move_colours(float *restrict target, ptrdiff_t target_step, ptrdiff_t target_stride,
                             const float *restrict source, ptrdiff_t source_step,
                             ptrdiff_t source_stride, ptrdiff_t count)
{
    for (ptrdiff_t i = 0; i < count; i++) {
        VEC_UNROLL
        for (ptrdiff_t colour = 0; colour < COLOURS; colour++) {
            memcpy(target + i * target_step + colour * target_stride,
                   source + i * source_step + colour * source_stride, sizeof(float));
        }
    }
}

static void transpose(float *target, ptrdiff_t target_stride, const float *source,
                      ptrdiff_t source_stride, ptrdiff_t rows, ptrdiff_t columns)
{
    if (columns == COLOURS && target_stride == COLOURS) {
        move_colours(target, COLOURS, 1, source, 1, source_stride, rows);
        return;
    }
    if (rows == COLOURS && source_stride == COLOURS) {
        move_colours(target, 1, target_stride, source, COLOURS, 1, columns);
        return;
    }

    ptrdiff_t row = 0;
    ptrdiff_t first_column = 0;
    if (columns == target_stride && columns < VEC_LANES) {
        row = interleave(target, source, source_stride, rows, columns);
    } else if (rows == source_stride && rows < VEC_LANES) {
        first_column = separate(target, target_stride, source, rows, columns);
    }

    for (; row < rows; row += VEC_LANES) {
        for (ptrdiff_t column = first_column; column < columns; column += VEC_LANES) {
            float *to = target + row * target_stride + column;
            const float *from = source + column * source_stride + row;

            if (row + VEC_LANES <= rows && column + VEC_LANES <= columns) {
                transpose_square(to, target_stride, from, source_stride, VEC_LANES, VEC_LANES);
            } else {
                transpose_square(to, target_stride, from, source_stride, rows - row,
                                 columns - column);
            }
        }
    }
}

static void zip(float *target, const float *left, const float *right, size_t count)
{
    size_t i = 0;
    for (; i + VEC_LANES <= count; i += VEC_LANES) {
        vec zipped[2];
        vec_zip(vec_load(left + i), vec_load(right + i), zipped);
        vec_store(target + 2 * i, zipped[0]);
        vec_store(target + 2 * i + VEC_LANES, zipped[1]);
    }
    for (; i < count; i++) {
        memcpy(target + 2 * i, left + i, sizeof(float));
        memcpy(target + 2 * i + 1, right + i, sizeof(float));
    }
}

RN_KERNELS(transpose) = {
    .transpose = transpose,
    .zip = zip,
};
