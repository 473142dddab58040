/* The dot product of doubles, for operators that are written as plain loops. */
#ifndef RN_KERNELS_DOT_H
#define RN_KERNELS_DOT_H

#include <stddef.h>

/* Four sums at a time, so that each addition need not wait for the one before. */
static inline double rn_dot(const double *left, const double *right, size_t count)
{
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4) {
        sums[0] += left[i] * right[i];
        sums[1] += left[i + 1] * right[i + 1];
        sums[2] += left[i + 2] * right[i + 2];
        sums[3] += left[i + 3] * right[i + 3];
    }
    for (; i < count; i++) {
        sums[0] += left[i] * right[i];
    }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

#endif
