/* Making the inputs and outputs that are a decoder's caches float16. */
#ifndef RN_IMPORT_HALF_CACHES_H
#define RN_IMPORT_HALF_CACHES_H

#include "runtime/graph/graph.h"

/* The index of an input, and that of its output. */
typedef struct {
    int past;
    int present;
} rn_cache_ports;

typedef struct {
    rn_cache_ports *at;
    size_t count;
} rn_cache_list;

/* The float32 caches of an optimized graph. The list is in the graph's arena. */
RN_MUST_CHECK rn_status rn_list_float_caches(const rn_graph *graph, rn_cache_list *list);

/* Puts Casts at the edges of `graph`, which rules then do away with. It must be inferred again. */
RN_MUST_CHECK rn_status rn_halve_caches(rn_graph *graph, rn_cache_list list);

#endif
