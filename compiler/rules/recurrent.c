/* Drops the operands of recurrent layers that only write out the default. */
#include "ops/rnn/recurrent.h"
#include "compiler/rules/rules.h"

#include <string.h>

/*
 * Converters write a sequence_lens that gives every sequence all the steps, which a stream cannot
 * know.
 */
static bool has_full_lengths(const rn_match *match)
{
    const rn_node *node = match->root;
    const rn_recurrent_params *params = node->params;
    const rn_value *lengths = node->inputs[RN_RECURRENT_LENGTHS];
    rn_dim steps = node->inputs[RN_RECURRENT_INPUT]->fact.shape[params->layout ? 1 : 0];

    int64_t count = lengths != NULL ? rn_fact_count(&lengths->fact) : 0;
    for (int64_t i = 0; i < count; i++) {
        rn_dim length;
        if (!rn_fact_value(&lengths->fact, i, &length) || !rn_dim_same(length, steps)) {
            return false;
        }
    }
    return count > 0;
}

static rn_value *drop_lengths(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;

    rn_value *inputs[RN_RECURRENT_PEEPHOLES + 1];
    memcpy(inputs, node->inputs, (size_t)node->input_count * sizeof *inputs);
    inputs[RN_RECURRENT_LENGTHS] = NULL;

    rn_node_spec spec = {.op = node->op, .params = node->params, .inputs = inputs};
    spec.input_count = node->input_count;
    spec.output_count = node->output_count;
    const rn_node *made = rn_rewrite_emit_node(rewrite, &spec);
    if (made == NULL) {
        return NULL;
    }

    for (int i = 1; i < node->output_count; i++) {
        rn_rewrite_replace(rewrite, node->outputs[i], made->outputs[i]);
    }
    return made->outputs[0];
}

const rn_rule rn_recurrent_rules[] = {
    {
        .name = "full-sequence-lengths",
        .pattern = RN_EITHER(RN_OP(rnn, RN_REST), RN_OP(gru, RN_REST), RN_OP(lstm, RN_REST)),
        .where = has_full_lengths,
        .build = drop_lengths,
    },
    {0},
};
