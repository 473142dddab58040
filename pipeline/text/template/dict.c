/* A chained hash table over an array of entries. Collisions cost steps, so they cannot hang it. */
#include "pipeline/text/template/dict.h"

#include "pipeline/text/template/compare.h"

enum {
    FIRST_CAPACITY = 4,
    BYTES_HASHED_IN_A_STEP = 8,
};

/* FNV-1a. */
static uint32_t hash_bytes(jinja_job *job, const void *data, size_t size)
{
    rn_jinja_spend(job, size / BYTES_HASHED_IN_A_STEP);

    const unsigned char *bytes = data;
    uint32_t hash = 2166136261U;
    for (size_t i = 0; i < size; i++) {
        hash = (hash ^ bytes[i]) * 16777619U;
    }
    return hash;
}

bool rn_jinja_can_be_key(jinja_job *job, jinja_value value)
{
    bool can = value.kind != JINJA_LIST && value.kind != JINJA_DICT && value.kind != JINJA_VIEW;

    rn_jinja_enter(job);
    for (size_t i = 0; can && value.kind == JINJA_TUPLE && i < value.list.count; i++) {
        can = rn_jinja_can_be_key(job, value.list.items[i]);
    }
    rn_jinja_leave(job);
    return can;
}

static uint32_t hash_of(jinja_job *job, jinja_value key)
{
    if (key.kind == JINJA_STRING) {
        return hash_bytes(job, key.text.bytes, key.text.length);
    }
    if (jinja_is_number(key)) {
        /* True, 1 and 1.0 are one key. Adding zero takes the sign from -0.0. */
        double real = jinja_real_of(key) + 0.0;
        return hash_bytes(job, &real, sizeof real);
    }
    if (!rn_jinja_can_be_key(job, key)) {
        rn_jinja_mismatch(job, key, "a key for a dict");
    }

    uint32_t hash = key.kind;
    for (size_t i = 0; key.kind == JINJA_TUPLE && i < key.list.count; i++) {
        hash = hash * 31 + hash_of(job, key.list.items[i]);
    }
    return hash;
}

static uint32_t *bucket_of(const jinja_dict *dict, uint32_t hash)
{
    return &dict->buckets[(hash ^ hash >> 16) & (dict->capacity - 1)];
}

static jinja_entry *find(jinja_job *job, const jinja_dict *dict, jinja_value key, uint32_t hash)
{
    for (uint32_t place = dict->count > 0 ? *bucket_of(dict, hash) : 0; place != 0;) {
        jinja_entry *entry = &dict->entries[place - 1];
        rn_jinja_spend(job, 1);
        if (entry->hash == hash && rn_jinja_equal(job, entry->key, key)) {
            return entry;
        }
        place = entry->next;
    }
    return NULL;
}

jinja_value rn_jinja_dict_get(jinja_job *job, const jinja_dict *dict, jinja_value key)
{
    const jinja_entry *entry = find(job, dict, key, hash_of(job, key));
    return entry != NULL ? entry->value : (jinja_value){0};
}

static void add(jinja_dict *dict, jinja_entry entry)
{
    uint32_t *bucket = bucket_of(dict, entry.hash);
    entry.next = *bucket;
    dict->entries[dict->count++] = entry;
    *bucket = (uint32_t)dict->count;
}

static void grow(jinja_job *job, jinja_dict *dict)
{
    jinja_dict grown = {.capacity = dict->capacity > 0 ? 2 * dict->capacity : FIRST_CAPACITY};
    grown.entries = rn_jinja_allocate(job, grown.capacity, sizeof *grown.entries);
    grown.buckets = rn_jinja_allocate(job, grown.capacity, sizeof *grown.buckets);

    for (size_t i = 0; i < dict->count; i++) {
        add(&grown, dict->entries[i]);
    }
    *dict = grown;
}

void rn_jinja_dict_set(jinja_job *job, jinja_dict *dict, jinja_value key, jinja_value value)
{
    uint32_t hash = hash_of(job, key);
    jinja_entry *entry = find(job, dict, key, hash);
    if (entry != NULL) {
        entry->value = value;
        return;
    }

    rn_jinja_spend(job, 1);
    if (dict->count == dict->capacity) {
        grow(job, dict);
    }
    add(dict, (jinja_entry){.key = key, .value = value, .hash = hash});
}

void rn_jinja_dict_update(jinja_job *job, jinja_dict *dict, const jinja_dict *more)
{
    for (size_t i = 0; i < more->count; i++) {
        rn_jinja_dict_set(job, dict, more->entries[i].key, more->entries[i].value);
    }
}

void rn_jinja_dict_clear(jinja_dict *dict)
{
    while (dict->count > 0) {
        *bucket_of(dict, dict->entries[--dict->count].hash) = 0;
    }
}

jinja_list rn_jinja_dict_items(jinja_job *job, const jinja_dict *dict)
{
    jinja_list items = {0};
    for (size_t i = 0; i < dict->count; i++) {
        const jinja_entry *entry = &dict->entries[i];
        rn_jinja_push(job, &items, rn_jinja_pair(job, entry->key, entry->value));
    }
    return items;
}
