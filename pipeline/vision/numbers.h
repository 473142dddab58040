/* One picture's output, as floats. */
#ifndef RN_VISION_NUMBERS_H
#define RN_VISION_NUMBERS_H

#include "runnel/tensor.h"

enum {
    MOST_OUTPUT_AXES = 3
};

typedef struct {
    const float *items;
    size_t sizes[MOST_OUTPUT_AXES];
    rn_tensor *copy; /* NULL when the items are the output's own; the holder frees it either way */
} output_numbers;

/*
 * Reads a tensor as one of `rank` axes, which is 2 or 3. Axes of size 1 at its start are dropped or
 * added to get there, but the last two are needed. NaN is a failure.
 */
rn_status rn_output_numbers_read(const rn_tensor *tensor, int rank, output_numbers *numbers);

/* Fails unless the number is that of a class. */
rn_status rn_output_class(float number, size_t *index);

#endif
