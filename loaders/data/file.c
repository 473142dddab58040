/* Reads files whole. */
#include "loaders/data/file.h"

#include "loaders/data/failure.h"
#include "loaders/os/files.h"

#include <stdint.h>
#include <string.h>
#include <strings.h>

bool file_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool file_exists(const char *path)
{
    return rn_path_target(path) != PATH_TO_NOTHING;
}

bool file_is_folder(const char *path)
{
    return rn_path_target(path) == PATH_TO_FOLDER;
}

bool file_read(const char *path, byte_buffer *contents)
{
    return file_read_up_to(path, SIZE_MAX >> MIB_BITS, contents);
}

bool file_read_up_to(const char *path, size_t limit_mib, byte_buffer *contents)
{
    const char *real_path = strcmp(path, FILE_STANDARD_STREAM) == 0 ? RN_STANDARD_INPUT : path;
    return succeeded(rn_read_whole_file(real_path, limit_mib, contents));
}
