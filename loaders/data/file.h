/* Reading files whole. Messages name the path. */
#ifndef LOADERS_DATA_FILE_H
#define LOADERS_DATA_FILE_H

#include "loaders/base/whole_file.h"

#include <stdbool.h>

#define FILE_STANDARD_STREAM "-"

/* Whether `path` ends with `extension`, such as ".npy", in either case. */
bool file_has_extension(const char *path, const char *extension);

bool file_exists(const char *path);
bool file_is_folder(const char *path);

/* A NUL follows the contents, and is not counted in their size. */
bool file_read(const char *path, byte_buffer *contents);

/* The same, but a longer file is a failure. The path "-" is standard input. */
bool file_read_up_to(const char *path, size_t limit_mib, byte_buffer *contents);

#endif
