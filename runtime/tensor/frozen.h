/* Tensors, described for freezing. */
#ifndef RN_TENSOR_FROZEN_H
#define RN_TENSOR_FROZEN_H

#include "runtime/base/members.h"
#include "runtime/tensor/tensor.h"

extern const rn_type rn_string_type;
extern const rn_type rn_tensor_type;

/* A tensor whose elements nobody reads. Its `data` stays set, but leads to no bytes. */
extern const rn_type rn_unread_tensor_type;

/* Lists the member called "data", at `address`, which leads to `count` elements. */
void rn_list_data(rn_members *members, const void *address, rn_dtype dtype, size_t count);

#endif
