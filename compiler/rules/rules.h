/* The lists of rewrite rules, and the passes that put them in order. */
#ifndef RN_RULES_RULES_H
#define RN_RULES_RULES_H

#include "ops/shared/operators.h"
#include "runtime/optimize/optimize.h"

extern const rn_pass rn_passes[];

/* Those that concern the dtype of a decoder's caches. */
extern const rn_pass rn_cache_passes[];

extern const rn_rule rn_activation_rules[];
extern const rn_rule rn_affine_rules[];
extern const rn_rule rn_arithmetic_rules[];
extern const rn_rule rn_attention_head_rules[];
extern const rn_rule rn_attention_lowering_rules[];
extern const rn_rule rn_attention_mask_rules[];
extern const rn_rule rn_attention_projection_rules[];
extern const rn_rule rn_attention_rules[];
extern const rn_rule rn_batch_norm_rules[];
extern const rn_rule rn_block_product_rules[];
extern const rn_rule rn_byte_movement_rules[];
extern const rn_rule rn_byte_operator_rules[];
extern const rn_rule rn_byte_table_rules[];
extern const rn_rule rn_cache_rules[];
extern const rn_rule rn_cast_lowering_rules[];
extern const rn_rule rn_chain_rules[];
extern const rn_rule rn_channel_shuffle_rules[];
extern const rn_rule rn_channels_first_rules[];
extern const rn_rule rn_channels_last_rules[];
extern const rn_rule rn_control_rules[];
extern const rn_rule rn_conv_method_rules[];
extern const rn_rule rn_depth_multiplier_rules[];
extern const rn_rule rn_einsum_rules[];
extern const rn_rule rn_epilogue_rules[];
extern const rn_rule rn_expanded_index_rules[];
extern const rn_rule rn_expansion_rules[];
extern const rn_rule rn_gathered_view_rules[];
extern const rn_rule rn_gathered_window_rules[];
extern const rn_rule rn_gemm_rules[];
extern const rn_rule rn_implied_cast_rules[];
extern const rn_rule rn_integer_epilogue_rules[];
extern const rn_rule rn_integer_factor_rules[];
extern const rn_rule rn_integer_product_rules[];
extern const rn_rule rn_interpolation_rules[];
extern const rn_rule rn_kept_cache_rules[];
extern const rn_rule rn_key_softmax_rules[];
extern const rn_rule rn_key_transpose_rules[];
extern const rn_rule rn_last_view_rules[];
extern const rn_rule rn_length_mask_rules[];
extern const rn_rule rn_linear_pair_rules[];
extern const rn_rule rn_log_softmax_rules[];
extern const rn_rule rn_matmul_rules[];
extern const rn_rule rn_norm_rules[];
extern const rn_rule rn_one_hot_rules[];
extern const rn_rule rn_overlap_add_rules[];
extern const rn_rule rn_padding_rules[];
extern const rn_rule rn_per_query_rules[];
extern const rn_rule rn_pixel_shuffle_rules[];
extern const rn_rule rn_pointwise_piece_rules[];
extern const rn_rule rn_pointwise_pool_rules[];
extern const rn_rule rn_pointwise_resize_rules[];
extern const rn_rule rn_recurrent_rules[];
extern const rn_rule rn_rotary_rules[];
extern const rn_rule rn_rounding_rules[];
extern const rn_rule rn_row_rules[];
extern const rn_rule rn_scattered_window_rules[];
extern const rn_rule rn_sink_axes_rules[];
extern const rn_rule rn_sink_rules[];
extern const rn_rule rn_slope_rules[];
extern const rn_rule rn_table_product_rules[];
extern const rn_rule rn_table_rules[];
extern const rn_rule rn_thin_pool_rules[];
extern const rn_rule rn_transpose_pair_rules[];
extern const rn_rule rn_transpose_rules[];
extern const rn_rule rn_transposed_weight_rules[];
extern const rn_rule rn_view_rules[];
extern const rn_rule rn_weight_rules[];
extern const rn_rule rn_widening_rules[];

/* Whether a node transposes a large constant matrix for one product, which can pack it as it is. */
bool rn_transposes_weights(const rn_node *node);

#endif
