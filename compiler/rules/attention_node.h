/* Rebuilding an Attention node. */
#ifndef RN_RULES_ATTENTION_NODE_H
#define RN_RULES_ATTENTION_NODE_H

#include "compiler/rules/rules.h"
#include "ops/attention/fused.h"

/* A copy of a node, for a rule to change and emit. */
typedef struct {
    rn_attention_params params;
    rn_value *inputs[RN_ATTENTION_INPUT_COUNT];
} rn_attention_node;

static inline rn_attention_node rn_attention_copy(const rn_node *node)
{
    rn_attention_node copy = {.params = *(const rn_attention_params *)node->params};
    for (int i = 0; i < RN_ATTENTION_INPUT_COUNT; i++) {
        copy.inputs[i] = node->inputs[i];
    }
    return copy;
}

static inline rn_value *rn_attention_emit(rn_rewrite *rewrite, const rn_attention_node *node)
{
    return RN_EMIT_LIST(rewrite, fused_attention, &node->params, node->inputs,
                        RN_ATTENTION_INPUT_COUNT);
}

#endif
