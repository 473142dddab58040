/* Where, which only moves elements, and so looks at nothing but their size. */
#include "ops/elementwise/elementwise.h"

#include <string.h>

static inline void select_sized(const rn_block *block, size_t size)
{
    rn_elements conditions = block->operands[0];
    rn_elements choices[] = {block->operands[2], block->operands[1]};

    for (size_t i = 0; i < block->count; i++) {
        rn_elements chosen = choices[((const uint8_t *)conditions.data)[i * conditions.step] != 0];
        const char *element = (const char *)chosen.data + i * chosen.step * size;
        memmove((char *)block->output + i * size, element, size);
    }
}

static void select_elements(const rn_block *block)
{
    size_t size = rn_dtype_size(block->dtype);
    rn_elements conditions = block->operands[0];

    if (conditions.step == 0) {
        rn_elements chosen = block->operands[*(const uint8_t *)conditions.data != 0 ? 1 : 2];
        if (chosen.step == 1) {
            memmove(block->output, chosen.data, block->count * size);
            return;
        }
    }

    if (size == sizeof(float) && conditions.step == 1) {
        block->kernels->elementwise->select(conditions.data, block->operands[1], block->operands[2],
                                            block->output, block->count);
    } else if (size == sizeof(int64_t)) {
        select_sized(block, sizeof(int64_t));
    } else {
        select_sized(block, size);
    }
}

static bool where_formula(const rn_formula_call *formula, rn_dim *result)
{
    rn_dim condition = formula->operands[0];
    *result = formula->operands[rn_dim_is(condition, 0) ? 2 : 1];
    return rn_dim_is_int(condition) || rn_dim_same(formula->operands[1], formula->operands[2]);
}

static rn_status where_infer(rn_infer *ctx)
{
    return rn_elementwise_infer_as(ctx, ctx->inputs[1]->dtype);
}

static rn_dtype where_dtype(const rn_tensor *const *inputs)
{
    return inputs[1]->dtype;
}

const rn_op rn_op_where = {
    .id = RN_ID(where),
    .name = "Where",
    .first_opset = 9,
    RN_OP_INPUTS({RN_SET(RN_BOOL), 0}, {RN_ANY_TENSOR, RN_SAME_DTYPE | RN_IN_PLACE},
                 {RN_ANY_TENSOR, RN_SAME_DTYPE | RN_IN_PLACE}),
    RN_ELEMENTWISE_WITH(0, where_infer, .any_dtype = select_elements, .choose_dtype = where_dtype,
                        .formula = where_formula),
};
