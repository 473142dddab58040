/* Gives a Resize along time the length of the fraction that its float32 scale stands for. */
#include "ops/movement/resize.h"
#include "compiler/analysis/time_map.h"
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"

#include <string.h>

static bool lacks_a_formula(const rn_match *match)
{
    const rn_node *node = match->root;
    int time = rn_only_time_axis(&node->inputs[0]->fact);
    return time != RN_NO_AXIS && rn_dim_is_opaque(node->outputs[0]->fact.shape[time]) &&
           !((const rn_resize_params *)node->params)->counts_by_fraction;
}

static rn_value *count_by_fraction(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;

    rn_resize_params params;
    memcpy(&params, node->params, sizeof params);
    params.counts_by_fraction = true;
    return rn_rewrite_emit(rewrite, node->op, &params, node->inputs, node->input_count);
}

const rn_rule rn_resized_time_rules[] = {
    {
        .name = "resize-along-time-by-fraction",
        .pattern = RN_OP(resize, RN_REST),
        .where = lacks_a_formula,
        .build = count_by_fraction,
    },
    {0},
};
