/* What each kind of speech model does for runnel/transcribe.h. */
#ifndef RN_TRANSCRIBE_RECOGNIZER_H
#define RN_TRANSCRIBE_RECOGNIZER_H

#include "pipeline/transcribe/transcript.h"

/*
 * A `model` is what threads share, and a `state` is one transcriber's. The caller allocates each as
 * zeros, and releases it whether or not its making succeeded.
 */
typedef struct {
    size_t model_size;
    size_t state_size;

    /* Borrows the card, and says at which rate the model takes sound. */
    rn_status (*load)(const rn_card *card, const rn_options *options, void *model,
                      int *sample_rate);
    void (*unload)(void *model);

    rn_status (*open)(const void *model, void *state);
    void (*close)(void *state);

    rn_status (*start)(void *state, const rn_transcribe_request *request);
    rn_status (*advance)(void *state, rn_sound_reader *reader, transcript_draft *draft);
    void (*set_cancelled)(void *state, bool cancelled);
} speech_recognizer;

extern const speech_recognizer rn_ctc_recognizer;
extern const speech_recognizer rn_whisper_recognizer;

#endif
