/* Choosing a block for an output that no kept tensor holds. */
#include "runtime/exec/output_blocks.h"

static rn_cache *create_block(const rn_allocator *allocator, size_t size)
{
    rn_allocator unlimited = *allocator;
    unlimited.budget = NULL;

    rn_cache *block = rn_cache_create(&unlimited, size);
    if (block != NULL) {
        rn_populate(allocator, block->bytes, size);
    }
    return block;
}

/* Charges for `block`, or for a new one if that is NULL. A failure gives NULL, and lets it go. */
static rn_cache *charged_block(rn_cache *block, const rn_allocator *allocator, size_t size)
{
    size_t capacity = block != NULL ? block->capacity : size;
    if (rn_allocator_charge(allocator, capacity) != RN_OK) {
        rn_cache_let_go(block);
        return NULL;
    }

    block = block != NULL ? block : create_block(allocator, size);
    if (block == NULL) {
        rn_allocator_refund(allocator, capacity);
    }
    return block;
}

static bool will_do(const rn_cache *block, size_t size)
{
    return block != NULL && rn_cache_has_one_holder(block) && block->capacity >= size;
}

static void replace_current(rn_output_blocks *blocks, const rn_allocator *allocator, size_t size)
{
    rn_cache *block = blocks->current;
    if (block != NULL) {
        rn_allocator_refund(allocator, block->capacity);
    }
    if (block != NULL && !rn_cache_has_one_holder(block)) {
        block = blocks->previous;
        blocks->previous = blocks->current;
    }

    if (!will_do(block, size)) {
        rn_cache_let_go(block);
        block = NULL;
    }
    blocks->current = charged_block(block, allocator, size);
}

rn_status rn_output_blocks_take(rn_output_blocks *blocks, const rn_allocator *allocator,
                                size_t size)
{
    if (!will_do(blocks->current, size)) {
        replace_current(blocks, allocator, size);
    }
    blocks->is_taken = blocks->current != NULL;
    return blocks->is_taken ? RN_OK : RN_FAIL_MEMORY();
}

bool rn_output_blocks_contain(const rn_output_blocks *blocks, const void *data)
{
    return blocks->is_taken &&
           (uintptr_t)data - (uintptr_t)blocks->current->bytes <= blocks->current->capacity;
}

void rn_output_blocks_release(rn_output_blocks *blocks, const rn_allocator *allocator)
{
    if (blocks->current != NULL) {
        rn_allocator_refund(allocator, blocks->current->capacity);
    }
    rn_cache_let_go(blocks->current);
    rn_cache_let_go(blocks->previous);
}
