/* Appends to a text and to its origins. */
#include "pipeline/text/tokenizer/traced_text.h"

#include "loaders/base/try.h"

#include <stdlib.h>
#include <string.h>

enum {
    MIN_BLOCK_BYTES = 512
};

void *rn_block_reserve(growing_block *block, size_t count, size_t item_size)
{
    size_t size = 0;
    if (__builtin_mul_overflow(count, item_size, &size) || size > SIZE_MAX / 2) {
        return NULL;
    }
    if (block->data && size <= block->size) {
        return block->data;
    }

    size += size / 2 + MIN_BLOCK_BYTES;
    void *data = realloc(block->data, size);
    if (data) {
        *block = (growing_block){data, size};
    }
    return data;
}

void rn_traced_free(traced_text *text)
{
    free(text->bytes.data);
    free(text->origins.data);
}

/* Returns where the origins of the bytes go, or NULL if there are none to write. */
static byte_range *append_bytes(traced_text *text, rn_string bytes)
{
    if (text->status != RN_OK || bytes.length == 0) {
        return NULL;
    }
    if (bytes.length > text->allowance) {
        text->status = RN_LIMIT;
        return NULL;
    }

    size_t start = text->length;
    size_t end = start + bytes.length;
    char *target = rn_block_reserve(&text->bytes, end, 1);
    byte_range *origins =
        text->is_traced ? rn_block_reserve(&text->origins, end, sizeof *origins) : NULL;
    if (!target || (text->is_traced && !origins)) {
        text->status = RN_OUT_OF_MEMORY;
        return NULL;
    }

    memcpy(target + start, bytes.bytes, bytes.length);
    text->length = end;
    text->allowance -= bytes.length;
    return origins ? origins + start : NULL;
}

void rn_traced_copy(traced_text *text, text_view source)
{
    byte_range *origins = append_bytes(text, string_of_view(source));
    if (origins) {
        memcpy(origins, source.origins, source.length * sizeof *origins);
    }
}

void rn_traced_write(traced_text *text, rn_string bytes, byte_range origin)
{
    byte_range *origins = append_bytes(text, bytes);
    for (size_t i = 0; origins && i < bytes.length; i++) {
        origins[i] = origin;
    }
}

rn_status rn_traced_check(const traced_text *text)
{
    if (text->status == RN_LIMIT) {
        return STATUS_FAIL(RN_LIMIT, "the tokenizer's rules make this text grow past the limit");
    }
    return text->status == RN_OK ? RN_OK : STATUS_FAIL_MEMORY();
}

text_view rn_traced_view(const traced_text *text)
{
    return (text_view){text->bytes.data ? text->bytes.data : "", text->length, text->origins.data};
}
