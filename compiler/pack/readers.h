/*
 * Letting go of large constants as soon as nothing will read them: those that folding and rules
 * made are freed, and the files' originals are discarded.
 */
#ifndef RN_PACK_READERS_H
#define RN_PACK_READERS_H

#include "compiler/pack/originals.h"
#include "runtime/graph/graph.h"

/* How many readers each original has, and each loose allocation of a graph's arena. */
typedef struct {
    rn_arena *arena;
    rn_originals *originals;
    struct rn_reader_count *counts; /* in the order of their addresses */
    size_t length;
} rn_readers;

/* Counts each place where a finished graph has a constant, and lets go of those that it lacks. */
RN_MUST_CHECK rn_status rn_readers_count(rn_readers *readers, rn_graph *graph,
                                         rn_originals *originals, rn_arena *work);

/* The original of which a constant is the whole, if no earlier graph has settled its fate. */
rn_original *rn_readers_new_original(const rn_readers *readers, const rn_fact *constant);

/* Takes one reader from a constant, which goes with its last. True if it then goes for good. */
bool rn_readers_leave(rn_readers *readers, const rn_fact *constant);

#endif
