/* Changing case by Unicode's rules for single characters. The tables are utf8proc's. */
#ifndef RN_TEXT_LETTER_CASE_H
#define RN_TEXT_LETTER_CASE_H

#include "runnel/tensor.h"
#include "runtime/base/arena.h"

typedef enum {
    RN_KEEP_CASE,
    RN_LOWER_CASE,
    RN_UPPER_CASE,
} rn_case_change;

/* Loads utf8proc on first use. It must have succeeded before a case is changed. */
RN_MUST_CHECK rn_status rn_case_require(void);

/* Replaces `text` with a string in `arena`, unless the case is kept. Fails if it is not UTF-8. */
RN_MUST_CHECK rn_status rn_case_apply(rn_string *text, rn_case_change change, rn_arena *arena);

#endif
