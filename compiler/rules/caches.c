/* Gives a decoder's cache the form in which a session can append to it in place. */
#include "runtime/exec/caches.h"
#include "compiler/rules/attention_node.h"
#include "compiler/rules/emit.h"
#include "ops/attention/cache.h"
#include "ops/movement/concat.h"

enum {
    PAST,
    ADDED,
};

/* The float16 value that `value` is a float32 copy of; else NULL. */
static rn_value *widened_from(const rn_value *value)
{
    const rn_node *node = value != NULL ? value->producer : NULL;
    bool is_widening = node != NULL && node->op->id == RN_ID(cast) &&
                       node->inputs[0]->fact.dtype == RN_F16 && value->fact.dtype == RN_F32;
    return is_widening ? node->inputs[0] : NULL;
}

static int past_index(const rn_node *node)
{
    return node->op->id == RN_ID(concat) ? 0 : RN_CACHE_PAST;
}

/* Whether the node extends a widened input, and the graph gives the result out as float16. */
static bool extends_widened_cache(const rn_match *match)
{
    const rn_node *node = match->root;
    const rn_value *past = widened_from(node->inputs[past_index(node)]);
    if (past == NULL || !past->is_graph_input) {
        return false;
    }

    for (const rn_use *use = node->outputs[0]->uses; use != NULL; use = use->next) {
        if (use->node->op->id == RN_ID(cast) && use->node->outputs[0]->fact.dtype == RN_F16) {
            return true;
        }
    }
    return false;
}

/* Rounds the new tokens alone, in place of converting the whole cache there and back. */
static rn_value *extend_in_float16(rn_rewrite *rewrite)
{
    const rn_node *node = rewrite->root;
    int past = past_index(node);
    int added = past == RN_CACHE_PAST ? RN_CACHE_ADDED : 1;

    rn_value *inputs[RN_CACHE_INPUT_COUNT] = {0};
    for (int i = 0; i < node->input_count; i++) {
        inputs[i] = node->inputs[i];
    }
    inputs[past] = widened_from(inputs[past]);
    inputs[added] = rn_emit_rounding_cast(rewrite, inputs[added], RN_F16);
    rn_node_spec spec = {node->op, node->params, inputs, node->input_count,
                         .output_count = node->output_count};
    const rn_node *halved = rn_rewrite_emit_node(rewrite, &spec);
    if (halved == NULL) {
        return NULL;
    }

    for (int i = 1; i < node->output_count; i++) {
        rn_value *output = halved->outputs[i];
        rn_rewrite_replace(
            rewrite, node->outputs[i],
            output->fact.dtype == RN_F16 ? rn_emit_rounding_cast(rewrite, output, RN_F32) : output);
    }

    rn_value *present = halved->outputs[0];
    for (const rn_use *use = node->outputs[0]->uses; use != NULL; use = use->next) {
        if (use->node->op->id == RN_ID(cast) && use->node->outputs[0]->fact.dtype == RN_F16) {
            rn_rewrite_replace(rewrite, use->node->outputs[0], present);
        }
    }
    return rn_emit_rounding_cast(rewrite, present, RN_F32);
}

static bool reads_widened_keys(const rn_match *match)
{
    rn_value *const *inputs = match->root->inputs;
    return widened_from(inputs[RN_ATTENTION_KEY]) != NULL &&
           widened_from(inputs[RN_ATTENTION_VALUE]) != NULL && match->root->output_count == 1;
}

static rn_value *read_halves(rn_rewrite *rewrite)
{
    rn_attention_node node = rn_attention_copy(rewrite->root);
    for (int i = RN_ATTENTION_KEY; i <= RN_ATTENTION_VALUE; i++) {
        node.inputs[i] = widened_from(node.inputs[i]);
    }
    return rn_attention_emit(rewrite, &node);
}

static bool appends_to_cache(const rn_match *match)
{
    const rn_concat_params *params = match->root->params;
    const rn_value *past = match->values[PAST];
    return !match->graph->is_body && past->is_graph_input && past->use_count == 1 &&
           (past->fact.dtype == RN_F32 || past->fact.dtype == RN_F16) &&
           rn_value_may_have_room(match->root->outputs[0]) &&
           rn_axis(params->axis, RN_CACHE_RANK) == RN_TOKEN_AXIS;
}

/* The new tokens are read where their projection left them, if a Transpose is all that follows. */
static rn_value *extend_cache(rn_rewrite *rewrite)
{
    static const rn_permutation swap_heads_and_tokens = {4, {0, 2, 1, 3}};
    rn_value *added = rewrite->values[ADDED];
    const rn_dim *shape = added->fact.shape;
    rn_cache_params params = {0};

    if (added->producer != NULL && added->producer->op->id == RN_ID(transpose) &&
        rn_dim_is_int(shape[1]) && shape[1].constant > 0) {
        rn_permutation permutation = rn_permutation_of(added->producer);
        if (rn_permutation_same(&permutation, &swap_heads_and_tokens)) {
            rn_dim merged[] = {shape[0], shape[2], rn_dim_mul(rewrite->dims, shape[1], shape[3])};
            params.heads = shape[1].constant;
            added = rn_emit_reshape(rewrite, added->producer->inputs[0], merged, 3);
        }
    }
    return RN_EMIT(rewrite, extend_cache, &params, added, NULL, NULL, rewrite->values[PAST]);
}

const rn_rule rn_kept_cache_rules[] = {
    {
        .name = "cache-stays-float16",
        .pattern = RN_EITHER(RN_OP(concat, RN_ANY, RN_ANY), RN_OP(extend_cache, RN_REST),
                             RN_OP(slide_cache, RN_REST)),
        .where = extends_widened_cache,
        .build = extend_in_float16,
        .changes_rounding = true,
    },
    {
        .name = "float16-into-attention",
        .pattern = RN_OP(fused_attention, RN_REST),
        .where = reads_widened_keys,
        .build = read_halves,
    },
    {
        .name = "concat-to-cache",
        .pattern = RN_OP(concat, RN_VAR(PAST), RN_VAR(ADDED)),
        .where = appends_to_cache,
        .build = extend_cache,
        .cannot_stream = true,
    },
    {0},
};
