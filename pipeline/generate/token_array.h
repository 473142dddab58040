/* A list of tokens that grows. */
#ifndef RN_GENERATE_TOKEN_ARRAY_H
#define RN_GENERATE_TOKEN_ARRAY_H

#include "runnel/card_sections.h"
#include "runnel/status.h"

/* All zeros is empty. Its holder frees the ids. */
typedef struct {
    int64_t *ids;
    size_t count;
    size_t capacity;
} token_array;

/* Makes room for `count` tokens in all, after which appending up to that many cannot fail. */
rn_status rn_token_array_reserve(token_array *array, size_t count);
rn_status rn_token_array_append(token_array *array, rn_token_list tokens);

static inline rn_token_list token_array_list(const token_array *array)
{
    return (rn_token_list){array->ids, array->count};
}

static inline bool token_list_has(rn_token_list list, int64_t id)
{
    for (size_t i = 0; i < list.count; i++) {
        if (list.ids[i] == id) {
            return true;
        }
    }
    return false;
}

#endif
