/* A hash set of pointers that lives in an arena. Entries are added and never removed. */
#ifndef RN_BASE_TABLE_H
#define RN_BASE_TABLE_H

#include "runtime/base/arena.h"

#include <stdbool.h>

typedef struct {
    uint64_t hash;
    void *item;
} rn_table_slot;

/* All zeros is an empty one. */
typedef struct rn_table {
    rn_table_slot *slots;
    size_t capacity;
    size_t count;
} rn_table;

typedef bool rn_table_match_fn(const void *item, const void *key);

/* Folds `size` bytes into `hash`. Start from 0. */
uint64_t rn_hash(uint64_t hash, const void *bytes, size_t size);
uint64_t rn_hash_text(uint64_t hash, const char *text);

/* An item that was added under `hash` and matches `key`, or NULL. */
void *rn_table_find(const rn_table *table, uint64_t hash, rn_table_match_fn *matches,
                    const void *key);

/* False when out of memory. `item` is not NULL. */
RN_MUST_CHECK bool rn_table_add(rn_table *table, rn_arena *arena, uint64_t hash, void *item);

/* The same, for items that are structs whose first member is their `const char *name`. */
void *rn_table_find_named(const rn_table *table, const char *name);
RN_MUST_CHECK bool rn_table_add_named(rn_table *table, rn_arena *arena, void *item);

#endif
