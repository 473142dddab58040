/* Reads files whole. */
#include "loaders/data/file.h"

#include "loaders/data/failure.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MIB_BITS = 20
};

bool file_has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool file_exists(const char *path)
{
    return access(path, F_OK) == 0;
}

/* Goes by the end of the stream rather than by its size, which a pipe does not have. */
static bool read_to_end(FILE *file, size_t limit, byte_buffer *contents)
{
    for (size_t capacity = BUFSIZ;; capacity *= 2) {
        /* One byte past the limit is enough to refuse the file. */
        capacity = capacity <= limit ? capacity : limit + 1;

        char *grown = realloc(contents->data, capacity);
        TRY(grown);

        contents->data = grown;
        contents->size += fread(grown + contents->size, 1, capacity - contents->size, file);
        if (contents->size < capacity) {
            grown[contents->size] = '\0';
            return !ferror(file);
        }
        if (contents->size > limit) {
            return true;
        }
    }
}

bool file_read(const char *path, byte_buffer *contents)
{
    return file_read_up_to(path, SIZE_MAX >> MIB_BITS, contents);
}

bool file_read_up_to(const char *path, size_t limit_mib, byte_buffer *contents)
{
    *contents = (byte_buffer){0};

    FILE *file = fopen(strcmp(path, FILE_STANDARD_STREAM) == 0 ? "/dev/stdin" : path, "rb");
    if (!file) {
        return FAIL("%s: %s", path, strerror(errno));
    }

    size_t limit = limit_mib << MIB_BITS;
    struct stat status;
    bool is_too_long = fstat(fileno(file), &status) == 0 && (size_t)status.st_size > limit;

    bool ok =
        is_too_long || read_to_end(file, limit, contents) || FAIL("%s: %s", path, strerror(errno));
    if (is_too_long || contents->size > limit) {
        ok = FAIL("%s is past the limit of %zu MiB for its kind of file", path, limit_mib);
    }

    fclose(file);
    if (!ok) {
        free(contents->data);
        *contents = (byte_buffer){0};
    }
    return ok;
}
