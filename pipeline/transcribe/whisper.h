/* What Whisper's recognizer holds. */
#ifndef RN_TRANSCRIBE_WHISPER_H
#define RN_TRANSCRIBE_WHISPER_H

#include "pipeline/generate/sampler.h"
#include "pipeline/generate/token_array.h"
#include "pipeline/transcribe/spectrogram.h"
#include "pipeline/transcribe/transcript.h"
#include "pipeline/transcribe/whisper_tokens.h"

enum {
    NO_LANGUAGE = -1
};

typedef struct {
    const rn_transcribe_section *section;
    const rn_generate_section *generate;
    decoder_models models;
    rn_model *front_end;
    rn_tokenizer *tokenizer;
    whisper_tokens tokens;
} whisper_model;

typedef struct {
    const whisper_model *model;
    mel_spectrogram spectrogram;
    rn_tensor *window;        /* float32 */
    rn_tensor *encoder_input; /* the window in the encoder's dtype */
    token_decoder *decoder;
    token_sampler sampler;
    rn_detokenizer *detokenizer;

    int64_t language; /* its token */
    language_code code;
    int64_t task;
    bool is_timed;

    size_t position;     /* the frame at which the window starts */
    token_array history; /* of the window */
    size_t prompt_length;
} whisper_state;

/* Adds the window's phrases to the draft, and moves the position past them. */
rn_status rn_whisper_hear_window(whisper_state *state, transcript_draft *draft);

#endif
