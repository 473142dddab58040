/* Users' JSON, read with cJSON in such a way that its strings can hold a NUL. */
#ifndef RN_BASE_JSON_TEXT_H
#define RN_BASE_JSON_TEXT_H

#include "runnel/status.h"

#include <cJSON.h>

/*
 * In the tree's strings and keys, a NUL is two bytes that UTF-8 never has. The caller deletes the
 * tree, which is NULL on failure. A fault in the text is RN_BAD_INPUT, with its line.
 */
rn_status rn_json_parse(const char *text, cJSON **tree);

/*
 * The same for what Python may have written: the text is changed so that Infinity is read as such,
 * and NaN as null. Messages count its lines from `first_line`.
 */
rn_status rn_json_parse_python(char *text, size_t first_line, cJSON **tree);

/* That for a file that configures a model. A fault is RN_INVALID_MODEL, with the path. */
rn_status rn_json_read_config(const char *path, size_t limit_mib, cJSON **tree);

/* Turns the hidden NULs of a string back, in place, and returns its length. */
size_t rn_json_restore(char *string);

/*
 * A tree holds each number as a double. This finds how the next one in `*text` is spelled, and
 * moves past it. A walk through the tree meets the numbers in the same order.
 */
const char *rn_json_next_number(const char **text, size_t *length);

/* NULL when the member is absent or null, and when `object` is NULL or no object. */
const cJSON *rn_json_member(const cJSON *object, const char *key);

/* NULL also when the member is not a string. */
const char *rn_json_text(const cJSON *object, const char *key);

#endif
