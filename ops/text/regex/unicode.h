/* Unicode's categories, scripts and cases. The tables are PCRE2's, which is loaded on first use. */
#ifndef RN_OPS_TEXT_REGEX_UNICODE_H
#define RN_OPS_TEXT_REGEX_UNICODE_H

#include "ops/text/regex/char_set.h"
#include "runnel/tensor.h"

typedef struct rn_unicode_cache rn_unicode_cache;

/* Set `arena`, which gets all that is looked up, and zero the rest. */
typedef struct {
    rn_arena *arena;
    rn_unicode_cache *cache;
} rn_unicode;

/* The tidy set that RE2 calls `name`, such as "Lu", "Greek" or "Any"; NULL if it has none. */
RN_MUST_CHECK rn_status rn_unicode_class(rn_unicode *unicode, rn_string name,
                                         const rn_char_set **set);

/* Adds the other cases of all that a tidy set holds, and leaves it tidy. */
RN_MUST_CHECK rn_status rn_unicode_add_cases(rn_unicode *unicode, rn_char_set *set);

#endif
