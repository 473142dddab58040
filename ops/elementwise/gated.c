/* SwiGLU and GeGLU: an activation of a gate, times a value. */
#include "ops/elementwise/params.h"
#include "ops/shared/expand.h"

enum {
    GATE,
    VALUE,
};

/* Unlike Mul, these do not broadcast. */
static bool may_have_one_shape(rn_dims *dims, const rn_fact *gate, const rn_fact *value)
{
    if (gate->rank == RN_RANK_UNKNOWN || value->rank == RN_RANK_UNKNOWN) {
        return true;
    }

    bool fits = gate->rank == value->rank;
    for (int axis = 0; fits && axis < gate->rank; axis++) {
        fits = rn_dim_equal(dims, gate->shape[axis], value->shape[axis]) != RN_NO;
    }
    return fits;
}

static rn_value *expand_gated(rn_rewrite *rewrite)
{
    rn_value *const *inputs = rewrite->root->inputs;
    RN_EXPAND_REQUIRE(rewrite,
                      may_have_one_shape(rewrite->dims, &inputs[GATE]->fact, &inputs[VALUE]->fact),
                      RN_INVALID_MODEL, "the gate and the value must have the same shape");

    rn_value *gate =
        rn_rewrite_emit(rewrite, rn_twin_of(rewrite), rewrite->root->params, &inputs[GATE], 1);
    return RN_EMIT(rewrite, mul, NULL, gate, inputs[VALUE]);
}

#define GATED(activation)                                                 \
    .flags = RN_OP_ANY_RANK, RN_TWIN(activation), .expand = expand_gated, \
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE})

static const rn_attr_spec swiglu_attrs[] = {
    RN_ATTR_FLOAT(rn_activation_params, alpha, 1.0f),
    {0},
};

const rn_op rn_op_swiglu = {
    .id = RN_ID(swiglu),
    .name = "SwiGLU",
    .first_opset = 28,
    RN_OP_PARAMS(rn_activation_params, swiglu_attrs),
    GATED(swish),
};

static const char *const gelu_forms[] = {[RN_GELU_ERF] = "none", [RN_GELU_TANH] = "tanh", NULL};

static const rn_attr_spec geglu_attrs[] = {
    RN_ATTR_CHOICE(rn_gelu_params, approximate, gelu_forms),
    {0},
};

const rn_op rn_op_geglu = {
    .id = RN_ID(geglu),
    .name = "GeGLU",
    .first_opset = 29,
    RN_OP_PARAMS(rn_gelu_params, geglu_attrs),
    GATED(gelu),
};
