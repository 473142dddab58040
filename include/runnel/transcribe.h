/*
 * The text of a recording, from Whisper or a CTC model. These functions are in the library
 * runnel-pipeline. A call that makes a handle sets it to NULL on failure, and NULL may be freed.
 */
#ifndef RUNNEL_TRANSCRIBE_H
#define RUNNEL_TRANSCRIBE_H

#include "runnel/card.h"
#include "runnel/sound.h"

/* A model of speech, with its front end and its vocabulary. Any number of threads may share it. */
typedef struct rn_speech_model rn_speech_model;

/* Loads a Hugging Face folder, or a card that has `transcribe`. `options` may be NULL. */
RN_API RN_MUST_CHECK rn_status rn_speech_model_load(const char *path, const rn_options *options,
                                                    rn_speech_model **model);

/* The same from a card, which must outlive the model. */
RN_API RN_MUST_CHECK rn_status rn_speech_model_create(const rn_card *card,
                                                      const rn_options *options,
                                                      rn_speech_model **model);

/* Free its transcribers first. */
RN_API void rn_speech_model_free(rn_speech_model *model);

/* The section with which to make a reader of sound for the model. Valid as long as the model. */
RN_API const rn_audio_section *rn_speech_model_audio(const rn_speech_model *model);

/* A stretch of speech, about as long as a subtitle. */
typedef struct rn_phrase {
    double start; /* in seconds */
    double end;
    rn_string text; /* not empty, without blanks around it, and with a NUL after it */
} rn_phrase;

/* Later releases add fields at the end. */
typedef struct rn_transcript {
    rn_string text; /* all phrases together, with a NUL after them */
    const rn_phrase *phrases;
    size_t phrase_count;
    const char *language; /* its code; NULL until it is known, and for a CTC model */
    double seconds_done;
    double seconds; /* of the whole sound; negative while that is not known */
    bool is_complete;
} rn_transcript;

/* One caller's settings and transcript. One thread uses it at a time. */
typedef struct rn_transcriber rn_transcriber;

/* Any thread may make transcribers on a shared model, which must outlive them. */
RN_API RN_MUST_CHECK rn_status rn_transcriber_create(const rn_speech_model *model,
                                                     rn_transcriber **transcriber);
RN_API void rn_transcriber_free(rn_transcriber *transcriber);

/* All zeros are the defaults. A CTC model refuses a language, and cannot translate. */
typedef struct rn_transcribe_request {
    const char *language; /* a code such as "de"; NULL for the card's, or else to detect it */
    bool translates;      /* into English */

    /* Without this, sound that fits one of Whisper's windows is one phrase. Its words may differ.
     */
    bool wants_times;
    uint64_t reserved[4];
} rn_transcribe_request;

/*
 * These begin a new transcript, also after a failure. They borrow the samples or the reader until
 * it is complete, or another begins. `request` may be NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_transcriber_start(rn_transcriber *transcriber,
                                                    const rn_sound *sound,
                                                    const rn_transcribe_request *request);
RN_API RN_MUST_CHECK rn_status rn_transcriber_start_reader(rn_transcriber *transcriber,
                                                           rn_sound_reader *reader,
                                                           const rn_transcribe_request *request);

/*
 * Works on the next window of sound, and adds to the transcript what has become final. Call it
 * until that is complete. After a failure the transcript stays as far as it got.
 */
RN_API RN_MUST_CHECK rn_status rn_transcriber_advance(rn_transcriber *transcriber);

/* It lives as long as the transcriber. What it points at is valid until the next start or advance.
 */
RN_API const rn_transcript *rn_transcriber_result(const rn_transcriber *transcriber);

/*
 * As rn_session_set_cancelled: the one call that any thread, or a signal handler, may make while
 * another thread uses the transcriber.
 */
RN_API void rn_transcriber_set_cancelled(rn_transcriber *transcriber, bool cancelled);

#endif
