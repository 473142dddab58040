/* Makes one wide product of the projections that an Attention takes from one input. */
#include "compiler/rules/attention_node.h"
#include "ops/linalg/matmul.h"

#include <string.h>

/* What `value` is a projection of, by constant weights and for this one use; else NULL. */
static rn_value *projected_from(const rn_value *value)
{
    const rn_node *node = value->producer;
    if (node == NULL || node->op->id != RN_ID(matmul) || value->use_count != 1 ||
        value->fact.rank != 3) {
        return NULL;
    }

    const rn_matmul_params *params = node->params;
    const rn_fact *weights = &node->inputs[RN_PRODUCT_WEIGHTS]->fact;
    const rn_value *bias = node->inputs[RN_PRODUCT_BIAS];
    bool is_plain =
        weights->data != NULL && weights->rank == 2 && rn_fact_count(weights) > 0 &&
        !params->transpose_left && params->fused.activation.kind == RN_ACTIVATION_NONE &&
        (bias == NULL || bias->fact.data != NULL) && node->inputs[RN_PRODUCT_RESIDUAL] == NULL;
    return is_plain ? node->inputs[RN_PRODUCT_INPUT] : NULL;
}

static bool is_transposed(const rn_value *projection)
{
    return ((const rn_matmul_params *)projection->producer->params)->transpose_right;
}

/* Copies one projection into its part of the wide one's weights, whose rows are `width` apart. */
static void copy_projection(const rn_node *node, float *weights, float *bias, size_t width)
{
    const rn_matmul_params *params = node->params;
    const rn_fact *own = &node->inputs[RN_PRODUCT_WEIGHTS]->fact;
    size_t columns = (size_t)own->shape[1].constant;
    size_t bias_size = (size_t)own->shape[params->transpose_right ? 0 : 1].constant * sizeof(float);

    for (size_t row = 0; row < (size_t)own->shape[0].constant; row++, weights += width) {
        const char *source = (const char *)own->data + row * columns * rn_dtype_size(own->dtype);
        rn_convert(weights, RN_F32, source, own->dtype, columns);
        for (size_t i = 0; params->has_scale && i < columns; i++) {
            weights[i] *= params->scale;
        }
    }

    if (node->inputs[RN_PRODUCT_BIAS] != NULL) {
        memcpy(bias, node->inputs[RN_PRODUCT_BIAS]->fact.data, bias_size);
    } else {
        memset(bias, 0, bias_size);
    }
}

static rn_value *join_projections_of(rn_rewrite *rewrite, rn_value *source)
{
    rn_attention_node node = rn_attention_copy(rewrite->root);
    int members[RN_ATTENTION_MASK];
    int count = 0;
    int64_t shape[2] = {0, 0};

    /* The wide weights lie as the keys' do. */
    rn_matmul_params params = {.transpose_right = is_transposed(node.inputs[RN_ATTENTION_KEY])};
    int inner = params.transpose_right ? 1 : 0;
    int outer = 1 - inner;

    for (int i = 0; i < RN_ATTENTION_MASK; i++) {
        if (projected_from(node.inputs[i]) == source &&
            is_transposed(node.inputs[i]) == params.transpose_right) {
            const rn_fact *own = &node.inputs[i]->producer->inputs[RN_PRODUCT_WEIGHTS]->fact;
            if (count > 0 && !rn_dim_is(own->shape[inner], shape[inner])) {
                return NULL;
            }
            members[count++] = i;
            shape[inner] = own->shape[inner].constant;
            shape[outer] += own->shape[outer].constant;
        }
    }
    if (count < 2) {
        return NULL;
    }

    void *weight_data = NULL;
    void *bias_data = NULL;
    rn_value *weights = rn_rewrite_constant(rewrite, RN_F32, shape, 2, &weight_data);
    rn_value *bias = rn_rewrite_constant(rewrite, RN_F32, &shape[outer], 1, &bias_data);
    if (bias == NULL) {
        return NULL;
    }

    int64_t column = 0;
    for (int i = 0; i < count; i++) {
        const rn_value *projection = node.inputs[members[i]];
        int64_t start = params.transpose_right ? column * shape[inner] : column;
        copy_projection(projection->producer, (float *)weight_data + start,
                        (float *)bias_data + column, (size_t)shape[1]);
        node.params.operands[members[i]].offset += column;
        column += projection->fact.shape[2].constant;
    }

    rn_value *wide = RN_EMIT(rewrite, matmul, &params, source, weights, bias);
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
