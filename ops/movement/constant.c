/* Constant: a tensor that the node holds, in any of the forms that ONNX has for one. */
#include "ops/shared/operators.h"
#include "runtime/graph/frozen.h"

typedef struct {
    const rn_attr *value;
    const rn_attr *sparse_value; /* the loader has made it dense */
    const rn_attr *value_float;
    const rn_attr *value_floats;
    const rn_attr *value_int;
    const rn_attr *value_ints;
    const rn_attr *value_string;
    const rn_attr *value_strings;
} constant_params;

static const rn_attr_spec constant_attrs[] = {
    RN_ATTR_RAW(constant_params, value, RN_ATTR_KIND_TENSOR),
    RN_ATTR_RAW(constant_params, sparse_value, RN_ATTR_KIND_TENSOR),
    RN_ATTR_RAW(constant_params, value_float, RN_ATTR_KIND_FLOATS),
    RN_ATTR_RAW(constant_params, value_floats, RN_ATTR_KIND_FLOATS),
    RN_ATTR_RAW(constant_params, value_int, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(constant_params, value_ints, RN_ATTR_KIND_INTS),
    RN_ATTR_RAW(constant_params, value_string, RN_ATTR_KIND_STRINGS),
    RN_ATTR_RAW(constant_params, value_strings, RN_ATTR_KIND_STRINGS),
    {0},
};

static rn_status constant_infer(rn_infer *ctx)
{
    const constant_params *params = ctx->params;
    const rn_attr *forms[] = {
        params->value,     params->sparse_value, params->value_float,  params->value_floats,
        params->value_int, params->value_ints,   params->value_string, params->value_strings,
    };

    const rn_attr *given = NULL;
    for (size_t i = 0; i < RN_COUNT_OF(forms); i++) {
        RN_REQUIRE(ctx, given == NULL || forms[i] == NULL, "it has more than one value");
        given = forms[i] != NULL ? forms[i] : given;
    }
    RN_REQUIRE(ctx, given != NULL, "it has no value");

    bool is_scalar =
        given == params->value_float || given == params->value_int || given == params->value_string;
    RN_REQUIRE(ctx, !is_scalar || given->count == 1, "%s is not one element", given->name);

    rn_tensor tensor = rn_attr_as_tensor(given, is_scalar);
    return rn_infer_output_constant(ctx, 0, &tensor);
}

const rn_op rn_op_constant = {
    .id = RN_ID(constant),
    .name = "Constant",
    .flags = RN_OP_PURE,
    RN_OP_NO_INPUTS,
    RN_OP_RAW_PARAMS(constant_params, constant_attrs),
    .infer = constant_infer,
};
