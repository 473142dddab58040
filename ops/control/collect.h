/*
 * A garbage collector for operators that run a body many times. The strings and items that a turn
 * makes go into the run's store, and between turns only the operator's roots can point at them.
 * Once most of what it has added is garbage, it keeps what the roots reach and takes back the rest.
 * So memory stays within a small multiple of what is alive, at a cost in proportion to what is
 * made.
 */
#ifndef RN_CONTROL_COLLECT_H
#define RN_CONTROL_COLLECT_H

#include "runtime/graph/op.h"

/* Describes elements that may be rewritten. All zeros, or a tensor of numbers, is no root. */
typedef rn_tensor rn_root_fn(const void *owner, int index);

typedef struct {
    rn_root_fn *root;
    const void *owner;
    int root_count;

    rn_arena_mark start;
    size_t next_check; /* in bytes added to the store since the start */
    rn_buffer survivors;
} rn_collector;

/* What is in the store already is left alone. */
rn_collector rn_collector_start(const rn_run *ctx, rn_root_fn *root, const void *owner,
                                int root_count);

/* Call it between turns. */
RN_MUST_CHECK rn_status rn_collect(const rn_run *ctx, rn_collector *collector);

#endif
