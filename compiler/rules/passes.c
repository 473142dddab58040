/* The order in which rewrite rules get their turn. */
#include "compiler/rules/rules.h"
#include "generated/chosen_operators.h"

static const rn_rule no_rules[] = {{0}};

/*
 * Leaves a list out of a build that lacks what each of its rules matches or emits. This only saves
 * space: a rule that is in the build declines by itself when it needs an operator that is not.
 */
#define ONLY_IF(condition, rules) ((condition) ? (rules) : no_rules)

#define HAS_INTEGER_PRODUCTS (RN_HAS(integer_conv) || RN_HAS(integer_matmul))
#define HAS_GATHERS (RN_HAS(gather) || RN_HAS(gather_elements) || RN_HAS(gather_nd))
#define HAS_SCATTERS (RN_HAS(scatter_elements) || RN_HAS(scatter_nd))
#define HAS_ORDERINGS \
    (RN_HAS(less) || RN_HAS(less_or_equal) || RN_HAS(greater) || RN_HAS(greater_or_equal))
#define HAS_QUANTIZATION \
    (HAS_INTEGER_PRODUCTS || RN_HAS(quantize) || RN_HAS(dequantize) || RN_HAS(dequantize_linear))
#define HAS_FUSED_ACTIVATIONS \
    (RN_HAS(gelu) || RN_HAS(swish) || RN_HAS(mish) || RN_HAS(hard_sigmoid) || RN_HAS(hard_swish))

#define ACTIVATION_RULES ONLY_IF(HAS_FUSED_ACTIVATIONS, rn_activation_rules)
#define ATTENTION_HEAD_RULES ONLY_IF(RN_HAS(fused_attention), rn_attention_head_rules)
#define ATTENTION_LOWERING_RULES \
    ONLY_IF(RN_HAS(attention) || RN_HAS(flex_attention), rn_attention_lowering_rules)
#define ATTENTION_MASK_RULES ONLY_IF(RN_HAS(fused_attention), rn_attention_mask_rules)
#define ATTENTION_PROJECTION_RULES ONLY_IF(RN_HAS(fused_attention), rn_attention_projection_rules)
#define ATTENTION_RULES ONLY_IF(RN_HAS(fused_attention), rn_attention_rules)
#define BATCH_NORM_RULES ONLY_IF(RN_HAS(batch_normalization), rn_batch_norm_rules)
#define BLOCK_PRODUCT_RULES ONLY_IF(RN_HAS(block_matmul), rn_block_product_rules)
#define BYTE_MOVEMENT_RULES ONLY_IF(RN_HAS(dequantize), rn_byte_movement_rules)
#define BYTE_OPERATOR_RULES \
    ONLY_IF(RN_HAS(dequantize) || RN_HAS(quantized_max_pool), rn_byte_operator_rules)
#define BYTE_TABLE_RULES ONLY_IF(RN_HAS(quantize), rn_byte_table_rules)
#define CACHE_RULES ONLY_IF(RN_HAS(concat), rn_cache_rules)
#define CAST_LOWERING_RULES ONLY_IF(RN_HAS(cast_like), rn_cast_lowering_rules)
#define CHANNEL_SHUFFLE_RULES ONLY_IF(RN_HAS(concat), rn_channel_shuffle_rules)
#define CONTROL_RULES ONLY_IF(RN_HAS(if), rn_control_rules)
#define DEPTH_MULTIPLIER_RULES ONLY_IF(RN_HAS(conv) && RN_HAS(gather), rn_depth_multiplier_rules)
#define EINSUM_RULES ONLY_IF(RN_HAS(einsum), rn_einsum_rules)
#define EXPANDED_INDEX_RULES \
    ONLY_IF(RN_HAS(gather_elements) || RN_HAS(scatter_elements), rn_expanded_index_rules)
#define GATHERED_VIEW_RULES ONLY_IF(HAS_GATHERS, rn_gathered_view_rules)
#define GATHERED_WINDOW_RULES ONLY_IF(HAS_GATHERS, rn_gathered_window_rules)
#define GEMM_RULES ONLY_IF(RN_HAS(gemm), rn_gemm_rules)
#define IMPLIED_CAST_RULES ONLY_IF(RN_HAS(cast), rn_implied_cast_rules)
#define INTEGER_EPILOGUE_RULES ONLY_IF(HAS_INTEGER_PRODUCTS, rn_integer_epilogue_rules)
#define INTEGER_FACTOR_RULES ONLY_IF(HAS_INTEGER_PRODUCTS, rn_integer_factor_rules)
#define INTEGER_PRODUCT_RULES ONLY_IF(HAS_QUANTIZATION, rn_integer_product_rules)
#define INTERPOLATION_RULES ONLY_IF(RN_HAS(resize) && RN_HAS(gather_nd), rn_interpolation_rules)
#define KEPT_CACHE_RULES \
    ONLY_IF(RN_HAS(extend_cache) || RN_HAS(fused_attention), rn_kept_cache_rules)
#define KEY_SOFTMAX_RULES ONLY_IF(RN_HAS(scan_windows), rn_key_softmax_rules)
#define LENGTH_MASK_RULES ONLY_IF(HAS_ORDERINGS || RN_HAS(reduce_sum), rn_length_mask_rules)
#define LOG_SOFTMAX_RULES ONLY_IF(RN_HAS(log_softmax), rn_log_softmax_rules)
#define NORM_RULES ONLY_IF(RN_HAS(layer_normalization) || RN_HAS(rms_normalization), rn_norm_rules)
#define ONE_HOT_RULES ONLY_IF(RN_HAS(gather), rn_one_hot_rules)
#define OVERLAP_ADD_RULES ONLY_IF(RN_HAS(col2im), rn_overlap_add_rules)
#define PADDING_RULES ONLY_IF(RN_HAS(pad), rn_padding_rules)
#define PER_QUERY_RULES ONLY_IF(RN_HAS(fused_attention) || RN_HAS(scan_windows), rn_per_query_rules)
#define PIXEL_SHUFFLE_RULES ONLY_IF(RN_HAS(depth_to_space), rn_pixel_shuffle_rules)
#define POINTWISE_PIECE_RULES ONLY_IF(RN_HAS(conv) && RN_HAS(concat), rn_pointwise_piece_rules)
#define POINTWISE_POOL_RULES \
    ONLY_IF(RN_HAS(average_pool) || RN_HAS(global_average_pool), rn_pointwise_pool_rules)
#define POINTWISE_RESIZE_RULES ONLY_IF(RN_HAS(resize), rn_pointwise_resize_rules)
#define ROTARY_RULES ONLY_IF(RN_HAS(neg), rn_rotary_rules)
#define ROUNDING_RULES ONLY_IF(RN_HAS(div) || RN_HAS(sign), rn_rounding_rules)
#define SCATTERED_WINDOW_RULES ONLY_IF(HAS_SCATTERS, rn_scattered_window_rules)
#define SLOPE_RULES ONLY_IF(RN_HAS(scan_windows), rn_slope_rules)
#define TABLE_PRODUCT_RULES ONLY_IF(RN_HAS(gather_elements), rn_table_product_rules)
#define TABLE_RULES ONLY_IF(RN_HAS(gather), rn_table_rules)
#define THIN_POOL_RULES ONLY_IF(RN_HAS(max_pool), rn_thin_pool_rules)
#define WIDENING_RULES ONLY_IF(RN_HAS(cast), rn_widening_rules)

/* Rules that only ever make a graph simpler, and so tidy up in every pass. */
#define SIMPLIFY CONTROL_RULES, rn_view_rules, rn_transpose_rules, rn_arithmetic_rules

static bool expands_weights(const rn_node *node)
{
    return node->op->id == RN_ID(dequantize_linear);
}

static bool expands_or_transposes_weights(const rn_node *node)
{
    return expands_weights(node) || rn_transposes_weights(node);
}

const rn_pass rn_passes[] = {
    /* Write out the operators that are defined by others, and do 16-bit arithmetic in 32. */
    {.lowering = RN_RULE_LISTS(rn_expansion_rules, GEMM_RULES, CAST_LOWERING_RULES),
     .optimizing = RN_RULE_LISTS(rn_transposed_weight_rules, WIDENING_RULES),
     .stays_unfolded = expands_or_transposes_weights},

    /* In a stream, give a resampled signal's length a formula, on which later rules depend. */
    {.optimizing = RN_RULE_LISTS(INTERPOLATION_RULES),
     .stays_unfolded = expands_or_transposes_weights,
     .is_only_for_streams = true},

    /* Clear away the exporter's scaffolding, and give each computation one form. */
    {.lowering = RN_RULE_LISTS(GEMM_RULES, CAST_LOWERING_RULES, ATTENTION_LOWERING_RULES),
     .optimizing = RN_RULE_LISTS(IMPLIED_CAST_RULES, SIMPLIFY, EINSUM_RULES, rn_recurrent_rules,
                                 CACHE_RULES, ROUNDING_RULES, INTEGER_PRODUCT_RULES,
                                 BLOCK_PRODUCT_RULES, INTEGER_FACTOR_RULES),
     .stays_unfolded = expands_weights},

    /* In a stream, write masks of the signal's length in a form that does not wait for the end. */
    {.optimizing = RN_RULE_LISTS(SIMPLIFY, LENGTH_MASK_RULES), .is_only_for_streams = true},

    /* Recognize what exporters decompose, and fold what is constant into weights. */
    {.optimizing =
         RN_RULE_LISTS(SIMPLIFY, ACTIVATION_RULES, NORM_RULES, rn_weight_rules, PADDING_RULES,
                       ONE_HOT_RULES, LOG_SOFTMAX_RULES, BYTE_TABLE_RULES, BYTE_MOVEMENT_RULES)},

    /* In a stream, do without the indices that count along time. */
    {.optimizing = RN_RULE_LISTS(SIMPLIFY, GATHERED_VIEW_RULES, SCATTERED_WINDOW_RULES,
                                 OVERLAP_ADD_RULES, KEY_SOFTMAX_RULES),
     .is_only_for_streams = true},

    /* Find attention while its products are still bare. */
    {.optimizing =
         RN_RULE_LISTS(SIMPLIFY, rn_key_transpose_rules, ATTENTION_RULES, ATTENTION_HEAD_RULES,
                       ATTENTION_MASK_RULES, ATTENTION_PROJECTION_RULES, TABLE_RULES)},

    /* In a stream, give attention a form that keeps only the keys that it needs. */
    {.optimizing = RN_RULE_LISTS(SIMPLIFY, SLOPE_RULES, PER_QUERY_RULES),
     .is_only_for_streams = true},

    /* Gathers along time go only now, since masks and indices are proved through them. */
    {.optimizing = RN_RULE_LISTS(SIMPLIFY, GATHERED_WINDOW_RULES), .is_only_for_streams = true},

    /* Mix channels where the positions are fewest. */
    {.optimizing =
         RN_RULE_LISTS(POINTWISE_POOL_RULES, POINTWISE_RESIZE_RULES, POINTWISE_PIECE_RULES)},

    /* Fuse what follows a product directly, which leaves transposes fewer nodes to pass. */
    {.optimizing = RN_RULE_LISTS(SIMPLIFY, rn_row_rules, BATCH_NORM_RULES, rn_affine_rules,
                                 INTEGER_EPILOGUE_RULES, rn_epilogue_rules)},

    /* Give the kernels rows that are long enough for their vectors. */
    {.optimizing = RN_RULE_LISTS(EXPANDED_INDEX_RULES, DEPTH_MULTIPLIER_RULES, THIN_POOL_RULES)},

    /* Go channels-last around convolutions, and push the transposes outwards. */
    {.lowering = RN_RULE_LISTS(rn_channels_last_rules),
     .optimizing = RN_RULE_LISTS(SIMPLIFY, rn_sink_rules, rn_sink_axes_rules, CHANNEL_SHUFFLE_RULES,
                                 PIXEL_SHUFFLE_RULES)},

    /* A window whose transposes have met no others may be better off without them. */
    {.optimizing = RN_RULE_LISTS(rn_channels_first_rules, rn_transpose_rules)},

    /* Fuse again, where transposes had stood in the way or are still left. */
    {.optimizing = RN_RULE_LISTS(SIMPLIFY, PADDING_RULES, rn_matmul_rules, rn_affine_rules,
                                 INTEGER_EPILOGUE_RULES, rn_epilogue_rules, rn_last_view_rules,
                                 ROTARY_RULES, BYTE_OPERATOR_RULES, rn_linear_pair_rules,
                                 rn_transpose_pair_rules, TABLE_PRODUCT_RULES)},

    /* Let a session keep a decoder's caches, now that it is known what reads them. */
    {.optimizing = RN_RULE_LISTS(KEPT_CACHE_RULES)},

    /* Chain the elementwise nodes that are left, and settle the methods of convolutions. */
    {.optimizing = RN_RULE_LISTS(rn_chain_rules, rn_conv_method_rules)},

    {0},
};

const rn_pass rn_cache_passes[] = {
    {.lowering = RN_RULE_LISTS(KEPT_CACHE_RULES)},
    {0},
};
