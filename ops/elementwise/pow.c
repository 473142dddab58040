/* Pow, whose exponent may have another dtype than its base. */
#include "ops/elementwise/elementwise.h"

#include <math.h>

static uint64_t whole_power(uint64_t base, uint64_t exponent)
{
    uint64_t power = 1;
    for (; exponent != 0; exponent >>= 1) {
        power *= exponent & 1 ? base : 1;
        base *= base;
    }
    return power;
}

/* A negative exponent divides, which truncates to 0 for every base but 1 and -1. */
static uint64_t signed_power(int64_t base, int64_t exponent)
{
    if (exponent < 0 && base != 1 && base != -1) {
        return 0;
    }
    return whole_power((uint64_t)base, (uint64_t)exponent);
}

RN_BINARY_BLOCK(any_power_f32, float, float, powf(x, y))
RN_BINARY_BLOCK(pow_f64, double, double, y == 2 ? x * x : pow(x, y))
RN_BINARY_BLOCK(pow_i64, int64_t, uint64_t, signed_power(x, y))
RN_BINARY_BLOCK(pow_u64, uint64_t, uint64_t, whole_power(x, y))

static void pow_f32(const rn_block *block)
{
    const struct rn_elementwise_kernels *kernels = block->kernels->elementwise;
    rn_elements base = block->operands[0];
    float exponent = block->operands[1].step == 0 ? *(const float *)block->operands[1].data : NAN;

    if (exponent == 2.0f) {
        kernels->binary[RN_BINARY_MUL](base, base, block->output, block->count);
    } else if (exponent == 3.0f) {
        kernels->unary[RN_UNARY_CUBE](base.data, block->output, block->count);
    } else if (exponent == 0.5f) {
        kernels->unary[RN_UNARY_HALF_POWER](base.data, block->output, block->count);
    } else if (exponent == -1.0f) {
        kernels->unary[RN_UNARY_RECIPROCAL](base.data, block->output, block->count);
    } else {
        any_power_f32(block);
    }
}

/* Integers stay exact. For any other mixture, f64 is the type that does justice to both. */
static rn_dtype pow_dtype(const rn_tensor *const *inputs)
{
    rn_dtype base = rn_dtype_wide(inputs[0]->dtype);
    rn_dtype exponent = rn_dtype_wide(inputs[1]->dtype);
    bool are_whole = rn_dtype_is_integer(base) && rn_dtype_is_integer(exponent);
    return are_whole || base == exponent ? exponent : RN_F64;
}

const rn_op rn_op_pow = {
    .id = RN_ID(pow),
    .name = "Pow",
    RN_OP_INPUTS({RN_FLOATS | RN_SIGNED, RN_IN_PLACE}, {RN_NUMBERS, 0}),
    RN_ELEMENTWISE(.f32 = pow_f32, .f64 = pow_f64, .i64 = pow_i64, .u64 = pow_u64,
                   .choose_dtype = pow_dtype, .cost = RN_COST_POLYNOMIAL),
};
