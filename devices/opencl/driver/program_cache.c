/* An entry is a file that holds a checksum of the binary, the source with its NUL, and the binary.
 */
#include "devices/opencl/driver/program_cache.h"

#include "devices/opencl/driver/os/cache_folder.h"
#include "runtime/base/table.h"
#include "runtime/base/text.h"
#include "runtime/os/file.h"

#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_ENTRY = 1 << 28
};

bool ocl_cache_is_on(void)
{
    char folder[RN_PATH_CAPACITY];
    return ocl_find_cache_folder(folder);
}

static bool find_entry(const char *source, char path[RN_PATH_CAPACITY])
{
    char folder[RN_PATH_CAPACITY];
    if (!ocl_find_cache_folder(folder)) {
        return false;
    }

    rn_text text = rn_text_over(path, RN_PATH_CAPACITY);
    rn_text_append(&text, "%s/%016" PRIx64 ".program", folder, rn_hash_text(0, source));
    return text.length < RN_PATH_CAPACITY;
}

static bool read_whole(rn_file file, ocl_binary *entry)
{
    rn_file_info info;
    if (!rn_file_describe(file, &info) || info.kind != RN_FILE_REGULAR ||
        info.size > LARGEST_ENTRY) {
        return false;
    }

    entry->bytes = malloc((size_t)info.size + 1);
    return entry->bytes != NULL &&
           rn_file_read(file, entry->bytes, (size_t)info.size, &entry->size);
}

/* Leaves only the binary. A driver may crash on one that is damaged. */
static bool unwrap(const char *source, ocl_binary *entry)
{
    uint64_t checksum = 0;
    size_t start = sizeof checksum + strlen(source) + 1;
    if (entry->size <= start ||
        memcmp(entry->bytes + sizeof checksum, source, strlen(source) + 1) != 0) {
        return false;
    }

    memcpy(&checksum, entry->bytes, sizeof checksum);
    entry->size -= start;
    memmove(entry->bytes, entry->bytes + start, entry->size);
    return checksum == rn_hash(entry->size, entry->bytes, entry->size);
}

bool ocl_cache_read(const char *source, ocl_binary *binary)
{
    char path[RN_PATH_CAPACITY];
    rn_file file;
    if (!find_entry(source, path) || !rn_file_open(path, &file)) {
        return false;
    }

    *binary = (ocl_binary){0};
    bool is_sound = read_whole(file, binary) && unwrap(source, binary);
    rn_file_close(file);
    if (!is_sound) {
        free(binary->bytes);
    }
    return is_sound;
}

void ocl_cache_write(const char *source, ocl_binary binary)
{
    char path[RN_PATH_CAPACITY];
    uint64_t checksum = rn_hash(binary.size, binary.bytes, binary.size);
    size_t start = sizeof checksum + strlen(source) + 1;

    char *entry = find_entry(source, path) ? malloc(start + binary.size) : NULL;
    if (entry != NULL) {
        memcpy(entry, &checksum, sizeof checksum);
        memcpy(entry + sizeof checksum, source, strlen(source) + 1);
        memcpy(entry + start, binary.bytes, binary.size);
        ocl_replace_file(path, entry, start + binary.size);
    }
    free(entry);
}
