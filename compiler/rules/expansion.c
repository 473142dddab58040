/* Replaces each node whose operator is defined by other operators. */
#include "compiler/rules/rules.h"

static bool can_expand(const rn_match *match)
{
    const rn_node *node = match->root;
    if (node->op->expand == NULL) {
        return false;
    }

    for (int i = 0; i < node->input_count && (node->op->flags & RN_OP_ANY_RANK) == 0; i++) {
        if (node->inputs[i] != NULL && node->inputs[i]->fact.rank == RN_RANK_UNKNOWN) {
            return false;
        }
    }
    return true;
}

static rn_value *expand(rn_rewrite *rewrite)
{
    return rewrite->root->op->expand(rewrite);
}

const rn_rule rn_expansion_rules[] = {
    {
        .name = "expand-operator",
        .pattern = RN_ANY_OP_AS(RN_NO_SLOT, RN_REST),
        .where = can_expand,
        .build = expand,
        .takes_unranked = true,
        .is_required = true,
    },
    {0},
};
