/* Memory that lives as long as a card. */
#ifndef RN_CARD_MEMORY_H
#define RN_CARD_MEMORY_H

#include <stddef.h>

/* All zeros is empty. */
typedef struct {
    struct card_block *latest;
} card_memory;

/* Zeros, or NULL when there is no memory. `count` may be 0. */
void *rn_card_allocate(card_memory *memory, size_t count, size_t size);

void rn_card_memory_release(card_memory *memory);

#endif
