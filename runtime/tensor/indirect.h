/*
 * Indirect tensors, whose elements point at their contents: strings, and containers of tensors.
 * What is pointed at never changes, so operators move such elements as they move numbers.
 */
#ifndef RN_TENSOR_INDIRECT_H
#define RN_TENSOR_INDIRECT_H

#include "runtime/base/arena.h"
#include "runtime/tensor/tensor.h"

#include <string.h>

static inline bool rn_dtype_is_container(rn_dtype dtype)
{
    return (RN_SET(dtype) & RN_CONTAINERS) != 0;
}

static inline bool rn_dtype_is_indirect(rn_dtype dtype)
{
    return dtype == RN_STRING || rn_dtype_is_container(dtype);
}

static inline rn_string rn_string_of(const char *text)
{
    return (rn_string){text, strlen(text)};
}

static inline bool rn_string_equal(rn_string left, rn_string right)
{
    return left.length == right.length &&
           (left.length == 0 || memcmp(left.bytes, right.bytes, left.length) == 0);
}

/* Orders by bytes, which in UTF-8 is by code points. */
static inline int rn_string_compare(rn_string left, rn_string right)
{
    size_t shared = left.length < right.length ? left.length : right.length;
    int order = shared > 0 ? memcmp(left.bytes, right.bytes, shared) : 0;
    return order != 0 ? order : (left.length > right.length) - (left.length < right.length);
}

/* Copies the bytes, which may be NULL if there are none, and returns the end of the copy. */
static inline char *rn_string_write(char *target, rn_string string)
{
    return string.length > 0 ? (char *)memcpy(target, string.bytes, string.length) + string.length
                             : target;
}

/* The bytes that a tensor's data takes together with all that it points at. */
size_t rn_tensor_deep_bytes(const rn_tensor *tensor);

/* Copies all of that into `memory`, which is aligned for any type, and points the tensor there. */
void rn_tensor_move_deep(rn_tensor *tensor, void *memory);

/* The same into `buffer`, which grows as need be. */
RN_MUST_CHECK rn_status rn_tensor_move_to_buffer(rn_tensor *tensor, rn_buffer *buffer,
                                                 const rn_allocator *allocator);

/*
 * Checks a caller's tensor: nothing that is needed is NULL, and each container has its form. It
 * gathers whatever lies in a cache.
 */
RN_MUST_CHECK rn_status rn_tensor_check_deep(const rn_tensor *tensor);

/* Whether two tensors can be in one sequence. Inference cannot always tell before a run. */
RN_MUST_CHECK rn_status rn_check_items_match(const rn_tensor *item, const rn_tensor *other);

/* A tensor in `arena`, with uninitialized data. The description is taken as checked. */
rn_tensor *rn_tensor_new_like(rn_arena *arena, const rn_tensor *description);

#endif
