/* Taking over the results of bodies. */
#include "ops/control/body.h"

#include "ops/control/widen.h"
#include "runtime/tensor/indirect.h"

#include <string.h>

rn_status rn_run_grow(const rn_run *ctx, rn_buffer *buffer, size_t used, size_t size)
{
    size_t needed = rn_size_add(used, size);
    if (buffer->data != NULL && needed <= buffer->capacity) {
        return RN_OK;
    }

    size_t capacity = RN_MAX(needed, rn_size_mul(buffer->capacity, 2));
    void *data = rn_arena_allocate_bulk(ctx->services->work, capacity);
    if (data == NULL) {
        return RN_FAIL_MEMORY();
    }
    if (buffer->data != NULL) {
        memcpy(data, buffer->data, used);
    }
    *buffer = (rn_buffer){data, capacity};
    return RN_OK;
}

rn_status rn_infer_stacked(rn_infer *ctx, int index, const rn_fact *result, int64_t axis,
                           rn_dim length)
{
    RN_REQUIRE(ctx, !rn_dtype_is_container(result->dtype), "output %d cannot stack containers",
               index);
    if (result->rank == RN_RANK_UNKNOWN) {
        return rn_infer_output_unranked(ctx, index, result->dtype);
    }

    int new_axis = 0;
    RN_TRY(rn_infer_axis(ctx, axis, result->rank + 1, &new_axis));

    rn_fact piece = rn_fact_loosen(ctx, result);
    rn_dim shape[RN_MAX_RANK + 1];
    shape[new_axis] = length;
    for (int i = 0; i < piece.rank; i++) {
        shape[i + (i >= new_axis)] = piece.shape[i];
    }
    return rn_infer_output(ctx, index, piece.dtype, shape, piece.rank + 1);
}

rn_status rn_check_same_form(int index, const rn_tensor *before, const rn_tensor *now)
{
    if (rn_dtype_is_container(now->dtype)) {
        return RN_FAIL(RN_BAD_INPUT, "output %d cannot stack containers", index);
    }
    if (before->dtype == now->dtype && rn_tensor_same_shape(before, now)) {
        return RN_OK;
    }

    char change[RN_MESSAGE_CAPACITY / 4];
    rn_text text = rn_text_over(change, sizeof change);
    rn_text_append(&text, "from %s ", rn_dtype_name(before->dtype));
    rn_text_append_sizes(&text, before->shape, before->rank);
    rn_text_append(&text, " to %s ", rn_dtype_name(now->dtype));
    rn_text_append_sizes(&text, now->shape, now->rank);
    return RN_FAIL(RN_BAD_INPUT, "output %d must keep its shape from turn to turn, but went %s",
                   index, change);
}
