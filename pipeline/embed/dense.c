/* Reads a linear layer from a safetensors file, and applies it with the tensor library. */
#include "pipeline/embed/dense.h"

#include "loaders/base/json_text.h"
#include "loaders/base/try.h"
#include "loaders/base/whole_file.h"
#include "runnel/compute.h"
#include "runnel/move.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_CONFIG_MIB = 1,
    MAX_WEIGHTS_MIB = 1024,
    MAX_SIDE = 1 << 20,
    LENGTH_BYTES = 8,
};

/* A safetensors file is the length of its JSON header, that header, and then the data. */
typedef struct {
    cJSON *header;
    const char *data;
    size_t size;
} weights_file;

static rn_status read_activation(const char *path, dense_layer *layer)
{
    cJSON *config = NULL;
    STATUS_TRY(rn_json_read_config(path, MAX_CONFIG_MIB, &config));

    const char *name = rn_json_text(config, "activation_function");
    const char *kind = name && strrchr(name, '.') ? strrchr(name, '.') + 1 : "Tanh";
    layer->has_tanh = strcmp(kind, "Tanh") == 0;

    rn_status status = RN_OK;
    if (!layer->has_tanh && strcmp(kind, "Identity") != 0) {
        status = STATUS_FAIL(RN_UNSUPPORTED, "%s: Runnel lacks the activation %s", path, name);
    } else if (cJSON_IsTrue(rn_json_member(config, "use_residual"))) {
        status = STATUS_FAIL(RN_UNSUPPORTED, "%s: Runnel lacks \"use_residual\"", path);
    }
    cJSON_Delete(config);
    return status;
}

static rn_status open_weights(byte_buffer contents, weights_file *file)
{
    uint64_t length = UINT64_MAX;
    if (contents.size >= LENGTH_BYTES) {
        memcpy(&length, contents.data, LENGTH_BYTES);
    }
    if (contents.size < LENGTH_BYTES || length > contents.size - LENGTH_BYTES) {
        return STATUS_FAIL(RN_INVALID_MODEL, "this is not a whole safetensors file");
    }

    file->data = contents.data + LENGTH_BYTES + length;
    file->size = contents.size - LENGTH_BYTES - (size_t)length;

    char *text = strndup(contents.data + LENGTH_BYTES, (size_t)length);
    rn_status status = text ? rn_json_parse(text, &file->header) : STATUS_FAIL_MEMORY();
    free(text);
    return status;
}

/* False unless the item is a number from 0 to `most`. */
static bool read_size(const cJSON *list, int index, size_t most, int64_t *size)
{
    const cJSON *item = cJSON_GetArrayItem(list, index);
    bool is_size =
        cJSON_IsNumber(item) && item->valuedouble >= 0 && item->valuedouble <= (double)most;
    *size = is_size ? (int64_t)item->valuedouble : 0;
    return is_size;
}

static rn_dtype dtype_named(const char *name)
{
    static const char *const names[] = {[RN_F32] = "F32", [RN_F16] = "F16", [RN_BF16] = "BF16"};

    for (size_t dtype = 0; name && dtype < sizeof names / sizeof *names; dtype++) {
        if (names[dtype] && strcmp(names[dtype], name) == 0) {
            return (rn_dtype)dtype;
        }
    }
    return RN_DTYPE_UNKNOWN;
}

static rn_status read_tensor(const weights_file *file, const char *name, int rank,
                             rn_tensor **tensor)
{
    const cJSON *entry = rn_json_member(file->header, name);
    const cJSON *sizes = rn_json_member(entry, "shape");
    rn_dtype dtype = dtype_named(rn_json_text(entry, "dtype"));

    int64_t shape[2] = {1, 1};
    int64_t start = 0;
    bool is_valid = dtype != RN_DTYPE_UNKNOWN && cJSON_GetArraySize(sizes) == rank &&
                    read_size(rn_json_member(entry, "data_offsets"), 0, file->size, &start);
    for (int axis = 0; is_valid && axis < rank; axis++) {
        is_valid = read_size(sizes, axis, MAX_SIDE, &shape[axis]);
    }
    if (!is_valid ||
        (uint64_t)(shape[0] * shape[1]) * rn_dtype_size(dtype) > file->size - (size_t)start) {
        return STATUS_FAIL(RN_INVALID_MODEL, "there is no whole \"%s\" of floats", name);
    }

    rn_tensor *stored = NULL;
    STATUS_TRY(rn_tensor_create(dtype, shape, rank, &stored));
    if (rn_tensor_bytes(stored) > 0) {
        memcpy(rn_tensor_mutable_data(stored), file->data + start, rn_tensor_bytes(stored));
    }
    rn_status status = rn_tensor_convert(stored, RN_F32, tensor);
    rn_tensor_free(stored);
    return status;
}

static rn_status read_weights(const char *path, dense_layer *layer)
{
    byte_buffer contents;
    STATUS_TRY(rn_read_whole_file(path, MAX_WEIGHTS_MIB, &contents));

    weights_file file = {0};
    rn_status status = open_weights(contents, &file);
    if (status == RN_OK) {
        status = read_tensor(&file, "linear.weight", 2, &layer->weights);
    }
    if (status == RN_OK && rn_json_member(file.header, "linear.bias")) {
        status = read_tensor(&file, "linear.bias", 1, &layer->bias);
    }

    cJSON_Delete(file.header);
    free(contents.data);
    return status == RN_OK ? RN_OK : STATUS_FAIL(status, "%s: %s", path, rn_last_error());
}

static rn_status read_part(const char *folder, const char *name,
                           rn_status (*read)(const char *path, dense_layer *layer),
                           dense_layer *layer)
{
    char *path = NULL;
    if (asprintf(&path, "%s/%s", folder, name) < 0) {
        return STATUS_FAIL_MEMORY();
    }

    rn_status status = read(path, layer);
    free(path);
    return status;
}

rn_status rn_dense_load(const char *folder, dense_layer *layer)
{
    *layer = (dense_layer){0};
    STATUS_TRY(read_part(folder, "config.json", read_activation, layer));
    return read_part(folder, "model.safetensors", read_weights, layer);
}

void rn_dense_release(dense_layer *layer)
{
    rn_tensor_free(layer->weights);
    rn_tensor_free(layer->bias);
}

rn_status rn_dense_apply(const dense_layer *layer, rn_scope *scope, rn_tensor **rows)
{
    rn_scope_reset(scope);

    rn_tensor *outputs = rn_matmul(scope, *rows, rn_transpose(scope, layer->weights, 0, 1));
    if (layer->bias) {
        outputs = rn_add(scope, outputs, layer->bias);
    }
    if (layer->has_tanh) {
        outputs = rn_tanh(scope, outputs);
    }

    rn_tensor *kept = NULL;
    STATUS_TRY(rn_scope_keep(scope, outputs, &kept));
    rn_tensor_free(*rows);
    *rows = kept;
    return RN_OK;
}
