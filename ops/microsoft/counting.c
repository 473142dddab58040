/* ONNX Runtime's Range, whose step is optional, and UnfoldTensor, which is PyTorch's `unfold`. */
#include "ops/shared/expand.h"
#include "ops/shared/params.h"

static rn_value *expand_range(rn_rewrite *rewrite)
{
    rn_value *const *inputs = rewrite->root->inputs;
    rn_value *step =
        inputs[2] != NULL ? inputs[2] : rn_rewrite_scalar(rewrite, inputs[0]->fact.dtype, 1);
    return RN_EMIT(rewrite, range, NULL, inputs[0], inputs[1], step);
}

const rn_op rn_op_microsoft_range = {
    .id = RN_ID(microsoft_range),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "Range",
    RN_OP_INPUTS({RN_FLOATS | RN_SIGNED, RN_SAME_DTYPE}, {RN_FLOATS | RN_SIGNED, RN_SAME_DTYPE},
                 {RN_FLOATS | RN_SIGNED, RN_SAME_DTYPE | RN_OPTIONAL}),
    .expand = expand_range,
};

typedef struct {
    int64_t dim;
    int64_t size;
    int64_t step;
} unfold_params;

static const rn_attr_spec unfold_attrs[] = {
    RN_ATTR_INT(unfold_params, dim, -1),
    RN_ATTR_REQUIRED_INT(unfold_params, size),
    RN_ATTR_INT(unfold_params, step, 1),
    {0},
};

static rn_value *emit_count(rn_rewrite *rewrite, rn_value *end, int64_t step)
{
    return RN_EMIT(rewrite, range, NULL, rn_rewrite_scalar(rewrite, RN_I64, 0), end,
                   rn_rewrite_scalar(rewrite, RN_I64, (double)step));
}

/* The windows take the axis's place, and the elements of each make a new last axis. */
static rn_value *expand_unfold(rn_rewrite *rewrite)
{
    const unfold_params *params = rewrite->root->params;
    rn_value *input = rewrite->root->inputs[0];
    int rank = input->fact.rank;
    RN_EXPAND_REQUIRE(rewrite, params->dim >= -rank && params->dim < rank && rank < RN_MAX_RANK,
                      RN_INVALID_MODEL, "dim is %" PRId64 ", but the input has rank %d",
                      params->dim, rank);
    RN_EXPAND_REQUIRE(rewrite,
                      RN_MIN(params->size, params->step) >= 1 &&
                          RN_MAX(params->size, params->step) <= INT32_MAX,
                      RN_INVALID_MODEL, "size and step must be from 1 to %d", INT32_MAX);

    int axis = rn_axis(params->dim, rank);
    rn_value *room = rn_emit_add(rewrite, rn_emit_size(rewrite, input, axis),
                                 rn_rewrite_scalar(rewrite, RN_I64, (double)(1 - params->size)));
    rn_value *starts = RN_EMIT(rewrite, unsqueeze, NULL, emit_count(rewrite, room, params->step),
                               RN_EMIT_INTS(rewrite, 1));
    rn_value *taps =
        emit_count(rewrite, rn_rewrite_scalar(rewrite, RN_I64, (double)params->size), 1);

    rn_value *windows = RN_EMIT(rewrite, gather, &(rn_gather_params){axis}, input,
                                rn_emit_add(rewrite, starts, taps));
    return rn_emit_move_axis(rewrite, windows, rank + 1, axis + 1, rank);
}

const rn_op rn_op_unfold_tensor = {
    .id = RN_ID(unfold_tensor),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "UnfoldTensor",
    RN_OP_PARAMS(unfold_params, unfold_attrs),
    .expand = expand_unfold,
};
