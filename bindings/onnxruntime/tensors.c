/* Making tensors, and reaching their numbers. */
#include "bindings/onnxruntime/value.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>

/* What a program says of a tensor. */
typedef struct {
    rn_dtype dtype;
    const int64_t *shape;
    int rank;
    size_t size; /* in the program's memory */
} tensor_form;

static OrtStatus *read_form(ONNXTensorElementDataType type, const int64_t *shape, size_t rank,
                            tensor_form *form)
{
    *form = (tensor_form){.shape = shape, .rank = rank < INT_MAX ? (int)rank : INT_MAX};
    ORT_TRY(ort_find_dtype(type, &form->dtype));
    if (shape == NULL && rank > 0) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the shape is NULL");
    }

    /* The engine checks the shape, for a tensor that is never read. */
    int64_t placeholder = 0;
    rn_tensor *probe = NULL;
    ORT_TRY(ort_check(rn_tensor_wrap(form->dtype, shape, form->rank, &placeholder, &probe)));

    form->size = ort_packed_size(form->dtype, rn_tensor_count(probe));
    rn_tensor_free(probe);
    return NULL;
}

static OrtStatus *wrap(const tensor_form *form, void *data, const OrtMemoryInfo *info,
                       OrtValue **value)
{
    ORT_TRY(ort_check_cpu_memory(info));
    bool is_staged =
        form->size > 0 && data != NULL &&
        (ort_is_packed(form->dtype) || (uintptr_t)data % rn_dtype_size(form->dtype) != 0);

    rn_tensor *tensor = NULL;
    if (is_staged || form->size == 0 || form->dtype == RN_STRING) {
        ORT_TRY(ort_check(rn_tensor_create(form->dtype, form->shape, form->rank, &tensor)));
    } else {
        ORT_TRY(ort_check(rn_tensor_wrap(form->dtype, form->shape, form->rank, data, &tensor)));
    }

    ORT_TRY(ort_value_create(tensor, value));
    (*value)->staged = is_staged ? data : NULL;
    (*value)->memory_info = *info;
    return NULL;
}

OrtStatus *CreateTensorWithDataAsOrtValue(const OrtMemoryInfo *info, void *data, size_t size,
                                          const int64_t *shape, size_t rank,
                                          ONNXTensorElementDataType type, OrtValue **value)
{
    tensor_form form;
    ORT_TRY(read_form(type, shape, rank, &form));
    if (form.dtype == RN_STRING) {
        return ort_fail(ORT_INVALID_ARGUMENT,
                        "a tensor of strings cannot borrow memory; use CreateTensorAsOrtValue");
    }
    if (size < form.size) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the tensor needs %zu bytes, but its data has %zu",
                        form.size, size);
    }
    return wrap(&form, data, info, value);
}

OrtStatus *CreateTensorWithDataAndDeleterAsOrtValue(OrtAllocator *deleter, void *data, size_t size,
                                                    const int64_t *shape, size_t rank,
                                                    ONNXTensorElementDataType type,
                                                    OrtValue **value)
{
    const OrtMemoryInfo *info = deleter->Info(deleter);
    ORT_TRY(CreateTensorWithDataAsOrtValue(info, data, size, shape, rank, type, value));

    (*value)->allocator = deleter;
    (*value)->memory = data;
    return NULL;
}

OrtStatus *CreateTensorAsOrtValue(OrtAllocator *allocator, const int64_t *shape, size_t rank,
                                  ONNXTensorElementDataType type, OrtValue **value)
{
    tensor_form form;
    void *data = NULL;
    ORT_TRY(read_form(type, shape, rank, &form));
    if (form.dtype != RN_STRING && form.size > 0) {
        ORT_TRY(AllocatorAlloc(allocator, form.size, &data));
    }

    OrtStatus *status = wrap(&form, data, allocator->Info(allocator), value);
    if (status != NULL) {
        ort_free(allocator, data);
        return status;
    }

    (*value)->allocator = allocator;
    (*value)->memory = data;
    return NULL;
}

static OrtStatus *check_is_numeric(const OrtValue *value)
{
    ORT_TRY(ort_check_is_tensor(value));
    if (ort_value_dtype(value) == RN_STRING) {
        return ort_fail(ORT_INVALID_ARGUMENT,
                        "a tensor of strings has no data to show; use GetStringTensorContent");
    }
    return NULL;
}

OrtStatus *GetTensorMutableData(OrtValue *value, void **data)
{
    ORT_TRY(check_is_numeric(value));
    *data = value->staged != NULL ? value->staged : rn_tensor_mutable_data(value->tensor);
    return ort_check_memory(*data);
}

OrtStatus *GetTensorData(const OrtValue *value, const void **data)
{
    void *mutable_data = NULL;
    ORT_TRY(GetTensorMutableData((OrtValue *)value, &mutable_data));
    *data = mutable_data;
    return NULL;
}

OrtStatus *GetTensorSizeInBytes(const OrtValue *value, size_t *size)
{
    ORT_TRY(check_is_numeric(value));
    *size = ort_packed_size(ort_value_dtype(value), rn_tensor_count(value->tensor));
    return NULL;
}

OrtStatus *GetTensorMemoryInfo(const OrtValue *value, const OrtMemoryInfo **info)
{
    ORT_TRY(ort_check_is_tensor(value));
    *info = &value->memory_info;
    return NULL;
}

OrtStatus *GetTensorElementTypeAndShapeDataReference(const OrtValue *value,
                                                     ONNXTensorElementDataType *type,
                                                     const int64_t **shape, size_t *rank)
{
    ORT_TRY(ort_check_is_tensor(value));
    *type = ort_element_type(ort_value_dtype(value));
    *rank = (size_t)rn_tensor_rank(value->tensor);
    *shape = *rank > 0 ? rn_tensor_shape(value->tensor) : NULL;
    return NULL;
}

OrtStatus *TensorAt(OrtValue *value, const int64_t *location, size_t rank, void **element)
{
    void *data = NULL;
    ORT_TRY(GetTensorMutableData(value, &data));
    if (ort_is_packed(ort_value_dtype(value))) {
        return ort_fail(ORT_INVALID_ARGUMENT, "an element of under a byte has no address");
    }
    if (rank != (size_t)rn_tensor_rank(value->tensor)) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the location has %zu axes, but the tensor has %d",
                        rank, rn_tensor_rank(value->tensor));
    }

    const int64_t *shape = rn_tensor_shape(value->tensor);
    size_t index = 0;
    for (size_t axis = 0; axis < rank; axis++) {
        if (location[axis] < 0 || location[axis] >= shape[axis]) {
            return ort_fail(ORT_INVALID_ARGUMENT,
                            "index %" PRId64 " is outside axis %zu, which has %" PRId64 " elements",
                            location[axis], axis, shape[axis]);
        }
        index = index * (size_t)shape[axis] + (size_t)location[axis];
    }

    *element = (char *)data + index * rn_dtype_size(ort_value_dtype(value));
    return NULL;
}

OrtStatus *CopyTensors(const OrtEnv *env, const OrtValue *const *sources, OrtValue *const *targets,
                       OrtSyncStream *stream, size_t count)
{
    (void)env;
    (void)stream;
    for (size_t i = 0; i < count; i++) {
        ORT_TRY(ort_check_is_tensor(sources[i]));
        ORT_TRY(ort_check_is_tensor(targets[i]));
        if (!ort_value_is_like(targets[i], sources[i]->tensor)) {
            return ort_fail(ORT_INVALID_ARGUMENT,
                            "tensor %zu differs from its target in type or in shape", i);
        }
    }

    for (size_t i = 0; i < count; i++) {
        ORT_TRY(ort_value_assign(targets[i], sources[i]));
    }
    return NULL;
}
