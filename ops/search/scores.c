/* Penalties, masks, the temperature and Whisper's rules for timestamps, in ONNX Runtime's order. */
#include "ops/search/scores.h"

#include "ops/kernels/fold.h"

#include <float.h>
#include <string.h>

enum {
    TIMESTAMP_PROCESSOR = 1,

    /* The first timestamp lies within a second, in steps of 20 ms. */
    LATEST_FIRST_TIMESTAMP = 50,
};

typedef struct {
    const rn_search *search;
    const int32_t *sequence;
    float *scores;
} scored_row;

static bool is_token(const rn_search *search, int64_t token)
{
    return token >= 0 && (uint64_t)token < search->vocabulary;
}

static void forbid_range(const scored_row *row, int64_t first, int64_t end)
{
    for (int64_t token = RN_MAX(first, 0); token < end && is_token(row->search, token); token++) {
        row->scores[token] = -FLT_MAX;
    }
}

static void forbid(const scored_row *row, int64_t token)
{
    if (is_token(row->search, token)) {
        row->scores[token] = -FLT_MAX;
    }
}

/* A token is penalized once, however often it has come. */
static void penalize_repeats(const scored_row *row, float penalty)
{
    const rn_search *search = row->search;
    for (size_t i = 0; i < search->length; i++) {
        float score = is_token(search, row->sequence[i]) ? row->scores[row->sequence[i]] : 0;
        search->penalized[i] = score < 0 ? score * penalty : score / penalty;
    }
    for (size_t i = 0; i < search->length; i++) {
        if (is_token(search, row->sequence[i])) {
            row->scores[row->sequence[i]] = search->penalized[i];
        }
    }
}

static void forbid_repeated_ngrams(const scored_row *row, size_t size)
{
    size_t length = row->search->length;
    for (size_t start = 0; start + size <= length; start++) {
        const int32_t *tail = row->sequence + length - (size - 1);
        if (memcmp(row->sequence + start, tail, (size - 1) * sizeof *tail) == 0) {
            forbid(row, row->sequence[start + size - 1]);
        }
    }
}

/* A mask's part for one entry of the batch, or NULL. */
static const int32_t *mask_of(const rn_search *search, rn_search_input input, size_t entry)
{
    const rn_tensor *mask = search->inputs[input];
    return mask != NULL ? (const int32_t *)mask->data + entry * search->vocabulary : NULL;
}

static void apply_mask(const scored_row *row, const int32_t *mask)
{
    float *restrict scores = row->scores;
    for (size_t i = 0, count = mask != NULL ? row->search->vocabulary : 0; i < count; i++) {
        scores[i] = mask[i] != 0 ? scores[i] : -FLT_MAX;
    }
}

static double fold_range(const scored_row *row, rn_fold_kind kind, size_t first, size_t end)
{
    rn_sequences range = {row->scores + first, .count = 1, .length = end - first, .stride = 1};
    double result = 0;
    row->search->ctx->machine->kernels->fold->fold(kind, &range, &result);
    return result;
}

/* Timestamps come in pairs, but for the first, and never go back. */
static void order_timestamps(const scored_row *row, int64_t first_timestamp)
{
    const rn_search_params *params = row->search->params;
    size_t length = row->search->length;
    size_t text_start = length; /* after the first timestamp */
    int64_t latest = -1;
    for (size_t i = 0; i < length; i++) {
        if (row->sequence[i] >= first_timestamp) {
            text_start = RN_MIN(text_start, i + 1);
            latest = row->sequence[i];
        }
    }

    bool is_opening = length == text_start;
    bool ends_in_one = row->sequence[length - 1] >= first_timestamp;
    bool is_paired = is_opening || row->sequence[length - 2] >= first_timestamp;
    if (ends_in_one && is_paired) {
        forbid_range(row, first_timestamp, INT64_MAX);
    } else if (ends_in_one) {
        forbid_range(row, 0, params->eos_token_id);
    }
    forbid_range(row, first_timestamp, ends_in_one && !is_paired ? latest : latest + 1);

    if (is_opening) {
        forbid_range(row, first_timestamp + LATEST_FIRST_TIMESTAMP + 1, INT64_MAX);
    } else {
        forbid(row, params->decoder_start_token_id);
        forbid(row, params->translate_token_id);
        forbid(row, params->transcribe_token_id);
    }
}

static void apply_timestamp_rules(const scored_row *row)
{
    const rn_search_params *params = row->search->params;
    int64_t first_timestamp = params->beginning_timestamp_token_id;
    forbid(row, params->no_timestamps_token_id);
    forbid(row, params->start_of_lm_token_id);
    if (first_timestamp < 1 || !is_token(row->search, first_timestamp)) {
        return;
    }
    order_timestamps(row, first_timestamp);

    /* A timestamp must follow if all of them together are likelier than any other token. */
    size_t border = (size_t)first_timestamp;
    if (fold_range(row, RN_FOLD_LOG_SUM_EXP, border, row->search->vocabulary) >
        fold_range(row, RN_FOLD_MAX, 0, border)) {
        forbid_range(row, 0, first_timestamp);
    }
}

void rn_adjust_scores(const rn_search *search, size_t row)
{
    const rn_search_params *params = search->params;
    scored_row own = {search, rn_search_sequence(search, row), rn_search_scores(search, row)};
    size_t entry = row / search->beams;

    penalize_repeats(&own, (float)rn_search_setting(search, RN_SEARCH_REPETITION_PENALTY, 1));
    if (params->no_repeat_ngram_size > 0) {
        forbid_repeated_ngrams(&own, (size_t)RN_MIN(params->no_repeat_ngram_size, INT32_MAX));
    }
    apply_mask(&own, mask_of(search, RN_SEARCH_VOCABULARY_MASK, 0));
    if (search->length == search->prompt_length) {
        apply_mask(&own, mask_of(search, RN_SEARCH_PREFIX_MASK, entry));
    }
    if ((double)search->length < rn_search_setting(search, RN_SEARCH_MIN_LENGTH, 0)) {
        forbid(&own, params->eos_token_id);
    }

    float temperature =
        (float)rn_search_setting(search, RN_SEARCH_TEMPERATURE, params->temperature);
    for (size_t i = 0; temperature > 0 && temperature != 1 && i < search->vocabulary; i++) {
        own.scores[i] /= temperature;
    }

    const int32_t *presence = mask_of(search, RN_SEARCH_PRESENCE_MASK, entry);
    for (size_t i = 0; presence != NULL && i < search->vocabulary; i++) {
        own.scores[i] -= (float)presence[i] * params->presence_penalty;
    }

    if (params->model_type == RN_MODEL_WHISPER &&
        rn_search_setting(search, RN_SEARCH_LOGITS_PROCESSOR, 0) == TIMESTAMP_PROCESSOR) {
        apply_timestamp_rules(&own);
    }
}
