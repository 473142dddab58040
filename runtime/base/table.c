/* An open-addressing hash set. */
#include "runtime/base/table.h"

#include "runtime/base/integer.h"

#include <limits.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 32
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    const uint64_t golden_ratio = 0x9E3779B97F4A7C15U;

    hash = ((hash + 1) ^ word) * golden_ratio;
    return hash ^ (hash >> 32);
}

uint64_t rn_hash(uint64_t hash, const void *bytes, size_t size)
{
    const unsigned char *next = bytes;
    uint64_t word = 0;

    for (; size >= sizeof word; size -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; size > 0; size--) {
        word = word << CHAR_BIT | *next++;
    }

    /* A table uses the low bits, which it takes two rounds to stir. */
    return mix(mix(hash, word), 0);
}

uint64_t rn_hash_text(uint64_t hash, const char *text)
{
    return rn_hash(hash, text, strlen(text));
}

void *rn_table_find(const rn_table *table, uint64_t hash, rn_table_match_fn *matches,
                    const void *key)
{
    if (table->count == 0) {
        return NULL;
    }

    size_t mask = table->capacity - 1;
    for (size_t i = hash & mask; table->slots[i].item != NULL; i = (i + 1) & mask) {
        if (table->slots[i].hash == hash && matches(table->slots[i].item, key)) {
            return table->slots[i].item;
        }
    }
    return NULL;
}

static void place(rn_table_slot *slots, size_t capacity, rn_table_slot slot)
{
    size_t i = slot.hash & (capacity - 1);
    while (slots[i].item != NULL) {
        i = (i + 1) & (capacity - 1);
    }
    slots[i] = slot;
}

static bool grow(rn_table *table, rn_arena *arena)
{
    size_t capacity = RN_MAX(2 * table->capacity, FIRST_CAPACITY);
    rn_table_slot *slots = RN_ARENA_NEW(arena, rn_table_slot, capacity);
    if (slots == NULL) {
        return false;
    }

    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].item != NULL) {
            place(slots, capacity, table->slots[i]);
        }
    }
    table->slots = slots;
    table->capacity = capacity;
    return true;
}

bool rn_table_add(rn_table *table, rn_arena *arena, uint64_t hash, void *item)
{
    if (2 * table->count >= table->capacity && !grow(table, arena)) {
        return false;
    }

    place(table->slots, table->capacity, (rn_table_slot){hash, item});
    table->count++;
    return true;
}

static bool has_name(const void *item, const void *name)
{
    return strcmp(*(const char *const *)item, name) == 0;
}

void *rn_table_find_named(const rn_table *table, const char *name)
{
    return rn_table_find(table, rn_hash_text(0, name), has_name, name);
}

bool rn_table_add_named(rn_table *table, rn_arena *arena, void *item)
{
    const char *name = *(const char *const *)item;
    return rn_table_add(table, arena, rn_hash_text(0, name), item);
}
