/* Makes a tensor in an input's shape. */
#include "cli/inputs/blank.h"

#include "cli/base/memory.h"
#include "pipeline/base/shape_text.h"

#include <stdlib.h>

static int64_t choose_size(const blank_request *request, int axis)
{
    int64_t fixed = rn_port_size(request->input, axis);
    if (fixed >= 0) {
        return fixed;
    }
    return request->size_of ? request->size_of(request->context, request->input, axis) : 1;
}

bool blank_create(blank_request request, size_t memory_limit, rn_tensor **tensor)
{
    int rank = request.input && rn_port_rank(request.input) > 0 ? rn_port_rank(request.input) : 0;
    int64_t *shape = allocate_array((size_t)rank, sizeof *shape);

    double bytes = (double)rn_dtype_size(request.dtype);
    for (int axis = 0; axis < rank; axis++) {
        shape[axis] = choose_size(&request, axis);
        bytes *= (double)shape[axis];
    }

    bool ok = (bytes <= (double)memory_limit ||
               FAIL("an input of shape %s would take %.0f bytes, past the memory limit of %zu",
                    rn_list_as_text(shape, rank).text, bytes, memory_limit)) &&
              succeeded(rn_tensor_create(request.dtype, shape, rank, tensor));
    free(shape);
    return ok;
}
