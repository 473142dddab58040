/* Files in memory. */
#include "runtime/base/mapping.h"

#include "runtime/os/file.h"
#include "runtime/os/pages.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

static rn_status read_all(rn_file file, const rn_file_info *before, unsigned char *bytes)
{
    size_t count = 0;
    if (!rn_file_read(file, bytes, (size_t)before->size, &count)) {
        return RN_FAIL(RN_IO_ERROR, "%s", strerror(errno));
    }

    rn_file_info after;
    if (count != before->size || !rn_file_describe(file, &after) || after.size != before->size ||
        after.modified_ns != before->modified_ns) {
        return RN_FAIL(RN_IO_ERROR,
                       "the file changed while it was read; load it again once it is written");
    }
    return RN_OK;
}

static rn_status copy_file(rn_file file, const rn_file_info *info, size_t size, rn_mapping *mapping)
{
    void *bytes = rn_pages_allocate(size);
    if (bytes == NULL) {
        rn_note_shortage(size, 0);
        return RN_FAIL_MEMORY();
    }

    /* Huge pages fill faster. Left on, the system would fill in the pages that are evicted. */
    rn_pages_advise(bytes, size, RN_PAGES_HUGE);
    rn_status status = read_all(file, info, bytes);
    rn_pages_advise(bytes, size, RN_PAGES_SMALL);

    if (status != RN_OK) {
        rn_pages_free(bytes, size);
        return status;
    }
    *mapping = (rn_mapping){bytes, size};
    return RN_OK;
}

static rn_status map_file(rn_file file, size_t size, rn_mapping *mapping)
{
    const void *bytes = rn_file_map(file, size);
    if (bytes == NULL) {
        return RN_FAIL(RN_IO_ERROR, "cannot map the file: %s", strerror(errno));
    }

    *mapping = (rn_mapping){bytes, size};
    return RN_OK;
}

static rn_status take_in(rn_file file, const rn_allocator *payer, rn_mapping *mapping,
                         rn_file_info *info)
{
    if (!rn_file_describe(file, info)) {
        return RN_FAIL(RN_IO_ERROR, "%s", strerror(errno));
    }
    if (info->kind != RN_FILE_REGULAR) {
        const char *kind = info->kind == RN_FILE_FOLDER ? "a folder" : "a pipe or a device";
        return RN_FAIL(RN_IO_ERROR, "this is %s, not a file", kind);
    }

    if (info->size > PTRDIFF_MAX) {
        return RN_FAIL(RN_LIMIT, "the file's %" PRIu64 " bytes are too many to address",
                       info->size);
    }

    size_t size = (size_t)info->size;
    if (size == 0) {
        return RN_OK;
    }
    if (payer == NULL) {
        return map_file(file, size, mapping);
    }

    RN_TRY(rn_allocator_charge(payer, size));
    rn_status status = copy_file(file, info, size, mapping);
    if (status != RN_OK) {
        rn_allocator_refund(payer, size);
    }
    return status;
}

/* Without a payer, the file is mapped. */
static rn_status open_file(const char *path, const rn_allocator *payer, rn_mapping *mapping,
                           rn_file_info *info)
{
    *mapping = (rn_mapping){0};

    rn_file file;
    if (!rn_file_open(path, &file)) {
        return RN_FAIL(RN_IO_ERROR, "%s", strerror(errno));
    }

    rn_status status = take_in(file, payer, mapping, info);
    rn_file_close(file);
    return status;
}

rn_status rn_mapping_open(const char *path, rn_mapping *mapping, rn_file_info *info)
{
    return open_file(path, NULL, mapping, info);
}

rn_status rn_mapping_read(const char *path, const rn_allocator *payer, rn_mapping *mapping,
                          rn_file_info *info)
{
    return open_file(path, payer, mapping, info);
}

rn_status rn_mapping_copy(rn_mapping original, const rn_allocator *payer, rn_mapping *mapping)
{
    RN_TRY(rn_allocator_charge(payer, original.size));

    void *bytes = rn_pages_allocate(original.size);
    if (bytes == NULL) {
        rn_allocator_refund(payer, original.size);
        rn_note_shortage(original.size, 0);
        return RN_FAIL_MEMORY();
    }

    rn_pages_advise(bytes, original.size, RN_PAGES_SMALL);
    *mapping = (rn_mapping){memcpy(bytes, original.bytes, original.size), original.size};
    return RN_OK;
}

void rn_mapping_close(rn_mapping *mapping)
{
    if (mapping->bytes != NULL) {
        rn_pages_free((void *)mapping->bytes, mapping->size);
    }
    *mapping = (rn_mapping){0};
}

rn_mapping rn_mapping_whole_pages(rn_mapping part)
{
    size_t page = rn_page_size();
    size_t skipped = -(uintptr_t)part.bytes % page;
    if (part.size < skipped + page) {
        return (rn_mapping){0};
    }
    return (rn_mapping){part.bytes + skipped, (part.size - skipped) / page * page};
}

void rn_mapping_evict(rn_mapping pages)
{
    if (pages.size > 0) {
        rn_pages_advise((void *)pages.bytes, pages.size, RN_PAGES_EVICT);
    }
}
