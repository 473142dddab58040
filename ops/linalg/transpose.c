/* Turning matrices round, for operands that are not laid out as the kernels need. */
#include "ops/linalg/transpose.h"

#include "runtime/base/integer.h"

#include <string.h>

enum {
    /* Few enough that a line of each stays in the cache while the columns pass. */
    BAND_ROWS = 8
};

static inline void transpose(char *target, const char *source, size_t rows, size_t columns,
                             size_t size)
{
    for (size_t band = 0; band < rows; band += BAND_ROWS) {
        size_t band_end = RN_MIN(band + BAND_ROWS, rows);

        for (size_t column = 0; column < columns; column++) {
            for (size_t row = band; row < band_end; row++) {
                memcpy(target + (column * rows + row) * size,
                       source + (row * columns + column) * size, size);
            }
        }
    }
}

void rn_transpose_matrices(void *target, const void *source, size_t count, size_t rows,
                           size_t columns, size_t element_size)
{
    size_t matrix_size = rows * columns * element_size;

    for (size_t offset = 0; offset < count * matrix_size; offset += matrix_size) {
        char *to = (char *)target + offset;
        const char *from = (const char *)source + offset;

        /* A constant size makes each copy one move. */
        if (element_size == sizeof(float)) {
            transpose(to, from, rows, columns, sizeof(float));
        } else {
            transpose(to, from, rows, columns, sizeof(double));
        }
    }
}
