/* Reading, in `infer`, the operands that tell a movement operator where things go. */
#ifndef RN_MOVEMENT_OPERANDS_H
#define RN_MOVEMENT_OPERANDS_H

#include "runtime/graph/op.h"

/* One element of an input of any length, which is opaque until it is known. */
rn_dim rn_infer_element(rn_infer *ctx, int index, int64_t element);

/* rn_infer_list for a list of sizes, one for each axis: refuses negative ones, and too many. */
RN_MUST_CHECK rn_status rn_infer_sizes(rn_infer *ctx, int index, rn_dim_list *sizes);

/* Distinct axes, counted from the front. `count` is -1 while they are not known. */
typedef struct {
    int count;
    int at[RN_MAX_RANK];
} rn_axis_list;

RN_MUST_CHECK rn_status rn_infer_distinct_axes(rn_infer *ctx, const rn_int_list *given, int rank,
                                               rn_axis_list *axes);

/* Reads axes from an input. If that is absent or empty, they are the first `fallback_count`. */
RN_MUST_CHECK rn_status rn_infer_axes_input(rn_infer *ctx, int index, int rank, int fallback_count,
                                            rn_axis_list *axes);

/* Output 0, with input 0's dtype and sizes that are not known yet. The rank may not be either. */
RN_MUST_CHECK rn_status rn_infer_output_unsized(rn_infer *ctx, int rank);

#endif
