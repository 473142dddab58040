/*
 * Finds tensors' bytes in other files, which a model may name only within its own folder. An entry
 * there may be a link to a file anywhere, as in a Hugging Face cache: whoever made the link chose
 * that one file. A link to a folder elsewhere would leave the choice to the model, and is refused.
 */
#include "loaders/onnx/mistaken.h"
#include "loaders/onnx/reader.h"
#include "runtime/os/path.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Listed under each location that names it, and under its real path, which alone is absolute. */
typedef struct {
    const char *name;
    rn_mapping mapping;
} data_file;

typedef struct {
    const char *location;
    uint64_t offset;
    uint64_t length; /* 0 when the file gives none */
} data_reference;

static rn_status parse_size(const char *key, const char *text, uint64_t *size)
{
    char *end = NULL;
    errno = 0;
    long long value = strtoll(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0' || value < 0) {
        return RN_FAIL(RN_INVALID_MODEL, "its external data has \"%s\" as its %s", text, key);
    }

    *size = (uint64_t)value;
    return RN_OK;
}

static rn_status read_reference(rn_onnx_reader *reader, const RnOnnx__Tensor *message,
                                data_reference *reference)
{
    *reference = (data_reference){.location = ""};

    for (size_t i = 0; i < message->n_external_data; i++) {
        const RnOnnx__Entry *entry = message->external_data[i];
        const char *key = entry->key != NULL ? entry->key : "";
        const char *value = rn_onnx_keep_bytes(reader, entry->value);
        if (strlen(value) != entry->value.len) {
            return RN_FAIL(RN_INVALID_MODEL, "the %s of its external data holds a NUL", key);
        }

        if (strcmp(key, "location") == 0) {
            reference->location = value;
        } else if (strcmp(key, "offset") == 0) {
            RN_TRY(parse_size(key, value, &reference->offset));
        } else if (strcmp(key, "length") == 0) {
            RN_TRY(parse_size(key, value, &reference->length));
        }
    }

    if (reference->location[0] == '\0') {
        return RN_FAIL(RN_INVALID_MODEL, "its external data has no location");
    }
    return RN_OK;
}

static rn_status find_model_folder(const rn_onnx_reader *reader, char folder[RN_PATH_CAPACITY])
{
    if (reader->path == NULL && reader->data_folder == NULL) {
        return RN_FAIL(RN_BAD_INPUT, "a model in memory has no folder to look in; name one with "
                                     "rn_options_set_data_folder");
    }

    bool is_found = reader->path != NULL ? rn_path_resolve_parent(reader->path, folder)
                                         : rn_path_resolve(reader->data_folder, folder);
    if (!is_found) {
        return RN_FAIL(RN_IO_ERROR, "%s: %s",
                       reader->path != NULL ? reader->path : reader->data_folder, strerror(errno));
    }
    return RN_OK;
}

/* `folder` is a real path. */
static rn_status find_in_folder(const char *folder, const char *location,
                                char real_path[RN_PATH_CAPACITY])
{
    char path[RN_PATH_CAPACITY];
    if ((size_t)snprintf(path, sizeof path, "%s/%s", folder, location) >= sizeof path) {
        return RN_FAIL(RN_IO_ERROR, "%s", strerror(ENAMETOOLONG));
    }

    char parent[RN_PATH_CAPACITY];
    if (!rn_path_resolve(path, real_path) || !rn_path_resolve_parent(path, parent)) {
        return RN_FAIL(RN_IO_ERROR, "%s; the model needs this file in %s", strerror(errno), folder);
    }
    if (!rn_path_is_within(parent, folder)) {
        return RN_FAIL(RN_INVALID_MODEL,
                       "a link to a folder leads it outside the model's folder; put the file, or a "
                       "link to the file, within %s",
                       folder);
    }
    return RN_OK;
}

/* The data of a model that is itself a link may lie beside the link, or else beside its target. */
rn_status rn_onnx_find_data_file(const rn_onnx_reader *reader, const char *location,
                                 char real_path[RN_PATH_CAPACITY])
{
    char folder[RN_PATH_CAPACITY];
    RN_TRY(find_model_folder(reader, folder));

    rn_failure beside_link = {0};
    rn_failure_note(&beside_link, find_in_folder(folder, location, real_path));

    char target[RN_PATH_CAPACITY];
    if (beside_link.status == RN_IO_ERROR && reader->path != NULL &&
        rn_path_resolve(reader->path, target) && rn_path_resolve_parent(target, folder) &&
        find_in_folder(folder, location, real_path) == RN_OK) {
        return RN_OK;
    }
    return rn_failure_report(&beside_link);
}

static bool recall(const rn_onnx_reader *reader, const char *name, rn_mapping *mapping)
{
    const data_file *file = rn_table_find_named(&reader->data_files, name);
    if (file != NULL) {
        *mapping = file->mapping;
    }
    return file != NULL;
}

static rn_status remember(rn_onnx_reader *reader, const char *name, rn_mapping mapping)
{
    data_file *file = RN_ARENA_NEW(&reader->scratch, data_file, 1);
    const char *kept_name = rn_arena_copy_string(&reader->scratch, name);
    if (file == NULL || kept_name == NULL) {
        return RN_FAIL_MEMORY();
    }

    *file = (data_file){kept_name, mapping};
    bool is_added = rn_table_add_named(&reader->data_files, &reader->scratch, file);
    return is_added ? RN_OK : RN_FAIL_MEMORY();
}

static rn_status open_supplied(rn_onnx_reader *reader, const rn_pin *supply, rn_mapping *mapping)
{
    rn_tensor contents;
    RN_TRY(rn_onnx_keep_supply(reader, supply, &contents));

    *mapping = (rn_mapping){contents.data, rn_tensor_bytes(&contents)};
    return remember(reader, supply->name, *mapping);
}

static rn_status open_once(rn_onnx_reader *reader, const char *location, rn_mapping *mapping)
{
    if (rn_path_is_absolute_or_climbs(location)) {
        return RN_FAIL(RN_INVALID_MODEL,
                       "a location must be relative to the model's folder, with no \"..\"");
    }
    if (recall(reader, location, mapping)) {
        return RN_OK;
    }

    const rn_pin *supply = rn_table_find_named(&reader->supplied_files, location);
    if (supply != NULL) {
        return open_supplied(reader, supply, mapping);
    }

    char real_path[RN_PATH_CAPACITY];
    RN_TRY(rn_onnx_find_data_file(reader, location, real_path));
    if (recall(reader, real_path, mapping)) {
        reader->source->has_aliases = true;
    } else {
        RN_TRY(rn_source_add_file(reader->source, real_path, location, mapping));
        RN_TRY(remember(reader, real_path, *mapping));
    }
    return remember(reader, location, *mapping);
}

static rn_status find_bytes(rn_onnx_reader *reader, const data_reference *reference,
                            rn_tensor *tensor)
{
    size_t size = rn_tensor_bytes(tensor);
    if (reference->length != 0 && reference->length != size) {
        return RN_FAIL(RN_INVALID_MODEL,
                       "its length is %" PRIu64 " bytes, but the tensor's shape needs %zu",
                       reference->length, size);
    }

    rn_mapping file;
    RN_TRY(open_once(reader, reference->location, &file));
    if (rn_onnx_is_lfs_pointer(file)) {
        return RN_FAIL(RN_INVALID_MODEL, "%s", rn_onnx_explain_mistaken_file(file));
    }
    if (size == 0) {
        tensor->data = (void *)reader->file.bytes;
        return RN_OK;
    }

    if (reference->offset > file.size || size > file.size - reference->offset) {
        return RN_FAIL(RN_INVALID_MODEL,
                       "it has %zu bytes, but %zu are needed at offset %" PRIu64 ": "
                       "it is truncated, or is another model's",
                       file.size, size, reference->offset);
    }

    tensor->data = (void *)(file.bytes + reference->offset);
    return RN_OK;
}

rn_status rn_onnx_read_external_data(rn_onnx_reader *reader, const RnOnnx__Tensor *message,
                                     rn_tensor *tensor)
{
    data_reference reference;
    RN_TRY(read_reference(reader, message, &reference));

    rn_status status = find_bytes(reader, &reference, tensor);
    if (status != RN_OK) {
        return RN_FAIL_WITHIN(status, "external data \"%s\"", reference.location);
    }
    return RN_OK;
}
