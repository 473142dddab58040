/*
 * Exporters round ratios of sizes in floats, as in ceil(length / 4). This makes formulas of those.
 */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/elementwise/elementwise.h"

enum {
    DIVIDEND,
    DIVISOR,
    OFFSET
};

static bool is_one_number(const rn_value *value, rn_dim *number)
{
    return rn_fact_count(&value->fact) == 1 && rn_fact_value(&value->fact, 0, number) &&
           !rn_dim_is_opaque(*number);
}

static rn_dim round_ratio(rn_dims *dims, const rn_op *op, rn_dim dividend, rn_dim divisor)
{
    if (op->id == RN_ID(cast)) {
        return rn_truncated_quotient(dims, dividend, divisor);
    }
    return op->id == RN_ID(floor) ? rn_dim_floor_div(dims, dividend, divisor)
                                  : rn_dim_ceil_div(dims, dividend, divisor);
}

/*
 * As everywhere in shape arithmetic, the sizes are trusted to be ones that a float32 holds exactly.
 */
static rn_value *make_formula(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    const rn_fact *output = &node->outputs[0]->fact;
    rn_value *const *values = rewrite->values;
    rn_dtype dtype = values[DIVIDEND]->fact.dtype;

    rn_dim dividend;
    rn_dim divisor;
    rn_dim offset = rn_dim_int(0);
    if ((dtype != RN_F32 && dtype != RN_F64) ||
        (node->op->id == RN_ID(cast) && (RN_SET(output->dtype) & RN_INDICES) == 0) ||
        !is_one_number(values[DIVIDEND], &dividend) || !is_one_number(values[DIVISOR], &divisor) ||
        (values[OFFSET] != NULL && !is_one_number(values[OFFSET], &offset)) ||
        rn_dim_lowest(divisor) < 1) {
        return NULL;
    }

    dividend = rn_dim_add(rewrite->dims, dividend, rn_dim_mul(rewrite->dims, offset, divisor));
    rn_dim rounded = round_ratio(rewrite->dims, node->op, dividend, divisor);

    rn_value *list = rn_rewrite_dims(rewrite, &rounded, 1);
    rn_value *shaped = rn_emit_reshape(rewrite, list, output->shape, output->rank);
    return RN_EMIT(rewrite, cast_like, NULL, shaped, rn_rewrite_scalar(rewrite, output->dtype, 0));
}

#define QUOTIENT RN_SHARED_OP_AS(RN_NO_SLOT, div, RN_VAR(DIVIDEND), RN_VAR(DIVISOR))
#define RATIO RN_EITHER(QUOTIENT, RN_SHARED_OP_AS(RN_NO_SLOT, add, QUOTIENT, RN_CONST(OFFSET)))

const rn_rule rn_rounding_rules[] = {
    {
        .name = "rounded-ratio-of-sizes",
        .pattern = RN_EITHER(RN_OP(floor, RATIO), RN_OP(ceil, RATIO), RN_OP(cast, RATIO)),
        .build = make_formula,
    },
    {0},
};
