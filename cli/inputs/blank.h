/* Tensors of zeros for inputs that no file gives. */
#ifndef CLI_INPUTS_BLANK_H
#define CLI_INPUTS_BLANK_H

#include "runnel/model.h"

/* Chooses the size of an axis that varies. */
typedef int64_t axis_sizer(const void *context, const rn_port *input, int axis);

typedef struct {
    const rn_port *input; /* with NULL, or without a rank, the tensor is a scalar */
    rn_dtype dtype;
    axis_sizer *size_of; /* NULL for 1 */
    const void *context;
} blank_request;

/* A model can declare any shape, so one that is past the memory limit is a failure. */
bool blank_create(blank_request request, size_t memory_limit, rn_tensor **tensor);

#endif
