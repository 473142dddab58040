/* Gives the sums, products and pools that no convolution took in their forms on bytes. */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/quant/bytes.h"
#include "ops/quant/pool.h"
#include "ops/quant/rounding.h"
#include "ops/reduce/reduce.h"
#include "runtime/graph/propagate.h"

#include <string.h>

enum {
    LEFT,
    RIGHT,
    RESULT,
    RECTIFIED,
};

static const rn_quantization *quantization_of(const rn_value *dequantized)
{
    return dequantized->producer->params;
}

static rn_value *bytes_of(const rn_value *dequantized)
{
    return dequantized->producer->inputs[0];
}

static rn_value *combine_bytes(rn_rewrite *rewrite)
{
    const rn_value *left = rewrite->values[LEFT];
    const rn_value *right = rewrite->values[RIGHT];

    rn_byte_arithmetic params;
    memset(&params, 0, sizeof params);
    params.left = *quantization_of(left);
    params.right = *quantization_of(right);
    params.result = *(const rn_quantization *)rewrite->root->params;
    params.multiplies = rewrite->values[RESULT]->producer->op->id == RN_ID(mul);
    params.rectifies = rewrite->values[RECTIFIED] != NULL;
    if (params.result.scale < 0) {
        return NULL;
    }

    return params.multiplies
               ? RN_EMIT(rewrite, quantized_mul, &params, bytes_of(left), bytes_of(right))
               : RN_EMIT(rewrite, quantized_add, &params, bytes_of(left), bytes_of(right));
}

static void describe_pool(const rn_window *window, rn_pooling_kind kind,
                          const rn_quantization *quantization, rn_quantized_pool_params *params)
{
    memset(params, 0, sizeof *params);
    memcpy(&params->window, window, sizeof *window);
    params->kind = kind;
    params->quantization = *quantization;
}

static rn_value *maximize_bytes(rn_rewrite *rewrite)
{
    const rn_node *pool = rewrite->root;
    rn_dtype dtype = pool->inputs[0]->fact.dtype;
    if ((RN_SET(dtype) & RN_QUANT_BYTES) == 0 ||
        (pool->output_count > 1 && pool->outputs[1] != NULL)) {
        return NULL;
    }

    rn_quantization levels = {.scale = 1, .lowest = dtype == RN_I8 ? INT8_MIN : 0};
    rn_quantized_pool_params params;
    describe_pool(pool->params, RN_POOLING_MAX, &levels, &params);
    return RN_EMIT(rewrite, quantized_max_pool, &params, pool->inputs[0]);
}

static rn_value *average_bytes(rn_rewrite *rewrite)
{
    const rn_value *input = rewrite->values[LEFT];
    const rn_node *pool = rewrite->root;
    rn_pooling_kind kind = RN_POOLING_AVERAGE;
    rn_pool_kind(pool->op, pool->params, &kind);

    rn_quantized_pool_params params;
    describe_pool(pool->params, kind, quantization_of(input), &params);
    return pool->op->id == RN_ID(average_pool)
               ? RN_EMIT(rewrite, quantized_average_pool, &params, bytes_of(input))
               : RN_EMIT(rewrite, quantized_global_average_pool, &params, bytes_of(input));
}

/* A mean over the positions of a channels-last tensor, as PyTorch exports `mean((2, 3))`. */
static rn_value *average_positions(rn_rewrite *rewrite)
{
    const rn_value *input = rewrite->values[LEFT];
    const rn_fact *output = &rewrite->root->outputs[0]->fact;
    int rank = input->fact.rank;
    if (rank < 3 || rank > RN_MAX_WINDOW_RANK + 2) {
        return NULL;
    }

    rn_infer ctx;
    unsigned axes = 0;
    bool is_known = false;
    if (!rn_rewrite_check(rewrite, rn_node_refresh(rewrite->graph, rewrite->root, rewrite->machine,
                                                   rewrite->room, &ctx)) ||
        !rn_rewrite_check(rewrite, rn_reduce_axes(&ctx, &axes, &is_known)) || !is_known ||
        axes != (1U << (rank - 1)) - 2) {
        return NULL;
    }

    /* The mean of no positions is NaN, which a pool does not give. */
    rn_dim positions = rn_dim_product(rewrite->dims, input->fact.shape + 1, rank - 2);
    if (rn_dim_equal(rewrite->dims, positions, rn_dim_int(0)) != RN_NO) {
        return NULL;
    }

    static const rn_window window = {.channels_last = true};
    rn_quantized_pool_params params;
    describe_pool(&window, RN_POOLING_AVERAGE, quantization_of(input), &params);
    rn_value *means = RN_EMIT(rewrite, quantized_global_average_pool, &params, bytes_of(input));
    return rn_emit_unit_reshape(rewrite, means, output->shape, output->rank);
}

/* Transposes have sunk below each Dequantize that they could. What is left of them comes back. */
static rn_value *transpose_before_dequantizing(rn_rewrite *rewrite)
{
    const rn_value *input = rewrite->values[LEFT];
    rn_value *turned = RN_EMIT(rewrite, transpose, rewrite->root->params, bytes_of(input));
    return RN_EMIT(rewrite, dequantize, quantization_of(input), turned);
}

RN_NAMED_PATTERN(left_operand, RN_SHARED_OP_AS(LEFT, dequantize, RN_ANY));
RN_NAMED_PATTERN(right_operand, RN_SHARED_OP_AS(RIGHT, dequantize, RN_ANY));
RN_NAMED_PATTERN(arithmetic, RN_OP_AS(RESULT, add, &left_operand, &right_operand),
                 RN_OP_AS(RESULT, mul, &left_operand, &right_operand));

const rn_rule rn_byte_operator_rules[] = {
    {
        .name = "arithmetic-on-bytes",
        .pattern = RN_OP(quantize, RN_EITHER(&arithmetic, RN_OP_AS(RECTIFIED, relu, &arithmetic))),
        .build = combine_bytes,
    },
    {
        .name = "maximum-of-bytes",
        .pattern = RN_OP(max_pool, RN_ANY),
        .build = maximize_bytes,
    },
    {
        .name = "average-of-bytes",
        .pattern = RN_EITHER(RN_OP(average_pool, &left_operand),
                             RN_OP(global_average_pool, &left_operand)),
        .build = average_bytes,
    },
    {
        .name = "mean-of-bytes",
        .pattern = RN_OP(reduce_mean, &left_operand, RN_REST),
        .build = average_positions,
    },
    {
        .name = "transpose-before-dequantizing",
        .pattern = RN_OP(transpose, &left_operand),
        .build = transpose_before_dequantizing,
    },
    {0},
};
