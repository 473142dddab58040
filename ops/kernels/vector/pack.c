/* Copies a matrix into panels, by the loop that suits its strides. */
#include "ops/kernels/pack.h"

#include "ops/kernels/simd/simd.h"

#include <string.h>

enum {
    PANEL_WIDTH = RN_PANEL_VECTORS * VEC_LANES,

    /* Rows that are copied together, so that reads and writes both come in runs. */
    BAND_ROWS = 16,

    /*
     * Floats. A file's weights come from memory, in more streams than a prefetcher keeps up with.
     */
    READ_AHEAD = 64,
};

/* Walks the source's rows, and knows which packed row each one becomes. */
typedef struct {
    size_t taps;
    size_t channels;
    size_t tap;
    size_t channel;
} row_order;

static row_order first_row(const rn_matrix *matrix)
{
    return (row_order){.taps = matrix->taps, .channels = matrix->k / matrix->taps};
}

VEC_INLINE size_t next_row(row_order *order)
{
    size_t row = order->tap * order->channels + order->channel;
    if (++order->tap == order->taps) {
        order->tap = 0;
        order->channel++;
    }
    return row;
}

VEC_INLINE const void *element(const rn_matrix *matrix, size_t row, size_t column)
{
    size_t index = row * matrix->row_stride + column * matrix->column_stride;
    return (const char *)matrix->data + index * sizeof(float);
}

VEC_INLINE float *packed_column(float *panels, size_t k, size_t column)
{
    return panels + column / PANEL_WIDTH * k * PANEL_WIDTH + column % PANEL_WIDTH;
}

/* Rows are contiguous, and keep their order. */
static void copy_rows(const rn_matrix matrix, size_t columns, float *panels)
{
    for (size_t band = 0; band < matrix.k; band += BAND_ROWS) {
        size_t band_end = RN_MIN(band + BAND_ROWS, matrix.k);

        for (size_t column = 0; column < columns; column += VEC_LANES) {
            float *target = packed_column(panels, matrix.k, column);

            for (size_t row = band; row < band_end; row++) {
                vec values = vec_zero();
                if (column < matrix.n) {
                    values = vec_load_up_to(element(&matrix, row, column), matrix.n - column);
                }
                vec_store(target + row * PANEL_WIDTH, values);
            }
        }
    }
}

/* Columns are contiguous, so squares of them are transposed in registers. */
static void transpose_columns(const rn_matrix matrix, size_t columns, float *panels)
{
    for (size_t column = 0; column < columns; column += VEC_LANES) {
        float *target = packed_column(panels, matrix.k, column);
        row_order order = first_row(&matrix);

        for (size_t row = 0; row < matrix.k; row += VEC_LANES) {
            vec square[VEC_LANES];
            VEC_UNROLL
            for (size_t i = 0; i < VEC_LANES; i++) {
                square[i] = vec_zero();
                if (column + i < matrix.n) {
                    square[i] = vec_load_up_to(element(&matrix, row, column + i), matrix.k - row);
                    __builtin_prefetch(element(&matrix, row + READ_AHEAD, column + i));
                }
            }

            vec_transpose(square);

            VEC_UNROLL
            for (size_t i = 0; i < VEC_LANES; i++) {
                if (row + i < matrix.k) {
                    vec_store(target + next_row(&order) * PANEL_WIDTH, square[i]);
                }
            }
        }
    }
}

static void gather_elements(const rn_matrix matrix, size_t columns, float *panels)
{
    for (size_t column = 0; column < columns; column++) {
        float *target = packed_column(panels, matrix.k, column);
        row_order order = first_row(&matrix);

        for (size_t row = 0; row < matrix.k; row++) {
            float value = 0.0f;
            if (column < matrix.n) {
                memcpy(&value, element(&matrix, row, column), sizeof value);
            }
            target[next_row(&order) * PANEL_WIDTH] = value;
        }
    }
}

/* The loops take the matrix by value, or each store would oblige them to read it again. */
static void pack(const rn_matrix *matrix, float *panels)
{
    size_t columns = rn_size_round_up(matrix->n, PANEL_WIDTH);

    if (matrix->column_stride == 1 && matrix->taps == 1) {
        copy_rows(*matrix, columns, panels);
    } else if (matrix->row_stride == 1) {
        transpose_columns(*matrix, columns, panels);
    } else {
        gather_elements(*matrix, columns, panels);
    }
}

RN_KERNELS(pack) = {
    .panel_width = PANEL_WIDTH,
    .pack = pack,
};
