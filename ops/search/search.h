/*
 * What the operators that generate text share. Each runs a decoder once for each token, and picks
 * the next tokens by its own strategy: beams, the best, or a draw.
 */
#ifndef RN_SEARCH_SEARCH_H
#define RN_SEARCH_SEARCH_H

#include "runtime/graph/graph.h"

/* ONNX Runtime's limits. */
enum {
    RN_MOST_BEAMS = 128,
    RN_LONGEST_SEQUENCE = 16384,
};

typedef enum {
    RN_MODEL_DECODER, /* as GPT-2 */
    RN_MODEL_TEXT_TO_TEXT,
    RN_MODEL_WHISPER,
} rn_search_model;

/* An operator has only some of these. Tokens that a file does not name are -1. */
typedef struct {
    int64_t model_type;
    int64_t vocab_size;
    int64_t eos_token_id;
    int64_t pad_token_id;
    int64_t decoder_start_token_id;
    int64_t no_repeat_ngram_size;
    const rn_attr *encoder;
    const rn_attr *init_decoder;

    bool early_stopping;

    float temperature;
    float top_p;
    float filter_value;
    float presence_penalty;
    int64_t min_tokens_to_keep;
    bool custom;

    int64_t translate_token_id;
    int64_t transcribe_token_id;
    int64_t start_of_lm_token_id;
    int64_t no_speech_token_id;
    int64_t no_timestamps_token_id;
    int64_t beginning_timestamp_token_id;
    bool decoder_output_cross_qk;
} rn_search_params;

/* The inputs of WhisperBeamSearch in their order, and then those that only Sampling has. */
typedef enum {
    RN_SEARCH_PROMPT,
    RN_SEARCH_MAX_LENGTH,
    RN_SEARCH_MIN_LENGTH,
    RN_SEARCH_BEAMS,
    RN_SEARCH_RETURNED,
    RN_SEARCH_LENGTH_PENALTY,
    RN_SEARCH_REPETITION_PENALTY,
    RN_SEARCH_VOCABULARY_MASK,
    RN_SEARCH_PREFIX_MASK,
    RN_SEARCH_ATTENTION_MASK,
    RN_SEARCH_DECODER_PROMPT,
    RN_SEARCH_LOGITS_PROCESSOR,
    RN_SEARCH_ALIGNMENT_HEADS,
    RN_SEARCH_EXTRA_IDS,
    RN_SEARCH_TEMPERATURE,
    RN_SEARCH_PRESENCE_MASK,
    RN_SEARCH_SEED,
    RN_SEARCH_INPUT_COUNT,
} rn_search_input;

/* One run. Its memory is the run's `work`. A row is one beam of one entry of the batch. */
typedef struct {
    const rn_run *ctx;
    const rn_search_params *params;
    const rn_tensor *inputs[RN_SEARCH_INPUT_COUNT]; /* NULL for those that are absent */

    size_t batch;
    size_t beams;
    size_t rows;
    size_t max_length;
    size_t prompt_length;
    size_t vocabulary; /* 0 until the first logits have come */

    /* [rows][max_length], of which `length` columns are filled. */
    int32_t *sequences;
    size_t length;

    float *scores;    /* [rows][vocabulary], for the next token */
    float *penalized; /* room for a score for each token of a row */

    /* What a strategy picks for each row: the row that it goes on from, and the next token. */
    size_t *parents;
    int32_t *tokens;
    size_t open_entries; /* the search ends when there are none */
} rn_search;

static inline int32_t *rn_search_sequence(const rn_search *search, size_t row)
{
    return search->sequences + row * search->max_length;
}

static inline float *rn_search_scores(const rn_search *search, size_t row)
{
    return search->scores + row * search->vocabulary;
}

/* The one number of an input, or `fallback` if that is absent. */
static inline double rn_search_setting(const rn_search *search, rn_search_input input,
                                       double fallback)
{
    return search->inputs[input] != NULL ? rn_tensor_real(search->inputs[input], 0) : fallback;
}

#define RN_SEARCH_NEW(search, type, count) RN_ARENA_NEW((search)->ctx->services->work, type, count)

typedef struct {
    /* Called once the vocabulary is known. Makes what the other two get as `state`. */
    rn_status (*start)(const rn_search *search, void **state);

    /* Finds raw logits in `scores`, and sets `parents`, `tokens` and `open_entries`. */
    void (*pick)(rn_search *search, void *state);

    /* Writes the outputs. */
    rn_status (*finish)(const rn_search *search, void *state);
} rn_strategy;

#endif
