/*
 * The strided copy, which is all that most movement operators do. `plan` describes a region as it
 * lies in the source and in the target, and `run` copies it, in tiles and on threads.
 */
#ifndef RN_MOVEMENT_COPY_H
#define RN_MOVEMENT_COPY_H

#include "runtime/graph/run.h"
#include "runtime/tensor/walker.h"

/* Counts elements. A source's strides may be zero or negative; all zeros repeats one element. */
typedef struct {
    int64_t offset;
    int64_t strides[RN_WALK_MAX_RANK];
} rn_layout;

typedef struct {
    int rank;
    int64_t shape[RN_WALK_MAX_RANK];
    rn_layout source;
    rn_layout target;
} rn_region;

rn_layout rn_layout_of(const rn_tensor *tensor);

/* A region with the shape of `tensor` that goes to the whole of it. The source is all zeros. */
rn_region rn_region_of(const rn_tensor *tensor);

/* Copies that are made one after another. NULL is an empty list. */
typedef struct rn_copies rn_copies;

/* Adds a region to the end of a list, in memory that lives as long as the plan. */
RN_MUST_CHECK rn_status rn_copies_add(rn_copies **copies, rn_plan *ctx, const rn_region *region,
                                      rn_dtype dtype);

/* The source may be the target, if no one region reads what it writes. */
void rn_copies_run(const rn_copies *copies, const rn_machine *machine, void *target,
                   const void *source);

/* For a region that goes from input 0 to the whole of output 0. */
void rn_plan_view_if_contiguous(rn_plan *ctx, const rn_region *region);

/*
 * The whole of `plan` and `run` for an operator whose output lists a region of input 0 in row-major
 * order; the region's target is not looked at. The output is a view wherever it can be.
 */
RN_MUST_CHECK rn_status rn_plan_rearrangement(rn_plan *ctx, const rn_region *region);
RN_MUST_CHECK rn_status rn_run_rearrangement(const rn_run *ctx);

#endif
