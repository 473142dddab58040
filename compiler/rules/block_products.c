/* Makes a BlockMatMul of a MatMul whose weights are dequantized in blocks. */
#include "compiler/rules/product.h"
#include "ops/quant/scaling.h"

#include <string.h>

enum {
    WEIGHTS,
    LEVELS,
    SCALES,
};

static bool has_blocks_along_k(const rn_match *match)
{
    const rn_matmul_params *matmul = match->root->params;
    const rn_node *dequantize = match->values[WEIGHTS]->producer;
    const rn_scaling_params *params = dequantize->params;
    const rn_fact *levels = &match->values[LEVELS]->fact;
    const rn_value *zero_points = dequantize->inputs[RN_SCALING_ZERO_POINT];

    bool is_plain = !matmul->transpose_left && !matmul->transpose_right && !matmul->has_scale &&
                    matmul->fused.activation.kind == RN_ACTIVATION_NONE &&
                    match->root->inputs[RN_PRODUCT_RESIDUAL] == NULL;
    return is_plain && levels->rank == 2 && rn_fact_count(levels) > 0 &&
           match->values[SCALES]->fact.rank == 2 &&
           rn_fact_count(&match->values[SCALES]->fact) > 1 &&
           (RN_SET(levels->dtype) & (RN_TINY_INTEGERS | RN_QUANT_BYTES)) != 0 &&
           rn_axis(params->axis, 2) == 0 && rn_block_size_is_valid(params->block_size) &&
           (zero_points == NULL || zero_points->fact.data != NULL);
}

/*
 * Packs the columns of a matrix that has `rows` rows into `size` bytes each. Adding the middle
 * level makes a signed number unsigned. NULL stands for zeros.
 */
static rn_value *pack_columns(rn_rewrite *rewrite, const rn_value *matrix, int64_t rows,
                              int64_t size)
{
    const rn_fact *levels = &rewrite->values[LEVELS]->fact;
    int64_t bits = rn_dtype_bits(levels->dtype);
    int64_t columns = levels->shape[1].constant;
    unsigned mask = (1U << bits) - 1;
    unsigned offset =
        rn_dtype_traits_of(levels->dtype)->number_class == RN_CLASS_SIGNED ? 1U << (bits - 1) : 0;

    void *data = NULL;
    rn_value *packed = rn_rewrite_constant(rewrite, RN_U8, (int64_t[]){columns, size}, 2, &data);
    if (packed == NULL) {
        return NULL;
    }

    uint8_t *target = memset(data, 0, (size_t)(columns * size));
    const uint8_t *source = matrix != NULL ? matrix->fact.data : NULL;
    for (int64_t row = 0; row < rows; row++) {
        for (int64_t column = 0; column < columns; column++) {
            unsigned level =
                ((source != NULL ? source[row * columns + column] : 0) + offset) & mask;
            target[column * size + row * bits / CHAR_BIT] |=
                (uint8_t)(level << row * bits % CHAR_BIT);
        }
    }
    return packed;
}

static rn_value *keep_blocks_packed(rn_rewrite *rewrite)
{
    const rn_node *dequantize = rewrite->values[WEIGHTS]->producer;
    const rn_value *levels = rewrite->values[LEVELS];
    rn_blocks_params params = {
        .K = levels->fact.shape[0].constant,
        .N = levels->fact.shape[1].constant,
        .bits = rn_dtype_bits(levels->fact.dtype),
        .block_size = ((const rn_scaling_params *)dequantize->params)->block_size,
    };
    int64_t blocks = rn_ceil_div(params.K, params.block_size);

    rn_value *operands[] = {
        [RN_NBITS_INPUT] = rewrite->root->inputs[RN_PRODUCT_INPUT],
        [RN_NBITS_BIAS] = rewrite->root->inputs[RN_PRODUCT_BIAS],
    };
    operands[RN_NBITS_LEVELS] = pack_columns(rewrite, levels, params.K,
                                             blocks * params.block_size * params.bits / CHAR_BIT);
    operands[RN_NBITS_SCALES] = RN_EMIT(rewrite, transpose, NULL, rewrite->values[SCALES]);
    operands[RN_NBITS_ZERO_POINTS] =
        pack_columns(rewrite, dequantize->inputs[RN_SCALING_ZERO_POINT], blocks,
                     rn_ceil_div(blocks * params.bits, CHAR_BIT));
    return rn_blocks_emit(rewrite, &params, operands);
}

const rn_rule rn_block_product_rules[] = {
    {
        .name = "keep-blocks-packed",
        .pattern = RN_OP(matmul, RN_ANY,
                         RN_SHARED_OP_AS(WEIGHTS, dequantize_linear, RN_CONST(LEVELS),
                                         RN_CONST(SCALES), RN_REST),
                         RN_REST),
        .where = has_blocks_along_k,
        .build = keep_blocks_packed,
    },
    {0},
};
