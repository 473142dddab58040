/*
 * MatMulNBits, which becomes a BlockMatMul.
 *
 * Its `g_idx` names the block of each row of the weights. GPTQ sorts the rows before it cuts them
 * into blocks, so sorting them again, and the input with them, gives an ordinary product. Any other
 * `g_idx` has the weights dequantized.
 */
#include "ops/quant/blocks.h"
#include "ops/shared/expand.h"
#include "ops/shared/params.h"

#include <string.h>

enum {
    BYTE_VALUES = 1 << CHAR_BIT
};

static const rn_attr_spec nbits_attrs[] = {
    RN_ATTR_REQUIRED_INT(rn_blocks_params, K),
    RN_ATTR_REQUIRED_INT(rn_blocks_params, N),
    RN_ATTR_INT(rn_blocks_params, bits, 4),
    RN_ATTR_REQUIRED_INT(rn_blocks_params, block_size),
    RN_ATTR_INT(rn_blocks_params, accuracy_level, 0),
    RN_ATTR_INT(rn_blocks_params, weight_prepacked, 0),
    {0},
};

/* The rows, block by block. NULL unless they are known, and fill every block but the last. */
static rn_value *emit_order(rn_rewrite *rewrite, int64_t blocks)
{
    const rn_blocks_params *params = rewrite->root->params;
    const rn_fact *groups = &rewrite->root->inputs[RN_NBITS_GROUP_INDICES]->fact;
    if (groups->data == NULL || rn_fact_count(groups) < params->K) {
        return NULL;
    }

    void *order = NULL;
    rn_value *value = rn_rewrite_constant(rewrite, RN_I64, &params->K, 1, &order);
    int64_t *filled = RN_ARENA_NEW(rewrite->room, int64_t, (size_t)blocks);
    if (!rn_rewrite_check(rewrite, filled != NULL ? RN_OK : RN_FAIL_MEMORY()) || filled == NULL) {
        return NULL;
    }

    for (int64_t row = 0; row < params->K; row++) {
        int64_t block = rn_fact_int(groups, row);
        if (block < 0 || block >= blocks || filled[block] == params->block_size ||
            block * params->block_size + filled[block] >= params->K) {
            return NULL;
        }
        ((int64_t *)order)[block * params->block_size + filled[block]++] = row;
    }
    return value;
}

static rn_value *emit_sorted_levels(rn_rewrite *rewrite, const int64_t *order, int64_t column_bytes)
{
    const rn_blocks_params *params = rewrite->root->params;
    const uint8_t *levels = rewrite->root->inputs[RN_NBITS_LEVELS]->fact.data;
    size_t bits = (size_t)params->bits;

    void *data = NULL;
    rn_value *sorted =
        rn_rewrite_constant(rewrite, RN_U8, (int64_t[]){params->N, column_bytes}, 2, &data);
    for (int64_t column = 0; sorted != NULL && column < params->N; column++) {
        uint8_t *target = memset((uint8_t *)data + column * column_bytes, 0, (size_t)column_bytes);
        for (size_t row = 0; row < (size_t)params->K; row++) {
            unsigned level =
                rn_packed_level(levels + column * column_bytes, bits, (size_t)order[row]);
            target[row * bits / CHAR_BIT] |= (uint8_t)(level << row * bits % CHAR_BIT);
        }
    }
    return sorted;
}

/* Packed numbers, or floats, as float32 with a row for each column of the weights. */
static rn_value *emit_numbers(rn_rewrite *rewrite, rn_value *numbers)
{
    const rn_blocks_params *params = rewrite->root->params;
    if (numbers->fact.dtype == RN_U8) {
        int64_t each = CHAR_BIT / params->bits;
        void *data = NULL;
        rn_value *table =
            rn_rewrite_constant(rewrite, RN_F32, (int64_t[]){BYTE_VALUES, each}, 2, &data);
        for (int64_t i = 0; table != NULL && i < BYTE_VALUES * each; i++) {
            ((float *)data)[i] = (float)rn_packed_level(&(uint8_t){(uint8_t)(i / each)},
                                                        (size_t)params->bits, (size_t)(i % each));
        }
        numbers = RN_EMIT(rewrite, gather, NULL, table, rn_emit_cast(rewrite, numbers, RN_I32));
    }
    return RN_EMIT(rewrite, reshape, NULL, rn_emit_cast(rewrite, numbers, RN_F32),
                   RN_EMIT_INTS(rewrite, params->N, -1));
}

/* The last block may be padded. */
static rn_value *emit_first_rows(rn_rewrite *rewrite, rn_value *value)
{
    const rn_blocks_params *params = rewrite->root->params;
    return RN_EMIT(rewrite, slice, NULL, value, RN_EMIT_INTS(rewrite, 0),
                   RN_EMIT_INTS(rewrite, params->K), RN_EMIT_INTS(rewrite, -1));
}

static rn_value *emit_dequantized_product(rn_rewrite *rewrite, int64_t blocks)
{
    const rn_blocks_params *params = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;
    const rn_gather_params along_rows = {.axis = 1};

    rn_value *groups = emit_first_rows(rewrite, inputs[RN_NBITS_GROUP_INDICES]);
    groups = rn_emit_unsigned_indices(rewrite, groups,
                                      rn_rewrite_scalar(rewrite, RN_I32, (double)blocks));
    rn_value *scales = RN_EMIT(rewrite, gather, &along_rows,
                               emit_numbers(rewrite, inputs[RN_NBITS_SCALES]), groups);
    rn_value *zero_points =
        inputs[RN_NBITS_ZERO_POINTS] != NULL
            ? RN_EMIT(rewrite, gather, &along_rows,
                      emit_numbers(rewrite, inputs[RN_NBITS_ZERO_POINTS]), groups)
            : rn_rewrite_scalar(rewrite, RN_F32, 1 << (params->bits - 1));

    rn_value *weights = emit_first_rows(rewrite, emit_numbers(rewrite, inputs[RN_NBITS_LEVELS]));
    weights =
        RN_EMIT(rewrite, mul, NULL, RN_EMIT(rewrite, sub, NULL, weights, zero_points), scales);

    rn_value *product =
        RN_EMIT(rewrite, matmul, NULL, rn_emit_cast(rewrite, inputs[RN_NBITS_INPUT], RN_F32),
                RN_EMIT(rewrite, transpose, NULL, weights));
    product = rn_emit_add(rewrite, product, rn_emit_cast(rewrite, inputs[RN_NBITS_BIAS], RN_F32));
    return rn_emit_cast(rewrite, product, inputs[RN_NBITS_INPUT]->fact.dtype);
}

static rn_value *expand_reordered(rn_rewrite *rewrite)
{
    rn_value *const *inputs = rewrite->root->inputs;
    const rn_fact *input = &inputs[RN_NBITS_INPUT]->fact;
    const rn_fact *levels = &inputs[RN_NBITS_LEVELS]->fact;

    /* With g_idx, ONNX Runtime never rounds the input. */
    rn_blocks_params params;
    memcpy(&params, rewrite->root->params, sizeof params);
    params.accuracy_level = 0;

    int64_t blocks = rn_ceil_div(params.K, params.block_size);
    int64_t column_bytes = blocks * params.block_size * params.bits / CHAR_BIT;
    bool can_sort = levels->data != NULL && rn_fact_count(levels) == params.N * column_bytes &&
                    input->rank > 0 && rn_dim_is(input->shape[input->rank - 1], params.K);
    rn_value *order = can_sort ? emit_order(rewrite, blocks) : NULL;
    if (order == NULL) {
        return emit_dequantized_product(rewrite, blocks);
    }

    rn_value *operands[RN_NBITS_BIAS + 1];
    memcpy((void *)operands, (const void *)inputs, sizeof operands);
    operands[RN_NBITS_LEVELS] = emit_sorted_levels(rewrite, order->fact.data, column_bytes);
    operands[RN_NBITS_INPUT] =
        RN_EMIT(rewrite, gather, &(rn_gather_params){.axis = -1}, inputs[RN_NBITS_INPUT], order);
    return rewrite->status == RN_OK ? rn_blocks_emit(rewrite, &params, operands) : NULL;
}

static rn_value *expand_nbits(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    if (node->inputs[RN_NBITS_GROUP_INDICES] == NULL) {
        return rn_blocks_emit(rewrite, node->params, node->inputs);
    }
    return rn_rewrite_check(rewrite, rn_blocks_check_params(node->params))
               ? expand_reordered(rewrite)
               : NULL;
}

const rn_op rn_op_microsoft_matmul_nbits = {
    .id = RN_ID(microsoft_matmul_nbits),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "MatMulNBits",
    RN_OP_INPUTS({RN_SINGLE_FLOATS, RN_SAME_DTYPE}, {RN_SET(RN_U8), 0}, {RN_SINGLE_FLOATS, 0},
                 {RN_SINGLE_FLOATS | RN_SET(RN_U8), RN_OPTIONAL}, {RN_SET(RN_I32), RN_OPTIONAL},
                 {RN_SINGLE_FLOATS, RN_SAME_DTYPE | RN_OPTIONAL}),
    RN_OP_PARAMS(rn_blocks_params, nbits_attrs),
    .expand = expand_nbits,
};
