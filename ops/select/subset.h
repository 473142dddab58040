/* What Compress and Unique share: output 0 is some slices of input 0, and data decides which. */
#ifndef RN_SELECT_SUBSET_H
#define RN_SELECT_SUBSET_H

#include "ops/shared/axis_split.h"
#include "runtime/graph/op.h"

/* Everywhere here, an axis of RN_ATTR_ABSENT stands for the input flattened. */

/* Sets output 0, with `count` slices. */
RN_MUST_CHECK rn_status rn_subset_infer(rn_infer *ctx, int64_t axis, rn_dim count);

rn_axis_split rn_subset_split(const rn_tensor *input, int64_t axis);

/* Allocates output 0, and fills it with the slices at `positions`. */
RN_MUST_CHECK rn_status rn_subset_take(const rn_run *ctx, int64_t axis, const size_t *positions,
                                       size_t count);

#endif
