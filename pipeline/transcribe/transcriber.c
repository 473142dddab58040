/* Hands each call to the recognizer for the card's kind of model. */
#include "loaders/base/try.h"
#include "pipeline/audio/whole_sound.h"
#include "pipeline/transcribe/recognizer.h"

#include <stdlib.h>

struct rn_speech_model {
    rn_card *own_card; /* if the model loaded it */
    const speech_recognizer *recognizer;
    void *parts;
    rn_audio_section audio;
};

struct rn_transcriber {
    const rn_speech_model *model;
    void *state;
    transcript_draft draft;
    rn_sound_reader *reader; /* NULL unless a transcript can go on */

    /* For sound that was given whole. */
    rn_sound rest;
    rn_sound_reader *own_reader;
};

static rn_status load_parts(const rn_card *card, const rn_options *options, rn_speech_model *model)
{
    const rn_transcribe_section *section = rn_card_transcribe(card);
    if (!section) {
        return STATUS_REFUSE("this is not Whisper, or a CTC model with wav2vec 2.0's front end; "
                             "another model of speech needs a card that has \"transcribe\"");
    }

    model->recognizer =
        section->kind == RN_SPEECH_WHISPER ? &rn_whisper_recognizer : &rn_ctc_recognizer;
    model->audio.channels = 1;
    model->parts = calloc(1, model->recognizer->model_size);
    return model->parts
               ? model->recognizer->load(card, options, model->parts, &model->audio.sample_rate)
               : STATUS_FAIL_MEMORY();
}

rn_status rn_speech_model_create(const rn_card *card, const rn_options *options,
                                 rn_speech_model **model)
{
    *model = calloc(1, sizeof **model);
    rn_status status = *model ? load_parts(card, options, *model) : STATUS_FAIL_MEMORY();
    if (status != RN_OK) {
        rn_speech_model_free(*model);
        *model = NULL;
    }
    return status;
}

rn_status rn_speech_model_load(const char *path, const rn_options *options, rn_speech_model **model)
{
    *model = NULL;

    rn_card *card = NULL;
    STATUS_TRY(rn_card_open(path, &card));

    rn_status status = rn_speech_model_create(card, options, model);
    if (status != RN_OK) {
        rn_card_free(card);
        return status;
    }
    (*model)->own_card = card;
    return RN_OK;
}

void rn_speech_model_free(rn_speech_model *model)
{
    if (!model) {
        return;
    }

    if (model->parts) {
        model->recognizer->unload(model->parts);
    }
    rn_card_free(model->own_card);
    free(model->parts);
    free(model);
}

const rn_audio_section *rn_speech_model_audio(const rn_speech_model *model)
{
    return &model->audio;
}

static rn_status set_up(const rn_speech_model *model, rn_transcriber *transcriber)
{
    transcriber->model = model;
    rn_transcript_clear(&transcriber->draft);

    transcriber->state = calloc(1, model->recognizer->state_size);
    return transcriber->state ? model->recognizer->open(model->parts, transcriber->state)
                              : STATUS_FAIL_MEMORY();
}

rn_status rn_transcriber_create(const rn_speech_model *model, rn_transcriber **transcriber)
{
    *transcriber = calloc(1, sizeof **transcriber);
    rn_status status = *transcriber ? set_up(model, *transcriber) : STATUS_FAIL_MEMORY();
    if (status != RN_OK) {
        rn_transcriber_free(*transcriber);
        *transcriber = NULL;
    }
    return status;
}

static void forget_sound(rn_transcriber *transcriber)
{
    rn_transcript_clear(&transcriber->draft);
    rn_sound_reader_free(transcriber->own_reader);
    transcriber->own_reader = NULL;
    transcriber->reader = NULL;
}

void rn_transcriber_free(rn_transcriber *transcriber)
{
    if (!transcriber) {
        return;
    }

    if (transcriber->state) {
        transcriber->model->recognizer->close(transcriber->state);
    }
    forget_sound(transcriber);
    free(transcriber->state);
    free(transcriber);
}

static rn_status begin(rn_transcriber *transcriber, rn_sound_reader *reader,
                       const rn_transcribe_request *request)
{
    static const rn_transcribe_request usual;

    const rn_speech_model *model = transcriber->model;
    const rn_audio_section *format = rn_sound_reader_format(reader);
    if (format->sample_rate != model->audio.sample_rate || format->channels != 1) {
        return STATUS_REFUSE("the model takes one channel at %d Hz, but the reader gives %d at %d; "
                             "make it with the section from rn_speech_model_audio",
                             model->audio.sample_rate, format->channels, format->sample_rate);
    }
    STATUS_TRY(model->recognizer->start(transcriber->state, request ? request : &usual));

    int64_t length = rn_sound_reader_length(reader);
    transcriber->draft.result.seconds = length < 0 ? -1 : (double)length / format->sample_rate;
    transcriber->reader = reader;
    return RN_OK;
}

rn_status rn_transcriber_start(rn_transcriber *transcriber, const rn_sound *sound,
                               const rn_transcribe_request *request)
{
    forget_sound(transcriber);
    transcriber->rest = *sound;

    rn_sound_source source = rn_sound_as_source(&transcriber->rest);
    STATUS_TRY(
        rn_sound_reader_create(&source, &transcriber->model->audio, &transcriber->own_reader));
    return begin(transcriber, transcriber->own_reader, request);
}

rn_status rn_transcriber_start_reader(rn_transcriber *transcriber, rn_sound_reader *reader,
                                      const rn_transcribe_request *request)
{
    forget_sound(transcriber);
    return begin(transcriber, reader, request);
}

rn_status rn_transcriber_advance(rn_transcriber *transcriber)
{
    if (transcriber->draft.result.is_complete) {
        return RN_OK;
    }
    if (!transcriber->reader) {
        return STATUS_REFUSE("the transcriber has not been started, or has failed since");
    }

    rn_status status = transcriber->model->recognizer->advance(
        transcriber->state, transcriber->reader, &transcriber->draft);
    if (status != RN_OK) {
        transcriber->reader = NULL;
    }
    return status;
}

const rn_transcript *rn_transcriber_result(const rn_transcriber *transcriber)
{
    return &transcriber->draft.result;
}

void rn_transcriber_set_cancelled(rn_transcriber *transcriber, bool cancelled)
{
    transcriber->model->recognizer->set_cancelled(transcriber->state, cancelled);
}
