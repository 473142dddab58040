/* The memory of an output that the caller may keep without a copy. */
#ifndef RN_EXEC_OUTPUT_BLOCKS_H
#define RN_EXEC_OUTPUT_BLOCKS_H

#include "runtime/tensor/cache.h"

/*
 * A caller often holds one result while it asks for the next, so two blocks take turns. Only the
 * current one counts towards the memory limit, so that what a caller keeps never fails a run.
 * All zeros is a new one.
 */
typedef struct {
    rn_cache *current;
    rn_cache *previous;
    bool is_taken; /* this run has written to `current` */
} rn_output_blocks;

/* Makes `current` a block of at least `size` bytes that nothing else holds. */
RN_MUST_CHECK rn_status rn_output_blocks_take(rn_output_blocks *blocks,
                                              const rn_allocator *allocator, size_t size);

/* Whether `data` lies in the block that this run took. */
bool rn_output_blocks_contain(const rn_output_blocks *blocks, const void *data);

void rn_output_blocks_release(rn_output_blocks *blocks, const rn_allocator *allocator);

#endif
