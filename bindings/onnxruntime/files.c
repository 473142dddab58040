/* Reading and writing whole files. */
#include "bindings/onnxruntime/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Returns what went wrong, or NULL. */
static const char *map(int file, ort_bytes *contents)
{
    struct stat facts;
    if (file < 0 || fstat(file, &facts) != 0) {
        return strerror(errno);
    }
    if (!S_ISREG(facts.st_mode)) {
        return "this is not a regular file";
    }

    size_t size = (size_t)facts.st_size;
    const void *bytes = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0) : "";
    if (bytes == MAP_FAILED) {
        return strerror(errno);
    }
    *contents = (ort_bytes){bytes, size};
    return NULL;
}

OrtStatus *ort_file_open(const char *path, ort_bytes *contents)
{
    *contents = (ort_bytes){0};

    /* Opening a pipe would wait for its writer. */
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    const char *fault = map(file, contents);
    if (file >= 0) {
        close(file);
    }
    return fault == NULL ? NULL : ort_fail(ORT_NO_SUCHFILE, "%s: %s", path, fault);
}

void ort_file_close(ort_bytes contents)
{
    if (contents.size > 0) {
        munmap((void *)contents.at, contents.size);
    }
}

static bool write_to(const char *path, const char *mode, ort_bytes contents)
{
    FILE *file = fopen(path, mode);
    if (file == NULL) {
        return false;
    }

    bool is_written = fwrite(contents.at, 1, contents.size, file) == contents.size;
    return fclose(file) == 0 && is_written;
}

static bool replace(const char *path, ort_bytes contents)
{
    static atomic_uint drafts;

    char *draft = NULL;
    if (asprintf(&draft, "%s.%ld-%u.part", path, (long)getpid(), drafts++) < 0) {
        return false;
    }

    bool is_replaced = write_to(draft, "wbxe", contents) && rename(draft, path) == 0;
    int fault = errno;
    if (!is_replaced) {
        unlink(draft);
    }
    free(draft);
    errno = fault;
    return is_replaced;
}

OrtStatus *ort_file_write(const char *path, ort_bytes contents)
{
    /* A device such as /dev/null is written to, and never replaced. */
    struct stat facts;
    bool is_special = stat(path, &facts) == 0 && !S_ISREG(facts.st_mode);

    if (!(is_special ? write_to(path, "wbe", contents) : replace(path, contents))) {
        return ort_fail(ORT_FAIL, "cannot write %s: %s", path, strerror(errno));
    }
    return NULL;
}

static bool describe_folder(const char *path, struct stat *facts)
{
    char *copy = strdup(path);
    bool is_found = copy != NULL && stat(dirname(copy), facts) == 0;
    free(copy);
    return is_found;
}

bool ort_in_one_folder(const char *path, const char *other_path)
{
    struct stat one;
    struct stat other;
    return describe_folder(path, &one) && describe_folder(other_path, &other) &&
           one.st_dev == other.st_dev && one.st_ino == other.st_ino;
}
