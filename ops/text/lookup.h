/* Vocabularies: hash tables from strings or numbers to positions. */
#ifndef RN_TEXT_LOOKUP_H
#define RN_TEXT_LOOKUP_H

#include "runtime/base/members.h"
#include "runtime/base/table.h"
#include "runtime/tensor/indirect.h"

enum {
    RN_NOT_FOUND = -1
};

/* All zeros is an empty one. */
typedef struct {
    rn_table table;
} rn_lookup;

extern const rn_type rn_lookup_type;

/* Copies the key. A key that is there already gets the new position. */
RN_MUST_CHECK rn_status rn_lookup_set(rn_lookup *lookup, rn_arena *arena, rn_string key,
                                      int64_t position);

int64_t rn_lookup_get(const rn_lookup *lookup, rn_string key);

/*
 * The same with the elements of tensors as keys, each standing for its index. Integers match
 * integers and floats match floats, whatever their width, and NaN matches NaN.
 */
RN_MUST_CHECK rn_status rn_lookup_set_elements(rn_lookup *lookup, rn_arena *arena,
                                               const rn_tensor *keys);
int64_t rn_lookup_get_element(const rn_lookup *lookup, const rn_tensor *tensor, size_t index);

#endif
