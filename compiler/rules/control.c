/* Rules for control flow. */
#include "compiler/rules/rules.h"

enum {
    CONDITION
};

static int taken_branch(const rn_value *condition)
{
    return rn_fact_int(&condition->fact, 0) != 0 ? 0 : 1;
}

/* Inside a body, an If that inference refused is still there, for a run to report. */
static bool is_well_formed(const rn_match *match)
{
    const rn_value *condition = match->values[CONDITION];
    if (condition->fact.dtype != RN_BOOL || rn_fact_count(&condition->fact) != 1) {
        return false;
    }

    const rn_graph *branch = match->root->bodies[taken_branch(condition)];
    return branch->input_count == branch->capture_count &&
           branch->sink->input_count == match->root->output_count;
}

static rn_value *inline_taken_branch(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    rn_value *const *results =
        rn_rewrite_inline_body(rewrite, taken_branch(rewrite->values[CONDITION]));
    for (int i = 1; i < node->output_count; i++) {
        rn_rewrite_replace(rewrite, node->outputs[i], results[i]);
    }
    return results[0];
}

const rn_rule rn_control_rules[] = {
    {
        .name = "constant-if",
        .pattern = RN_OP(if, RN_CONST(CONDITION)),
        .where = is_well_formed,
        .build = inline_taken_branch,
        .takes_unranked = true,
    },
    {0},
};
