/* Reading files whole. Messages name the path. */
#ifndef LOADERS_DATA_FILE_H
#define LOADERS_DATA_FILE_H

#include <stdbool.h>
#include <stddef.h>

#define FILE_STANDARD_STREAM "-"

/* Bytes from malloc, which their holder frees. */
typedef struct {
    char *data;
    size_t size;
} byte_buffer;

/* Whether `path` ends with `extension`, such as ".npy", in either case. */
bool file_has_extension(const char *path, const char *extension);

bool file_exists(const char *path);

/* A NUL follows the contents, and is not counted in their size. */
bool file_read(const char *path, byte_buffer *contents);

/* The same, but a longer file is a failure. The path "-" is standard input. */
bool file_read_up_to(const char *path, size_t limit_mib, byte_buffer *contents);

#endif
