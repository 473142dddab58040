/* ONNX Runtime's operators for the layers that keep a state in place of a cache, and their gates.
 */
#include "ops/attention/linear.h"
#include "ops/conv/causal.h"
#include "ops/microsoft/heads.h"

enum {
    PRESENT_STATE = 1
};

#define NO_STATE_WINDOW "state_window is only for GPUs; export the model for the CPU"

typedef struct {
    rn_causal_params conv;
    int64_t ndim;
    int64_t state_window;
    bool channels_last;
} conv_params;

static const rn_attr_spec conv_attrs[] = {
    RN_CAUSAL_ATTRS,
    RN_ATTR_INT(conv_params, ndim, 1),
    RN_ATTR_INT(conv_params, state_window, 0),
    RN_ATTR_BOOL(conv_params, channels_last, false),
    {0},
};

/* From [batch, frames, ...], in which all later axes are channels. Gives NULL for NULL. */
static rn_value *emit_channels_first(rn_rewrite *rewrite, rn_value *value, const rn_value *weights)
{
    if (value == NULL) {
        return NULL;
    }

    int64_t channels = weights->fact.shape[0].constant;
    value = RN_EMIT(rewrite, reshape, NULL, value, RN_EMIT_INTS(rewrite, 0, 0, channels));
    return rn_emit_move_axis(rewrite, value, 3, 1, 2);
}

static rn_value *emit_channels_last(rn_rewrite *rewrite, rn_value *value, const rn_fact *like)
{
    int64_t shape[RN_MAX_RANK] = {0};
    for (int axis = 2; axis < like->rank; axis++) {
        shape[axis] = rn_dim_is_int(like->shape[axis]) ? like->shape[axis].constant : -1;
    }
    return RN_EMIT(rewrite, reshape, NULL, rn_emit_move_axis(rewrite, value, 3, 1, 2),
                   rn_emit_ints(rewrite, shape, (size_t)like->rank));
}

static rn_value *expand_conv(rn_rewrite *rewrite)
{
    enum {
        SIGNAL,
        WEIGHTS,
        BIAS,
        PAST_STATE,
    };

    const conv_params *params = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;
    const rn_fact *signal = &inputs[SIGNAL]->fact;
    RN_EXPAND_REQUIRE(rewrite, params->state_window == 0, RN_UNSUPPORTED, NO_STATE_WINDOW);
    RN_EXPAND_REQUIRE(rewrite, params->ndim == 1, RN_UNSUPPORTED, "ndim must be 1");

    rn_value *operands[] = {inputs[SIGNAL], inputs[WEIGHTS], inputs[BIAS], inputs[PAST_STATE]};
    if (params->channels_last) {
        const rn_fact *weights = &inputs[WEIGHTS]->fact;
        RN_EXPAND_REQUIRE(
            rewrite, signal->rank >= 3 && weights->rank == 3 && rn_fact_is_fixed(weights),
            RN_INVALID_MODEL,
            "channels_last needs an input of rank 3 or more, and weights of a fixed shape");
        operands[SIGNAL] = emit_channels_first(rewrite, inputs[SIGNAL], inputs[WEIGHTS]);
        operands[PAST_STATE] = emit_channels_first(rewrite, inputs[PAST_STATE], inputs[WEIGHTS]);
    }

    rn_node_spec spec = {RN_NEED(rewrite, causal_conv_with_state), .params = &params->conv,
                         .inputs = operands, .input_count = RN_COUNT_OF(operands),
                         .output_count = PRESENT_STATE + 1};
    const rn_node *conv = rn_rewrite_emit_node(rewrite, &spec);
    if (conv == NULL) {
        return NULL;
    }

    rn_value *results[] = {conv->outputs[0], conv->outputs[PRESENT_STATE]};
    for (size_t i = 0; params->channels_last && i < RN_COUNT_OF(results); i++) {
        results[i] = emit_channels_last(rewrite, results[i], signal);
    }
    rn_replace_output(rewrite, PRESENT_STATE, results[PRESENT_STATE]);
    return results[0];
}

const rn_op rn_op_microsoft_causal_conv_with_state = {
    .id = RN_ID(microsoft_causal_conv_with_state),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "CausalConvWithState",
    RN_OP_INPUTS(RN_REAL, RN_REAL, RN_OPTIONAL_REAL, RN_OPTIONAL_REAL),
    .max_outputs = PRESENT_STATE + 1,
    RN_OP_PARAMS(conv_params, conv_attrs),
    .expand = expand_conv,
};

typedef struct {
    rn_linear_params linear;
    int64_t state_window;
} linear_params;

static const rn_attr_spec linear_attrs[] = {
    RN_LINEAR_ATTRS,
    RN_ATTR_INT(linear_params, state_window, 0),
    {0},
};

/* Here kv_num_heads counts the states, and the keys have as many heads as their width holds. */
static rn_value *expand_linear(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    const linear_params *params = node->params;
    const rn_fact *query = &node->inputs[RN_ATTENTION_QUERY]->fact;
    const rn_fact *key = &node->inputs[RN_ATTENTION_KEY]->fact;
    RN_EXPAND_REQUIRE(rewrite, params->state_window == 0, RN_UNSUPPORTED, NO_STATE_WINDOW);
    RN_EXPAND_REQUIRE(
        rewrite, query->rank == 3 && key->rank == 3 && params->linear.kv_num_heads > 0,
        RN_INVALID_MODEL, "the queries and keys must be [batch, tokens, heads * size]");

    rn_linear_params linear = params->linear;
    int64_t key_size = rn_heads_size(rewrite, query->shape[2], linear.q_num_heads);
    linear.v_num_heads = linear.kv_num_heads;
    linear.kv_num_heads = key_size > 0 ? rn_heads_size(rewrite, key->shape[2], key_size) : 0;

    rn_node_spec spec = {RN_NEED(rewrite, linear_attention), .params = &linear,
                         .inputs = node->inputs, .input_count = node->input_count,
                         .output_count = PRESENT_STATE + 1};
    const rn_node *made = rn_rewrite_emit_node(rewrite, &spec);
    if (made == NULL) {
        return NULL;
    }
    rn_replace_output(rewrite, PRESENT_STATE, made->outputs[PRESENT_STATE]);
    return made->outputs[0];
}

const rn_op rn_op_microsoft_linear_attention = {
    .id = RN_ID(microsoft_linear_attention),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "LinearAttention",
    RN_OP_INPUTS(RN_REAL, RN_REAL, RN_REAL, {RN_SINGLE_FLOATS, RN_OPTIONAL}, RN_OPTIONAL_REAL,
                 RN_OPTIONAL_REAL),
    .max_outputs = PRESENT_STATE + 1,
    RN_OP_PARAMS(linear_params, linear_attrs),
    .expand = expand_linear,
};

static rn_value *expand_gate(rn_rewrite *rewrite)
{
    enum {
        DECAY,
        DECAY_BIAS,
        DECAY_SCALE,
        RATE,
    };

    rn_value *const *inputs = rewrite->root->inputs;
    if (rn_output_is_wanted(rewrite, 1)) {
        RN_EXPAND_REQUIRE(rewrite, inputs[RATE] != NULL, RN_INVALID_MODEL,
                          "the output beta needs the input b");
        rn_replace_output(rewrite, 1, RN_EMIT(rewrite, sigmoid, NULL, inputs[RATE]));
    }

    rn_value *decay = rn_emit_cast(rewrite, inputs[DECAY], RN_F32);
    decay = RN_EMIT(rewrite, softplus, NULL, rn_emit_add(rewrite, decay, inputs[DECAY_BIAS]));
    decay = RN_EMIT(rewrite, mul, NULL, decay, inputs[DECAY_SCALE]);
    return rn_emit_cast(rewrite, decay, inputs[DECAY]->fact.dtype);
}

const rn_op rn_op_linear_attention_gate = {
    .id = RN_ID(linear_attention_gate),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "LinearAttentionGate",
    RN_OP_INPUTS(RN_REAL, {RN_SET(RN_F32), 0}, {RN_SET(RN_F32), 0}, RN_OPTIONAL_REAL),
    .max_outputs = 2,
    .expand = expand_gate,
};
