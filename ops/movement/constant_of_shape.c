/* ConstantOfShape: a tensor filled with one value. */
#include "ops/movement/constant_of_shape.h"

#include "ops/movement/copy.h"
#include "ops/movement/fill.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "runtime/graph/frozen.h"

static const rn_attr_spec fill_attrs[] = {
    RN_ATTR_RAW(rn_constant_of_shape_params, value, RN_ATTR_KIND_TENSOR),
    {0},
};

static rn_status fill_infer(rn_infer *ctx)
{
    const rn_attr *value = ((const rn_constant_of_shape_params *)ctx->params)->value;
    RN_REQUIRE(ctx, value == NULL || rn_tensor_count(value->tensor) == 1,
               "its value is not one element");
    rn_dtype dtype = value != NULL ? value->tensor->dtype : RN_F32;

    rn_dim_list sizes;
    RN_TRY(rn_infer_sizes(ctx, 0, &sizes));
    if (sizes.count < 0) {
        return rn_infer_output_unranked(ctx, 0, dtype);
    }
    return rn_infer_output(ctx, 0, dtype, sizes.at, sizes.count);
}

static rn_status fill_run(const rn_run *ctx)
{
    static const float zero = 0.0f;
    const rn_attr *value = ((const rn_constant_of_shape_params *)ctx->params)->value;

    const void *element = value != NULL ? value->tensor->data : &zero;
    rn_copies_run(ctx->plan, ctx->machine, ctx->outputs[0]->data, element);
    return RN_OK;
}

const rn_op rn_op_constant_of_shape = {
    .id = RN_ID(constant_of_shape),
    .name = "ConstantOfShape",
    .first_opset = 9,
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_INDICES, 0}),
    RN_OP_RAW_PARAMS(rn_constant_of_shape_params, fill_attrs),
    .infer = fill_infer,
    .plan = rn_plan_fill,
    .run = fill_run,
    .stream = rn_fill_stream,
};
