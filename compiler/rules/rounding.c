/*
 * Exporters round ratios of sizes in floats, as in ceil(length / 4). This makes formulas of those.
 */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/elementwise/elementwise.h"

enum {
    DIVIDEND,
    DIVISOR,
    OFFSET,
    NUMBER,
    MAGNITUDE
};

/* A single number stands for every element. */
static bool read_number(const rn_value *value, int64_t index, int64_t count, rn_dim *number)
{
    int64_t own_count = rn_fact_count(&value->fact);
    return (own_count == 1 || own_count == count) &&
           rn_fact_value(&value->fact, own_count == 1 ? 0 : index, number) &&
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

static bool round_element(const rn_rewrite *rewrite, int64_t index, int64_t count, rn_dim *rounded)
{
    rn_value *const *values = rewrite->values;

    rn_dim dividend;
    rn_dim divisor;
    rn_dim offset = rn_dim_int(0);
    if (!read_number(values[DIVIDEND], index, count, &dividend) ||
        !read_number(values[DIVISOR], index, count, &divisor) ||
        (values[OFFSET] != NULL && !read_number(values[OFFSET], index, count, &offset)) ||
        rn_dim_lowest(divisor) < 1) {
        return false;
    }

    dividend = rn_dim_add(rewrite->dims, dividend, rn_dim_mul(rewrite->dims, offset, divisor));
    *rounded = round_ratio(rewrite->dims, rewrite->root->op, dividend, divisor);
    return true;
}

/*
 * As everywhere in shape arithmetic, the sizes are trusted to be ones that a float32 holds exactly.
 */
static rn_value *make_formula(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    const rn_fact *output = &node->outputs[0]->fact;
    rn_dtype dtype = rewrite->values[DIVIDEND]->fact.dtype;
    int64_t count = rn_fact_count(output);
    if ((dtype != RN_F32 && dtype != RN_F64) || count < 1 || count > RN_SMALL_COUNT ||
        (node->op->id == RN_ID(cast) && (RN_SET(output->dtype) & RN_INDICES) == 0)) {
        return NULL;
    }

    rn_dim rounded[RN_SMALL_COUNT];
    for (int64_t i = 0; i < count; i++) {
        if (!round_element(rewrite, i, count, &rounded[i])) {
            return NULL;
        }
    }

    rn_value *list = rn_rewrite_dims(rewrite, rounded, (int)count);
    rn_value *shaped = rn_emit_reshape(rewrite, list, output->shape, output->rank);
    return RN_EMIT(rewrite, cast_like, NULL, shaped, rn_rewrite_scalar(rewrite, output->dtype, 0));
}

static rn_value *cast_directly(rn_rewrite *rewrite)
{
    const rn_node *cast = rewrite->root;
    return rn_dtype_is_integer(cast->outputs[0]->fact.dtype)
               ? RN_EMIT(rewrite, cast, cast->params, rewrite->values[NUMBER])
               : NULL;
}

/* Of a whole size, the magnitude has been folded to a formula by the time its sign is put back. */
static rn_value *take_signed_size(rn_rewrite *rewrite)
{
    rn_value *size = rewrite->values[NUMBER];
    int64_t count = rn_fact_count(&size->fact);
    bool is_same = count > 0 && size->fact.rank == rewrite->root->outputs[0]->fact.rank;

    for (int64_t i = 0; is_same && i < count; i++) {
        rn_dim number;
        rn_dim magnitude;
        is_same = read_number(size, i, count, &number) &&
                  read_number(rewrite->values[MAGNITUDE], i, count, &magnitude) &&
                  rn_dim_same(magnitude, rn_dim_max(rewrite->dims, number,
                                                    rn_dim_affine(rewrite->dims, number, -1, 0)));
    }
    return is_same ? size : NULL;
}

#define WHOLE_MAGNITUDE RN_OP(floor, RN_OP(abs, RN_VAR(NUMBER)))
#define TRUNCATED RN_OP(mul, WHOLE_MAGNITUDE, RN_OP(sign, RN_VAR(NUMBER)))
#define QUOTIENT RN_SHARED_OP_AS(RN_NO_SLOT, div, RN_VAR(DIVIDEND), RN_VAR(DIVISOR))
#define RATIO RN_EITHER(QUOTIENT, RN_SHARED_OP_AS(RN_NO_SLOT, add, QUOTIENT, RN_CONST(OFFSET)))

const rn_rule rn_rounding_rules[] = {
    {
        .name = "cast-truncates-by-itself",
        .pattern = RN_OP(cast, TRUNCATED),
        .build = cast_directly,
    },
    {
        .name = "magnitude-times-sign-of-size",
        .pattern = RN_OP(mul, RN_VAR(MAGNITUDE), RN_OP(sign, RN_VAR(NUMBER))),
        .build = take_signed_size,
    },
    {
        .name = "rounded-ratio-of-sizes",
        .pattern = RN_EITHER(RN_OP(floor, RATIO), RN_OP(ceil, RATIO), RN_OP(cast, RATIO)),
        .build = make_formula,
    },
    {0},
};
