/* Dicts, which keep their keys in the order of insertion. Scopes and namespaces are dicts too. */
#ifndef RN_TEMPLATE_DICT_H
#define RN_TEMPLATE_DICT_H

#include "pipeline/text/template/value.h"

typedef struct {
    jinja_value key;
    jinja_value value;
    uint32_t hash;
    uint32_t next; /* in its bucket, counted from 1; 0 ends the chain */
} jinja_entry;

/* All zeros is empty. */
struct jinja_dict {
    jinja_entry *entries;
    uint32_t *buckets; /* as many as there is room for entries */
    size_t count;
    size_t capacity;
};

static inline jinja_value jinja_dict_value(jinja_dict *dict)
{
    return (jinja_value){JINJA_DICT, .dict = dict};
}

/* Lists, dicts and views cannot be keys, and make the functions below fail. */
bool rn_jinja_can_be_key(jinja_job *job, jinja_value value);

/* JINJA_ABSENT if the key is not there. */
jinja_value rn_jinja_dict_get(jinja_job *job, const jinja_dict *dict, jinja_value key);

void rn_jinja_dict_set(jinja_job *job, jinja_dict *dict, jinja_value key, jinja_value value);
void rn_jinja_dict_update(jinja_job *job, jinja_dict *dict, const jinja_dict *more);

/* Keeps the memory for new entries. */
void rn_jinja_dict_clear(jinja_dict *dict);

/* Tuples of a key and its value. */
jinja_list rn_jinja_dict_items(jinja_job *job, const jinja_dict *dict);

#endif
