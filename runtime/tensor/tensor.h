/* A dense row-major tensor: a description of memory that someone else owns. */
#ifndef RN_TENSOR_TENSOR_H
#define RN_TENSOR_TENSOR_H

#include "runtime/base/text.h"
#include "runtime/tensor/dtype.h"

enum {
    RN_MAX_RANK = 12
};

struct rn_tensor {
    rn_dtype dtype;
    int rank;
    void *data; /* not NULL once there are contents, even if they are no elements */
    int64_t shape[RN_MAX_RANK];
};

/*
 * Fills in `tensor`, with no data, after checking that the dtype exists, the rank and sizes are in
 * range, and the bytes could be addressed even if its empty axes had an element. Products of the
 * sizes of a checked tensor therefore never overflow.
 */
RN_MUST_CHECK rn_status rn_tensor_describe(rn_tensor *tensor, rn_dtype dtype, const int64_t *shape,
                                           int rank);

/* Fails on a caller's pointer that cannot hold elements of `dtype`. */
RN_MUST_CHECK rn_status rn_check_alignment(const void *data, rn_dtype dtype);

bool rn_is_aligned(const void *data, rn_dtype dtype);

/* The product of the sizes of the axes from `first` up to, but not including, `end`. */
size_t rn_tensor_extent(const rn_tensor *tensor, int first, int end);

bool rn_tensor_same_shape(const rn_tensor *left, const rn_tensor *right);

/* One element, converted. The data need not be aligned. */
int64_t rn_tensor_int(const rn_tensor *tensor, size_t index);
double rn_tensor_real(const rn_tensor *tensor, size_t index);

/* Appends "[2, 3]". */
void rn_text_append_sizes(rn_text *text, const int64_t *shape, int rank);

#endif
