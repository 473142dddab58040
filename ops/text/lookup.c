/* Vocabularies, on the library's hash table. */
#include "ops/text/lookup.h"

#include "runtime/base/frozen.h"
#include "runtime/graph/frozen.h"

#include <math.h>

typedef struct {
    rn_string key;
    int64_t position;
} lookup_entry;

static bool has_key(const void *item, const void *key)
{
    return rn_string_equal(((const lookup_entry *)item)->key, *(const rn_string *)key);
}

static uint64_t hash_of(rn_string key)
{
    return key.length > 0 ? rn_hash(0, key.bytes, key.length) : 0;
}

rn_status rn_lookup_set(rn_lookup *lookup, rn_arena *arena, rn_string key, int64_t position)
{
    uint64_t hash = hash_of(key);
    lookup_entry *found = rn_table_find(&lookup->table, hash, has_key, &key);

    if (found == NULL) {
        found = RN_ARENA_NEW(arena, lookup_entry, 1);
        const char *bytes = rn_arena_copy(arena, key.bytes, key.length, 1);
        if (found == NULL || bytes == NULL || !rn_table_add(&lookup->table, arena, hash, found)) {
            return RN_FAIL_MEMORY();
        }
        found->key = (rn_string){bytes, key.length};
    }

    found->position = position;
    return RN_OK;
}

int64_t rn_lookup_get(const rn_lookup *lookup, rn_string key)
{
    const lookup_entry *found = rn_table_find(&lookup->table, hash_of(key), has_key, &key);
    return found != NULL ? found->position : RN_NOT_FOUND;
}

typedef union {
    int64_t integer;
    double real;
} number;

/* A number's key is its bytes in `room`. */
static rn_string key_at(const rn_tensor *tensor, size_t index, number *room)
{
    if (tensor->dtype == RN_STRING) {
        return ((const rn_string *)tensor->data)[index];
    }

    if (rn_dtype_is_float(tensor->dtype)) {
        /* Equal numbers must have equal bytes; adding zero turns -0 into 0. */
        double real = rn_tensor_real(tensor, index);
        room->real = isnan(real) ? NAN : real + 0.0;
    } else {
        room->integer = rn_tensor_int(tensor, index);
    }
    return (rn_string){(const char *)room, sizeof *room};
}

rn_status rn_lookup_set_elements(rn_lookup *lookup, rn_arena *arena, const rn_tensor *keys)
{
    for (size_t i = 0; i < rn_tensor_count(keys); i++) {
        number room;
        RN_TRY(rn_lookup_set(lookup, arena, key_at(keys, i, &room), (int64_t)i));
    }
    return RN_OK;
}

int64_t rn_lookup_get_element(const rn_lookup *lookup, const rn_tensor *tensor, size_t index)
{
    number room;
    return rn_lookup_get(lookup, key_at(tensor, index, &room));
}

static void list_entry(rn_members *members, const void *object)
{
    const lookup_entry *entry = object;
    RN_LIST_MEMBER(members, entry, key, &rn_string_type);
    RN_LIST_NUMBER(members, entry, position);
}

static const rn_type entry_type = RN_STRUCT_TYPE(lookup_entry, list_entry);
static const rn_type entries_type = RN_TABLE_TYPE(&entry_type);

static void list_lookup(rn_members *members, const void *object)
{
    const rn_lookup *lookup = object;
    RN_LIST_MEMBER(members, lookup, table, &entries_type);
}

const rn_type rn_lookup_type = RN_STRUCT_TYPE(rn_lookup, list_lookup);
