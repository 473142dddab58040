/* Vocabularies, on the library's hash table. */
#include "ops/text/lookup.h"

#include <math.h>

typedef struct {
    rn_string key;
    int64_t position;
} entry;

static bool has_key(const void *item, const void *key)
{
    return rn_string_equal(((const entry *)item)->key, *(const rn_string *)key);
}

static uint64_t hash_of(rn_string key)
{
    return key.length > 0 ? rn_hash(0, key.bytes, key.length) : 0;
}

rn_status rn_lookup_set(rn_lookup *lookup, rn_arena *arena, rn_string key, int64_t position)
{
    uint64_t hash = hash_of(key);
    entry *found = rn_table_find(&lookup->table, hash, has_key, &key);

    if (found == NULL) {
        found = RN_ARENA_NEW(arena, entry, 1);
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
    const entry *found = rn_table_find(&lookup->table, hash_of(key), has_key, &key);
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
