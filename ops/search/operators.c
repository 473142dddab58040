/* BeamSearch, WhisperBeamSearch, GreedySearch and Sampling: their attributes, inputs and shapes. */
#include "ops/shared/operators.h"

#include "ops/search/generate.h"
#include "ops/search/ports.h"
#include "ops/search/strategies.h"
#include "ops/shared/operands.h"
#include "runtime/graph/frozen.h"

/* clang-format off */
#define TOKEN_ATTR(name) RN_ATTR_INT(rn_search_params, name, -1)

#define SEARCH_ATTRS(default_model)                             \
    RN_ATTR_BODY("decoder"),                                    \
    RN_ATTR_OPTIONAL_BODY(rn_search_params, encoder),           \
    RN_ATTR_OPTIONAL_BODY(rn_search_params, init_decoder),      \
    RN_ATTR_INT(rn_search_params, model_type, default_model),   \
    RN_ATTR_INT(rn_search_params, vocab_size, -1),              \
    RN_ATTR_INT(rn_search_params, no_repeat_ngram_size, 0),     \
    RN_ATTR_REQUIRED_INT(rn_search_params, eos_token_id),       \
    RN_ATTR_REQUIRED_INT(rn_search_params, pad_token_id),       \
    TOKEN_ATTR(decoder_start_token_id)

#define BEAM_ATTRS(default_model)                               \
    SEARCH_ATTRS(default_model),                                \
    RN_ATTR_BOOL(rn_search_params, early_stopping, false),      \
    TOKEN_ATTR(translate_token_id),                             \
    TOKEN_ATTR(transcribe_token_id),                            \
    TOKEN_ATTR(start_of_lm_token_id),                           \
    TOKEN_ATTR(no_speech_token_id),                             \
    TOKEN_ATTR(no_timestamps_token_id),                         \
    TOKEN_ATTR(beginning_timestamp_token_id)
/* clang-format on */

static const rn_attr_spec beam_attrs[] = {
    BEAM_ATTRS(RN_MODEL_DECODER),
    {0},
};

static const rn_attr_spec whisper_attrs[] = {
    BEAM_ATTRS(RN_MODEL_WHISPER),
    RN_ATTR_BOOL(rn_search_params, decoder_output_cross_qk, false),
    {0},
};

static const rn_attr_spec greedy_attrs[] = {
    SEARCH_ATTRS(RN_MODEL_DECODER),
    {0},
};

static const rn_attr_spec sampling_attrs[] = {
    SEARCH_ATTRS(RN_MODEL_DECODER),
    RN_ATTR_FLOAT(rn_search_params, temperature, 1.0f),
    RN_ATTR_FLOAT(rn_search_params, top_p, 0.0f),
    RN_ATTR_FLOAT(rn_search_params, filter_value, -1e20f),
    RN_ATTR_FLOAT(rn_search_params, presence_penalty, 0.0f),
    RN_ATTR_INT(rn_search_params, min_tokens_to_keep, 0),
    RN_ATTR_BOOL(rn_search_params, custom, false),
    {0},
};

/* An operator's `data`. */
typedef struct {
    const rn_strategy *strategy;
    bool has_beams;
} search_kind;

static rn_search_input role_of(const rn_op *op, int index)
{
    static const rn_search_input without_beams[] = {
        RN_SEARCH_PROMPT,
        RN_SEARCH_MAX_LENGTH,
        RN_SEARCH_MIN_LENGTH,
        RN_SEARCH_REPETITION_PENALTY,
        RN_SEARCH_VOCABULARY_MASK,
        RN_SEARCH_PREFIX_MASK,
        RN_SEARCH_ATTENTION_MASK,
        RN_SEARCH_PRESENCE_MASK,
        RN_SEARCH_SEED,
    };
    return ((const search_kind *)op->data)->has_beams ? (rn_search_input)index
                                                      : without_beams[index];
}

static rn_status check_model(rn_infer *ctx)
{
    const rn_search_params *params = ctx->params;
    const rn_fact *prompt = ctx->inputs[RN_SEARCH_PROMPT];
    bool is_whisper = params->model_type == RN_MODEL_WHISPER;
    RN_REQUIRE(
        ctx, params->model_type >= RN_MODEL_DECODER && params->model_type <= RN_MODEL_WHISPER,
        "model_type must be 0 for a decoder, 1 for an encoder and a decoder, or 2 for Whisper");
    RN_REQUIRE(ctx,
               params->model_type == RN_MODEL_DECODER
                   ? params->encoder == NULL
                   : params->encoder != NULL && params->init_decoder == NULL,
               "model_type 0 takes no encoder, and the others take an encoder and no init_decoder");
    RN_REQUIRE(ctx, (prompt->dtype != RN_I32) == is_whisper && prompt->rank == (is_whisper ? 3 : 2),
               "the input must be %s",
               is_whisper ? "floats of [batch, features, frames]" : "int32 of [batch, tokens]");

    bool wants_alignment = ctx->output_count > RN_BEAM_ALIGNMENT &&
                           ctx->node->outputs[RN_BEAM_ALIGNMENT] != NULL &&
                           ctx->node->outputs[RN_BEAM_ALIGNMENT]->uses != NULL;
    if (params->decoder_output_cross_qk || wants_alignment ||
        (ctx->input_count > RN_SEARCH_EXTRA_IDS && ctx->inputs[RN_SEARCH_EXTRA_IDS] != NULL)) {
        return RN_FAIL(RN_UNSUPPORTED, "cross_qk and extra_decoding_ids are only for GPUs; export "
                                       "the model without them");
    }
    return RN_OK;
}

static rn_status check_input(rn_infer *ctx, int index)
{
    const rn_fact *prompt = ctx->inputs[RN_SEARCH_PROMPT];
    const rn_fact *input = ctx->inputs[index];
    if (input == NULL) {
        return RN_OK;
    }

    switch (role_of(ctx->op, index)) {
    case RN_SEARCH_PROMPT:
    case RN_SEARCH_ALIGNMENT_HEADS:
        return RN_OK;
    case RN_SEARCH_VOCABULARY_MASK:
        RN_REQUIRE(ctx, input->rank == 1, "vocab_mask must have rank 1");
        return RN_OK;
    case RN_SEARCH_ATTENTION_MASK:
        RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, input, prompt->shape, prompt->rank),
                   "attention_mask must have the input's shape");
        return RN_OK;
    case RN_SEARCH_PREFIX_MASK:
    case RN_SEARCH_PRESENCE_MASK:
    case RN_SEARCH_DECODER_PROMPT:
        RN_REQUIRE(ctx,
                   input->rank == 2 && rn_infer_may_equal(ctx, input->shape[0], prompt->shape[0]),
                   "input %d must have a row for each entry of the batch", index);
        return RN_OK;
    default:
        return rn_infer_single(ctx, index, "a length, a count, a penalty or a seed");
    }
}

static rn_dim prompt_length(const rn_infer *ctx)
{
    const rn_search_params *params = ctx->params;
    const rn_fact *prompts = params->model_type == RN_MODEL_DECODER ? ctx->inputs[0] : NULL;
    if (params->model_type == RN_MODEL_WHISPER) {
        prompts = ctx->inputs[RN_SEARCH_DECODER_PROMPT];
    }
    return prompts != NULL ? prompts->shape[1] : rn_dim_int(1);
}

static rn_status infer_beam_outputs(rn_infer *ctx, rn_dim max_length, rn_dim vocabulary)
{
    rn_dim batch = ctx->inputs[RN_SEARCH_PROMPT]->shape[0];
    rn_dim beams;
    rn_dim returned;
    RN_TRY(rn_infer_count(ctx, RN_SEARCH_BEAMS, "num_beams", &beams));
    RN_TRY(rn_infer_count(ctx, RN_SEARCH_RETURNED, "num_return_sequences", &returned));

    rn_dim steps = rn_dim_sub(ctx->dims, max_length, prompt_length(ctx));
    rn_dim sequences[] = {batch, returned, max_length};
    rn_dim scores[] = {rn_dim_max(ctx->dims, steps, rn_dim_int(0)), batch, beams, vocabulary};
    RN_TRY(rn_infer_output(ctx, RN_BEAM_SEQUENCES, RN_I32, sequences, 3));
    RN_TRY(rn_infer_output(ctx, RN_BEAM_SEQUENCE_SCORES, RN_F32, sequences, 2));
    RN_TRY(rn_infer_output(ctx, RN_BEAM_TOKEN_SCORES, RN_F32, scores, 4));
    return rn_infer_output(ctx, RN_BEAM_NO_SPEECH, RN_F32, &batch, 1);
}

/* The first logits settle the vocabulary, and they are the opener's if that gives any. */
static rn_status infer_bodies(rn_infer *ctx, rn_dim *vocabulary)
{
    rn_fact logits[RN_OPENER_BODY + 1] = {0};
    for (int body = 0; body < ctx->node->body_count; body++) {
        RN_TRY(rn_infer_search_body(ctx, body, &logits[body]));
    }

    int64_t given = ((const rn_search_params *)ctx->params)->vocab_size;
    const rn_fact *last = &logits[ctx->node->body_count - 1];
    *vocabulary = given > 0 ? rn_dim_int(given) : rn_dim_opaque_size(ctx->dims);
    if (given <= 0 && logits[0].rank == 3 && last->rank == 3 && rn_dim_is_int(last->shape[2]) &&
        rn_dim_same(logits[0].shape[2], last->shape[2])) {
        *vocabulary = last->shape[2];
    }
    return RN_OK;
}

static rn_status search_infer(rn_infer *ctx)
{
    RN_TRY(check_model(ctx));
    for (int i = 0; i < ctx->input_count; i++) {
        RN_TRY(check_input(ctx, i));
    }
    if (!ctx->is_loading) {
        return RN_OK;
    }

    rn_dim vocabulary;
    rn_dim max_length;
    RN_TRY(infer_bodies(ctx, &vocabulary));
    RN_TRY(rn_infer_count(ctx, RN_SEARCH_MAX_LENGTH, "max_length", &max_length));
    if (((const search_kind *)ctx->op->data)->has_beams) {
        return infer_beam_outputs(ctx, max_length, vocabulary);
    }

    rn_dim batch = ctx->inputs[RN_SEARCH_PROMPT]->shape[0];
    RN_TRY(rn_infer_output(ctx, 0, RN_I32, (rn_dim[]){batch, max_length}, 2));
    return rn_infer_output(ctx, RN_FILTERED_LOGITS, RN_F32, (rn_dim[]){batch, vocabulary}, 2);
}

static rn_status search_run(const rn_run *ctx)
{
    rn_search search = {ctx, .params = ctx->params};
    for (int i = 0; i < ctx->input_count; i++) {
        search.inputs[role_of(ctx->op, i)] = ctx->inputs[i];
    }
    return rn_generate(&search, ((const search_kind *)ctx->op->data)->strategy);
}

/* clang-format off */
#define INTEGERS {RN_SET(RN_I32), 0}
#define OPTIONAL_INTEGERS {RN_SET(RN_I32), RN_OPTIONAL}
#define OPTIONAL_FLOAT {RN_SET(RN_F32), RN_OPTIONAL}

#define SINGLE_INPUTS                                                                     \
    INTEGERS, INTEGERS, OPTIONAL_INTEGERS, OPTIONAL_FLOAT, OPTIONAL_INTEGERS,             \
    OPTIONAL_INTEGERS, OPTIONAL_INTEGERS

#define BEAM_INPUTS                                                                       \
    {RN_SET(RN_I32) | RN_SINGLE_FLOATS, 0}, INTEGERS, OPTIONAL_INTEGERS, INTEGERS,        \
    INTEGERS, OPTIONAL_FLOAT, OPTIONAL_FLOAT, OPTIONAL_INTEGERS, OPTIONAL_INTEGERS,       \
    OPTIONAL_INTEGERS, OPTIONAL_INTEGERS, OPTIONAL_INTEGERS
/* clang-format on */

#define SEARCH(specs, ...)                                                                \
    .domain = RN_MICROSOFT_DOMAIN, .flags = RN_OP_UNMEASURED,                             \
    RN_OP_RAW_PARAMS(rn_search_params, specs), .data = &(const search_kind){__VA_ARGS__}, \
    .infer = search_infer, .run = search_run

const rn_op rn_op_beam_search = {
    .id = RN_ID(beam_search),
    .name = "BeamSearch",
    SEARCH(beam_attrs, &rn_beam_strategy, .has_beams = true),
    RN_OP_INPUTS(BEAM_INPUTS),
    .max_outputs = RN_BEAM_TOKEN_SCORES + 1,
};

const rn_op rn_op_whisper_beam_search = {
    .id = RN_ID(whisper_beam_search),
    .name = "WhisperBeamSearch",
    SEARCH(whisper_attrs, &rn_beam_strategy, .has_beams = true),
    RN_OP_INPUTS(BEAM_INPUTS, OPTIONAL_INTEGERS, OPTIONAL_INTEGERS, OPTIONAL_FLOAT),
    .max_outputs = RN_BEAM_NO_SPEECH + 1,
};

const rn_op rn_op_greedy_search = {
    .id = RN_ID(greedy_search),
    .name = "GreedySearch",
    SEARCH(greedy_attrs, .strategy = &rn_greedy_strategy),
    RN_OP_INPUTS(SINGLE_INPUTS),
};

const rn_op rn_op_sampling = {
    .id = RN_ID(sampling),
    .name = "Sampling",
    SEARCH(sampling_attrs, .strategy = &rn_sampling_strategy),
    RN_OP_INPUTS(SINGLE_INPUTS, OPTIONAL_INTEGERS, OPTIONAL_INTEGERS),
    .max_outputs = RN_FILTERED_LOGITS + 1,
};
