/* Checking an entry, and making a model of it. */
#include "compiler/cache/described.h"
#include "compiler/cache/entry.h"
#include "compiler/model.h"
#include "ops/registry.h"

#include <string.h>

#define UNSOUND() RN_FAIL(RN_IO_ERROR, "its entry has been changed")

typedef struct {
    rn_mapping file;
    const rn_entry_header *header;
    char *objects; /* a copy of the file up to their end */
    const struct rn_kernels *kernels;
} reader;

static bool is_sound(const rn_entry_header *header, const rn_file_info *info, rn_digest key)
{
    return rn_digest_equal(header->key, key) && header->file_size == info->size &&
           header->modified_ns == info->modified_ns && header->root >= sizeof *header &&
           header->root < header->objects_end &&
           header->objects_end - header->root >= sizeof(rn_entry_root) &&
           header->objects_end <= header->relocations_end &&
           header->relocations_end <= header->file_size &&
           rn_digest_equal(header->checksum, rn_entry_checksum(header));
}

/* NULL for a number that is out of bounds. */
static const void *decode(const reader *entry, rn_relocation_kind kind, uintptr_t number)
{
    switch (kind) {
    case RN_TO_OBJECT:
        return number <= entry->header->objects_end ? entry->objects + number : NULL;
    case RN_TO_BYTES:
        return number <= entry->file.size ? entry->file.bytes + number : NULL;
    case RN_TO_OPERATOR:
        if (number == RN_NO_ID) {
            return &rn_sink_op;
        }
        return number < RN_ID_COUNT ? rn_operator((rn_op_id)number) : NULL;
    default:
        return entry->kernels;
    }
}

static rn_status relocate(reader entry)
{
    size_t objects_end = (size_t)entry.header->objects_end;
    size_t end = (size_t)entry.header->relocations_end;

    for (size_t next = objects_end; next + sizeof(uint32_t) <= end; next += sizeof(uint32_t)) {
        uint32_t relocation = 0;
        memcpy(&relocation, entry.file.bytes + next, sizeof relocation);
        rn_relocation_kind kind = relocation % RN_RELOCATION_KINDS;
        size_t offset = relocation - kind;
        if (offset > objects_end - sizeof(uintptr_t)) {
            return UNSOUND();
        }

        uintptr_t number = 0;
        memcpy(&number, entry.objects + offset, sizeof number);
        const void *target = decode(&entry, kind, number);
        if (target == NULL) {
            return UNSOUND();
        }
        memcpy(entry.objects + offset, (const void *)&target, sizeof target);
    }
    return RN_OK;
}

static rn_status copy_objects(reader *entry, const rn_options *options, rn_arena *arena)
{
    size_t size = (size_t)entry->header->objects_end;
    entry->objects = rn_arena_allocate_loose(arena, size);
    if (entry->objects == NULL) {
        return RN_FAIL_MEMORY();
    }

    memcpy(entry->objects, entry->file.bytes, size);
    RN_TRY(rn_choose_kernels(options, &entry->kernels));
    return relocate(*entry);
}

/* Gives the model what its entry leaves out, and copies of what it changes or frees. */
static rn_status revive(const rn_entry_root *root, const rn_options *options)
{
    rn_model *model = &root->compiled->model;
    const bool *needs_operator = model->needs_operator;
    rn_graph *graph = model->main->graph;
    model->main = NULL;

    RN_TRY(rn_model_set_up(root->compiled, options));
    memcpy(model->needs_operator, needs_operator, RN_ID_COUNT * sizeof *needs_operator);

    model->main = rn_allocate(&model->allocator, sizeof *model->main);
    if (model->main == NULL) {
        return RN_FAIL_MEMORY();
    }
    *model->main = (rn_executable){.graph = graph};

    for (const rn_kept_note *note = root->notes; note != NULL; note = note->next) {
        RN_TRY(rn_note_set(&note->value->notes, &rn_note_transposed,
                           (rn_note_data){.pointer = note->transposed}, model->arena));
    }
    return RN_OK;
}

/* On success, the root's description has taken over a new arena, which holds all the objects. */
static rn_status thaw(reader *entry, const rn_options *options, const rn_entry_root **root)
{
    rn_source *owner = NULL;
    RN_TRY(rn_source_create(options, &owner));

    rn_status status = copy_objects(entry, options, &owner->arena);
    if (status != RN_OK) {
        rn_source_free(owner);
        return status;
    }

    *root = (const rn_entry_root *)(entry->objects + entry->header->root);
    (*root)->compiled->source->arena = owner->arena;
    return RN_OK;
}

rn_status rn_entry_read(const rn_options *options, rn_digest key, rn_compiled_model **compiled)
{
    reader entry = {0};
    rn_file_info info;
    RN_TRY(
        rn_cache_file_map(rn_entry_file(options, key), sizeof *entry.header, &entry.file, &info));
    entry.header = (const rn_entry_header *)entry.file.bytes;

    const rn_entry_root *root = NULL;
    rn_status status =
        is_sound(entry.header, &info, key) ? thaw(&entry, options, &root) : UNSOUND();
    if (status != RN_OK) {
        rn_mapping_close(&entry.file);
        return status;
    }

    root->compiled->source->entry = entry.file;
    root->compiled->originals.source = root->compiled->source;
    status = revive(root, options);
    if (status != RN_OK) {
        rn_model_free(&root->compiled->model);
        return status;
    }

    *compiled = root->compiled;
    return RN_OK;
}
