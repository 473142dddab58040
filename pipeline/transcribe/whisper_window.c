/* Decodes one of Whisper's windows, and reads its tokens as phrases. */
#include "loaders/base/try.h"
#include "pipeline/transcribe/whisper.h"

#include <math.h>

enum {
    FRAMES_PER_TIME = 2,
    USUAL_CONTEXT = 448,
};

static rn_status encode(whisper_state *state)
{
    rn_dtype dtype = rn_port_dtype(rn_model_input(state->model->models.encoder, 0));
    rn_tensor_free(state->encoder_input);
    STATUS_TRY(rn_tensor_convert(state->window, dtype, &state->encoder_input));

    STATUS_TRY(rn_session_bind_tensor(rn_decoder_encoder(state->decoder), 0, state->encoder_input));
    return rn_decoder_encode(state->decoder);
}

static rn_status append(whisper_state *state, int64_t token)
{
    return rn_token_array_append(&state->history, (rn_token_list){&token, 1});
}

static rn_status score_next(whisper_state *state, token_scores *scores)
{
    STATUS_TRY(rn_decoder_score(state->decoder, token_array_list(&state->history), scores));
    if ((int64_t)scores->count <= state->model->tokens.no_times + 1) {
        return STATUS_FAIL(
            RN_INVALID_MODEL,
            "the decoder scores only %zu tokens, so the tokenizer is another model's",
            scores->count);
    }
    return RN_OK;
}

static rn_status detect_language(whisper_state *state)
{
    token_scores scores;
    STATUS_TRY(score_next(state, &scores));
    rn_whisper_keep_languages(&state->model->tokens, scores);
    return rn_sampler_choose(&state->sampler, scores, token_array_list(&state->history),
                             &state->language);
}

static rn_status write_prompt(whisper_state *state)
{
    const whisper_tokens *tokens = &state->model->tokens;
    state->history.count = 0;
    STATUS_TRY(append(state, tokens->start));

    if (state->model->section->is_multilingual) {
        STATUS_TRY(state->language == NO_LANGUAGE ? detect_language(state) : RN_OK);
        STATUS_TRY(append(state, state->language));
        STATUS_TRY(append(state, state->task));
    }
    STATUS_TRY(state->is_timed ? RN_OK : append(state, tokens->no_times));

    state->prompt_length = state->history.count;
    return RN_OK;
}

static rn_token_list said_so_far(const whisper_state *state)
{
    return (rn_token_list){state->history.ids + state->prompt_length,
                           state->history.count - state->prompt_length};
}

static rn_status choose_token(whisper_state *state, int64_t *token)
{
    const whisper_model *model = state->model;
    token_scores scores;
    STATUS_TRY(score_next(state, &scores));

    rn_scores_suppress(scores, model->generate->suppress_tokens);
    rn_whisper_keep_speech(&model->tokens, scores);
    if (said_so_far(state).count == 0) {
        rn_scores_suppress(scores, model->section->begin_suppress_tokens);
    }
    if (state->is_timed) {
        rn_whisper_keep_timed(&model->tokens, said_so_far(state), scores);
    }
    return rn_sampler_choose(&state->sampler, scores, token_array_list(&state->history), token);
}

/* Leaves the token that ends the text out of the history. */
static rn_status decode(whisper_state *state)
{
    size_t context = state->model->generate->context_length;
    while (state->history.count < (context > 0 ? context : USUAL_CONTEXT)) {
        int64_t token = 0;
        STATUS_TRY(choose_token(state, &token));
        if (token == state->model->tokens.end) {
            break;
        }
        STATUS_TRY(append(state, token));
    }
    return RN_OK;
}

/* The frames from the window's start to a time. */
static size_t frames_to(const whisper_state *state, int64_t time)
{
    return (size_t)(time - state->model->tokens.no_times - 1) * FRAMES_PER_TIME;
}

static double seconds_at(const whisper_state *state, size_t frame_in_window)
{
    const mel_spectrogram *spectrogram = &state->spectrogram;
    double sample = (double)(state->position + frame_in_window) * (double)spectrogram->section->hop;
    return fmin(sample, (double)spectrogram->samples) / RN_WHISPER_SAMPLE_RATE;
}

/* A phrase that lacks one of its times reaches to that end of the window. */
static rn_status add_phrase(whisper_state *state, rn_token_list phrase, transcript_draft *draft)
{
    size_t start = 0;
    size_t end = rn_spectrogram_window_frames(&state->spectrogram);
    rn_string piece;

    for (size_t i = 0; i < phrase.count; i++) {
        if (!whisper_is_time(&state->model->tokens, phrase.ids[i])) {
            STATUS_TRY(rn_detokenizer_push(state->detokenizer, &phrase.ids[i], 1, &piece));
            STATUS_TRY(rn_transcript_write(draft, piece));
        } else if (state->is_timed) {
            *(i == 0 ? &start : &end) = frames_to(state, phrase.ids[i]);
        }
    }

    STATUS_TRY(rn_detokenizer_flush(state->detokenizer, &piece));
    STATUS_TRY(rn_transcript_write(draft, piece));
    return rn_transcript_end_phrase(draft, seconds_at(state, start), seconds_at(state, end));
}

/* `heard` is at first the window's length, and becomes less if its end must be heard again. */
static rn_status add_phrases(whisper_state *state, transcript_draft *draft, size_t *heard)
{
    const whisper_tokens *tokens = &state->model->tokens;
    rn_token_list said = said_so_far(state);

    size_t first = 0;
    for (size_t i = 1; state->is_timed && i < said.count; i++) {
        if (whisper_is_time(tokens, said.ids[i - 1]) && whisper_is_time(tokens, said.ids[i])) {
            STATUS_TRY(add_phrase(state, (rn_token_list){said.ids + first, i - first}, draft));
            first = i;
        }
    }

    /* Whisper leaves a phrase open when the window cuts it. The next starts before that one. */
    rn_token_list last = {said.ids + first, said.count - first};
    if (first > 0 && !(last.count > 1 && whisper_is_time(tokens, last.ids[last.count - 1]))) {
        size_t closed = frames_to(state, said.ids[first - 1]);
        *heard = closed < *heard ? closed : *heard;
        return RN_OK;
    }
    return add_phrase(state, last, draft);
}

rn_status rn_whisper_hear_window(whisper_state *state, transcript_draft *draft)
{
    size_t heard = rn_spectrogram_window_frames(&state->spectrogram);

    /* Whisper would make up words for silence. */
    float *window = rn_tensor_mutable_data(state->window);
    if (rn_spectrogram_copy(&state->spectrogram, state->position, window)) {
        STATUS_TRY(encode(state));
        STATUS_TRY(write_prompt(state));
        STATUS_TRY(decode(state));
        STATUS_TRY(add_phrases(state, draft, &heard));
    }

    state->position += heard;
    return RN_OK;
}
