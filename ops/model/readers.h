/* Freeing the large constants that folding and rules made, as soon as nothing will read them. */
#ifndef RN_MODEL_READERS_H
#define RN_MODEL_READERS_H

#include "runtime/graph/graph.h"

/* How many readers each loose allocation of a graph's arena has. */
typedef struct {
    rn_arena *arena;
    struct rn_reader_count *counts; /* in the order of their addresses */
    size_t length;
} rn_readers;

/* Counts each place where a finished graph has a constant, and frees those that it lacks. */
RN_MUST_CHECK rn_status rn_readers_count(rn_readers *readers, rn_graph *graph, rn_arena *work);

/* Takes one reader from a constant, which goes with its last. False if it is not one of these. */
bool rn_readers_leave(rn_readers *readers, const rn_fact *constant);

#endif
