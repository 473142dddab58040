/* ONNX Runtime's Attention and QAttention: self-attention that includes its projections. */
#include "ops/microsoft/heads.h"
#include "ops/movement/concat.h"
#include "ops/quant/rounding.h"

enum {
    INPUT,
    WEIGHTS,
    BIAS,
};

enum {
    PRESENT = 1
};

typedef struct {
    rn_multi_head_params heads;
    rn_int_list qkv_hidden_sizes;
    bool do_rotary;
    bool past_present_share_buffer;
} attention_params;

static const rn_attr_spec attention_attrs[] = {
    RN_MULTI_HEAD_ATTRS,
    RN_ATTR_INT_LIST(attention_params, qkv_hidden_sizes),
    RN_ATTR_BOOL(attention_params, do_rotary, false),
    RN_ATTR_BOOL(attention_params, past_present_share_buffer, false),
    RN_ATTR_IGNORED("rotary_embedding_dim"),
    {0},
};

/* All but the first may be NULL. The past is [2, batch, heads, tokens, size]. */
typedef struct {
    rn_value *projected;
    rn_value *padding;
    rn_value *past;
    rn_value *score_bias;
    rn_value *past_length; /* with it, the past has a fixed size */
} attention_operands;

static void split_projections(rn_rewrite *rewrite, rn_heads *attention, rn_value *projected)
{
    const attention_params *params = rewrite->root->params;
    const rn_int_list *given = &params->qkv_hidden_sizes;
    rn_dim columns = rewrite->root->inputs[WEIGHTS]->fact.shape[1];

    int64_t widths[RN_ATTENTION_MASK];
    for (int i = 0; i < RN_ATTENTION_MASK; i++) {
        widths[i] =
            given->count > 0 ? given->at[i] : rn_heads_size(rewrite, columns, RN_ATTENTION_MASK);
    }

    rn_value *parts[RN_ATTENTION_MASK] = {0};
    rn_heads_split(rewrite, projected, widths, parts);
    for (int i = 0; i < RN_ATTENTION_MASK && rewrite->status == RN_OK; i++) {
        int64_t heads = params->heads.num_heads;
        rn_heads_set(attention, i, parts[i], heads,
                     rn_heads_size(rewrite, rn_dim_int(widths[i]), heads));
    }
}

static void extend_cache(rn_rewrite *rewrite, rn_heads *attention,
                         const attention_operands *operands)
{
    rn_value *past = operands->past;
    rn_value *halves[2];
    for (int i = 0; i < 2; i++) {
        rn_value *own_past = past != NULL ? rn_emit_pick(rewrite, past, 0, i) : NULL;
        int operand = RN_ATTENTION_KEY + i;
        rn_value *present =
            operands->past_length != NULL
                ? rn_heads_fill(rewrite, attention, operand, own_past, operands->past_length)
                : rn_heads_extend(rewrite, attention, operand, own_past);
        halves[i] = RN_EMIT(rewrite, unsqueeze, NULL, present, RN_EMIT_INTS(rewrite, 0));
    }
    rn_replace_output(
        rewrite, PRESENT,
        RN_EMIT(rewrite, concat, &(rn_concat_params){.axis = 0}, halves[0], halves[1]));
}

static rn_value *attend(rn_rewrite *rewrite, const attention_operands *operands)
{
    const attention_params *params = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;
    RN_EXPAND_REQUIRE(rewrite, !params->do_rotary, RN_UNSUPPORTED, "do_rotary is not supported");
    RN_EXPAND_REQUIRE(rewrite,
                      !params->past_present_share_buffer ||
                          (operands->past != NULL && operands->past_length != NULL),
                      RN_INVALID_MODEL,
                      "past_present_share_buffer needs past and past_sequence_length");
    RN_EXPAND_REQUIRE(rewrite, inputs[INPUT]->fact.rank == 3 && inputs[WEIGHTS]->fact.rank == 2,
                      RN_INVALID_MODEL, "the input must have rank 3, and the weights rank 2");
    RN_EXPAND_REQUIRE(rewrite,
                      params->qkv_hidden_sizes.count == 0 ||
                          params->qkv_hidden_sizes.count == RN_ATTENTION_MASK,
                      RN_INVALID_MODEL, "qkv_hidden_sizes must have three entries");
    if (operands->projected == NULL) {
        return NULL;
    }

    rn_heads attention = {.params.scoring.is_causal = params->heads.unidirectional};
    split_projections(rewrite, &attention, operands->projected);
    if (operands->past != NULL || rn_output_is_wanted(rewrite, PRESENT)) {
        extend_cache(rewrite, &attention, operands);
    }
    rn_heads_mask(rewrite, &attention, operands->padding, operands->score_bias);

    const rn_value *real = inputs[BIAS] != NULL ? inputs[BIAS] : inputs[INPUT];
    return rn_heads_attend(rewrite, &attention, params->heads.scale, real->fact.dtype);
}

static rn_value *expand_attention(rn_rewrite *rewrite)
{
    enum {
        PADDING = BIAS + 1,
        PAST,
        SCORE_BIAS,
        PAST_LENGTH,
    };

    const attention_params *params = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;
    rn_value *product = RN_EMIT(rewrite, matmul, NULL, inputs[INPUT], inputs[WEIGHTS]);
    attention_operands operands = {
        .projected = rn_emit_add(rewrite, product, inputs[BIAS]),
        .padding = inputs[PADDING],
        .past = inputs[PAST],
        .score_bias = inputs[SCORE_BIAS],
        .past_length = params->past_present_share_buffer ? inputs[PAST_LENGTH] : NULL,
    };
    return attend(rewrite, &operands);
}

const rn_op rn_op_microsoft_attention = {
    .id = RN_ID(microsoft_attention),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "Attention",
    RN_OP_INPUTS(RN_REAL, RN_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_INT32, RN_OPTIONAL_REAL,
                 RN_OPTIONAL_REAL, RN_OPTIONAL_INT32),
    .max_outputs = PRESENT + 1,
    RN_OP_PARAMS(attention_params, attention_attrs),
    .expand = expand_attention,
};

static rn_value *expand_quantized(rn_rewrite *rewrite)
{
    enum {
        INPUT_SCALE = BIAS + 1,
        WEIGHT_SCALE,
        PADDING,
        INPUT_ZERO_POINT,
        WEIGHT_ZERO_POINT,
        PAST,
    };

    rn_value *const *inputs = rewrite->root->inputs;
    rn_scaled_product product = {
        .values = {inputs[INPUT], inputs[WEIGHTS]},
        .scales = {inputs[INPUT_SCALE], inputs[WEIGHT_SCALE]},
        .zero_points = {inputs[INPUT_ZERO_POINT], inputs[WEIGHT_ZERO_POINT]},
        .bias = inputs[BIAS],
    };
    attention_operands operands = {
        .projected = rn_emit_scaled_product(rewrite, &product),
        .padding = inputs[PADDING],
        .past = inputs[PAST],
    };
    return attend(rewrite, &operands);
}

const rn_op rn_op_qattention = {
    .id = RN_ID(qattention),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "QAttention",
    RN_OP_INPUTS({RN_QUANT_BYTES, 0}, {RN_QUANT_BYTES, 0}, RN_REAL, RN_REAL, RN_REAL,
                 RN_OPTIONAL_INT32, {RN_QUANT_BYTES, RN_OPTIONAL}, {RN_QUANT_BYTES, RN_OPTIONAL},
                 RN_OPTIONAL_REAL),
    .max_outputs = PRESENT + 1,
    RN_OP_PARAMS(attention_params, attention_attrs),
    .expand = expand_quantized,
};
