/* How a window slides over channels-last signals: what convolution and pooling have in common. */
#ifndef RN_KERNELS_WINDOW_H
#define RN_KERNELS_WINDOW_H

#include "runtime/base/integer.h"

enum {
    RN_MAX_WINDOW_RANK = 6
};

/* Output o reads input o * stride + tap * dilation - pad. All but the rank are positive. */
typedef struct rn_taps {
    int rank; /* the number of spatial axes, at least 1 */
    int64_t kernel[RN_MAX_WINDOW_RANK];
    int64_t strides[RN_MAX_WINDOW_RANK];
    int64_t dilations[RN_MAX_WINDOW_RANK];
} rn_taps;

/*
 * Dense arrays of the shape [batch, spatial axes..., channels]. Whatever lies outside the input
 * is padding. A pad may be negative, so any part of an output can be computed from any part of the
 * input that holds what it reads: adjust the pad by where the two parts begin.
 */
typedef struct rn_window_problem {
    size_t batch;
    const float *input;
    float *output;
    const float *residual; /* convolution only: like the output; NULL in all problems or none */
    int64_t input_size[RN_MAX_WINDOW_RANK];
    int64_t output_size[RN_MAX_WINDOW_RANK];
    int64_t pads[RN_MAX_WINDOW_RANK];       /* before the input */
    int64_t pads_after[RN_MAX_WINDOW_RANK]; /* only for an average that counts padding */
} rn_window_problem;

/* The number of points in a box. Saturates. */
static inline size_t rn_box_volume(const int64_t *sizes, int rank)
{
    size_t volume = 1;
    for (int axis = 0; axis < rank; axis++) {
        volume = rn_size_mul(volume, rn_size_of(sizes[axis]));
    }
    return volume;
}

/* Moves to a box's next point in row-major order. After the last, returns to zeros and false. */
static inline bool rn_box_step(int64_t *point, const int64_t *sizes, int rank)
{
    for (int axis = rank; axis-- > 0;) {
        if (++point[axis] < sizes[axis]) {
            return true;
        }
        point[axis] = 0;
    }
    return false;
}

/* Finds the point with an index, among boxes that follow one another, and returns its box. */
static inline size_t rn_box_point(size_t index, const int64_t *sizes, int rank, int64_t *point)
{
    for (int axis = rank; axis-- > 0;) {
        /* A stream's problem starts at 0 and has few rows, beside which a division is slow. */
        size_t size = (size_t)sizes[axis];
        size_t outer = index < size || size == 0 ? 0 : index / size;
        point[axis] = (int64_t)(index - outer * size);
        index = outer;
    }
    return index;
}

/* The steps from `first` up to `end`, of some that there are. */
typedef struct rn_tap_range {
    int64_t first;
    int64_t end;
} rn_tap_range;

static inline bool rn_tap_range_same(rn_tap_range one, rn_tap_range other)
{
    return one.first == other.first && one.end == other.end;
}

/* Of `count` positions `step` apart from `start` on, those that lie in [0, size). */
static inline rn_tap_range rn_tap_range_inside(int64_t start, int64_t step, int64_t count,
                                               int64_t size)
{
    rn_tap_range inside = {0, count};
    if (start < 0) {
        inside.first = RN_MIN((step - 1 - start) / step, count);
    }
    if (start + (count - 1) * step >= size) {
        inside.end = RN_MAX((size - start + step - 1) / step, inside.first);
    }
    return inside;
}

#endif
