/* The loop of a search, and the sequences that it builds. */
#include "ops/search/generate.h"

#include "ops/search/decoder.h"

#include <string.h>

/* What the sequences begin with, or NULL if that is decoder_start_token_id. */
static const rn_tensor *prompts_of(const rn_search *search)
{
    switch (search->params->model_type) {
    case RN_MODEL_DECODER:
        return search->inputs[RN_SEARCH_PROMPT];
    case RN_MODEL_WHISPER:
        return search->inputs[RN_SEARCH_DECODER_PROMPT];
    default:
        return NULL;
    }
}

static rn_status read_sizes(rn_search *search)
{
    const rn_tensor *prompts = prompts_of(search);
    int64_t batch = search->inputs[RN_SEARCH_PROMPT]->shape[0];
    int64_t prompt_length = prompts != NULL ? prompts->shape[1] : 1;
    if (batch < 1 || prompt_length < 1) {
        return RN_FAIL(RN_BAD_INPUT, "the prompt is empty");
    }

    double max_length = rn_search_setting(search, RN_SEARCH_MAX_LENGTH, 0);
    if (max_length <= (double)prompt_length || max_length > RN_LONGEST_SEQUENCE) {
        return RN_FAIL(RN_BAD_INPUT,
                       "max_length must be more than the prompt's %" PRId64
                       " tokens, and at most %d",
                       prompt_length, RN_LONGEST_SEQUENCE);
    }

    double beams = rn_search_setting(search, RN_SEARCH_BEAMS, 1);
    double returned = rn_search_setting(search, RN_SEARCH_RETURNED, 1);
    if (returned < 1 || returned > beams || beams > RN_MOST_BEAMS) {
        return RN_FAIL(RN_BAD_INPUT,
                       "num_return_sequences must be from 1 to num_beams, which is at most %d",
                       RN_MOST_BEAMS);
    }
    if (!(rn_search_setting(search, RN_SEARCH_REPETITION_PENALTY, 1) > 0)) {
        return RN_FAIL(RN_BAD_INPUT, "repetition_penalty must be positive");
    }

    search->batch = search->open_entries = (size_t)batch;
    search->beams = (size_t)beams;
    search->rows = rn_size_mul(search->batch, search->beams);
    search->max_length = (size_t)max_length;
    search->prompt_length = search->length = (size_t)prompt_length;
    return RN_OK;
}

/* `spare` is a second set of sequences, for following the parents. */
static rn_status start_sequences(rn_search *search, int32_t **spare)
{
    size_t count = rn_size_mul(search->rows, search->max_length);
    search->sequences = RN_SEARCH_NEW(search, int32_t, count);
    *spare = RN_SEARCH_NEW(search, int32_t, count);
    search->penalized = RN_SEARCH_NEW(search, float, search->max_length);
    search->parents = RN_SEARCH_NEW(search, size_t, search->rows);
    search->tokens = RN_SEARCH_NEW(search, int32_t, search->rows);
    if (search->sequences == NULL || *spare == NULL || search->penalized == NULL ||
        search->parents == NULL || search->tokens == NULL) {
        return RN_FAIL_MEMORY();
    }

    const rn_tensor *prompts = prompts_of(search);
    int32_t start = (int32_t)search->params->decoder_start_token_id;
    for (size_t row = 0; row < search->rows; row++) {
        const int32_t *prompt =
            prompts != NULL ? (const int32_t *)prompts->data + row / search->beams * search->length
                            : &start;
        memcpy(rn_search_sequence(search, row), prompt, search->length * sizeof *prompt);
    }
    return RN_OK;
}

static rn_status start_scores(rn_search *search, int64_t columns)
{
    int64_t vocabulary = search->params->vocab_size > 0 ? search->params->vocab_size : columns;
    if (vocabulary < 1 || vocabulary > INT32_MAX) {
        return RN_FAIL(RN_BAD_INPUT, "the vocabulary must have from 1 to %d tokens", INT32_MAX);
    }
    search->vocabulary = (size_t)vocabulary;

    static const rn_search_input masks[] = {RN_SEARCH_VOCABULARY_MASK, RN_SEARCH_PREFIX_MASK,
                                            RN_SEARCH_PRESENCE_MASK};
    for (size_t i = 0; i < RN_COUNT_OF(masks); i++) {
        const rn_tensor *mask = search->inputs[masks[i]];
        if (mask != NULL && mask->shape[mask->rank - 1] != vocabulary) {
            return RN_FAIL(RN_BAD_INPUT, "a mask must cover the vocabulary of %" PRId64 " tokens",
                           vocabulary);
        }
    }

    search->scores = RN_SEARCH_NEW(search, float, rn_size_mul(search->rows, search->vocabulary));
    return search->scores != NULL ? RN_OK : RN_FAIL_MEMORY();
}

/* Takes those of the last token. The logits may be padded past the vocabulary. */
static rn_status take_logits(rn_search *search, const rn_tensor *logits)
{
    size_t rows = search->length == search->prompt_length ? search->batch : search->rows;
    if (!rn_dtype_is_float(logits->dtype) || logits->rank != 3 ||
        (size_t)logits->shape[0] != rows || logits->shape[1] < 1 ||
        logits->shape[2] < RN_MAX(search->params->vocab_size, (int64_t)search->vocabulary)) {
        return RN_FAIL(RN_BAD_INPUT,
                       "the logits must be floats of [sequences, tokens, vocabulary]");
    }
    if (search->vocabulary == 0) {
        RN_TRY(start_scores(search, logits->shape[2]));
    }

    size_t token_size = (size_t)logits->shape[2] * rn_dtype_size(logits->dtype);
    for (size_t row = 0; row < search->rows; row++) {
        size_t last = (row / (search->rows / rows) + 1) * (size_t)logits->shape[1] - 1;
        rn_convert(rn_search_scores(search, row), RN_F32,
                   (const char *)logits->data + last * token_size, logits->dtype,
                   search->vocabulary);
    }
    return RN_OK;
}

static void append_tokens(rn_search *search, int32_t **spare)
{
    for (size_t row = 0; row < search->rows; row++) {
        int32_t *sequence = *spare + row * search->max_length;
        memcpy(sequence, rn_search_sequence(search, search->parents[row]),
               search->length * sizeof *sequence);
        sequence[search->length] = search->tokens[row];
    }

    int32_t *before = search->sequences;
    search->sequences = *spare;
    *spare = before;
    search->length++;
}

rn_status rn_generate(rn_search *search, const rn_strategy *strategy)
{
    int32_t *spare = NULL;
    rn_decoder *decoder = NULL;
    RN_TRY(read_sizes(search));
    RN_TRY(start_sequences(search, &spare));
    RN_TRY(rn_decoder_open(search, &decoder));

    void *state = NULL;
    do {
        const rn_tensor *logits = NULL;
        rn_status status = rn_decoder_step(decoder, &logits);
        if (status != RN_OK) {
            return RN_FAIL_WITHIN(status, "token %zu", search->length);
        }

        RN_TRY(take_logits(search, logits));
        if (state == NULL) {
            RN_TRY(strategy->start(search, &state));
        }
        strategy->pick(search, state);
        RN_TRY(rn_workers_check(search->ctx->machine->workers));
        append_tokens(search, &spare);
    } while (search->length < search->max_length && search->open_entries > 0);

    return strategy->finish(search, state);
}
