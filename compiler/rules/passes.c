/* The order in which rewrite rules get their turn. */
#include "compiler/rules/rules.h"

/* Rules that only ever make a graph simpler, and so tidy up in every pass. */
#define SIMPLIFY rn_control_rules, rn_view_rules, rn_transpose_rules, rn_arithmetic_rules

static bool expands_weights(const rn_node *node)
{
    return node->op == &rn_op_dequantize_linear;
}

static bool expands_or_transposes_weights(const rn_node *node)
{
    return expands_weights(node) || rn_transposes_weights(node);
}

const rn_pass rn_passes[] = {
    /* Write out the operators that are defined by others, and do 16-bit arithmetic in 32. */
    {.lowering = RN_RULE_LISTS(rn_expansion_rules, rn_gemm_rules, rn_cast_lowering_rules),
     .optimizing = RN_RULE_LISTS(rn_transposed_weight_rules, rn_widening_rules),
     .stays_unfolded = expands_or_transposes_weights},

    /* Clear away the exporter's scaffolding, and give each computation one form. */
    {.lowering = RN_RULE_LISTS(rn_gemm_rules, rn_cast_lowering_rules, rn_attention_lowering_rules),
     .optimizing =
         RN_RULE_LISTS(rn_implied_cast_rules, SIMPLIFY, rn_einsum_rules, rn_recurrent_rules,
                       rn_cache_rules, rn_rounding_rules, rn_integer_product_rules,
                       rn_block_product_rules, rn_integer_factor_rules),
     .stays_unfolded = expands_weights},

    /* Recognize what exporters decompose, and fold what is constant into weights. */
    {.optimizing = RN_RULE_LISTS(SIMPLIFY, rn_activation_rules, rn_norm_rules, rn_weight_rules,
                                 rn_padding_rules, rn_one_hot_rules)},

    /* Find attention while its products are still bare. */
    {.optimizing =
         RN_RULE_LISTS(SIMPLIFY, rn_attention_rules, rn_attention_head_rules,
                       rn_attention_mask_rules, rn_attention_projection_rules, rn_table_rules)},

    /* Fuse what follows a product directly, which leaves transposes fewer nodes to pass. */
    {.optimizing = RN_RULE_LISTS(SIMPLIFY, rn_row_rules, rn_batch_norm_rules, rn_affine_rules,
                                 rn_integer_epilogue_rules, rn_epilogue_rules)},

    /* Go channels-last around convolutions, and push the transposes outwards. */
    {.lowering = RN_RULE_LISTS(rn_channels_last_rules),
     .optimizing = RN_RULE_LISTS(SIMPLIFY, rn_sink_rules, rn_sink_axes_rules)},

    /* Fuse again, where transposes had stood in the way or are still left. */
    {.optimizing = RN_RULE_LISTS(SIMPLIFY, rn_padding_rules, rn_matmul_rules, rn_affine_rules,
                                 rn_integer_epilogue_rules, rn_epilogue_rules, rn_last_view_rules,
                                 rn_rotary_rules)},

    /* Chain the elementwise nodes that are left, and settle the methods of convolutions. */
    {.optimizing = RN_RULE_LISTS(rn_chain_rules, rn_conv_method_rules)},

    {0},
};
