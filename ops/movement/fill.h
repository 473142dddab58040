/* What the operators share that fill their output by repeating something. */
#ifndef RN_MOVEMENT_FILL_H
#define RN_MOVEMENT_FILL_H

#include "runtime/graph/op.h"

/* A `plan` that is the rn_copies which repeat one element over the whole of output 0. */
RN_MUST_CHECK rn_status rn_plan_fill(rn_plan *ctx);

/* The `stream` of an operator whose last input only says how large the output is. */
RN_MUST_CHECK rn_status rn_fill_stream(rn_timing *ctx);

#endif
