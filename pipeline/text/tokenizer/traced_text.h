/* Text that remembers, for each of its bytes, which bytes of the caller's text it stands for. */
#ifndef RN_TOKENIZER_TRACED_TEXT_H
#define RN_TOKENIZER_TRACED_TEXT_H

#include "runnel/status.h"
#include "runnel/tensor.h"

#include <stdbool.h>

typedef struct {
    uint32_t start;
    uint32_t end;
} byte_range;

/* Valid UTF-8 that belongs to something else. `origins` is NULL when nobody needs them. */
typedef struct {
    const char *bytes;
    size_t length;
    const byte_range *origins;
} text_view;

static inline text_view view_of_string(rn_string string)
{
    return (text_view){string.bytes, string.length, NULL};
}

static inline rn_string string_of_view(text_view text)
{
    return (rn_string){text.bytes, text.length};
}

static inline text_view slice_of(text_view text, size_t start, size_t end)
{
    return (text_view){text.bytes + start, end - start, text.origins ? text.origins + start : NULL};
}

static inline byte_range origin_at(text_view text, size_t position)
{
    return text.origins ? text.origins[position] : (byte_range){0};
}

/* What is inserted stands for the character before it, and at the start for nothing. */
static inline byte_range origin_before(text_view text, size_t position)
{
    if (position > 0) {
        return origin_at(text, position - 1);
    }
    uint32_t start = origin_at(text, 0).start;
    return (byte_range){start, start};
}

/* Memory from malloc that only grows. All zeros is empty, and its holder frees `data`. */
typedef struct {
    void *data;
    size_t size;
} growing_block;

/* Keeps the contents. Returns NULL, and leaves the block as it was, when memory runs out. */
void *rn_block_reserve(growing_block *block, size_t count, size_t item_size);

/*
 * A text that is being written. After a failure, writing does nothing, so it is enough to ask
 * rn_traced_check at the end.
 */
typedef struct {
    growing_block bytes;
    growing_block origins;
    size_t length;
    bool is_traced;
    uint64_t allowance; /* the bytes that may still be written; emptying the text adds none */
    rn_status status;
} traced_text;

void rn_traced_free(traced_text *text);

/* Appends a view with its own origins. */
void rn_traced_copy(traced_text *text, text_view source);

/* Appends bytes that all stand for `origin`. */
void rn_traced_write(traced_text *text, rn_string bytes, byte_range origin);

/* The first failure, with a message. */
rn_status rn_traced_check(const traced_text *text);

/* Valid until the next write. Its bytes are never NULL. */
text_view rn_traced_view(const traced_text *text);

#endif
