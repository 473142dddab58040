/* Reading and checking, in `infer`, the operands that give sizes, axes and counts. */
#ifndef RN_SHARED_OPERANDS_H
#define RN_SHARED_OPERANDS_H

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

/* For axes that are only a set, where one that is given twice counts once. Checks their range. */
RN_MUST_CHECK rn_status rn_infer_drop_repeats(rn_infer *ctx, int rank, rn_int_list *given);

/* Reads axes from an input. If that is absent or empty, they are the first `fallback_count`. */
RN_MUST_CHECK rn_status rn_infer_axes_input(rn_infer *ctx, int index, int rank, int fallback_count,
                                            rn_axis_list *axes);

/* Output 0, with input 0's dtype and sizes that are not known yet. The rank may not be either. */
RN_MUST_CHECK rn_status rn_infer_output_unsized(rn_infer *ctx, int rank);

/* An attribute's axes of input 0. An empty list stands for all of them. */
RN_MUST_CHECK rn_status rn_infer_axes_or_all(rn_infer *ctx, const rn_int_list *given,
                                             rn_axis_list *axes);

/* rn_stream_outside_axes for axes that need not be adjacent. */
RN_MUST_CHECK rn_status rn_stream_outside_list(rn_timing *ctx, const rn_axis_list *axes);

/* rn_infer_sizes for a list that must have `count` entries. */
RN_MUST_CHECK rn_status rn_infer_exact_sizes(rn_infer *ctx, int index, int count,
                                             rn_dim_list *sizes);

/* Refuses an input that is there, and sure not to have one element. Messages call it `name`. */
RN_MUST_CHECK rn_status rn_infer_single(rn_infer *ctx, int index, const char *name);

/* Such an input, which must be there, as an integer. */
RN_MUST_CHECK rn_status rn_infer_scalar(rn_infer *ctx, int index, const char *name, rn_dim *value);

/* The same for a number that cannot be negative. */
RN_MUST_CHECK rn_status rn_infer_count(rn_infer *ctx, int index, const char *name, rn_dim *value);

/* False only when an input is sure to have another shape. One that is absent passes. */
bool rn_infer_may_have_shape(rn_infer *ctx, const rn_fact *input, const rn_dim *shape, int rank);

/* False unless `divisor` is positive, and then only when it is sure to leave a remainder. */
bool rn_infer_may_divide(rn_infer *ctx, rn_dim size, int64_t divisor);

#endif
