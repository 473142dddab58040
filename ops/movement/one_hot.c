/* OneHot: a new axis that holds one value at each index, and another everywhere else. */
#include "ops/movement/copy.h"
#include "ops/movement/fill.h"
#include "ops/shared/axis_split.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"

#include <string.h>

enum {
    INDICES,
    DEPTH,
    VALUES,
};

typedef struct {
    int64_t axis;
} one_hot_params;

static const rn_attr_spec one_hot_attrs[] = {
    RN_ATTR_INT(one_hot_params, axis, -1),
    {0},
};

static rn_status one_hot_infer(rn_infer *ctx)
{
    const one_hot_params *params = ctx->params;
    const rn_fact *indices = ctx->inputs[INDICES];
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, ctx->inputs[VALUES], (rn_dim[]){rn_dim_int(2)}, 1),
               "the values must be a list of two: off and on");

    int axis = 0;
    rn_dim shape[RN_MAX_RANK + 1];
    RN_TRY(rn_infer_axis(ctx, params->axis, indices->rank + 1, &axis));
    RN_TRY(rn_infer_count(ctx, DEPTH, "depth", &shape[axis]));
    for (int i = 0; i < indices->rank; i++) {
        shape[i + (i >= axis)] = indices->shape[i];
    }
    return rn_infer_output(ctx, 0, ctx->inputs[VALUES]->dtype, shape, indices->rank + 1);
}

static rn_status one_hot_run(const rn_run *ctx)
{
    const one_hot_params *params = ctx->params;
    const rn_tensor *indices = ctx->inputs[INDICES];
    const rn_tensor *output = ctx->outputs[0];
    const char *values = ctx->inputs[VALUES]->data;
    size_t size = rn_dtype_size(output->dtype);
    rn_copies_run(ctx->plan, ctx->machine, output->data, values);

    int axis = rn_axis(params->axis, output->rank);
    rn_axis_split split = rn_split_at(output, axis, axis + 1);
    int64_t depth = output->shape[axis];
    int64_t lowest = (RN_SET(indices->dtype) & RN_UNSIGNED) != 0 ? 0 : -depth;

    /* The specification has an index that is out of range switch nothing on. */
    for (size_t i = 0; i < split.outer * split.inner; i++) {
        int64_t index = rn_tensor_int(indices, i);
        if (index >= lowest && index < depth) {
            size_t place = (size_t)(index < 0 ? index + depth : index);
            size_t element = rn_split_start(&split, i) + place * split.inner;
            memcpy((char *)output->data + element * size, values + size, size);
        }
    }
    return RN_OK;
}

static rn_status one_hot_stream(rn_timing *ctx)
{
    return rn_stream_outside_axes(ctx, 0, 0);
}

const rn_op rn_op_one_hot = {
    .id = RN_ID(one_hot),
    .name = "OneHot",
    .first_opset = 9,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_NUMBERS, 0}, {RN_NUMBERS, 0}, {RN_ANY_TENSOR, RN_MOVED}),
    RN_OP_PARAMS(one_hot_params, one_hot_attrs),
    .infer = one_hot_infer,
    .plan = rn_plan_fill,
    .run = one_hot_run,
    .stream = one_hot_stream,
};
