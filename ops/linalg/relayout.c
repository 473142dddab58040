/* Transposes operands into the scratch, and results out of it. */
#include "ops/linalg/relayout.h"

rn_status rn_relayout_plan(rn_plan *ctx, const rn_tensor *tensor, size_t rows, size_t columns,
                           rn_relayout *relayout)
{
    *relayout = (rn_relayout){0};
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
    relayout->offset = rn_plan_scratch(ctx, rn_tensor_bytes(tensor));
    return rn_copies_add(&relayout->copies, ctx, &region, tensor->dtype);
}

const void *rn_relayout_input(const rn_run *ctx, rn_relayout relayout, const rn_tensor *tensor)
{
    void *data = rn_relayout_output(ctx, relayout, tensor);
    if (relayout.copies != NULL) {
        rn_copies_run(relayout.copies, ctx->machine, data, tensor->data);
    }
    return data;
}

void *rn_relayout_output(const rn_run *ctx, rn_relayout relayout, const rn_tensor *tensor)
{
    if (relayout.copies != NULL) {
        return ctx->scratch + relayout.offset;
    }
    return tensor != NULL ? tensor->data : NULL;
}

void rn_relayout_finish(const rn_run *ctx, rn_relayout relayout, const rn_tensor *tensor)
{
    if (relayout.copies != NULL) {
        rn_copies_run(relayout.copies, ctx->machine, tensor->data, ctx->scratch + relayout.offset);
    }
}
