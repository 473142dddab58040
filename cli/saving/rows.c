/* Joins arrays along their first axis. */
#include "cli/saving/rows.h"

#include "cli/base/memory.h"
#include "pipeline/base/element.h"

#include <stdlib.h>
#include <string.h>

static bool create_like(const rn_tensor *part, size_t total, rn_tensor **whole)
{
    int rank = rn_tensor_rank(part);
    int64_t *shape = allocate_array((size_t)rank, sizeof *shape);
    memcpy(shape, rn_tensor_shape(part), (size_t)rank * sizeof *shape);
    shape[0] = (int64_t)total;

    bool ok = succeeded(rn_tensor_create(rn_tensor_dtype(part), shape, rank, whole));
    free(shape);
    return ok;
}

bool rows_store(const rn_tensor *part, size_t count, size_t first, size_t total, rn_tensor **whole)
{
    int rank = rn_tensor_rank(part);
    bool has_numbers = rn_element_kind_of(rn_element_numpy_dtype(rn_tensor_dtype(part))) != 0;
    TRY((has_numbers && rank > 0 && (size_t)rn_tensor_shape(part)[0] >= count) ||
        FAIL("it is not rows of numbers"));
    TRY(*whole || create_like(part, total, whole));

    size_t shape_bytes = (size_t)(rank - 1) * sizeof(int64_t);
    TRY((rank == rn_tensor_rank(*whole) &&
         memcmp(rn_tensor_shape(part) + 1, rn_tensor_shape(*whole) + 1, shape_bytes) == 0) ||
        FAIL("its shape differs from text to text, so it cannot be saved as one array"));

    if (rn_tensor_bytes(*whole) > 0) {
        size_t row_bytes = rn_tensor_bytes(*whole) / total;
        memcpy((char *)rn_tensor_mutable_data(*whole) + first * row_bytes, rn_tensor_data(part),
               count * row_bytes);
    }
    return true;
}
