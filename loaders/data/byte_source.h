/* The bytes of a file or a pipe, by their offsets, so that several readers can try their start. */
#ifndef LOADERS_DATA_BYTE_SOURCE_H
#define LOADERS_DATA_BYTE_SOURCE_H

#include "loaders/data/file.h"
#include "loaders/data/os/input.h"

#include <stdint.h>

typedef struct {
    const char *path;
    input_file input;
    bool is_pipe; /* or anything else that is not a regular file */
    int error;    /* the errno of a read that failed, or 0 */

    int64_t size; /* of a file: from where standard input stood, if it is that */

    int64_t consumed; /* of a pipe */
    byte_buffer head; /* of a pipe: what it gave until byte_source_stop_keeping */
    size_t head_capacity;
    bool is_keeping;
} byte_source;

/* Borrows `path`, which is "-" for standard input. Close the source even if this fails. */
bool byte_source_open(const char *path, byte_source *source);
void byte_source_close(byte_source *source);

/*
 * Gives up to `size` bytes as soon as there are any, and none at the end or after an error. A pipe
 * has only its head, and the bytes that come next.
 */
size_t byte_source_read_some(byte_source *source, int64_t offset, void *bytes, size_t size);

/* The same, but it waits for all of them. */
size_t byte_source_read(byte_source *source, int64_t offset, void *bytes, size_t size);

/* Stops a pipe's head from growing, once no reader will go back. */
void byte_source_stop_keeping(byte_source *source);

/* Whether inputs_interrupt is why the source ended. */
bool byte_source_was_interrupted(const byte_source *source);

#endif
