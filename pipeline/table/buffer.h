/* Bytes that grow. */
#ifndef RN_TABLE_BUFFER_H
#define RN_TABLE_BUFFER_H

#include "loaders/base/try.h"
#include "runnel/tensor.h"

#include <stdbool.h>
#include <string.h>

/*
 * All zeros is empty, and its holder frees the bytes. Once memory has run out, appending does
 * nothing, so a writer need only ask for the status when it is done.
 */
typedef struct {
    char *bytes;
    size_t length;
    size_t capacity;
    bool has_failed;
} table_buffer;

/* A NUL follows the contents, and is not counted in their length. */
void rn_table_append(table_buffer *buffer, const void *bytes, size_t count);

static inline void buffer_append_word(table_buffer *buffer, const char *word)
{
    rn_table_append(buffer, word, strlen(word));
}

static inline rn_status buffer_status(const table_buffer *buffer)
{
    return buffer->has_failed ? STATUS_FAIL_MEMORY() : RN_OK;
}

static inline rn_string buffer_text(const table_buffer *buffer)
{
    return (rn_string){buffer->length > 0 ? buffer->bytes : "", buffer->length};
}

static inline rn_string string_of(const char *word)
{
    return (rn_string){word, strlen(word)};
}

static inline bool strings_are_equal(rn_string left, rn_string right)
{
    return left.length == right.length && memcmp(left.bytes, right.bytes, left.length) == 0;
}

#endif
