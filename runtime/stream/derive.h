/* What deriving a route works with. */
#ifndef RN_STREAM_DERIVE_H
#define RN_STREAM_DERIVE_H

#include "runtime/stream/route.h"

typedef struct {
    rn_route *route;
    rn_track *tracks; /* by value id; of unknown dtype for a value that cannot be streamed */
    rn_arena room;
} rn_derivation;

/* Whether a value is a list of formulas of the signal's length. NULL is not. */
static inline bool rn_value_holds_length(const rn_value *value)
{
    return value != NULL && value->producer == NULL && value->fact.values != NULL;
}

/* Fails on a value that has no layout in frames. The track is left without a line. */
RN_MUST_CHECK rn_status rn_track_describe(rn_track *track, const rn_fact *fact, int64_t fold);

/*
 * Completes the route's next station, whose operands have their tracks, and adds it unless there is
 * nothing to run. `fold` is for a node without a streamed input.
 */
RN_MUST_CHECK rn_status rn_station_derive(rn_derivation *state, rn_station *station, rn_node *node,
                                          int64_t fold);

#endif
