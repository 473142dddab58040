/* Describing and reading tensors. */
#include "runtime/tensor/tensor.h"

#include "runtime/base/allocator.h"
#include "runtime/base/integer.h"

#include <string.h>

static rn_status refuse_shape(rn_status status, const int64_t *shape, int rank, const char *fault)
{
    char buffer[256];
    rn_text text = rn_text_over(buffer, sizeof buffer);
    rn_text_append_sizes(&text, shape, rank);
    return RN_FAIL(status, "the shape %s %s", buffer, fault);
}

rn_status rn_tensor_describe(rn_tensor *tensor, rn_dtype dtype, const int64_t *shape, int rank)
{
    if (rn_dtype_size(dtype) == 0) {
        return RN_FAIL(RN_UNSUPPORTED, "element type %d is not supported", (int)dtype);
    }
    if (rank < 0 || rank > RN_MAX_RANK) {
        return RN_FAIL(RN_LIMIT, "a tensor has rank %d, but the limit is %d", rank, RN_MAX_RANK);
    }

    /* Counted at the widest element, since operators may widen what they read. */
    size_t bytes = RN_MAX(rn_dtype_size(dtype), sizeof(uint64_t));
    for (int axis = 0; axis < rank; axis++) {
        if (shape[axis] < 0) {
            return refuse_shape(RN_BAD_INPUT, shape, rank, "has a negative size");
        }
        bytes = rn_size_mul(bytes, rn_size_of(RN_MAX(shape[axis], 1)));
    }
    if (bytes > PTRDIFF_MAX) {
        return refuse_shape(RN_LIMIT, shape, rank, "is too large to address");
    }

    tensor->dtype = dtype;
    tensor->rank = rank;
    tensor->data = NULL;
    for (int axis = 0; axis < rank; axis++) {
        tensor->shape[axis] = shape[axis];
    }
    return RN_OK;
}

bool rn_is_aligned(const void *data, rn_dtype dtype)
{
    size_t alignment = RN_MIN(rn_dtype_size(dtype), sizeof(uint64_t));
    return alignment == 0 || (uintptr_t)data % alignment == 0;
}

rn_status rn_check_alignment(const void *data, rn_dtype dtype)
{
    if (!rn_is_aligned(data, dtype)) {
        return RN_FAIL(RN_BAD_INPUT, "the data is not aligned for %s", rn_dtype_name(dtype));
    }
    return RN_OK;
}

rn_dtype rn_tensor_dtype(const rn_tensor *tensor)
{
    return tensor->dtype;
}

int rn_tensor_rank(const rn_tensor *tensor)
{
    return tensor->rank;
}

const int64_t *rn_tensor_shape(const rn_tensor *tensor)
{
    return tensor->shape;
}

size_t rn_tensor_extent(const rn_tensor *tensor, int first, int end)
{
    size_t extent = 1;
    for (int axis = first; axis < end; axis++) {
        extent *= (size_t)tensor->shape[axis];
    }
    return extent;
}

size_t rn_tensor_count(const rn_tensor *tensor)
{
    return rn_tensor_extent(tensor, 0, tensor->rank);
}

size_t rn_tensor_bytes(const rn_tensor *tensor)
{
    return rn_tensor_count(tensor) * rn_dtype_size(tensor->dtype);
}

bool rn_tensor_same_shape(const rn_tensor *left, const rn_tensor *right)
{
    return left->rank == right->rank &&
           memcmp(left->shape, right->shape, (size_t)left->rank * sizeof(int64_t)) == 0;
}

static const void *element_at(const rn_tensor *tensor, size_t index)
{
    return (const char *)tensor->data + index * rn_dtype_size(tensor->dtype);
}

int64_t rn_tensor_int(const rn_tensor *tensor, size_t index)
{
    int64_t value = 0;
    rn_convert(&value, RN_I64, element_at(tensor, index), tensor->dtype, 1);
    return value;
}

double rn_tensor_real(const rn_tensor *tensor, size_t index)
{
    double value = 0;
    rn_convert(&value, RN_F64, element_at(tensor, index), tensor->dtype, 1);
    return value;
}

void rn_text_append_sizes(rn_text *text, const int64_t *shape, int rank)
{
    rn_text_append(text, "[");
    for (int axis = 0; axis < rank; axis++) {
        rn_text_append(text, "%s%" PRId64, axis > 0 ? ", " : "", shape[axis]);
    }
    rn_text_append(text, "]");
}
