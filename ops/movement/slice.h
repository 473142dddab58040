/* What a Slice takes from each axis. */
#ifndef RN_MOVEMENT_SLICE_H
#define RN_MOVEMENT_SLICE_H

#include "runtime/graph/infer.h"

enum {
    RN_SLICE_STARTS = 1,
    RN_SLICE_ENDS,
    RN_SLICE_AXES,
    RN_SLICE_STEPS,
};

/* The elements start, start + step, and so on. `start` is within the axis unless `length` is 0. */
typedef struct {
    rn_dim start;
    rn_dim length;
    int64_t step; /* 0 while it is not known, and the others are then opaque */
} rn_slice_axis;

/* Clamps bounds, into formulas that are right for every size. */
rn_slice_axis rn_slice_along(rn_dims *dims, rn_dim size, rn_dim start, rn_dim end, int64_t step);

/* Fills in one entry for each axis of a Slice's input, sliced or not. */
RN_MUST_CHECK rn_status rn_slice_resolve(rn_infer *ctx, rn_slice_axis axes[RN_MAX_RANK]);

#endif
