/* Keeps a decoder's cache in step with the sequence that it is asked about. */
#include "pipeline/generate/decoder.h"

#include "loaders/base/try.h"
#include "pipeline/base/element.h"
#include "pipeline/generate/stage.h"
#include "pipeline/generate/token_array.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A run gives scores for each of its tokens, so a long prompt goes in parts. */
    TOKENS_PER_RUN = 256,

    /* About how many tokens of a prompt cost as much as one that is run alone. */
    COST_OF_A_STEP = 4,
};

struct token_decoder {
    const rn_card *card;
    decoder_stage encoder;
    decoder_stage prompt;
    decoder_stage steps;

    token_array cached; /* what the state holds */
    size_t reused;
    rn_tensor *scores;
};

static const decoder_stage no_stage;

static earlier_stages before_prompt(const token_decoder *decoder)
{
    return (earlier_stages){&decoder->encoder, &no_stage};
}

static earlier_stages before_steps(const token_decoder *decoder)
{
    return (earlier_stages){&decoder->encoder, &decoder->prompt};
}

static rn_status open_stages(const decoder_models *models, token_decoder *decoder)
{
    decoder->card = models->card;
    decoder->encoder.model = models->encoder;
    if (models->encoder) {
        STATUS_TRY(rn_session_create(models->encoder, &decoder->encoder.session));
    }

    STATUS_TRY(
        rn_stage_open(models->card, models->prompt, before_prompt(decoder), &decoder->prompt));
    return models->steps
               ? rn_stage_open(models->card, models->steps, before_steps(decoder), &decoder->steps)
               : RN_OK;
}

rn_status rn_decoder_create(const decoder_models *models, token_decoder **decoder)
{
    *decoder = calloc(1, sizeof **decoder);
    rn_status status = *decoder ? open_stages(models, *decoder) : STATUS_FAIL_MEMORY();
    if (status != RN_OK) {
        rn_decoder_free(*decoder);
        *decoder = NULL;
    }
    return status;
}

void rn_decoder_free(token_decoder *decoder)
{
    if (decoder) {
        rn_stage_close(&decoder->steps);
        rn_stage_close(&decoder->prompt);
        rn_stage_close(&decoder->encoder);
        rn_tensor_free(decoder->scores);
        free(decoder->cached.ids);
        free(decoder);
    }
}

rn_session *rn_decoder_encoder(token_decoder *decoder)
{
    return decoder->encoder.session;
}

rn_status rn_decoder_encode(token_decoder *decoder)
{
    decoder->cached.count = 0;
    return rn_session_run(decoder->encoder.session);
}

size_t rn_decoder_reused(const token_decoder *decoder)
{
    return decoder->reused;
}

void rn_decoder_set_cancelled(token_decoder *decoder, bool cancelled)
{
    rn_session *sessions[] = {decoder->encoder.session, decoder->prompt.session,
                              decoder->steps.session};

    for (size_t i = 0; i < sizeof sessions / sizeof(rn_session *); i++) {
        if (sessions[i]) {
            rn_session_set_cancelled(sessions[i], cancelled);
        }
    }
}

/* The stage that holds the cache. */
static decoder_stage *last_stage(token_decoder *decoder)
{
    return decoder->steps.model ? &decoder->steps : &decoder->prompt;
}

/* Drops the cached tokens that do not begin the sequence, or all of them where that is needed. */
static void keep_common_start(token_decoder *decoder, rn_token_list tokens)
{
    /* The last token is always run, for its scores. */
    token_array *cached = &decoder->cached;
    size_t common = 0;
    while (common < cached->count && common + 1 < tokens.count &&
           cached->ids[common] == tokens.ids[common]) {
        common++;
    }

    /* A model for later steps takes one token at a time, so the prompt's may be quicker. */
    const decoder_stage *stage = last_stage(decoder);
    size_t further = tokens.count - common - 1;
    bool is_worth_it = stage == &decoder->prompt || further * COST_OF_A_STEP < tokens.count;

    /* Recurrent state and sliding caches refuse to be cut. */
    bool is_kept = common > 0 && stage->has_state && is_worth_it &&
                   (common == cached->count ||
                    rn_session_cut_caches(stage->session, (int64_t)common) == RN_OK);
    cached->count = is_kept ? common : 0;
}

/* Runs up to `most` of the tokens that the cache lacks. A failure leaves the cache as it was. */
static rn_status run_more(token_decoder *decoder, decoder_stage *stage, rn_token_list tokens,
                          size_t most)
{
    token_array *cached = &decoder->cached;
    size_t count = tokens.count - cached->count < most ? tokens.count - cached->count : most;

    STATUS_TRY(rn_token_array_reserve(cached, cached->count + count));
    STATUS_TRY(rn_stage_run(stage, tokens.ids, cached->count, cached->count + count));
    return rn_token_array_append(cached, (rn_token_list){tokens.ids + cached->count, count});
}

/* Runs the first part of the prompt, or all of it where the model cannot take parts. */
static rn_status run_from_start(token_decoder *decoder, rn_token_list tokens)
{
    bool takes_parts = decoder->prompt.has_state && !decoder->steps.model;

    STATUS_TRY(rn_stage_restart(decoder->card, &decoder->prompt, before_prompt(decoder)));
    STATUS_TRY(
        run_more(decoder, &decoder->prompt, tokens, takes_parts ? TOKENS_PER_RUN : SIZE_MAX));
    if (!decoder->steps.model) {
        return RN_OK;
    }

    rn_status status = rn_stage_restart(decoder->card, &decoder->steps, before_steps(decoder));
    if (status != RN_OK) {
        decoder->cached.count = 0;
    }
    return status;
}

static rn_status copy_last_scores(token_decoder *decoder, const decoder_stage *stage,
                                  token_scores *scores)
{
    const rn_tensor *logits = rn_session_output_at(stage->session, stage->logits);
    rn_dtype dtype = rn_tensor_dtype(logits);
    if (rn_element_kind_of(rn_element_numpy_dtype(dtype)) != ELEMENT_FLOAT ||
        rn_tensor_rank(logits) == 0 || rn_tensor_count(logits) == 0) {
        return STATUS_REFUSE("the output \"logits\" does not hold scores of tokens");
    }

    int64_t count = rn_tensor_shape(logits)[rn_tensor_rank(logits) - 1];
    const char *end = (const char *)rn_tensor_data(logits) + rn_tensor_bytes(logits);
    rn_tensor *last_row = NULL;
    STATUS_TRY(rn_tensor_wrap(dtype, &count, 1,
                              (void *)(end - (size_t)count * rn_dtype_size(dtype)), &last_row));

    rn_tensor_free(decoder->scores);
    rn_status status = rn_tensor_convert(last_row, RN_F32, &decoder->scores);
    rn_tensor_free(last_row);
    STATUS_TRY(status);

    *scores = (token_scores){rn_tensor_mutable_data(decoder->scores), (size_t)count};
    return RN_OK;
}

rn_status rn_decoder_score(token_decoder *decoder, rn_token_list tokens, token_scores *scores)
{
    keep_common_start(decoder, tokens);
    decoder->reused = decoder->cached.count;

    decoder_stage *stage = &decoder->prompt;
    if (decoder->cached.count == 0) {
        STATUS_TRY(run_from_start(decoder, tokens));
    }
    while (decoder->cached.count < tokens.count) {
        stage = last_stage(decoder);
        STATUS_TRY(run_more(decoder, stage, tokens, decoder->steps.model ? 1 : TOKENS_PER_RUN));
    }
    return copy_last_scores(decoder, stage, scores);
}
