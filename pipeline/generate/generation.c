/* Holds a generation's settings, and makes its text token by token. */
#include "pipeline/generate/generation.h"

#include "loaders/base/try.h"

#include <stdlib.h>
#include <time.h>

static uint64_t fresh_seed(const rn_generation *generation)
{
    struct timespec now = {0};
    timespec_get(&now, TIME_UTC);
    return (((uint64_t)now.tv_sec << 32) + (uint64_t)now.tv_nsec) ^ (uintptr_t)generation;
}

static rn_status set_up(const rn_language_model *model, rn_generation *generation)
{
    generation->model = model;
    generation->section = rn_card_generate(model->models.card);
    generation->sampler.settings = generation->section->sampling;
    generation->sampler.random_state = fresh_seed(generation);

    size_t input_count = rn_model_input_count(model->front.model);
    generation->encoder_inputs = calloc(input_count + 1, sizeof(rn_tensor *));
    if (!generation->encoder_inputs) {
        return STATUS_FAIL_MEMORY();
    }

    const bool keeps_special = false;
    STATUS_TRY(
        rn_detokenizer_create(model->front.tokenizer, keeps_special, &generation->detokenizer));
    return rn_decoder_create(&model->models, &generation->decoder);
}

rn_status rn_generation_create(const rn_language_model *model, rn_generation **generation)
{
    *generation = calloc(1, sizeof **generation);
    rn_status status = *generation ? set_up(model, *generation) : STATUS_FAIL_MEMORY();
    if (status != RN_OK) {
        rn_generation_free(*generation);
        *generation = NULL;
    }
    return status;
}

void rn_generation_free(rn_generation *generation)
{
    if (!generation) {
        return;
    }

    rn_decoder_free(generation->decoder);
    size_t input_count = rn_model_input_count(generation->model->front.model);
    for (size_t i = 0; generation->encoder_inputs && i < input_count; i++) {
        rn_tensor_free(generation->encoder_inputs[i]);
    }

    rn_sampler_release(&generation->sampler);
    rn_reply_release(&generation->reply);
    rn_detokenizer_free(generation->detokenizer);
    rn_chat_template_free(generation->chat);
    free(generation->encoder_inputs);
    free(generation->history.ids);
    free(generation);
}

const rn_sampling *rn_generation_sampling(const rn_generation *generation)
{
    return &generation->sampler.settings;
}

rn_status rn_generation_set_sampling(rn_generation *generation, const rn_sampling *sampling)
{
    STATUS_TRY(rn_sampling_check(sampling));
    generation->sampler.settings = *sampling;
    return RN_OK;
}

void rn_generation_set_seed(rn_generation *generation, uint64_t seed)
{
    generation->sampler.random_state = seed;
}

void rn_generation_set_max_tokens(rn_generation *generation, size_t max_tokens)
{
    generation->max_tokens = max_tokens;
}

rn_status rn_generation_set_stop_strings(rn_generation *generation, const char *const *strings,
                                         size_t count)
{
    return rn_reply_set_stops(&generation->reply, strings, count);
}

void rn_generation_set_cancelled(rn_generation *generation, bool cancelled)
{
    rn_decoder_set_cancelled(generation->decoder, cancelled);
}

const rn_generated *rn_generation_result(rn_generation *generation)
{
    const token_array *history = &generation->history;
    const reply_text *reply = &generation->reply;

    generation->result.text = (rn_string){reply->text ? reply->text : "", reply->length};
    generation->result.tokens.count = history->count - generation->first_chosen;
    generation->result.tokens.ids = history->ids ? history->ids + generation->first_chosen : NULL;
    return &generation->result;
}

rn_status rn_generation_check_context(const rn_generation *generation)
{
    size_t context = generation->section->context_length;
    size_t chosen = generation->history.count - generation->first_chosen;

    if (context == 0 || generation->history.count <= context) {
        return RN_OK;
    }
    if (chosen == 0) {
        return STATUS_FAIL(RN_LIMIT, "the prompt has %zu tokens, but the model's context holds %zu",
                           generation->history.count, context);
    }
    return STATUS_FAIL(RN_LIMIT,
                       "the model's context of %zu tokens is full, after %zu new ones; shorten the "
                       "prompt, or ask for fewer",
                       context, chosen);
}

/* After a failure here, nothing has changed, and the text can go on. */
static rn_status choose_token(rn_generation *generation, int64_t *token)
{
    STATUS_TRY(rn_generation_check_context(generation));
    if (generation->needs_encoding) {
        STATUS_TRY(rn_decoder_encode(generation->decoder));
        generation->needs_encoding = false;
    }

    token_scores scores;
    rn_token_list history = token_array_list(&generation->history);
    STATUS_TRY(rn_decoder_score(generation->decoder, history, &scores));
    if (history.count == generation->first_chosen) {
        generation->result.reused_tokens = rn_decoder_reused(generation->decoder);
    }

    rn_scores_suppress(scores, generation->section->suppress_tokens);
    STATUS_TRY(rn_sampler_choose(&generation->sampler, scores, history, token));
    return rn_token_array_append(&generation->history, (rn_token_list){token, 1});
}

static rn_status add_text(rn_generation *generation, rn_string text, bool is_last)
{
    size_t skipped =
        text.length < generation->prompt_bytes ? text.length : generation->prompt_bytes;
    generation->prompt_bytes -= skipped;
    return rn_reply_add(&generation->reply,
                        (rn_string){text.bytes + skipped, text.length - skipped}, is_last);
}

static rn_status take_token(rn_generation *generation, int64_t token)
{
    rn_text_end *end = &generation->result.end;
    size_t chosen = generation->history.count - generation->first_chosen;
    rn_string text;

    if (token_list_has(generation->section->stop_tokens, token)) {
        *end = RN_TEXT_STOP_TOKEN;
    } else {
        STATUS_TRY(rn_detokenizer_push(generation->detokenizer, &token, 1, &text));
        STATUS_TRY(add_text(generation, text, false));
        bool is_long_enough = generation->max_tokens > 0 && chosen >= generation->max_tokens;
        *end = is_long_enough ? RN_TEXT_MAX_TOKENS : RN_TEXT_GOES_ON;
    }

    if (*end != RN_TEXT_GOES_ON) {
        STATUS_TRY(rn_detokenizer_flush(generation->detokenizer, &text));
        STATUS_TRY(add_text(generation, text, true));
    }
    if (generation->reply.is_stopped) {
        *end = RN_TEXT_STOP_STRING;
    }
    return RN_OK;
}

rn_status rn_generation_next(rn_generation *generation, rn_string *piece)
{
    *piece = (rn_string){0};
    if (!generation->is_started) {
        return STATUS_REFUSE("the generation has not been started");
    }

    const reply_text *reply = &generation->reply;
    size_t given = reply->length;
    while (reply->length == given && generation->result.end == RN_TEXT_GOES_ON) {
        int64_t token = 0;
        STATUS_TRY(choose_token(generation, &token));

        /* The token's text would be lost if this failed and the generation went on. */
        generation->is_started = false;
        STATUS_TRY(take_token(generation, token));
        generation->is_started = true;
    }

    if (reply->length > given) {
        *piece = (rn_string){reply->text + given, reply->length - given};
    }
    return RN_OK;
}
