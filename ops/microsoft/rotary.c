/* ONNX Runtime's RotaryEmbedding, which works out more for itself than ONNX's does. */
#include "ops/attention/rotary.h"

#include "ops/microsoft/heads.h"

enum {
    TOKENS,
    POSITIONS,
    COSINES,
    SINES,
};

typedef struct {
    rn_rotary_params rotary;
    float scale;
    bool is_packed_batching;
} rotary_params;

static const rn_attr_spec rotary_attrs[] = {
    RN_ATTR_BOOL(rn_rotary_params, interleaved, false),
    RN_ATTR_INT(rn_rotary_params, num_heads, 0),
    RN_ATTR_INT(rn_rotary_params, rotary_embedding_dim, 0),
    RN_ATTR_FLOAT(rotary_params, scale, 1.0f),
    RN_ATTR_BOOL(rotary_params, is_packed_batching, false),
    {0},
};

static rn_value *expand_rotary(rn_rewrite *rewrite)
{
    const rotary_params *params = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;
    const rn_fact *tokens = &inputs[TOKENS]->fact;
    const rn_fact *cosines = &inputs[COSINES]->fact;
    RN_EXPAND_REQUIRE(rewrite, params->scale == 1.0f && !params->is_packed_batching, RN_UNSUPPORTED,
                      "scale and is_packed_batching are not supported");

    /* Without a number of heads, each is as wide as the caches turn. */
    rn_rotary_params rotary = params->rotary;
    if (rotary.num_heads == 0 && tokens->rank == 3 && cosines->rank == 2) {
        RN_EXPAND_REQUIRE(rewrite,
                          rotary.rotary_embedding_dim == 0 && rn_dim_is_int(cosines->shape[1]),
                          RN_INVALID_MODEL, "the size of a head is not known without num_heads");
        rn_dim turned = rn_dim_affine(rewrite->dims, cosines->shape[1], 2, 0);
        rotary.num_heads = rn_heads_size(rewrite, tokens->shape[2], turned.constant);
    }

    /* A single position is that of the first token. */
    rn_value *positions = inputs[POSITIONS];
    if (positions->fact.rank < 2) {
        positions = RN_EMIT(rewrite, reshape, NULL, positions, RN_EMIT_INTS(rewrite, 1));
        positions = rn_emit_add(rewrite, positions, rn_emit_places(rewrite, inputs[TOKENS], -2));
    }
    return RN_EMIT(rewrite, rotary_embedding, &rotary, inputs[TOKENS], inputs[COSINES],
                   inputs[SINES], positions);
}

const rn_op rn_op_microsoft_rotary_embedding = {
    .id = RN_ID(microsoft_rotary_embedding),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "RotaryEmbedding",
    RN_OP_INPUTS(RN_REAL, {RN_SET(RN_I64), 0}, RN_REAL, RN_REAL),
    RN_OP_PARAMS(rotary_params, rotary_attrs),
    .expand = expand_rotary,
};
