/* Getting a stream plan, and the phases of making one. */
#ifndef RN_STREAM_MAKE_PLAN_H
#define RN_STREAM_MAKE_PLAN_H

#include "runtime/stream/plan/position.h"

/*
 * Finds or makes the model's plan for a setup. A model that cannot stream gets a plan that lists
 * the obstacles. The caller must let go of the plan's executable.
 */
RN_MUST_CHECK rn_status rn_stream_plan_get(const rn_model *model, const rn_setup *setup,
                                           const rn_stream_plan **plan);

/* The same for the graph that the fed defaults and the cutter of `variant` give. */
RN_MUST_CHECK rn_status rn_stream_plan_get_for(const rn_model *model, const rn_setup *setup,
                                               rn_variant variant, const rn_stream_plan **plan);

/* Adds the stages of a whole-signal model, or the one of a model that runs in steps. */
RN_MUST_CHECK rn_status rn_stream_plan_derive(rn_stream_plan *plan);
RN_MUST_CHECK rn_status rn_stream_plan_add_stepper(rn_stream_plan *plan);

/* Works out a derived plan's rates, capacities and lookaheads. */
RN_MUST_CHECK rn_status rn_stream_plan_size(rn_stream_plan *plan);

/*
 * Sets a position as if nothing held any stage back, the first streamed input had `frames`, and the
 * others as many as lie before its last.
 */
void rn_stream_plan_count(const rn_stream_plan *plan, rn_position *position, int64_t frames);

/* Chooses where the hops of a sized plan end, and adds the wait of spreading to its lookaheads. */
RN_MUST_CHECK rn_status rn_stream_plan_spread(rn_stream_plan *plan);

#endif
