/*
 * Channels-last float32 pooling. The taps that lie within the input are taken in a fixed order, and
 * summed in the blocks of summation.h. Padding is never read.
 */
#ifndef RN_KERNELS_POOLING_H
#define RN_KERNELS_POOLING_H

#include "ops/kernels/kernels.h"
#include "ops/kernels/window.h"
#include "runtime/base/workers.h"

typedef enum rn_pooling_kind {
    RN_POOLING_MAX,            /* ignores NaN; a window with no input gives -FLT_MAX */
    RN_POOLING_AVERAGE,        /* a window with no input gives 0 */
    RN_POOLING_PADDED_AVERAGE, /* counts the padding, but not what lies beyond `pads_after` */
    RN_POOLING_L1,
    RN_POOLING_L2,
} rn_pooling_kind;

typedef struct rn_pooling {
    rn_pooling_kind kind;
    rn_taps taps;
    size_t channels;
} rn_pooling;

void rn_pooling_run(const rn_kernels *kernels, rn_workers *workers, const rn_pooling *pooling,
                    const rn_window_problem *problem);

/* The part of one output position's window that lies within the input. */
typedef struct rn_pooling_box {
    int rank;
    bool is_empty;
    int64_t first; /* its first position, counted from the start of the image */
    int64_t sizes[RN_MAX_WINDOW_RANK];
    int64_t steps[RN_MAX_WINDOW_RANK]; /* positions from tap to tap */
    double divisor;                    /* of an average */
} rn_pooling_box;

/* Reads only the problem's sizes and pads. */
void rn_pooling_find_box(const rn_pooling *pooling, const rn_window_problem *problem,
                         const int64_t *point, rn_pooling_box *box);

/* The position of a tap of the box, given its indices along the first `rank` axes. */
static inline int64_t rn_pooling_tap_position(const rn_pooling_box *box, const int64_t *tap,
                                              int rank)
{
    int64_t position = box->first;
    for (int axis = 0; axis < rank; axis++) {
        position += tap[axis] * box->steps[axis];
    }
    return position;
}

/*
 * Computes `count` output positions along the last axis, whose boxes differ only in place. `image`
 * and `output` say where the image and the first of them start, in elements.
 */
typedef void rn_pooling_fn(const void *context, const rn_pooling_box *box, size_t image,
                           size_t output, size_t count);

/* Covers all the output positions, on the workers. Reads only the problem's sizes and pads. */
void rn_pooling_walk(rn_workers *workers, const rn_pooling *pooling,
                     const rn_window_problem *problem, rn_pooling_fn *reduce, const void *context);

struct rn_pooling_kernels {
    /* Computes `count` output positions along the last axis, whose boxes differ only in place. */
    void (*reduce)(const rn_pooling *pooling, const rn_pooling_box *box, const float *image,
                   float *output, size_t count);
};

#endif
