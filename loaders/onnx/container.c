/* Reads the sequences, optionals and maps that .pb files hold. */
#include "loaders/onnx/reader.h"

#include "runtime/tensor/indirect.h"

static rn_status read_item(rn_onnx_reader *reader, const RnOnnx__Sequence *message, size_t index,
                           rn_tensor *item)
{
    if (index < message->n_tensor_values) {
        return rn_onnx_read_tensor(reader, message->tensor_values[index], item);
    }

    index -= message->n_tensor_values;
    if (index < message->n_sequence_values) {
        return rn_onnx_read_list(reader, message->sequence_values[index], RN_DTYPE_SEQUENCE, item);
    }

    index -= message->n_sequence_values;
    if (index < message->n_map_values) {
        return rn_onnx_read_map(reader, message->map_values[index], item);
    }

    index -= message->n_map_values;
    return rn_onnx_read_list(reader, message->optional_values[index], RN_DTYPE_OPTIONAL, item);
}

/* Returns the items, which are left to be filled in; NULL when out of memory. */
static rn_tensor *make_container(rn_onnx_reader *reader, rn_dtype dtype, size_t count,
                                 rn_tensor *container)
{
    rn_tensor *items = RN_ARENA_NEW(&reader->source->arena, rn_tensor, count);
    rn_tensor **pointers = RN_ARENA_NEW(&reader->source->arena, rn_tensor *, count);
    if (items == NULL || pointers == NULL) {
        return NULL;
    }

    for (size_t i = 0; i < count; i++) {
        pointers[i] = &items[i];
    }
    *container = (rn_tensor){dtype, 1, pointers, {(int64_t)count}};
    return items;
}

rn_status rn_onnx_read_list(rn_onnx_reader *reader, const RnOnnx__Sequence *message, rn_dtype dtype,
                            rn_tensor *list)
{
    if (message->n_sparse_tensor_values > 0) {
        return RN_FAIL(RN_UNSUPPORTED, "sparse tensors in containers are not supported");
    }

    size_t count = message->n_tensor_values + message->n_sequence_values + message->n_map_values +
                   message->n_optional_values;
    rn_tensor *items = make_container(reader, dtype, count, list);
    if (items == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < count; i++) {
        rn_status status = read_item(reader, message, i, &items[i]);
        if (status != RN_OK) {
            return RN_FAIL_WITHIN(status, "item %zu", i);
        }
    }
    return RN_OK;
}

/* The file has a tensor for each value. With none, it does not tell their dtype. */
static rn_status read_map_values(rn_onnx_reader *reader, const RnOnnx__Sequence *message,
                                 rn_tensor *values)
{
    rn_tensor list = {.rank = 1};
    if (message != NULL) {
        RN_TRY(rn_onnx_read_list(reader, message, RN_DTYPE_SEQUENCE, &list));
    }

    const rn_tensor *first = rn_tensor_item(&list, 0);
    RN_TRY(rn_tensor_describe(values, first != NULL ? first->dtype : RN_F32, list.shape, 1));
    values->data = rn_arena_allocate_bulk(&reader->source->arena, rn_tensor_bytes(values));
    if (values->data == NULL) {
        return RN_FAIL_MEMORY();
    }

    size_t size = rn_dtype_size(values->dtype);
    for (size_t i = 0; i < rn_tensor_count(&list); i++) {
        const rn_tensor *value = rn_tensor_item(&list, i);
        if (value->dtype != values->dtype || rn_dtype_is_container(value->dtype) ||
            rn_tensor_count(value) != 1) {
            return RN_FAIL(RN_UNSUPPORTED, "a map's values must be single elements of one type");
        }
        memcpy((char *)values->data + i * size, value->data, size);
    }
    return RN_OK;
}

rn_status rn_onnx_read_map(rn_onnx_reader *reader, const RnOnnx__Map *message, rn_tensor *map)
{
    rn_tensor *items = make_container(reader, RN_DTYPE_MAP, 2, map);
    if (items == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_tensor *keys = &items[RN_MAP_KEYS];
    if (message->key_type == RN_STRING) {
        *keys = (rn_tensor){RN_STRING, 1, NULL, {(int64_t)message->n_string_keys}};
        keys->data = rn_onnx_keep_strings(reader, message->string_keys, message->n_string_keys);
    } else {
        *keys = (rn_tensor){RN_I64, 1, NULL, {(int64_t)message->n_keys}};
        keys->data =
            rn_arena_copy(&reader->source->arena, message->keys, message->n_keys, sizeof(int64_t));
    }
    if (keys->data == NULL) {
        return RN_FAIL_MEMORY();
    }
    return read_map_values(reader, message->values, &items[RN_MAP_VALUES]);
}
