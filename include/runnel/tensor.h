/* Element types, and dense row-major tensors of numbers, of strings, or of further tensors. */
#ifndef RUNNEL_TENSOR_H
#define RUNNEL_TENSOR_H

#include "runnel/status.h"

#include <stddef.h>
#include <stdint.h>

/* The numbers are ONNX's own. A bool is one byte, 0 or 1. */
typedef enum rn_dtype {
    RN_DTYPE_UNKNOWN = 0,
    RN_F32 = 1,
    RN_U8 = 2,
    RN_I8 = 3,
    RN_U16 = 4,
    RN_I16 = 5,
    RN_I32 = 6,
    RN_I64 = 7,
    RN_STRING = 8, /* each element is an rn_string */
    RN_BOOL = 9,
    RN_F16 = 10,
    RN_F64 = 11,
    RN_U32 = 12,
    RN_U64 = 13,
    RN_BF16 = 16,
    RN_F8E4M3FN = 17,
    RN_F8E4M3FNUZ = 18,
    RN_F8E5M2 = 19,
    RN_F8E5M2FNUZ = 20,
    RN_F8E8M0 = 24,

    /*
     * ONNX's files pack these, but in memory each element takes a byte. The integers are held as an
     * int8_t or uint8_t of the same value, and the floats in the low four or six bits.
     */
    RN_U4 = 21,
    RN_I4 = 22,
    RN_F4E2M1 = 23,
    RN_U2 = 25,
    RN_I2 = 26,
    RN_F6E2M3 = 27,
    RN_F6E3M2 = 28,

    /*
     * Containers, whose numbers are Runnel's own. A container is a tensor of rank 1 whose elements,
     * its items, are `const rn_tensor *`.
     */
    RN_DTYPE_SEQUENCE = 61, /* any number of items of one dtype */
    RN_DTYPE_OPTIONAL = 62, /* no item, or one */
    RN_DTYPE_MAP = 63,      /* a list of int64 or string keys, and a list of as many values */
} rn_dtype;

/* The items of a map. */
enum {
    RN_MAP_KEYS,
    RN_MAP_VALUES
};

/*
 * Any bytes, which are usually UTF-8. All zeros is the empty string. In a session's output and in a
 * copied tensor, a NUL follows the bytes.
 */
typedef struct rn_string {
    const char *bytes;
    size_t length;
} rn_string;

/* A static name, from NumPy or else ONNX, such as "float32"; "unknown" for what is not a dtype. */
RN_API const char *rn_dtype_name(rn_dtype dtype);

/* Bytes per element; 0 for what is not a dtype. */
RN_API size_t rn_dtype_size(rn_dtype dtype);

/*
 * Any number of threads may read one tensor at once. What the next five make is the caller's to
 * free, and is set to NULL on failure.
 */
typedef struct rn_tensor rn_tensor;

/* Makes a tensor of zeros. `shape` may be NULL when `rank` is 0. */
RN_API RN_MUST_CHECK rn_status rn_tensor_create(rn_dtype dtype, const int64_t *shape, int rank,
                                                rn_tensor **tensor);

/* Makes a tensor that borrows `data`, which must outlive it and be aligned for its dtype. */
RN_API RN_MUST_CHECK rn_status rn_tensor_wrap(rn_dtype dtype, const int64_t *shape, int rank,
                                              void *data, rn_tensor **tensor);

/* Makes a copy that owns all of its contents, the bytes of strings and the items included. */
RN_API RN_MUST_CHECK rn_status rn_tensor_clone(const rn_tensor *source, rn_tensor **tensor);

/* Makes a sequence, an optional or a map that owns copies of `items`. */
RN_API RN_MUST_CHECK rn_status rn_tensor_create_container(rn_dtype dtype,
                                                          const rn_tensor *const *items,
                                                          size_t count, rn_tensor **tensor);

/* Makes a copy of `source` with its numbers converted as ONNX's Cast does. */
RN_API RN_MUST_CHECK rn_status rn_tensor_convert(const rn_tensor *source, rn_dtype dtype,
                                                 rn_tensor **tensor);

/* Frees a tensor that a call made for the caller. NULL is allowed. */
RN_API void rn_tensor_free(rn_tensor *tensor);

RN_API rn_dtype rn_tensor_dtype(const rn_tensor *tensor);
RN_API int rn_tensor_rank(const rn_tensor *tensor);

/* One size per axis, valid as long as the tensor. */
RN_API const int64_t *rn_tensor_shape(const rn_tensor *tensor);

/* The number of elements, and the bytes that they take. */
RN_API size_t rn_tensor_count(const rn_tensor *tensor);
RN_API size_t rn_tensor_bytes(const rn_tensor *tensor);

/*
 * The elements in row-major order, valid as long as the tensor. A decoder's cache is copied into
 * that order when it is first asked for. For one from rn_session_keep_output that takes memory, so
 * the result may be NULL. It is NULL too for a tensor on a device.
 */
RN_API const void *rn_tensor_data(const rn_tensor *tensor);
RN_API void *rn_tensor_mutable_data(rn_tensor *tensor);

/* The elements where they lie, which never takes a copy. Each axis gets its stride, in elements. */
RN_API const void *rn_tensor_strided_data(const rn_tensor *tensor, int64_t *strides);

/* An item, valid as long as its container. NULL past the last, and for what is not a container. */
RN_API const rn_tensor *rn_tensor_item(const rn_tensor *container, size_t index);

#endif
