/* The memory and the files that a model's description holds on to. */
#include "compiler/source/source.h"

#include "compiler/source/options.h"

rn_status rn_source_create(const rn_options *options, rn_source **source)
{
    rn_arena arena = {0};
    *source = NULL;
    RN_TRY(rn_options_open_allocator(options, &arena.allocator));

    *source = RN_ARENA_NEW(&arena, rn_source, 1);
    if (*source == NULL) {
        rn_allocator_close_budget(&arena.allocator);
        return RN_FAIL_MEMORY();
    }

    (*source)->arena = arena;
    (*source)->maps_files = options != NULL && options->maps_files;
    return RN_OK;
}

void rn_source_free(rn_source *source)
{
    if (source == NULL) {
        return;
    }

    for (rn_source_file *file = source->files; file != NULL; file = file->next) {
        rn_mapping_close(&file->mapping);
    }
    rn_mapping_close(&source->entry);

    rn_arena arena = source->arena;
    rn_arena_release(&arena);
    rn_allocator_close_budget(&arena.allocator);
}

static void list_file(rn_source *source, rn_source_file *file)
{
    file->next = source->files;
    source->files = file;
    source->stored_bytes += file->mapping.size;
}

rn_status rn_source_add_file(rn_source *source, const char *path, const char *location,
                             rn_mapping *mapping)
{
    rn_source_file *file = RN_ARENA_NEW(&source->arena, rn_source_file, 1);
    const char *kept_path = rn_arena_copy_string(&source->arena, path);
    if (file == NULL || kept_path == NULL) {
        return RN_FAIL_MEMORY();
    }

    if (source->maps_files) {
        RN_TRY(rn_mapping_open(path, &file->mapping, &file->info));
    } else {
        RN_TRY(rn_mapping_read(path, &source->arena.allocator, &file->mapping, &file->info));
    }

    file->path = kept_path;
    file->location = location;
    list_file(source, file);
    *mapping = file->mapping;
    return RN_OK;
}

rn_status rn_source_list_files(rn_source *source, const char ***paths, size_t *count)
{
    *count = 0;
    for (const rn_source_file *file = source->files; file != NULL; file = file->next) {
        *count += file->path != NULL;
    }

    *paths = RN_ARENA_NEW(&source->arena, const char *, *count);
    if (*paths == NULL) {
        return RN_FAIL_MEMORY();
    }

    size_t index = *count;
    for (const rn_source_file *file = source->files; file != NULL; file = file->next) {
        if (file->path != NULL) {
            (*paths)[--index] = file->path;
        }
    }
    return RN_OK;
}

rn_status rn_source_add_copy(rn_source *source, rn_mapping *bytes)
{
    rn_source_file *file = RN_ARENA_NEW(&source->arena, rn_source_file, 1);
    if (file == NULL) {
        return RN_FAIL_MEMORY();
    }

    RN_TRY(rn_mapping_copy(*bytes, &source->arena.allocator, &file->mapping));
    source->maps_files = false;
    list_file(source, file);
    *bytes = file->mapping;
    return RN_OK;
}

void rn_source_evict(const rn_source *source)
{
    if (!source->maps_files) {
        return;
    }
    for (const rn_source_file *file = source->files; file != NULL; file = file->next) {
        rn_mapping_evict(file->mapping);
    }
}

void rn_source_discard(const rn_source *source, rn_mapping part)
{
    rn_mapping pages = rn_mapping_whole_pages(part);
    rn_mapping_evict(pages);
    rn_allocator_refund(&source->arena.allocator, pages.size);
}

rn_status rn_source_reclaim(const rn_source *source, rn_mapping part)
{
    return rn_allocator_charge(&source->arena.allocator, rn_mapping_whole_pages(part).size);
}
