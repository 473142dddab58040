/* Making sequences and maps, and taking them apart. */
#include "bindings/onnxruntime/map.h"

#include <stdlib.h>

static OrtStatus *check_items(const OrtValue *const *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (items[i] == NULL) {
            return ort_fail(ORT_INVALID_ARGUMENT, "value %zu is NULL", i);
        }
        if (items[i]->staged != NULL) {
            return ort_fail(ORT_NOT_IMPLEMENTED,
                            "value %zu is unaligned or packed, so no sequence or map can hold it",
                            i);
        }
    }
    return NULL;
}

/* It shares its items, so it shows what the program writes to them later. */
static OrtStatus *share_sequence(const OrtValue *const *items, size_t count, OrtValue **sequence)
{
    rn_tensor *tensor = NULL;
    ORT_TRY(ort_check(rn_tensor_create(RN_DTYPE_SEQUENCE, &(int64_t){(int64_t)count}, 1, &tensor)));
    ORT_TRY(ort_value_create(tensor, sequence));

    OrtValue **held = calloc(count, sizeof *held);
    if (held == NULL) {
        ReleaseValue(*sequence);
        *sequence = NULL;
        return ort_fail_memory();
    }

    const rn_tensor **tensors = rn_tensor_mutable_data(tensor);
    for (size_t i = 0; i < count; i++) {
        held[i] = ort_value_hold(items[i]);
        tensors[i] = items[i]->tensor;
    }
    (*sequence)->items = held;
    return NULL;
}

static OrtStatus *create_sequence(const OrtValue *const *items, size_t count, OrtValue **sequence)
{
    rn_dtype dtype = ort_value_dtype(items[0]);
    for (size_t i = 0; i < count; i++) {
        if (ort_value_dtype(items[i]) != dtype) {
            return ort_fail(ORT_FAIL, "a sequence cannot mix %s with %s", rn_dtype_name(dtype),
                            rn_dtype_name(ort_value_dtype(items[i])));
        }
    }

    if (ort_kind(dtype) == ONNX_TYPE_TENSOR) {
        return share_sequence(items, count, sequence);
    }
    if (dtype != RN_DTYPE_MAP) {
        return ort_fail(ORT_FAIL, "a sequence holds tensors or maps");
    }

    OrtValue *shared = NULL;
    ORT_TRY(share_sequence(items, count, &shared));
    OrtStatus *status = ort_value_copy(shared->tensor, sequence);
    ReleaseValue(shared);
    return status;
}

OrtStatus *CreateValue(const OrtValue *const *items, size_t count, ONNXType kind, OrtValue **value)
{
    if (count == 0) {
        return ort_fail(ORT_FAIL, "a sequence or a map cannot be made of no values");
    }
    ORT_TRY(check_items(items, count));

    switch (kind) {
    case ONNX_TYPE_SEQUENCE:
        return create_sequence(items, count, value);
    case ONNX_TYPE_MAP:
        return ort_map_create(items, count, value);
    default:
        return ort_fail(ORT_FAIL, "CreateValue makes only sequences and maps");
    }
}

OrtStatus *GetValueCount(const OrtValue *value, size_t *count)
{
    rn_dtype dtype = ort_value_dtype(value);
    if (dtype != RN_DTYPE_SEQUENCE && dtype != RN_DTYPE_MAP) {
        return ort_fail(ORT_FAIL, "the value is no sequence or map: its type is %s",
                        rn_dtype_name(dtype));
    }

    *count = rn_tensor_count(value->tensor);
    return NULL;
}

OrtStatus *GetValue(const OrtValue *value, int index, OrtAllocator *allocator, OrtValue **item)
{
    (void)allocator;
    size_t count = 0;
    ORT_TRY(GetValueCount(value, &count));
    if (index < 0 || (size_t)index >= count) {
        return ort_fail(ORT_FAIL, "there is no item %d: the value has %zu", index, count);
    }

    return ort_value_dtype(value) == RN_DTYPE_MAP
               ? ort_map_read(value->tensor, (size_t)index, item)
               : ort_value_copy(rn_tensor_item(value->tensor, (size_t)index), item);
}
