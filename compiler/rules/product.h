/* Matching and rebuilding a node that has the inputs of ops/linalg/fused.h, whichever it is. */
#ifndef RN_RULES_PRODUCT_H
#define RN_RULES_PRODUCT_H

#include "compiler/rules/rules.h"
#include "ops/conv/conv.h"
#include "ops/linalg/matmul.h"
#include "ops/quant/blocks.h"
#include "ops/quant/integer.h"

/* Any such node whose weights match a pattern. */
#define RN_PRODUCT_AS(slot, weights)                                    \
    RN_EITHER(RN_OP_AS(slot, conv, RN_ANY, weights, RN_REST),           \
              RN_OP_AS(slot, conv_transpose, RN_ANY, weights, RN_REST), \
              RN_OP_AS(slot, matmul, RN_ANY, weights, RN_REST),         \
              RN_OP_AS(slot, block_matmul, RN_ANY, weights, RN_REST),   \
              RN_OP_AS(slot, integer_conv, RN_ANY, weights, RN_REST),   \
              RN_OP_AS(slot, integer_matmul, RN_ANY, weights, RN_REST))

/* A copy of such a node, for a rule to change and emit. */
typedef struct {
    rn_op_id op;
    union {
        rn_conv_params conv;
        rn_matmul_params matmul;
        rn_blocks_params blocks;
        rn_integer_params integer;
    } params;
    rn_value *inputs[RN_INTEGER_INPUT_COUNT]; /* no product has more */
} rn_product;

rn_product rn_product_copy(const rn_node *node);

rn_fused *rn_product_fused(rn_product *product);

rn_value *rn_product_emit(rn_rewrite *rewrite, const rn_product *product);

/* The axis of its output that a bias runs along. */
int rn_product_channel_axis(const rn_value *output);

/* Whether a product's output is computed in float32, as all that is fused must be. */
bool rn_product_can_fuse(const rn_value *output);

/* Whether an attribute, such as strides or pads, is absent or has no other number. */
bool rn_list_holds_only(const rn_int_list *list, int64_t value);

/* Whether each position of a Conv's output reads just the same one of its input. */
bool rn_conv_is_pointwise(const rn_node *conv);

#endif
