/* The `stream` rules of the movement operators that can act along a time axis. */
#ifndef RN_MOVEMENT_TIMING_H
#define RN_MOVEMENT_TIMING_H

#include "runtime/graph/op.h"

RN_MUST_CHECK rn_status rn_reshape_stream(rn_timing *ctx);
RN_MUST_CHECK rn_status rn_transpose_stream(rn_timing *ctx);
RN_MUST_CHECK rn_status rn_slice_stream(rn_timing *ctx);
RN_MUST_CHECK rn_status rn_gather_stream(rn_timing *ctx);
RN_MUST_CHECK rn_status rn_concat_stream(rn_timing *ctx);
RN_MUST_CHECK rn_status rn_pad_stream(rn_timing *ctx);
RN_MUST_CHECK rn_status rn_resize_stream(rn_timing *ctx);

/* For Expand and ConstantOfShape, whose last input only says how large the output is. */
RN_MUST_CHECK rn_status rn_fill_stream(rn_timing *ctx);

#endif
