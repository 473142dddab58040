/* A stream that is written in order to be had as bytes. */
#ifndef LOADERS_DATA_OS_MEMORY_STREAM_H
#define LOADERS_DATA_OS_MEMORY_STREAM_H

#include "loaders/base/whole_file.h"

#include <stdbool.h>
#include <stdio.h>

/* NULL on failure. The empty `contents` must stay where they are until the stream is closed. */
FILE *memory_stream_open(byte_buffer *contents);

/* Fills those contents, which the caller frees whether or not this succeeds. */
bool memory_stream_close(FILE *stream, byte_buffer *contents);

#endif
