/* Reads .onnx_adapter files, which are FlatBuffers: a table with a list of tables, one a tensor. */
#include "bindings/onnxruntime/adapter.h"

#include "bindings/onnxruntime/files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define IDENTIFIER "TORT"

enum {
    OFFSET_SIZE = 4,
    SLOT_SIZE = 2,
    SLOTS_BEFORE_FIELDS = 2,
    FORMAT_VERSION = 1,
    MOST_AXES = 32,
};

enum {
    ADAPTER_FORMAT_VERSION = 0,
    ADAPTER_PARAMETERS = 3,
};

enum {
    PARAMETER_NAME,
    PARAMETER_SHAPE,
    PARAMETER_TYPE,
    PARAMETER_DATA,
};

/* Reading outside the file gives zeros, and is remembered. */
typedef struct {
    ort_bytes file;
    uint64_t unclaimed; /* lists must not overlap, or a small file could fill the memory */
    bool is_damaged;
} adapter_reader;

typedef struct {
    uint64_t start;
    size_t count;
} list_extent;

static bool lies_within(adapter_reader *reader, uint64_t start, uint64_t size)
{
    reader->is_damaged |= start > reader->file.size || size > reader->file.size - start;
    return !reader->is_damaged;
}

static uint64_t read_number(adapter_reader *reader, uint64_t place, size_t size)
{
    uint64_t number = 0;
    for (size_t i = 0; i < size && lies_within(reader, place, size); i++) {
        number |= (uint64_t)reader->file.at[place + i] << (i * CHAR_BIT);
    }
    return number;
}

static uint64_t follow(adapter_reader *reader, uint64_t place)
{
    return place + read_number(reader, place, OFFSET_SIZE);
}

/* A table begins with the distance back to its slots, which say where its fields are. 0 if none. */
static uint64_t find_field(adapter_reader *reader, uint64_t table, unsigned field)
{
    uint64_t slots = table - (uint64_t)(int32_t)read_number(reader, table, OFFSET_SIZE);
    uint64_t slot = (SLOTS_BEFORE_FIELDS + field) * SLOT_SIZE;
    bool has_slot = slot + SLOT_SIZE <= read_number(reader, slots, SLOT_SIZE);

    uint64_t offset = has_slot ? read_number(reader, slots + slot, SLOT_SIZE) : 0;
    return offset != 0 ? table + offset : 0;
}

static int32_t read_integer(adapter_reader *reader, uint64_t table, unsigned field)
{
    uint64_t place = find_field(reader, table, field);
    return place != 0 ? (int32_t)read_number(reader, place, sizeof(int32_t)) : 0;
}

static list_extent read_list(adapter_reader *reader, uint64_t table, unsigned field,
                             size_t element_size)
{
    uint64_t place = find_field(reader, table, field);
    if (place == 0) {
        return (list_extent){0};
    }

    uint64_t header = follow(reader, place);
    list_extent list = {header + OFFSET_SIZE, (size_t)read_number(reader, header, OFFSET_SIZE)};
    uint64_t size = (uint64_t)list.count * element_size;

    reader->is_damaged |= size > reader->unclaimed;
    reader->unclaimed -= size;
    return lies_within(reader, list.start, size) ? list : (list_extent){0};
}

static OrtStatus *refuse_damage(void)
{
    return ort_fail(ORT_FAIL, "the adapter is truncated or damaged");
}

static OrtStatus *read_tensor(adapter_reader *reader, uint64_t table, OrtValue **value)
{
    list_extent axes = read_list(reader, table, PARAMETER_SHAPE, sizeof(int64_t));
    list_extent data = read_list(reader, table, PARAMETER_DATA, 1);
    ONNXTensorElementDataType type = read_integer(reader, table, PARAMETER_TYPE);
    if (reader->is_damaged || axes.count > MOST_AXES) {
        return refuse_damage();
    }

    int64_t shape[MOST_AXES];
    for (size_t axis = 0; axis < axes.count; axis++) {
        shape[axis] =
            (int64_t)read_number(reader, axes.start + axis * sizeof *shape, sizeof *shape);
    }

    void *copy = NULL;
    OrtAllocator *allocator = ort_default_allocator();
    ORT_TRY(AllocatorAlloc(allocator, data.count, &copy));
    if (data.count > 0) {
        memcpy(copy, reader->file.at + data.start, data.count);
    }

    OrtStatus *status = CreateTensorWithDataAndDeleterAsOrtValue(allocator, copy, data.count, shape,
                                                                 axes.count, type, value);
    ort_free(allocator, status != NULL ? copy : NULL);
    return status;
}

static OrtStatus *read_parameter(adapter_reader *reader, uint64_t table, ort_named_values *list)
{
    list_extent text = read_list(reader, table, PARAMETER_NAME, 1);
    char *name = strndup((const char *)reader->file.at + text.start, text.count);
    ORT_TRY(ort_check_memory(name));

    OrtValue *value = NULL;
    OrtStatus *status = read_tensor(reader, table, &value);
    status = status != NULL ? status : ort_named_append(list, name, value);
    ReleaseValue(value);
    free(name);
    return status;
}

static OrtStatus *read_adapter(ort_bytes file, ort_named_values *parameters)
{
    if (file.size < OFFSET_SIZE + strlen(IDENTIFIER) ||
        memcmp(file.at + OFFSET_SIZE, IDENTIFIER, strlen(IDENTIFIER)) != 0) {
        return ort_fail(ORT_FAIL, "this is not an .onnx_adapter file");
    }

    adapter_reader reader = {file, .unclaimed = file.size};
    uint64_t root = follow(&reader, 0);
    int32_t version = read_integer(&reader, root, ADAPTER_FORMAT_VERSION);
    list_extent tables = read_list(&reader, root, ADAPTER_PARAMETERS, OFFSET_SIZE);
    if (reader.is_damaged) {
        return refuse_damage();
    }
    if (version != FORMAT_VERSION) {
        return ort_fail(ORT_FAIL, "the adapter has format %d, but only %d is known", version,
                        FORMAT_VERSION);
    }

    for (size_t i = 0; i < tables.count; i++) {
        uint64_t table = follow(&reader, tables.start + i * OFFSET_SIZE);
        ORT_TRY(read_parameter(&reader, table, parameters));
    }
    return NULL;
}

/* The allocator is for copying the tensors to a device. */
OrtStatus *CreateLoraAdapterFromArray(const void *bytes, size_t size, OrtAllocator *allocator,
                                      OrtLoraAdapter **adapter)
{
    (void)allocator;
    *adapter = calloc(1, sizeof **adapter);
    ORT_TRY(ort_check_memory(*adapter));

    OrtStatus *status = read_adapter((ort_bytes){bytes, size}, &(*adapter)->parameters);
    if (status != NULL) {
        ReleaseLoraAdapter(*adapter);
        *adapter = NULL;
    }
    return status;
}

OrtStatus *CreateLoraAdapter(const char *path, OrtAllocator *allocator, OrtLoraAdapter **adapter)
{
    ort_bytes file;
    ORT_TRY(ort_file_open(path, &file));

    OrtStatus *status = CreateLoraAdapterFromArray(file.at, file.size, allocator, adapter);
    ort_file_close(file);
    return status;
}

void ReleaseLoraAdapter(OrtLoraAdapter *adapter)
{
    if (adapter != NULL) {
        ort_named_clear(&adapter->parameters);
        free(adapter);
    }
}
