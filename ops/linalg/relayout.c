/* Transposes operands into the scratch, and results out of it. */
#include "ops/linalg/relayout.h"

rn_status rn_stage_plan(rn_plan *ctx, const rn_tensor *tensor, size_t rows, size_t columns,
                        rn_stage *stage)
{
    *stage = (rn_stage){0};
    if (rows <= 1 || columns <= 1) {
        return RN_OK;
    }

    int64_t area = (int64_t)(rows * columns);
    rn_region region = {
        .rank = 3,
        .shape = {(int64_t)rn_tensor_count(tensor) / area, (int64_t)columns, (int64_t)rows},
        .source.strides = {area, 1, (int64_t)columns},
        .target.strides = {area, (int64_t)rows, 1},
    };
    stage->offset = rn_plan_scratch(ctx, rn_tensor_bytes(tensor));
    return rn_copies_add(&stage->copies, ctx, &region, tensor->dtype);
}

const void *rn_stage_input(const rn_run *ctx, rn_stage stage, const rn_tensor *tensor)
{
    void *data = rn_stage_output(ctx, stage, tensor);
    if (stage.copies != NULL) {
        rn_copies_run(stage.copies, ctx->machine, data, tensor->data);
    }
    return data;
}

void *rn_stage_output(const rn_run *ctx, rn_stage stage, const rn_tensor *tensor)
{
    if (stage.copies != NULL) {
        return ctx->scratch + stage.offset;
    }
    return tensor != NULL ? tensor->data : NULL;
}

void rn_stage_finish(const rn_run *ctx, rn_stage stage, const rn_tensor *tensor)
{
    if (stage.copies != NULL) {
        rn_copies_run(stage.copies, ctx->machine, tensor->data, ctx->scratch + stage.offset);
    }
}
