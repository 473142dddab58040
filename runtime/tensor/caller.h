/* Checking the lists, numbers and tensors that a caller hands in. */
#ifndef RN_TENSOR_CALLER_H
#define RN_TENSOR_CALLER_H

#include "runnel/list.h"
#include "runtime/base/arena.h"
#include "runtime/tensor/tensor.h"

/* Fails on a list that has a count but no elements. `what` names it, as "the shape" does. */
RN_MUST_CHECK rn_status rn_check_list(const void *elements, size_t count, const char *what);

/* rn_tensor_describe for a caller's shape. */
RN_MUST_CHECK rn_status rn_tensor_describe_list(rn_tensor *tensor, rn_dtype dtype, rn_ints shape);

/* A list as a tensor that borrows it. */
static inline rn_tensor rn_tensor_of_ints(rn_ints list)
{
    return (rn_tensor){RN_I64, 1, (void *)list.at, {(int64_t)list.count}};
}

/* Fails on NULL, and on a tensor without data. It gathers one that lies in a cache. */
RN_MUST_CHECK rn_status rn_check_tensor(const rn_tensor *tensor);

/* Points `tensor` at a copy, in `arena`, of all its contents. */
RN_MUST_CHECK rn_status rn_tensor_move_to(rn_tensor *tensor, rn_arena *arena);

/*
 * Stores a number of one dtype as an element of another. It is rounded for a float, and refused by
 * an integer or a bool that cannot hold it exactly, in which case `target` is not written.
 */
RN_MUST_CHECK rn_status rn_number_store(void *target, rn_dtype dtype, const void *number,
                                        rn_dtype number_dtype);

/* The same for a literal, which is also refused if it is a double too large to be trusted. */
RN_MUST_CHECK rn_status rn_literal_store(void *target, rn_dtype dtype, const void *number,
                                         rn_dtype number_dtype);

#endif
