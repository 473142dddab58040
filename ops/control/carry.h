/*
 * A value that a Loop or a Scan carries from turn to turn. It lies in memory that is lent to the
 * body, so a turn that changes a part of it, or appends to it, copies nothing else.
 */
#ifndef RN_CONTROL_CARRY_H
#define RN_CONTROL_CARRY_H

#include "runtime/graph/graph.h"

/* Zero it first. A caller whose host has no `work` gives it both buffers, which then never grow. */
typedef struct {
    rn_tensor tensor;
    bool is_invariant; /* the body only passes it on, so it stays where it started */
    rn_buffer home;    /* where the tensor lies otherwise */
    rn_buffer spare;
} rn_carried;

/* Whether body 0's `output` is its `input` as it is. */
bool rn_body_passes_on(const rn_node *node, int input, int output);

/* Starts from `initial`. `room` is what rn_run_claim_input gave for it, or 0. */
RN_MUST_CHECK rn_status rn_carried_start(const rn_run *ctx, rn_carried *carried,
                                         const rn_tensor *initial, size_t room);

/* Takes a turn's result. It writes to no input of that turn, as other results may lie in any. */
RN_MUST_CHECK rn_status rn_carried_update(const rn_run *ctx, rn_carried *carried,
                                          const rn_tensor *result);

/* What the body may have of it, for rn_loans. */
static inline size_t rn_carried_room(const rn_carried *carried)
{
    return carried->is_invariant ? 0 : carried->home.capacity;
}

#endif
