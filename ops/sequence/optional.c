/* Making and opening optionals. Any other value counts as an optional that holds it. */
#include "ops/sequence/items.h"
#include "runtime/graph/frozen.h"

typedef struct {
    const rn_attr *type;
} optional_params;

static const rn_attr_spec optional_attrs[] = {
    RN_ATTR_RAW(optional_params, type, RN_ATTR_KIND_TYPE),
    {0},
};

static rn_status optional_infer(rn_infer *ctx)
{
    const rn_attr *type = ((const optional_params *)ctx->params)->type;
    const rn_fact *input = ctx->inputs[0];
    RN_REQUIRE(ctx, input != NULL || type != NULL, "it needs an input or a type");

    return rn_infer_container(ctx, 0, RN_DTYPE_OPTIONAL, rn_dim_int(input != NULL),
                              input != NULL ? input : type->type);
}

static rn_status optional_run(const rn_run *ctx)
{
    return rn_run_keep_item(ctx, ctx->inputs[0], ctx->outputs[0]->data);
}

const rn_op rn_op_optional = {
    .id = RN_ID(optional),
    .name = "Optional",
    .first_opset = 15,
    .flags = RN_OP_PURE | RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_ANY_TENSOR | RN_SEQUENCES, RN_OPTIONAL}),
    RN_OP_RAW_PARAMS(optional_params, optional_attrs),
    .infer = optional_infer,
    .run = optional_run,
};

static rn_status has_element_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];
    RN_TRY(rn_infer_output(ctx, 0, RN_BOOL, NULL, 0));
    if (input != NULL && input->dtype == RN_DTYPE_UNKNOWN) {
        return RN_OK;
    }

    bool is_optional = input != NULL && input->dtype == RN_DTYPE_OPTIONAL;
    rn_dim count = is_optional ? rn_infer_length(ctx, input) : rn_dim_int(input != NULL);
    return rn_dim_is_int(count) ? rn_infer_output_values(ctx, 0, &count) : RN_OK;
}

const rn_op rn_op_optional_has_element = {
    .id = RN_ID(optional_has_element),
    .name = "OptionalHasElement",
    .first_opset = 15,
    .flags = RN_OP_PURE | RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_ANY_VALUE, RN_OPTIONAL}),
    .infer = has_element_infer,
};

static rn_status get_element_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];
    if (input->dtype != RN_DTYPE_OPTIONAL) {
        return rn_infer_output_like(ctx, 0, input);
    }
    RN_REQUIRE(ctx, rn_fact_count(input) != 0, "the optional is empty");

    rn_fact item = rn_infer_item(ctx, input);
    if (rn_infer_has_data(ctx, 0)) {
        rn_fact_from_tensor(&item, *(const rn_tensor *const *)input->data);
    }
    return rn_infer_output_like(ctx, 0, &item);
}

static rn_status get_element_run(const rn_run *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    const rn_tensor *item = input->dtype == RN_DTYPE_OPTIONAL ? rn_tensor_item(input, 0) : input;
    memcpy(ctx->outputs[0]->data, item->data, rn_tensor_bytes(item));
    return RN_OK;
}

const rn_op rn_op_optional_get_element = {
    .id = RN_ID(optional_get_element),
    .name = "OptionalGetElement",
    .first_opset = 15,
    .flags = RN_OP_PURE | RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_ANY_VALUE, 0}),
    .infer = get_element_infer,
    .run = get_element_run,
};
