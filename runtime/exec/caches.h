/*
 * Where a session keeps a decoder's caches, so that a run appends to them in place.
 *
 * A *cache* of a graph is an input, the past, that one node extends into an output, the present.
 * Nothing else reads the past, and whatever reads the present can step over room between its heads.
 */
#ifndef RN_EXEC_CACHES_H
#define RN_EXEC_CACHES_H

#include "runtime/graph/graph.h"
#include "runtime/tensor/cache.h"

/* Whether a value is one output of its graph, and all else that reads it is marked RN_ROOMY. */
bool rn_value_may_have_room(const rn_value *value);

/* The use, by the graph's sink, of the present that follows from an input; NULL if it is no past.
 */
const rn_use *rn_find_present(const rn_value *input);

/* Whether an input is a cache that holds only the last tokens. */
bool rn_past_slides(const rn_value *past);

/* What a session holds for one input. All zeros is a new one. */
typedef struct rn_cache_keeper {
    rn_cache *past;    /* NULL unless what is bound lies in a cache */
    rn_cache *present; /* where the last run wrote, or memory for the next */

    bool wants_room;    /* the caller feeds the present back without reading it */
    bool owns_past;     /* the present replaces it after the run, so it may be overwritten */
    bool shares_buffer; /* the caller wants the present in the past's own memory */
    bool is_extended;   /* this run has put its present in `present` */
} rn_cache_keeper;

/* `cache` may be NULL. */
void rn_keeper_set_past(rn_cache_keeper *keeper, rn_cache *cache);

void rn_keeper_begin_run(rn_cache_keeper *keeper);

/* Gets memory that will do for a present of this shape. */
RN_MUST_CHECK rn_status rn_keeper_reserve(rn_cache_keeper *keeper, const rn_allocator *allocator,
                                          const rn_tensor *present);

/* Sets present->data, as rn_run_extend_cache describes. */
RN_MUST_CHECK rn_status rn_keeper_extend(rn_cache_keeper *keeper, const rn_allocator *allocator,
                                         const rn_tensor *past, rn_tensor *present,
                                         int64_t first_changed);

void rn_keeper_release(rn_cache_keeper *keeper);

#endif
