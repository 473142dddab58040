/* What deriving a plan works with. */
#ifndef RN_STREAM_DERIVE_H
#define RN_STREAM_DERIVE_H

#include "runtime/stream/plan/plan.h"

typedef struct {
    rn_stream_plan *plan;
    rn_frame_view *views; /* by value id; of unknown dtype for a value that cannot be streamed */
    rn_arena room;
} rn_derivation;

/* Whether a value is a list of formulas of the signal's length. NULL is not. */
static inline bool rn_value_holds_length(const rn_value *value)
{
    return value != NULL && value->producer == NULL && value->fact.values != NULL;
}

/* Fails on a value that has no layout in frames. The view is left without a buffer. */
RN_MUST_CHECK rn_status rn_frame_view_describe(rn_frame_view *view, const rn_fact *fact,
                                               int64_t fold);

/*
 * Completes the plan's next stage, whose operands have their views, and adds it unless there is
 * nothing to run. `fold` is for a node without a streamed input.
 */
RN_MUST_CHECK rn_status rn_stage_derive(rn_derivation *state, rn_stage *stage, rn_node *node,
                                        int64_t fold);

#endif
