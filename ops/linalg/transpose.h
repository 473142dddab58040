/* Turning matrices round, for operands that are not laid out as the kernels need. */
#ifndef RN_LINALG_TRANSPOSE_H
#define RN_LINALG_TRANSPOSE_H

#include <stddef.h>

/* Transposes `count` dense matrices of [rows, columns] elements, which are 4 or 8 bytes wide. */
void rn_transpose_matrices(void *target, const void *source, size_t count, size_t rows,
                           size_t columns, size_t element_size);

#endif
