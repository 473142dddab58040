/* Files in memory. */
#include "runtime/base/mapping.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static rn_status refuse_change(void)
{
    return RN_FAIL(RN_IO_ERROR,
                   "the file changed while it was read; load it again once it is written");
}

static rn_status read_all(int descriptor, const struct stat *before, unsigned char *bytes)
{
    for (off_t done = 0; done < before->st_size;) {
        ssize_t count = read(descriptor, bytes + done, (size_t)(before->st_size - done));
        if (count > 0) {
            done += count;
        } else if (count == 0) {
            return refuse_change();
        } else if (errno != EINTR) {
            return RN_FAIL(RN_IO_ERROR, "%s", strerror(errno));
        }
    }

    struct stat after;
    bool is_same = fstat(descriptor, &after) == 0 && after.st_size == before->st_size &&
                   after.st_mtim.tv_sec == before->st_mtim.tv_sec &&
                   after.st_mtim.tv_nsec == before->st_mtim.tv_nsec;
    return is_same ? RN_OK : refuse_change();
}

static rn_status copy_file(int descriptor, const struct stat *file, rn_mapping *mapping)
{
    size_t size = (size_t)file->st_size;
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (bytes == MAP_FAILED) {
        rn_note_shortage(size, 0);
        return RN_FAIL_MEMORY();
    }

    /* Huge pages fill faster. Left on, the system would fill in the pages that are evicted. */
    madvise(bytes, size, MADV_HUGEPAGE);
    rn_status status = read_all(descriptor, file, bytes);
    madvise(bytes, size, MADV_NOHUGEPAGE);

    if (status != RN_OK) {
        munmap(bytes, size);
        return status;
    }
    *mapping = (rn_mapping){bytes, size};
    return RN_OK;
}

static rn_status map_file(int descriptor, const struct stat *file, rn_mapping *mapping)
{
    void *bytes = mmap(NULL, (size_t)file->st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    if (bytes == MAP_FAILED) {
        return RN_FAIL(RN_IO_ERROR, "cannot map the file: %s", strerror(errno));
    }

    *mapping = (rn_mapping){bytes, (size_t)file->st_size};
    return RN_OK;
}

static rn_status take_in(int descriptor, const rn_allocator *payer, rn_mapping *mapping)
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
    if (payer == NULL) {
        return map_file(descriptor, &file, mapping);
    }

    RN_TRY(rn_allocator_charge(payer, (size_t)file.st_size));
    rn_status status = copy_file(descriptor, &file, mapping);
    if (status != RN_OK) {
        rn_allocator_refund(payer, (size_t)file.st_size);
    }
    return status;
}

/* Without a payer, the file is mapped. */
static rn_status open_file(const char *path, const rn_allocator *payer, rn_mapping *mapping)
{
    *mapping = (rn_mapping){0};

    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0) {
        return RN_FAIL(RN_IO_ERROR, "%s", strerror(errno));
    }

    rn_status status = take_in(descriptor, payer, mapping);
    close(descriptor);
    return status;
}

rn_status rn_mapping_open(const char *path, rn_mapping *mapping)
{
    return open_file(path, NULL, mapping);
}

rn_status rn_mapping_read(const char *path, const rn_allocator *payer, rn_mapping *mapping)
{
    return open_file(path, payer, mapping);
}

void rn_mapping_close(rn_mapping *mapping)
{
    if (mapping->bytes != NULL) {
        munmap((void *)mapping->bytes, mapping->size);
    }
    *mapping = (rn_mapping){0};
}

rn_mapping rn_mapping_whole_pages(rn_mapping part)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t skipped = -(uintptr_t)part.bytes % page;
    if (part.size < skipped + page) {
        return (rn_mapping){0};
    }
    return (rn_mapping){part.bytes + skipped, (part.size - skipped) / page * page};
}

void rn_mapping_evict(rn_mapping pages)
{
    if (pages.size > 0) {
        madvise((void *)pages.bytes, pages.size, MADV_DONTNEED);
    }
}
