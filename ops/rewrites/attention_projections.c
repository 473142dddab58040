/* Makes one wide product of the projections that an Attention takes from one input. */
#include "ops/linalg/matmul.h"
#include "ops/rewrites/attention_node.h"

#include <string.h>

/* What `value` is a projection of, by constant weights and for this one use; else NULL. */
static rn_value *projected_from(const rn_value *value)
{
    const rn_node *node = value->producer;
    if (node == NULL || node->op != &rn_op_matmul || value->use_count != 1 ||
        value->fact.rank != 3) {
        return NULL;
    }

    const rn_matmul_params *params = node->params;
    const rn_fact *weights = &node->inputs[RN_PRODUCT_WEIGHTS]->fact;
    const rn_value *bias = node->inputs[RN_PRODUCT_BIAS];
    bool is_plain =
        weights->data != NULL && weights->rank == 2 && !params->transpose_left &&
        !params->transpose_right && params->fused.activation.kind == RN_ACTIVATION_NONE &&
        (bias == NULL || bias->fact.data != NULL) && node->inputs[RN_PRODUCT_RESIDUAL] == NULL;
    return is_plain ? node->inputs[RN_PRODUCT_INPUT] : NULL;
}

/* Copies one projection into the wide one's weights and bias, which start at its first column. */
static void copy_projection(const rn_node *node, float *weights, float *bias, size_t width)
{
    const rn_matmul_params *params = node->params;
    const rn_fact *own = &node->inputs[RN_PRODUCT_WEIGHTS]->fact;
    size_t columns = (size_t)own->shape[1].constant;
    size_t row_size = columns * sizeof(float);

    for (size_t row = 0; row < (size_t)own->shape[0].constant; row++, weights += width) {
        const char *source = (const char *)own->data + row * columns * rn_dtype_size(own->dtype);
        rn_convert(weights, RN_F32, source, own->dtype, columns);
        for (size_t i = 0; params->has_scale && i < columns; i++) {
            weights[i] *= params->scale;
        }
    }

    if (node->inputs[RN_PRODUCT_BIAS] != NULL) {
        memcpy(bias, node->inputs[RN_PRODUCT_BIAS]->fact.data, row_size);
    } else {
        memset(bias, 0, row_size);
    }
}

static rn_value *join_projections_of(rn_rewrite *rewrite, rn_value *source)
{
    rn_attention_node node = rn_attention_copy(rewrite->root);
    int members[RN_ATTENTION_MASK];
    int count = 0;
    int64_t shape[2] = {0, 0};

    for (int i = 0; i < RN_ATTENTION_MASK; i++) {
        if (projected_from(node.inputs[i]) == source) {
            const rn_fact *own = &node.inputs[i]->producer->inputs[RN_PRODUCT_WEIGHTS]->fact;
            if (count > 0 && !rn_dim_is(own->shape[0], shape[0])) {
                return NULL;
            }
            members[count++] = i;
            shape[0] = own->shape[0].constant;
            shape[1] += own->shape[1].constant;
        }
    }
    if (count < 2) {
        return NULL;
    }

    void *weight_data = NULL;
    void *bias_data = NULL;
    rn_value *weights = rn_rewrite_constant(rewrite, RN_F32, shape, 2, &weight_data);
    rn_value *bias = rn_rewrite_constant(rewrite, RN_F32, &shape[1], 1, &bias_data);
    if (bias == NULL) {
        return NULL;
    }

    int64_t column = 0;
    for (int i = 0; i < count; i++) {
        const rn_value *projection = node.inputs[members[i]];
        copy_projection(projection->producer, (float *)weight_data + column,
                        (float *)bias_data + column, (size_t)shape[1]);
        node.params.operands[members[i]].offset += column;
        column += projection->fact.shape[2].constant;
    }

    rn_value *wide = RN_EMIT(rewrite, matmul, NULL, source, weights, bias);
    for (int i = 0; i < count; i++) {
        node.inputs[members[i]] = wide;
    }
    return rn_attention_emit(rewrite, &node);
}

/* The keys are in any join worth making: with the values, and in self-attention the queries too. */
static rn_value *join_projections(rn_rewrite *rewrite)
{
    rn_value *source = projected_from(rewrite->root->inputs[RN_ATTENTION_KEY]);
    return source != NULL ? join_projections_of(rewrite, source) : NULL;
}

const rn_rule rn_attention_projection_rules[] = {
    {
        .name = "join-attention-projections",
        .pattern = RN_OP(fused_attention, RN_REST),
        .build = join_projections,
    },
    {0},
};
