/* Resampling a tensor along one axis: one pass of a Resize. */
#ifndef RN_MOVEMENT_RESAMPLE_H
#define RN_MOVEMENT_RESAMPLE_H

#include "ops/kernels/kernels.h"
#include "ops/movement/resize.h"

/* Turns [groups, input_size, inner] into [groups, output_size, inner]. */
typedef struct {
    const rn_kernels *kernels;
    rn_dtype dtype; /* float32 or float64 when there are weights */
    size_t groups;
    size_t input_size;
    size_t output_size;
    size_t inner;

    /* Output `i` is the sum of counts[i] inputs from firsts[i] on, each times its weight. */
    const size_t *firsts;
    const size_t *counts;  /* `taps`, or fewer at an edge: a weight of 0 would let NaN in */
    const double *weights; /* [output_size, taps]; NULL for a plain copy of firsts[i] */
    size_t taps;
    bool doubles_words; /* all it does is to write every element, of 32 bits, twice */

    /*
     * The outputs that lie within the input. Only a crop has others, which are left to be filled.
     */
    int64_t inside_begin;
    int64_t inside_end;
} rn_resampling;

/* Fills in all from `firsts` on, in memory that lives as long as the plan. */
RN_MUST_CHECK rn_status rn_resampling_plan(rn_resampling *pass, rn_plan *ctx,
                                           const rn_resize_axis *axis);

/* The pass that gives only `count` outputs, from `first` on. There must be one group. */
rn_resampling rn_resampling_part(const rn_resampling *pass, size_t first, size_t count);

void rn_resampling_run(const rn_resampling *pass, rn_workers *workers, void *target,
                       const void *source);

#endif
