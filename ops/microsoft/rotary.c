/* ONNX Runtime's RotaryEmbedding and MRotaryEmbedding, which work out more than ONNX's does. */
#include "ops/attention/rotary.h"

#include "ops/microsoft/heads.h"
#include "ops/reduce/reduce.h"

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

#define ROTARY_ATTRS                                            \
    RN_ATTR_BOOL(rn_rotary_params, interleaved, false),         \
        RN_ATTR_INT(rn_rotary_params, num_heads, 0),            \
        RN_ATTR_INT(rn_rotary_params, rotary_embedding_dim, 0), \
        RN_ATTR_FLOAT(rotary_params, scale, 1.0f),              \
        RN_ATTR_BOOL(rotary_params, is_packed_batching, false)

static const rn_attr_spec rotary_attrs[] = {
    ROTARY_ATTRS,
    {0},
};

/* Without a number of heads, each is as wide as the caches turn. */
static void count_heads(rn_rewrite *rewrite, rn_rotary_params *rotary)
{
    const rn_fact *tokens = &rewrite->root->inputs[TOKENS]->fact;
    const rn_fact *cosines = &rewrite->root->inputs[COSINES]->fact;
    if (rotary->num_heads != 0 || tokens->rank != 3 || cosines->rank != 2) {
        return;
    }

    if (rotary->rotary_embedding_dim != 0 || !rn_dim_is_int(cosines->shape[1])) {
        rewrite->status =
            RN_FAIL(RN_INVALID_MODEL, "the size of a head is not known without num_heads");
        return;
    }
    rn_dim turned = rn_dim_affine(rewrite->dims, cosines->shape[1], 2, 0);
    rotary->num_heads = rn_heads_size(rewrite, tokens->shape[2], turned.constant);
}

/* ONNX Runtime reads a cache that is too wide as if its rows had the right width. */
static rn_value *emit_cache(rn_rewrite *rewrite, int index, int64_t pairs)
{
    rn_value *cache = rewrite->root->inputs[index];
    const rn_dim *shape = cache->fact.shape;
    if (pairs <= 0 || cache->fact.rank != 2 || !rn_dim_is_int(shape[1]) ||
        shape[1].constant <= pairs) {
        return cache;
    }

    rn_value *count =
        RN_EMIT(rewrite, mul, NULL, rn_emit_size(rewrite, cache, 0), RN_EMIT_INTS(rewrite, pairs));
    rn_value *flat = RN_EMIT(rewrite, reshape, NULL, cache, RN_EMIT_INTS(rewrite, -1));
    flat = RN_EMIT(rewrite, slice, NULL, flat, RN_EMIT_INTS(rewrite, 0), count);
    return RN_EMIT(rewrite, reshape, NULL, flat, RN_EMIT_INTS(rewrite, -1, pairs));
}

static rn_value *expand_rotary(rn_rewrite *rewrite)
{
    const rotary_params *params = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;
    RN_EXPAND_REQUIRE(rewrite, params->scale == 1.0f && !params->is_packed_batching, RN_UNSUPPORTED,
                      "scale and is_packed_batching are not supported");

    rn_rotary_params rotary = params->rotary;
    count_heads(rewrite, &rotary);

    /* A single position is that of the first token. */
    rn_value *positions = inputs[POSITIONS];
    if (positions->fact.rank < 2) {
        positions = RN_EMIT(rewrite, reshape, NULL, positions, RN_EMIT_INTS(rewrite, 1));
        positions = rn_emit_add(rewrite, positions, rn_emit_places(rewrite, inputs[TOKENS], -2));
    }

    rn_value *cosines = emit_cache(rewrite, COSINES, rotary.rotary_embedding_dim / 2);
    rn_value *sines = emit_cache(rewrite, SINES, rotary.rotary_embedding_dim / 2);
    return RN_EMIT(rewrite, rotary_embedding, &rotary, inputs[TOKENS], cosines, sines, positions);
}

const rn_op rn_op_microsoft_rotary_embedding = {
    .id = RN_ID(microsoft_rotary_embedding),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "RotaryEmbedding",
    RN_OP_INPUTS(RN_REAL, {RN_SET(RN_I64), 0}, RN_REAL, RN_REAL),
    RN_OP_PARAMS(rotary_params, rotary_attrs),
    .expand = expand_rotary,
};

/* A token of MRotaryEmbedding has a position in time, in height and in width. */
enum {
    COORDINATES = 3,
    MOST_PAIRS = 1 << 16,
};

typedef struct {
    rotary_params plain;
    rn_int_list mrope_section;
    int64_t mrope_layout;
} multimodal_params;

static const rn_attr_spec multimodal_attrs[] = {
    ROTARY_ATTRS,
    RN_ATTR_INT_LIST(multimodal_params, mrope_section),
    RN_ATTR_INT(multimodal_params, mrope_layout, 0),
    {0},
};

/* The coordinate that turns a pair. They have a section each, or take turns while theirs last. */
static int64_t coordinate_of(const multimodal_params *params, int64_t pair)
{
    const int64_t *sections = params->mrope_section.at;
    if (params->mrope_layout == 0) {
        return (pair >= sections[0]) + (pair >= sections[0] + sections[1]);
    }
    return pair / COORDINATES < sections[pair % COORDINATES] ? pair % COORDINATES : 0;
}

/* [coordinates, 1, 1, pairs]: the scale where a coordinate turns a pair, and 0 elsewhere. */
static rn_value *emit_shares(rn_rewrite *rewrite, int64_t pairs)
{
    const multimodal_params *params = rewrite->root->params;
    const rn_int_list *sections = &params->mrope_section;
    bool fits = sections->count == COORDINATES && pairs <= MOST_PAIRS;
    int64_t left = pairs;
    for (int i = 0; fits && i < COORDINATES; i++) {
        fits = sections->at[i] >= 0 && sections->at[i] <= left;
        left -= fits ? sections->at[i] : 0;
    }
    RN_EXPAND_REQUIRE(
        rewrite, fits && left == 0, RN_INVALID_MODEL,
        "mrope_section must share the caches' %" PRId64 " columns among three sections", pairs);

    void *data = NULL;
    rn_value *shares =
        rn_rewrite_constant(rewrite, RN_F32, (int64_t[]){COORDINATES, 1, 1, pairs}, 4, &data);
    for (int64_t i = 0; shares != NULL && i < COORDINATES * pairs; i++) {
        ((float *)data)[i] =
            coordinate_of(params, i % pairs) == i / pairs ? params->plain.scale : 0;
    }
    return shares;
}

/* Every layer emits the same angles, so they merge. */
static rn_value *expand_multimodal(rn_rewrite *rewrite)
{
    const multimodal_params *params = rewrite->root->params;
    rn_value *const *inputs = rewrite->root->inputs;
    const rn_fact *cosines = &inputs[COSINES]->fact;
    const rn_fact *places = &inputs[POSITIONS]->fact;
    RN_EXPAND_REQUIRE(rewrite,
                      !params->plain.is_packed_batching &&
                          (params->mrope_layout == 0 || params->mrope_layout == 1),
                      RN_UNSUPPORTED, "is_packed_batching must be 0, and mrope_layout 0 or 1");
    RN_EXPAND_REQUIRE(rewrite,
                      cosines->rank == 2 && rn_dim_is_int(cosines->shape[1]) && places->rank == 3,
                      RN_INVALID_MODEL,
                      "the caches must be matrices of a fixed width, and position_ids must be "
                      "[3, batch, tokens]");
    rn_rotary_params rotary = params->plain.rotary;
    count_heads(rewrite, &rotary);

    rn_value *positions = rn_emit_unsigned_indices(rewrite, inputs[POSITIONS],
                                                   rn_emit_size(rewrite, inputs[COSINES], 0));
    rn_value *shares = emit_shares(rewrite, cosines->shape[1].constant);
    rn_value *angles[2];
    for (int i = 0; i < 2; i++) {
        rn_value *rows = RN_EMIT(rewrite, gather, NULL, inputs[COSINES + i], positions);
        rows = RN_EMIT(rewrite, mul, NULL, rn_emit_cast(rewrite, rows, RN_F32), shares);
        angles[i] =
            RN_EMIT(rewrite, reduce_sum, &(rn_reduce_params){0}, rows, RN_EMIT_INTS(rewrite, 0));
    }

    rn_value *turned = RN_EMIT(rewrite, rotary_embedding, &rotary,
                               rn_emit_cast(rewrite, inputs[TOKENS], RN_F32), angles[0], angles[1]);
    return rn_emit_cast(rewrite, turned, inputs[TOKENS]->fact.dtype);
}

const rn_op rn_op_mrotary_embedding = {
    .id = RN_ID(mrotary_embedding),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "MRotaryEmbedding",
    RN_OP_INPUTS(RN_REAL, {RN_SET(RN_I64), 0}, RN_REAL, RN_REAL),
    RN_OP_PARAMS(multimodal_params, multimodal_attrs),
    .expand = expand_multimodal,
};
