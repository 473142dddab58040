/* Doubles a buffer's room as it fills. */
#include "pipeline/table/buffer.h"

#include <stdlib.h>

static bool make_room(table_buffer *buffer, size_t count)
{
    if (count < buffer->capacity - buffer->length) {
        return true;
    }
    if (count >= SIZE_MAX / 2 - buffer->length) {
        return false;
    }

    size_t capacity = 2 * (buffer->length + count + 1);
    char *grown = realloc(buffer->bytes, capacity);
    if (grown == NULL) {
        return false;
    }
    buffer->bytes = grown;
    buffer->capacity = capacity;
    return true;
}

void rn_table_append(table_buffer *buffer, const void *bytes, size_t count)
{
    buffer->has_failed = buffer->has_failed || !make_room(buffer, count);
    if (buffer->has_failed) {
        return;
    }

    if (count > 0) {
        memcpy(buffer->bytes + buffer->length, bytes, count);
    }
    buffer->length += count;
    buffer->bytes[buffer->length] = '\0';
}
