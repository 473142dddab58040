/*
 * Values: tensors, sequences, maps, and optionals that are empty. An optional that holds a value is
 * that value. Any number of threads may hold, read and release one at once.
 */
#ifndef ORT_VALUE_H
#define ORT_VALUE_H

#include "bindings/onnxruntime/elements.h"
#include "bindings/onnxruntime/memory.h"

#include <stdatomic.h>

struct OrtValue {
    atomic_size_t holders;
    rn_tensor *tensor;
    OrtMemoryInfo memory_info;

    /*
     * The program's data, if it is packed or unaligned, so that the engine cannot use it where it
     * lies. `tensor` then gives only the dtype and the shape.
     */
    void *staged;

    /* What ends with the value, beside `tensor`. Each may be NULL. */
    OrtAllocator *allocator;
    void *memory;     /* from `allocator` */
    char **strings;   /* for each element, the bytes that the program has put there */
    OrtValue **items; /* those whose tensors a sequence points at */
};

/* Makes a value that owns `tensor`, which is freed on failure too. */
OrtStatus *ort_value_create(rn_tensor *tensor, OrtValue **value);

/* The same for a tensor that the engine has filled, whose elements may have to be packed. */
OrtStatus *ort_value_adopt(rn_tensor *tensor, OrtValue **value);

/* Makes a value that owns a copy. */
OrtStatus *ort_value_copy(const rn_tensor *tensor, OrtValue **value);

/* Adds a holder, who calls ReleaseValue. NULL is allowed. */
OrtValue *ort_value_hold(const OrtValue *value);

static inline rn_dtype ort_value_dtype(const OrtValue *value)
{
    return rn_tensor_dtype(value->tensor);
}

/* Fails for NULL, and for a container. */
OrtStatus *ort_check_is_tensor(const OrtValue *value);

/* Makes a tensor of a staged value's elements, for the caller to free. */
OrtStatus *ort_value_unstage(const OrtValue *value, rn_tensor **tensor);

/* Whether `value` is a tensor with the dtype and the shape of `tensor`. */
bool ort_value_is_like(const OrtValue *value, const rn_tensor *tensor);

/* Copies into a value that is like `source`, or into a container of the same kind. */
OrtStatus *ort_value_store(OrtValue *value, const rn_tensor *source);

/* The same from another value. */
OrtStatus *ort_value_assign(OrtValue *value, const OrtValue *source);

/* Gives an element of a tensor of strings new bytes, with a NUL after them, to be filled. */
OrtStatus *ort_value_resize_string(OrtValue *value, size_t index, size_t length, char **bytes);

/* The same, and fills them. They may be the element's own. */
OrtStatus *ort_value_set_string(OrtValue *value, size_t index, rn_string string);

#endif
