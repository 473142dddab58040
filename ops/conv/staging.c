/* Transposes channels-first tensors through the scratch. */
#include "ops/conv/staging.h"

#include "ops/linalg/transpose.h"

static size_t positions_of(const rn_tensor *tensor)
{
    return rn_tensor_extent(tensor, 2, tensor->rank);
}

rn_stage rn_stage_plan(rn_plan *ctx, const rn_tensor *tensor)
{
    const rn_window *window = ctx->params;
    if (tensor == NULL || window->channels_last || tensor->shape[1] <= 1 ||
        positions_of(tensor) <= 1) {
        return (rn_stage){0};
    }
    return (rn_stage){true, rn_plan_scratch(ctx, rn_tensor_bytes(tensor))};
}

const void *rn_stage_input(const rn_run *ctx, rn_stage stage, const rn_tensor *tensor)
{
    void *data = rn_stage_output(ctx, stage, tensor);
    if (stage.is_copied) {
        rn_transpose_matrices(data, tensor->data, (size_t)tensor->shape[0],
                              (size_t)tensor->shape[1], positions_of(tensor),
                              rn_dtype_size(tensor->dtype));
    }
    return data;
}

void *rn_stage_output(const rn_run *ctx, rn_stage stage, const rn_tensor *tensor)
{
    if (stage.is_copied) {
        return ctx->scratch + stage.offset;
    }
    return tensor != NULL ? tensor->data : NULL;
}

void rn_stage_finish(const rn_run *ctx, rn_stage stage, const rn_tensor *tensor)
{
    if (stage.is_copied) {
        rn_transpose_matrices(tensor->data, ctx->scratch + stage.offset, (size_t)tensor->shape[0],
                              positions_of(tensor), (size_t)tensor->shape[1],
                              rn_dtype_size(tensor->dtype));
    }
}
