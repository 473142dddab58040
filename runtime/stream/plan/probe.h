/* Checking that an operator can take segments of any length. */
#ifndef RN_STREAM_PROBE_H
#define RN_STREAM_PROBE_H

#include "runtime/graph/timing.h"

/*
 * Inference lets a time axis meet a fixed size, since a run may have just that length. A stream's
 * segments do not, and are planned without being inferred. So this infers two that differ, and
 * refuses the stream if either fails, or if a receptive field is too long to count with. Call it
 * after the operator's `stream`.
 */
RN_MUST_CHECK rn_status rn_timing_probe(const rn_timing *timing, rn_arena *room);

#endif
