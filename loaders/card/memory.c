/* Keeps a card's allocations in a list, to free them together. */
#include "loaders/card/memory.h"

#include <stdint.h>
#include <stdlib.h>

struct card_block {
    struct card_block *earlier;
    max_align_t contents[];
};

void *rn_card_allocate(card_memory *memory, size_t count, size_t size)
{
    if (count > (SIZE_MAX - sizeof(struct card_block)) / size) {
        return NULL;
    }

    struct card_block *block = calloc(1, sizeof *block + count * size);
    if (block == NULL) {
        return NULL;
    }
    block->earlier = memory->latest;
    memory->latest = block;
    return block->contents;
}

void rn_card_memory_release(card_memory *memory)
{
    while (memory->latest != NULL) {
        struct card_block *block = memory->latest;
        memory->latest = block->earlier;
        free(block);
    }
}
