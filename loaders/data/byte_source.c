/* Reads a file at any offset, and a pipe as it arrives. */
#include "loaders/data/byte_source.h"

#include "loaders/data/failure.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_HEAD_BYTES = 64 << 20
};

bool byte_source_was_interrupted(const byte_source *source)
{
    return source->is_pipe && inputs_are_interrupted();
}

bool byte_source_open(const char *path, byte_source *source)
{
    *source = (byte_source){.path = path, .is_keeping = true};
    TRY(input_open(path, &source->input, &source->size) || FAIL("%s", strerror(errno)));

    source->is_pipe = source->input.is_pipe;
    return true;
}

void byte_source_close(byte_source *source)
{
    input_close(source->input);
    free(source->head.data);
}

void byte_source_stop_keeping(byte_source *source)
{
    source->is_keeping = false;
}

/* Failure leaves errno set. */
static bool keep(byte_source *source, const void *bytes, size_t count)
{
    size_t size = source->head.size + count;
    if (size > MAX_HEAD_BYTES) {
        errno = EFBIG;
        return false;
    }

    if (size > source->head_capacity) {
        char *grown = realloc(source->head.data, 2 * size);
        TRY(grown);
        source->head.data = grown;
        source->head_capacity = 2 * size;
    }

    memcpy(source->head.data + source->head.size, bytes, count);
    source->head.size = size;
    return true;
}

static ptrdiff_t read_pipe(byte_source *source, int64_t offset, void *bytes, size_t size)
{
    if ((size_t)offset < source->head.size) {
        size_t left = source->head.size - (size_t)offset;
        size = size < left ? size : left;
        memcpy(bytes, source->head.data + offset, size);
        return (ptrdiff_t)size;
    }

    ptrdiff_t count = offset == source->consumed ? input_read_next(source->input, bytes, size) : 0;
    if (count <= 0) {
        return count;
    }

    source->consumed += count;
    return !source->is_keeping || keep(source, bytes, (size_t)count) ? count : -1;
}

size_t byte_source_read_some(byte_source *source, int64_t offset, void *bytes, size_t size)
{
    if (source->error != 0 || offset < 0 || (!source->is_pipe && offset >= source->size)) {
        return 0;
    }

    ptrdiff_t count = source->is_pipe ? read_pipe(source, offset, bytes, size)
                                      : input_read_at(source->input, offset, bytes, size);
    if (count < 0) {
        source->error = errno;
        return 0;
    }
    return (size_t)count;
}

size_t byte_source_read(byte_source *source, int64_t offset, void *bytes, size_t size)
{
    size_t count = 0;
    for (size_t more = 1; count < size && more > 0; count += more) {
        more = byte_source_read_some(source, offset + (int64_t)count, (char *)bytes + count,
                                     size - count);
    }
    return count;
}
