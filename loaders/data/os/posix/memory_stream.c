/* The C library's streams in memory. */
#include "loaders/data/os/memory_stream.h"

FILE *memory_stream_open(byte_buffer *contents)
{
    return open_memstream(&contents->data, &contents->size);
}

bool memory_stream_close(FILE *stream, byte_buffer *contents)
{
    return fclose(stream) == 0 && contents->data;
}
