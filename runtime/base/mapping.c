/* Files mapped into memory. */
#include "runtime/base/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static rn_status map_descriptor(int descriptor, rn_mapping *mapping)
{
    struct stat file;
    if (fstat(descriptor, &file) != 0) {
        return RN_FAIL(RN_IO_ERROR, "%s", strerror(errno));
    }
    if (!S_ISREG(file.st_mode)) {
        const char *kind = S_ISDIR(file.st_mode) ? "a folder" : "a pipe or a device";
        return RN_FAIL(RN_IO_ERROR, "this is %s, not a file", kind);
    }
    if (file.st_size == 0) {
        return RN_OK;
    }

    void *bytes = mmap(NULL, (size_t)file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED) {
        return RN_FAIL(RN_IO_ERROR, "cannot map the file: %s", strerror(errno));
    }

    *mapping = (rn_mapping){bytes, (size_t)file.st_size};
    return RN_OK;
}

rn_status rn_mapping_open(const char *path, rn_mapping *mapping)
{
    *mapping = (rn_mapping){0};

    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return RN_FAIL(RN_IO_ERROR, "%s", strerror(errno));
    }

    rn_status status = map_descriptor(descriptor, mapping);
    close(descriptor);
    return status;
}

void rn_mapping_close(rn_mapping *mapping)
{
    if (mapping->bytes != NULL) {
        munmap((void *)mapping->bytes, mapping->size);
    }
    *mapping = (rn_mapping){0};
}

void rn_mapping_evict(const rn_mapping *mapping, const void *bytes, size_t size)
{
    size_t offset = (uintptr_t)bytes - (uintptr_t)mapping->bytes;
    if (offset >= mapping->size || size > mapping->size - offset) {
        return;
    }

    size_t into_page = offset % (size_t)sysconf(_SC_PAGESIZE);
    madvise((void *)(mapping->bytes + offset - into_page), into_page + size, MADV_DONTNEED);
}
