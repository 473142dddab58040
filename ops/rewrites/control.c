/* Rules for control flow. */
#include "ops/rewrites/rules.h"

enum {
    CONDITION
};

static rn_value *inline_taken_branch(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    int taken = rn_fact_int(&rewrite->values[CONDITION]->fact, 0) != 0 ? 0 : 1;

    rn_value *const *results = rn_rewrite_inline_body(rewrite, taken);
    for (int i = 1; i < node->output_count; i++) {
        rn_rewrite_replace(rewrite, node->outputs[i], results[i]);
    }
    return results[0];
}

const rn_rule rn_control_rules[] = {
    {
        .name = "constant-if",
        .pattern = RN_OP(if, RN_CONST(CONDITION)),
        .build = inline_taken_branch,
        .takes_unranked = true,
    },
    {0},
};
