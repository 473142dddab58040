/* Whisper's recognizer: it reads the whole recording, and then goes through it window by window. */
#include "pipeline/transcribe/whisper.h"

#include "loaders/base/try.h"
#include "pipeline/transcribe/recognizer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    WINDOW_RANK = 3
};

static rn_status check_encoder(const rn_model *encoder, const rn_features_section *features)
{
    const rn_port *input = rn_model_input(encoder, 0);
    if (rn_model_input_count(encoder) != 1) {
        return STATUS_FAIL(RN_UNSUPPORTED, "Whisper's encoder has one input, but this has %zu",
                           rn_model_input_count(encoder));
    }

    const int64_t shape[WINDOW_RANK] = {1, features->mels, features->samples / features->hop};
    bool fits = rn_port_rank(input) == WINDOW_RANK;
    for (int axis = 0; fits && axis < WINDOW_RANK; axis++) {
        fits = rn_port_size(input, axis) < 0 || rn_port_size(input, axis) == shape[axis];
    }
    return fits ? RN_OK
                : STATUS_FAIL(RN_INVALID_MODEL,
                              "the encoder takes %s, but a window is [1, %" PRId64 ", %" PRId64
                              "]; set \"mels\" and \"window\" under \"transcribe\" in a card",
                              rn_port_shape_text(input), shape[1], shape[2]);
}

static rn_status load(const rn_card *card, const rn_options *options, void *parts, int *sample_rate)
{
    whisper_model *model = parts;
    model->section = rn_card_transcribe(card);
    model->generate = rn_card_generate(card);
    *sample_rate = RN_WHISPER_SAMPLE_RATE;

    if (!rn_card_text(card) || !model->generate->encoder) {
        return STATUS_FAIL(RN_INVALID_MODEL,
                           "Whisper needs a tokenizer.json, and its encoder and its decoder as "
                           "files of their own; in a card, under \"text\" and \"generate\"");
    }
    STATUS_TRY(rn_tokenizer_load(rn_card_text(card)->tokenizer, &model->tokenizer));
    STATUS_TRY(rn_whisper_tokens_find(model->tokenizer, &model->tokens));

    STATUS_TRY(rn_decoder_models_load(card, options, &model->models));
    STATUS_TRY(check_encoder(model->models.encoder, model->section->features));
    return rn_spectrogram_build(model->section->features, options, &model->front_end);
}

static void unload(void *parts)
{
    whisper_model *model = parts;
    rn_model_free(model->front_end);
    rn_decoder_models_release(&model->models);
    rn_tokenizer_free(model->tokenizer);
}

static rn_status open_state(const void *parts, void *opaque)
{
    const whisper_model *model = parts;
    const rn_features_section *features = model->section->features;
    whisper_state *state = opaque;

    state->model = model;
    state->sampler.settings = model->generate->sampling;
    state->sampler.settings.temperature = 0;

    const bool keeps_special = false;
    const int64_t shape[WINDOW_RANK] = {1, features->mels, features->samples / features->hop};
    STATUS_TRY(rn_tensor_create(RN_F32, shape, WINDOW_RANK, &state->window));
    STATUS_TRY(rn_detokenizer_create(model->tokenizer, keeps_special, &state->detokenizer));
    STATUS_TRY(rn_spectrogram_open(features, model->front_end, &state->spectrogram));
    return rn_decoder_create(&model->models, &state->decoder);
}

static void close_state(void *opaque)
{
    whisper_state *state = opaque;
    rn_decoder_free(state->decoder);
    rn_spectrogram_close(&state->spectrogram);
    rn_sampler_release(&state->sampler);
    rn_detokenizer_free(state->detokenizer);
    rn_tensor_free(state->encoder_input);
    rn_tensor_free(state->window);
    free(state->history.ids);
}

static rn_status choose_language(const rn_transcribe_request *request, whisper_state *state)
{
    const whisper_tokens *tokens = &state->model->tokens;
    const rn_transcribe_section *section = state->model->section;

    const char *code = request->language ? request->language : section->language;
    code = code || section->is_multilingual ? code : "en";
    state->language = NO_LANGUAGE;
    STATUS_TRY(code ? rn_whisper_find_language(tokens, code, &state->language) : RN_OK);

    if (!section->is_multilingual &&
        (request->translates ||
         strcmp(rn_whisper_language_code(tokens, state->language).text, "en") != 0)) {
        return STATUS_REFUSE("this model knows only English; take a multilingual one");
    }
    return RN_OK;
}

static rn_status start(void *opaque, const rn_transcribe_request *request)
{
    whisper_state *state = opaque;
    const whisper_tokens *tokens = &state->model->tokens;

    state->task = request->translates ? tokens->translate : tokens->transcribe;
    state->is_timed = request->wants_times;
    state->position = 0;
    rn_spectrogram_restart(&state->spectrogram);

    /* A failure may have left a part of a character there. */
    rn_string left_over;
    STATUS_TRY(rn_detokenizer_flush(state->detokenizer, &left_over));
    return choose_language(request, state);
}

static rn_status advance(void *opaque, rn_sound_reader *reader, transcript_draft *draft)
{
    whisper_state *state = opaque;
    mel_spectrogram *spectrogram = &state->spectrogram;
    if (!spectrogram->is_whole) {
        return rn_spectrogram_read(spectrogram, reader);
    }

    /* Only the times tell where the next window must start. */
    rn_transcript *result = &draft->result;
    result->seconds = (double)spectrogram->samples / RN_WHISPER_SAMPLE_RATE;
    state->is_timed |= spectrogram->frames > rn_spectrogram_window_frames(spectrogram);
    STATUS_TRY(rn_whisper_hear_window(state, draft));

    size_t hop = (size_t)spectrogram->section->hop;
    result->is_complete = state->position >= spectrogram->samples / hop;
    result->seconds_done = result->is_complete
                               ? result->seconds
                               : (double)(state->position * hop) / RN_WHISPER_SAMPLE_RATE;
    if (state->language != NO_LANGUAGE) {
        state->code = rn_whisper_language_code(&state->model->tokens, state->language);
        result->language = state->code.text;
    }
    return RN_OK;
}

static void set_cancelled(void *opaque, bool cancelled)
{
    whisper_state *state = opaque;
    rn_stream_set_cancelled(state->spectrogram.stream, cancelled);
    rn_decoder_set_cancelled(state->decoder, cancelled);
}

const speech_recognizer rn_whisper_recognizer = {
    .model_size = sizeof(whisper_model),
    .state_size = sizeof(whisper_state),
    .load = load,
    .unload = unload,
    .open = open_state,
    .close = close_state,
    .start = start,
    .advance = advance,
    .set_cancelled = set_cancelled,
};
