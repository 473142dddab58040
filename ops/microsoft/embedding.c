/* EmbedLayerNormalization and its quantized form: the first layer of BERT. */
#include "ops/microsoft/operands.h"
#include "ops/norm/params.h"
#include "ops/quant/rounding.h"
#include "ops/reduce/reduce.h"

enum {
    WORD_IDS,
    SEGMENT_IDS,
    WORD_TABLE,
    POSITION_TABLE,
    SEGMENT_TABLE,
    GAMMA,
    BETA,
    MASK,
    POSITION_IDS,
};

/* The quantized form has no POSITION_IDS, but a scale and a zero point for each of its weights. */
enum {
    WEIGHT_COUNT = MASK - WORD_TABLE,
    FIRST_SCALE = MASK + 1,
    FIRST_ZERO_POINT = FIRST_SCALE + WEIGHT_COUNT,
};

enum {
    LENGTHS = 1,
    SUM,
};

static const rn_attr_spec embed_attrs[] = {
    RN_ATTR_FLOAT(rn_layer_norm_params, epsilon, 1e-12f),
    RN_ATTR_IGNORED("mask_index_type"),
    {0},
};

/* How many ones each row of the mask has; zeros when there is no mask. */
static rn_value *emit_lengths(rn_rewrite *rewrite)
{
    rn_value *mask = rewrite->root->inputs[MASK];
    rn_value *marks = NULL;
    if (mask != NULL) {
        marks = RN_EMIT(rewrite, equal, NULL, mask, rn_rewrite_scalar(rewrite, RN_I32, 1));
        marks = rn_emit_cast(rewrite, marks, RN_I32);
    } else {
        marks = RN_EMIT(rewrite, mul, NULL, rewrite->root->inputs[WORD_IDS],
                        rn_rewrite_scalar(rewrite, RN_I32, 0));
    }
    return RN_EMIT(rewrite, reduce_sum, &(rn_reduce_params){.keepdims = false}, marks,
                   RN_EMIT_INTS(rewrite, 1));
}

static bool is_quantized(const rn_rewrite *rewrite)
{
    return rewrite->root->op->id == RN_ID(qembed_layer_normalization);
}

/* Some rows of a weight, or all of it when `rows` is NULL, as floats. */
static rn_value *read_weight(rn_rewrite *rewrite, int index, rn_value *rows)
{
    rn_value *const *inputs = rewrite->root->inputs;
    rn_value *weight =
        rows != NULL ? RN_EMIT(rewrite, gather, NULL, inputs[index], rows) : inputs[index];
    if (!is_quantized(rewrite)) {
        return weight;
    }

    int number = index - WORD_TABLE;
    RN_EXPAND_REQUIRE(rewrite, inputs[FIRST_SCALE + number] != NULL, RN_INVALID_MODEL,
                      "input %d has no scale", index);
    return RN_EMIT(rewrite, dequantize_linear, NULL, weight, inputs[FIRST_SCALE + number],
                   inputs[FIRST_ZERO_POINT + number]);
}

static rn_value *expand_embed(rn_rewrite *rewrite)
{
    rn_value *const *inputs = rewrite->root->inputs;
    RN_EXPAND_REQUIRE(rewrite, (inputs[SEGMENT_IDS] == NULL) == (inputs[SEGMENT_TABLE] == NULL),
                      RN_INVALID_MODEL, "segment_ids and segment_embedding must be given together");

    rn_value *positions = is_quantized(rewrite) ? NULL : inputs[POSITION_IDS];
    if (positions == NULL) {
        positions = rn_emit_places(rewrite, inputs[WORD_IDS], 1);
    }

    rn_value *sum = read_weight(rewrite, WORD_TABLE, inputs[WORD_IDS]);
    sum = rn_emit_add(rewrite, sum, read_weight(rewrite, POSITION_TABLE, positions));
    if (inputs[SEGMENT_IDS] != NULL) {
        sum = rn_emit_add(rewrite, sum, read_weight(rewrite, SEGMENT_TABLE, inputs[SEGMENT_IDS]));
    }
    rn_replace_output(rewrite, SUM, sum);
    rn_replace_output(rewrite, LENGTHS, emit_lengths(rewrite));

    rn_layer_norm_params norm = *(const rn_layer_norm_params *)rewrite->root->params;
    norm.axis = -1;
    rn_value *gamma = read_weight(rewrite, GAMMA, NULL);
    return RN_EMIT(rewrite, layer_normalization, &norm, sum, gamma,
                   read_weight(rewrite, BETA, NULL));
}

#define EMBEDDING                                           \
    .domain = RN_MICROSOFT_DOMAIN, .flags = RN_OP_ANY_RANK, \
    RN_OP_PARAMS(rn_layer_norm_params, embed_attrs), .expand = expand_embed

const rn_op rn_op_embed_layer_normalization = {
    .id = RN_ID(embed_layer_normalization),
    .name = "EmbedLayerNormalization",
    EMBEDDING,
    RN_OP_INPUTS({RN_SET(RN_I32), 0}, RN_OPTIONAL_INT32, RN_REAL, RN_REAL, RN_OPTIONAL_REAL,
                 RN_REAL, RN_REAL, RN_OPTIONAL_INT32, RN_OPTIONAL_INT32),
    .max_outputs = SUM + 1,
};

/* One entry for each weight, of which the segments' is optional. */
/* clang-format off */
#define WEIGHTS(dtypes) {dtypes, 0}, {dtypes, 0}, {dtypes, RN_OPTIONAL}, {dtypes, 0}, {dtypes, 0}
/* clang-format on */

const rn_op rn_op_qembed_layer_normalization = {
    .id = RN_ID(qembed_layer_normalization),
    .name = "QEmbedLayerNormalization",
    EMBEDDING,
    RN_OP_INPUTS({RN_SET(RN_I32), 0}, RN_OPTIONAL_INT32, WEIGHTS(RN_QUANT_BYTES), RN_OPTIONAL_INT32,
                 WEIGHTS(RN_SET(RN_F32)), WEIGHTS(RN_QUANT_BYTES)),
    .max_outputs = LENGTHS + 1,
};
