/* Building text in a caller's buffer, as a chain of snprintf calls would in the "C" locale. */
#ifndef RN_BASE_TEXT_H
#define RN_BASE_TEXT_H

#include "runtime/base/status.h"

#include <stdarg.h>
#include <stddef.h>

/* What does not fit is dropped but still counted, and the buffer always ends in a NUL. */
typedef struct rn_text {
    char *buffer;
    size_t capacity;
    size_t length;
} rn_text;

/* `buffer` may be NULL when `capacity` is 0. */
rn_text rn_text_over(char *buffer, size_t capacity);

void rn_text_append(rn_text *text, const char *format, ...) RN_PRINTF(2);
void rn_text_append_list(rn_text *text, const char *format, va_list arguments);

/* Appends a quoted JSON string. Bytes that are not UTF-8 become U+FFFD. */
void rn_text_append_json(rn_text *text, const char *string);

#endif
