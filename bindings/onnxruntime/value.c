/* The life of a value, and copying into one. */
#include "bindings/onnxruntime/value.h"

#include <stdlib.h>
#include <string.h>

/* The program gets a packed copy of narrow elements. */
static OrtStatus *pack_result(OrtValue *value)
{
    rn_dtype dtype = ort_value_dtype(value);
    size_t count = rn_tensor_count(value->tensor);
    const void *elements = rn_tensor_data(value->tensor);
    ORT_TRY(ort_check_memory(elements));

    value->allocator = ort_default_allocator();
    ORT_TRY(AllocatorAlloc(value->allocator, ort_packed_size(dtype, count), &value->memory));
    value->staged = value->memory;
    ort_pack(value->staged, elements, dtype, count);
    return NULL;
}

OrtStatus *ort_value_create(rn_tensor *tensor, OrtValue **value)
{
    *value = malloc(sizeof **value);
    if (*value == NULL) {
        rn_tensor_free(tensor);
        return ort_fail_memory();
    }
    **value = (OrtValue){.holders = 1, .tensor = tensor, .memory_info = ort_cpu_memory};
    return NULL;
}

OrtStatus *ort_value_adopt(rn_tensor *tensor, OrtValue **value)
{
    ORT_TRY(ort_value_create(tensor, value));

    bool needs_packing = ort_is_packed(rn_tensor_dtype(tensor)) && rn_tensor_count(tensor) > 0;
    OrtStatus *status = needs_packing ? pack_result(*value) : NULL;
    if (status != NULL) {
        ReleaseValue(*value);
        *value = NULL;
    }
    return status;
}

OrtStatus *ort_value_copy(const rn_tensor *tensor, OrtValue **value)
{
    rn_tensor *copy = NULL;
    ORT_TRY(ort_check(rn_tensor_clone(tensor, &copy)));
    return ort_value_adopt(copy, value);
}

OrtValue *ort_value_hold(const OrtValue *value)
{
    OrtValue *held = (OrtValue *)value;
    if (held != NULL) {
        atomic_fetch_add(&held->holders, 1);
    }
    return held;
}

static void release_contents(OrtValue *value)
{
    size_t count = rn_tensor_count(value->tensor);
    for (size_t i = 0; value->strings != NULL && i < count; i++) {
        free(value->strings[i]);
    }
    for (size_t i = 0; value->items != NULL && i < count; i++) {
        ReleaseValue(value->items[i]);
    }

    free(value->strings);
    free(value->items);
    ort_free(value->allocator, value->memory);
    rn_tensor_free(value->tensor);
}

void ReleaseValue(OrtValue *value)
{
    if (value != NULL && atomic_fetch_sub(&value->holders, 1) == 1) {
        release_contents(value);
        free(value);
    }
}

OrtStatus *ort_check_is_tensor(const OrtValue *value)
{
    if (value == NULL) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the value is NULL");
    }
    if (ort_kind(ort_value_dtype(value)) != ONNX_TYPE_TENSOR) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the value is no tensor: its type is %s",
                        rn_dtype_name(ort_value_dtype(value)));
    }
    return NULL;
}

OrtStatus *ort_value_unstage(const OrtValue *value, rn_tensor **tensor)
{
    const rn_tensor *form = value->tensor;
    rn_dtype dtype = rn_tensor_dtype(form);
    ORT_TRY(
        ort_check(rn_tensor_create(dtype, rn_tensor_shape(form), rn_tensor_rank(form), tensor)));

    ort_unpack(rn_tensor_mutable_data(*tensor), value->staged, dtype, rn_tensor_count(form));
    return NULL;
}

bool ort_value_is_like(const OrtValue *value, const rn_tensor *tensor)
{
    rn_dtype dtype = rn_tensor_dtype(tensor);
    int rank = rn_tensor_rank(tensor);

    return ort_kind(dtype) == ONNX_TYPE_TENSOR && ort_value_dtype(value) == dtype &&
           rn_tensor_rank(value->tensor) == rank &&
           memcmp(rn_tensor_shape(value->tensor), rn_tensor_shape(tensor),
                  (size_t)rank * sizeof(int64_t)) == 0;
}

/* Takes `bytes`, which have room for a NUL after `length`, or are NULL for lack of memory. */
static OrtStatus *put_string(OrtValue *value, size_t index, char *bytes, size_t length)
{
    if (value->strings == NULL) {
        value->strings = calloc(rn_tensor_count(value->tensor), sizeof *value->strings);
    }
    if (value->strings == NULL || bytes == NULL) {
        free(bytes);
        return ort_fail_memory();
    }

    bytes[length] = '\0';
    free(value->strings[index]);
    value->strings[index] = bytes;

    rn_string *elements = rn_tensor_mutable_data(value->tensor);
    elements[index] = (rn_string){bytes, length};
    return NULL;
}

OrtStatus *ort_value_resize_string(OrtValue *value, size_t index, size_t length, char **bytes)
{
    ORT_TRY(put_string(value, index, length < SIZE_MAX ? calloc(length + 1, 1) : NULL, length));
    *bytes = value->strings[index];
    return NULL;
}

OrtStatus *ort_value_set_string(OrtValue *value, size_t index, rn_string string)
{
    char *bytes = malloc(string.length + 1);
    if (bytes != NULL && string.length > 0) {
        memcpy(bytes, string.bytes, string.length);
    }
    return put_string(value, index, bytes, string.length);
}

static OrtStatus *store_strings(OrtValue *value, const rn_tensor *source)
{
    const rn_string *strings = rn_tensor_data(source);
    for (size_t i = 0; i < rn_tensor_count(source); i++) {
        ORT_TRY(ort_value_set_string(value, i, strings[i]));
    }
    return NULL;
}

static OrtStatus *store_container(OrtValue *value, const rn_tensor *source)
{
    rn_tensor *copy = NULL;
    ORT_TRY(ort_check(rn_tensor_clone(source, &copy)));

    release_contents(value);
    value->tensor = copy;
    value->items = NULL;
    return NULL;
}

OrtStatus *ort_value_store(OrtValue *value, const rn_tensor *source)
{
    rn_dtype dtype = rn_tensor_dtype(source);
    if (ort_kind(dtype) != ONNX_TYPE_TENSOR) {
        return store_container(value, source);
    }
    if (dtype == RN_STRING) {
        return store_strings(value, source);
    }

    void *target = NULL;
    const void *elements = rn_tensor_data(source);
    ORT_TRY(ort_check_memory(elements));
    ORT_TRY(GetTensorMutableData(value, &target));

    if (target != elements) {
        ort_pack(target, elements, dtype, rn_tensor_count(source));
    }
    return NULL;
}

OrtStatus *ort_value_assign(OrtValue *value, const OrtValue *source)
{
    rn_tensor *unstaged = NULL;
    ORT_TRY(source->staged != NULL ? ort_value_unstage(source, &unstaged) : NULL);

    OrtStatus *status = ort_value_store(value, unstaged != NULL ? unstaged : source->tensor);
    rn_tensor_free(unstaged);
    return status;
}

OrtStatus *GetValueType(const OrtValue *value, ONNXType *kind)
{
    *kind = ort_kind(ort_value_dtype(value));
    *kind = *kind == ONNX_TYPE_OPTIONAL ? ONNX_TYPE_UNKNOWN : *kind;
    return NULL;
}

OrtStatus *IsTensor(const OrtValue *value, int *is_tensor)
{
    *is_tensor = ort_kind(ort_value_dtype(value)) == ONNX_TYPE_TENSOR;
    return NULL;
}

OrtStatus *IsSparseTensor(const OrtValue *value, int *is_sparse)
{
    (void)value;
    *is_sparse = false;
    return NULL;
}

OrtStatus *HasValue(const OrtValue *value, int *has_value)
{
    *has_value = ort_value_dtype(value) != RN_DTYPE_OPTIONAL;
    return NULL;
}
