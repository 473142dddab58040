/* Gradient. It has shapes but never runs: compiler/gradient/ replaces it as a model loads. */
#include "ops/training/gradient.h"

#include "ops/shared/operators.h"
#include "runtime/graph/frozen.h"

static const rn_attr_spec gradient_attrs[] = {
    RN_ATTR_REQUIRED_RAW(rn_gradient_params, xs, RN_ATTR_KIND_STRINGS),
    RN_ATTR_RAW(rn_gradient_params, zs, RN_ATTR_KIND_STRINGS),
    RN_ATTR_REQUIRED_RAW(rn_gradient_params, y, RN_ATTR_KIND_STRINGS),
    RN_ATTR_RAW(rn_gradient_params, seed, RN_ATTR_KIND_STRINGS),
    RN_ATTR_BOOL(rn_gradient_params, total, false),
    {0},
};

static rn_status check_float(const rn_fact *fact, const char *name)
{
    if (fact->dtype != RN_DTYPE_UNKNOWN && (RN_SET(fact->dtype) & RN_FLOATS) == 0) {
        return RN_FAIL(RN_UNSUPPORTED, "\"%s\" is %s, but only floats have gradients", name,
                       rn_dtype_name(fact->dtype));
    }
    return RN_OK;
}

static rn_status gradient_infer(rn_infer *ctx)
{
    const rn_gradient_params *params = ctx->params;
    RN_REQUIRE(ctx, ctx->is_loading, "it could not be turned into other operators");
    RN_REQUIRE(ctx, (size_t)ctx->output_count <= params->xs->count, "it has more outputs than xs");
    RN_TRY(check_float(ctx->inputs[RN_GRADIENT_Y], params->y->strings[0].bytes));

    const rn_fact *const *fed =
        ctx->inputs + RN_GRADIENT_VARIABLES + rn_gradient_variable_count(params);
    for (int i = 0; i < ctx->output_count; i++) {
        RN_TRY(check_float(fed[i], params->xs->strings[i].bytes));
        RN_TRY(rn_infer_output_like(ctx, i, fed[i]));
    }
    return RN_OK;
}

const rn_op rn_op_gradient = {
    .id = RN_ID(gradient),
    .domain = RN_TRAINING_DOMAIN,
    .name = "Gradient",
    .flags = RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_ANY_VALUE, 0}, {RN_ANY_VALUE, RN_OPTIONAL}, {RN_ANY_VALUE, RN_VARIADIC}),
    .max_outputs = RN_ANY_COUNT,
    RN_OP_RAW_PARAMS(rn_gradient_params, gradient_attrs),
    .infer = gradient_infer,
};
