/* Beam search: each entry goes on with its best few sequences, and keeps the best that have ended.
 */
#include "ops/kernels/norm.h"
#include "ops/search/scores.h"
#include "ops/search/strategies.h"
#include "ops/shared/running.h"

#include <math.h>
#include <string.h>

/* All beams begin alike, so this keeps all but the first out of the first step. */
static const float idle_score = -1e9f;

typedef struct {
    float score;
    size_t place; /* in the scores of all the entry's beams */
} candidate;

typedef struct {
    float score;
    int32_t *tokens; /* padded to max_length */
} hypothesis;

typedef struct {
    hypothesis *best; /* one for each beam, the best first */
    size_t count;
    bool is_done;
} entry_results;

typedef struct {
    float *sums; /* each row's log-probability so far */
    entry_results *entries;
    float length_penalty;
} beam_state;

static rn_status allocate_floats(const rn_run *ctx, int output, const int64_t *shape, int rank)
{
    if (rn_run_output(ctx, output) != NULL) {
        RN_TRY(rn_run_allocate_output(ctx, output, RN_F32, shape, rank));
        memset(ctx->outputs[output]->data, 0, rn_tensor_bytes(ctx->outputs[output]));
    }
    return RN_OK;
}

static rn_status start_beams(const rn_search *search, void **state)
{
    if (search->vocabulary < 2) {
        return RN_FAIL(RN_BAD_INPUT, "a beam search needs a vocabulary of at least two tokens");
    }

    beam_state *own = RN_SEARCH_NEW(search, beam_state, 1);
    float *sums = RN_SEARCH_NEW(search, float, search->rows);
    entry_results *entries = RN_SEARCH_NEW(search, entry_results, search->batch);
    hypothesis *hypotheses = RN_SEARCH_NEW(search, hypothesis, search->rows);
    int32_t *tokens = RN_SEARCH_NEW(search, int32_t, rn_size_mul(search->rows, search->max_length));
    if (own == NULL || sums == NULL || entries == NULL || hypotheses == NULL || tokens == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t row = 0; row < search->rows; row++) {
        sums[row] = row % search->beams == 0 ? 0 : idle_score;
        hypotheses[row].tokens = tokens + row * search->max_length;
        entries[row / search->beams].best = hypotheses + row / search->beams * search->beams;
    }
    *own =
        (beam_state){sums, entries, (float)rn_search_setting(search, RN_SEARCH_LENGTH_PENALTY, 1)};
    *state = own;

    int64_t shape[] = {(int64_t)(search->max_length - search->prompt_length),
                       (int64_t)search->batch, (int64_t)search->beams, (int64_t)search->vocabulary};
    RN_TRY(allocate_floats(search->ctx, RN_BEAM_TOKEN_SCORES, shape, 4));
    return allocate_floats(search->ctx, RN_BEAM_NO_SPEECH, shape + 1, 1);
}

static float final_score(const rn_search *search, const beam_state *own, float sum)
{
    return sum / powf((float)search->length, own->length_penalty);
}

/* Ends a row's sequence here, and keeps it if it is among its entry's best. */
static void end_sequence(const rn_search *search, const beam_state *own, size_t row, float sum)
{
    entry_results *results = &own->entries[row / search->beams];
    float score = final_score(search, own, sum);
    if (results->count == search->beams && score <= results->best[results->count - 1].score) {
        return;
    }

    results->count = RN_MIN(results->count + 1, search->beams);
    size_t place = results->count - 1;
    int32_t *tokens = results->best[place].tokens;
    for (; place > 0 && score > results->best[place - 1].score; place--) {
        results->best[place] = results->best[place - 1];
    }
    results->best[place] = (hypothesis){score, tokens};

    memcpy(tokens, rn_search_sequence(search, row), search->length * sizeof *tokens);
    for (size_t i = search->length; i < search->max_length; i++) {
        tokens[i] = (int32_t)search->params->pad_token_id;
    }
}

/* The best `wanted` of at least as many scores, the best first, and of equals the earlier. */
static void rank_scores(const float *scores, size_t count, candidate *best, size_t wanted)
{
    for (size_t i = 0; i < count; i++) {
        if (i < wanted || scores[i] > best[wanted - 1].score) {
            size_t place = RN_MIN(i, wanted - 1);
            for (; place > 0 && scores[i] > best[place - 1].score; place--) {
                best[place] = best[place - 1];
            }
            best[place] = (candidate){scores[i], i};
        }
    }
}

/* Each beam can end in only one way, so twice as many candidates leave enough that go on. */
static void advance_entry(rn_search *search, const beam_state *own, size_t entry)
{
    size_t beams = search->beams;
    size_t first_row = entry * beams;
    candidate best[2 * RN_MOST_BEAMS] = {0};
    rank_scores(rn_search_scores(search, first_row), beams * search->vocabulary, best, 2 * beams);

    for (size_t i = 0, row = first_row; row < first_row + beams; i++) {
        size_t parent = first_row + best[i].place / search->vocabulary;
        int32_t token = (int32_t)(best[i].place % search->vocabulary);
        if (token != search->params->eos_token_id) {
            own->sums[row] = best[i].score;
            search->parents[row] = parent;
            search->tokens[row++] = token;
        } else if (i < beams) {
            end_sequence(search, own, parent, best[i].score);
        }
    }

    entry_results *results = &own->entries[entry];
    results->is_done = results->count == beams &&
                       (search->params->early_stopping ||
                        results->best[beams - 1].score >= final_score(search, own, best[0].score));
    search->open_entries -= results->is_done;
}

static void score_row(const rn_search *search, const beam_state *own, size_t row)
{
    const rn_run *ctx = search->ctx;
    float *scores = rn_search_scores(search, row);
    ctx->machine->kernels->norm->softmax_row(scores, scores, search->vocabulary, true);

    const rn_tensor *no_speech = rn_run_output(ctx, RN_BEAM_NO_SPEECH);
    uint64_t token = (uint64_t)search->params->no_speech_token_id;
    if (no_speech != NULL && search->length == search->prompt_length &&
        token < search->vocabulary) {
        ((float *)no_speech->data)[row / search->beams] = expf(scores[token]);
    }

    rn_adjust_scores(search, row);
    rn_affine add_sum = {.factor = 1, .bias = own->sums[row]};
    ctx->machine->kernels->norm->affine(add_sum, scores, scores, search->vocabulary);
}

static void pick_beams(rn_search *search, void *state)
{
    const beam_state *own = state;
    for (size_t row = 0; row < search->rows && rn_run_goes_on(search->ctx); row++) {
        score_row(search, own, row);
    }

    const rn_tensor *all_scores = rn_run_output(search->ctx, RN_BEAM_TOKEN_SCORES);
    if (all_scores != NULL) {
        size_t count = search->rows * search->vocabulary;
        memcpy((float *)all_scores->data + (search->length - search->prompt_length) * count,
               search->scores, count * sizeof(float));
    }

    for (size_t entry = 0; entry < search->batch && rn_run_goes_on(search->ctx); entry++) {
        if (!own->entries[entry].is_done) {
            advance_entry(search, own, entry);
            continue;
        }
        for (size_t row = entry * search->beams; row < (entry + 1) * search->beams; row++) {
            own->sums[row] = 0;
            search->parents[row] = row;
            search->tokens[row] = (int32_t)search->params->pad_token_id;
        }
    }
}

static rn_status finish_beams(const rn_search *search, void *state)
{
    const rn_run *ctx = search->ctx;
    const beam_state *own = state;
    for (size_t row = 0; row < search->rows; row++) {
        if (!own->entries[row / search->beams].is_done) {
            end_sequence(search, own, row, own->sums[row]);
        }
    }

    size_t returned = (size_t)rn_search_setting(search, RN_SEARCH_RETURNED, 1);
    int64_t shape[] = {(int64_t)search->batch, (int64_t)returned, (int64_t)search->max_length};
    const rn_tensor *sequences = rn_run_output(ctx, RN_BEAM_SEQUENCES);
    const rn_tensor *scores = rn_run_output(ctx, RN_BEAM_SEQUENCE_SCORES);
    RN_TRY(allocate_floats(ctx, RN_BEAM_SEQUENCE_SCORES, shape, 2));
    if (sequences != NULL) {
        RN_TRY(rn_run_allocate_output(ctx, RN_BEAM_SEQUENCES, RN_I32, shape, 3));
    }

    for (size_t i = 0; i < search->batch * returned; i++) {
        const hypothesis *result = &own->entries[i / returned].best[i % returned];
        if (sequences != NULL) {
            memcpy((int32_t *)sequences->data + i * search->max_length, result->tokens,
                   search->max_length * sizeof *result->tokens);
        }
        if (scores != NULL) {
            ((float *)scores->data)[i] = result->score;
        }
    }
    return RN_OK;
}

const rn_strategy rn_beam_strategy = {start_beams, pick_beams, finish_beams};
