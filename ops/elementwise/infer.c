/*
 * Inference for elementwise operators: the broadcast shape, and arithmetic on the sizes in shapes.
 */
#include "ops/elementwise/elementwise.h"

bool rn_formula_keep(const rn_formula_call *formula, rn_dim *result)
{
    *result = formula->operands[0];
    return true;
}

/* The element of `input` that broadcasting puts at `index` of `output`. */
static bool value_at(const rn_fact *input, const rn_fact *output, int64_t index, rn_dim *value)
{
    int64_t offset = 0;
    int64_t stride = 1;
    for (int back = 1; back <= input->rank; back++) {
        int64_t size = input->shape[input->rank - back].constant;
        int64_t output_size = output->shape[output->rank - back].constant;

        offset += size == 1 ? 0 : index % output_size * stride;
        stride *= size;
        index /= output_size;
    }
    return rn_fact_value(input, offset, value);
}

/*
 * Whether an element of `dtype` is `value` itself. A formula of sizes is trusted to fit 32 bits
 * unless it is sure not to, since exporters pass shapes through int32 and float32 all the time.
 */
static bool holds(rn_dtype dtype, rn_dim value)
{
    int64_t ends[] = {rn_dim_lowest(value), rn_dim_highest(value)};
    if (!rn_dim_is_int(value) && (dtype == RN_I32 || dtype == RN_F32 || dtype == RN_F64)) {
        ends[0] = ends[1] = rn_clamp(0, ends[0], ends[1]);
    }

    if (rn_dtype_is_float(dtype) && ends[0] != ends[1]) {
        return false;
    }
    if (ends[0] < 0 && rn_dtype_traits_of(dtype)->number_class == RN_CLASS_UNSIGNED) {
        return false;
    }

    int64_t stored[2];
    int64_t restored[2];
    rn_convert(stored, dtype, ends, RN_I64, 2);
    rn_convert(restored, RN_I64, stored, dtype, 2);
    return restored[0] == ends[0] && restored[1] == ends[1];
}

static bool fold_element(const rn_infer *ctx, int64_t index, rn_dim *result)
{
    const rn_elementwise *function = ctx->op->data;
    const rn_fact *output = &ctx->outputs[0];
    rn_formula_call formula = {.dims = ctx->dims, .params = ctx->params, .dtype = output->dtype};

    if (!function->is_variadic) {
        for (int i = 0; i < ctx->input_count; i++) {
            if (!value_at(ctx->inputs[i], output, index, &formula.operands[i])) {
                return false;
            }
        }
        return function->formula(&formula, result);
    }

    bool is_known = value_at(ctx->inputs[0], output, index, result);
    for (int i = 1; i < ctx->input_count && is_known; i++) {
        formula.operands[0] = *result;
        is_known = value_at(ctx->inputs[i], output, index, &formula.operands[1]) &&
                   function->formula(&formula, result);
    }
    return is_known;
}

/* Whether every input is known, and one at least only as formulas. */
static bool is_shape_arithmetic(const rn_infer *ctx)
{
    bool has_formulas = false;
    for (int i = 0; i < ctx->input_count; i++) {
        const rn_fact *input = ctx->inputs[i];
        if (input->data == NULL && input->values == NULL) {
            return false;
        }
        has_formulas |= input->data == NULL;
    }
    return has_formulas;
}

static rn_status fold_formulas(rn_infer *ctx)
{
    const rn_fact *output = &ctx->outputs[0];
    int64_t count = rn_fact_count(output);
    if (count < 0 || count > RN_SMALL_COUNT) {
        return RN_OK;
    }
    RN_TRY(rn_dims_status(ctx->dims));

    rn_dim values[RN_SMALL_COUNT];
    bool is_known = true;
    for (int64_t i = 0; i < count && is_known; i++) {
        is_known = fold_element(ctx, i, &values[i]) && holds(output->dtype, values[i]);
    }

    /* An overflow or a division by zero is no fault here: the node is just left to run. */
    bool is_sound = rn_dims_status(ctx->dims) == RN_OK;
    return is_known && is_sound ? rn_infer_output_values(ctx, 0, values) : RN_OK;
}

rn_status rn_elementwise_infer_as(rn_infer *ctx, rn_dtype dtype)
{
    rn_dim shape[RN_MAX_RANK];
    int rank = 0;
    for (int i = 0; i < ctx->input_count; i++) {
        const rn_fact *input = ctx->inputs[i];
        if (input != NULL) {
            RN_TRY(rn_infer_broadcast(ctx, shape, &rank, input->shape, input->rank));
        }
    }
    RN_TRY(rn_infer_output(ctx, 0, dtype, shape, rank));

    const rn_elementwise *function = ctx->op->data;
    bool may_fold = function != NULL && function->formula != NULL && is_shape_arithmetic(ctx);
    return may_fold ? fold_formulas(ctx) : RN_OK;
}

rn_status rn_elementwise_infer(rn_infer *ctx)
{
    const rn_elementwise *function = ctx->op->data;
    return rn_elementwise_infer_as(ctx, function->gives_bool ? RN_BOOL : ctx->inputs[0]->dtype);
}
