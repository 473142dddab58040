/* Writing shortcuts, and checking them against the files as they are now. */
#include "compiler/cache/shortcut.h"

#include "compiler/cache/folder.h"
#include "compiler/source/options.h"

#include <string.h>

#define STALE() RN_FAIL(RN_IO_ERROR, "the shortcut is stale")

/* FAT keeps dates to two seconds. */
static const int64_t settling_ns = 2000000000;

/* Each data file follows as its identity and its location, which ends in a NUL. The last is first.
 */
typedef struct {
    rn_digest checksum; /* of the shortcut's name, and of all that follows */
    rn_digest key;
    uint64_t data_file_count;
} shortcut_header;

static rn_digest identity_of(const rn_file_info *info)
{
    const uint64_t facts[] = {info->device, info->number, info->size, (uint64_t)info->modified_ns,
                              (uint64_t)info->changed_ns};
    rn_digest identity = {0};
    rn_digest_add(&identity, facts, sizeof facts);
    return identity;
}

/* Opening it also shows that the caller may read it. */
static rn_status identify(const char *path, rn_digest *identity)
{
    rn_file file;
    if (!rn_file_open(path, &file)) {
        return STALE();
    }

    rn_file_info info = {0};
    bool is_file = rn_file_describe(file, &info) && info.kind == RN_FILE_REGULAR;
    rn_file_close(file);
    *identity = identity_of(&info);
    return is_file ? RN_OK : STALE();
}

static rn_cache_file file_for(const rn_cache_request *request, rn_digest start, rn_digest model)
{
    rn_digest_add(&start, &model, sizeof model);
    return (rn_cache_file){request->options->cache_folder, start,
                           request->path != NULL ? "file" : "bytes"};
}

static rn_digest checksum_of(rn_digest name, rn_mapping shortcut)
{
    rn_digest_add(&name, shortcut.bytes + sizeof name, shortcut.size - sizeof name);
    return name;
}

/* Takes one data file from the start of `rest`. */
static rn_status check_data_file(const rn_cache_request *request, rn_mapping *rest,
                                 char real_path[RN_PATH_CAPACITY])
{
    rn_digest identity;
    if (rest->size <= sizeof identity || rest->bytes[rest->size - 1] != '\0') {
        return STALE();
    }

    const char *location = (const char *)rest->bytes + sizeof identity;
    RN_TRY(request->locate(request->user, location, real_path));
    RN_TRY(identify(real_path, &identity));
    if (memcmp(&identity, rest->bytes, sizeof identity) != 0) {
        return STALE();
    }

    size_t size = sizeof identity + strlen(location) + 1;
    *rest = (rn_mapping){rest->bytes + size, rest->size - size};
    return RN_OK;
}

static rn_status check_files(const rn_cache_request *request, rn_mapping shortcut, rn_arena *arena,
                             rn_file_list *files)
{
    const shortcut_header *header = (const shortcut_header *)shortcut.bytes;
    size_t own_count = request->path != NULL;
    files->count = own_count + (size_t)header->data_file_count;
    files->paths = RN_ARENA_NEW(arena, const char *, rn_size_add(files->count, 1));
    if (files->paths == NULL) {
        return RN_FAIL_MEMORY();
    }
    files->paths[0] = request->path;

    rn_mapping rest = {shortcut.bytes + sizeof *header, shortcut.size - sizeof *header};
    for (size_t i = files->count; i-- > own_count;) {
        char real_path[RN_PATH_CAPACITY];
        RN_TRY(check_data_file(request, &rest, real_path));
        files->paths[i] = rn_arena_copy_string(arena, real_path);
        if (files->paths[i] == NULL) {
            return RN_FAIL_MEMORY();
        }
    }
    return RN_OK;
}

rn_status rn_shortcut_follow(rn_cache_request *request, rn_digest *key, rn_arena *arena,
                             rn_file_list *files)
{
    rn_digest model = {0};
    if (request->path != NULL) {
        RN_TRY(identify(request->path, &model));
    } else {
        rn_digest_add(&model, request->bytes.bytes, request->bytes.size);
        request->of_bytes = model;
    }

    rn_cache_file file = file_for(request, *key, model);
    rn_mapping shortcut;
    rn_file_info info;
    RN_TRY(rn_cache_file_map(file, sizeof(shortcut_header), &shortcut, &info));

    const shortcut_header *header = (const shortcut_header *)shortcut.bytes;
    bool is_whole = rn_digest_equal(header->checksum, checksum_of(file.name, shortcut));
    rn_status status = is_whole ? check_files(request, shortcut, arena, files) : STALE();
    *key = header->key;
    rn_mapping_close(&shortcut);
    return status;
}

static bool has_settled(const rn_cache_request *request, const rn_source_file *file)
{
    int64_t latest = RN_MAX(file->info.changed_ns, file->info.modified_ns);
    return file->path == NULL || latest < request->start_ns - settling_ns;
}

/* Fills in all but the header's digests, and returns the size. `header` may be NULL. */
static size_t list_data_files(const rn_source *source, shortcut_header *header)
{
    size_t size = sizeof *header;
    for (const rn_source_file *file = source->files; file != NULL; file = file->next) {
        if (file->location == NULL) {
            continue;
        }

        rn_digest identity = identity_of(&file->info);
        size_t length = strlen(file->location) + 1;
        if (header != NULL) {
            header->data_file_count++;
            memcpy((char *)header + size, &identity, sizeof identity);
            memcpy((char *)header + size + sizeof identity, file->location, length);
        }
        size += sizeof identity + length;
    }
    return size;
}

static rn_status fill_draft(const rn_file_draft *draft, void *user)
{
    const rn_mapping *shortcut = user;
    return rn_file_draft_write(draft, shortcut->bytes, shortcut->size) ? RN_OK : RN_IO_ERROR;
}

static rn_status write_shortcut(rn_cache_file file, const rn_source *source, rn_digest key)
{
    size_t size = list_data_files(source, NULL);
    shortcut_header *header = rn_allocate(&source->arena.allocator, size);
    if (header == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_mapping shortcut = {(const unsigned char *)header, size};
    *header = (shortcut_header){.key = key};
    list_data_files(source, header);
    header->checksum = checksum_of(file.name, shortcut);

    rn_status status = rn_cache_file_write(file, rn_file_time_now(), fill_draft, &shortcut);
    rn_release(&source->arena.allocator, header);
    return status;
}

void rn_shortcut_leave(const rn_cache_request *request, rn_digest start, const rn_source *source,
                       rn_digest key)
{
    bool is_sound = request->locate != NULL && !source->has_aliases;
    rn_digest model = request->of_bytes;

    for (const rn_source_file *file = source->files; file != NULL; file = file->next) {
        is_sound &= has_settled(request, file);
        if (file->path != NULL && file->location == NULL) {
            model = identity_of(&file->info);
        }
    }

    /* Without one, a load reads the files and still finds the entry. */
    if (is_sound) {
        rn_status status = write_shortcut(file_for(request, start, model), source, key);
        (void)status;
    }
}
