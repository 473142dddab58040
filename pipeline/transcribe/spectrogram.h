/*
 * Whisper's log-mel features of a whole recording. Their floor follows from the loudest of them,
 * so none is final before the end, and all are kept.
 */
#ifndef RN_TRANSCRIBE_SPECTROGRAM_H
#define RN_TRANSCRIBE_SPECTROGRAM_H

#include "runnel/card.h"
#include "runnel/sound.h"
#include "runnel/stream.h"

typedef struct {
    const rn_features_section *section; /* its `samples` are those of a window */
    rn_stream *stream;

    float *levels; /* [frames, mels] */
    size_t frames;
    size_t capacity;
    float floor;

    size_t samples; /* of the recording, without the silence that fills a short one */
    bool is_whole;
} mel_spectrogram;

/* Builds the model that spectrograms of this section share. `options` may be NULL. */
rn_status rn_spectrogram_build(const rn_features_section *section, const rn_options *options,
                               rn_model **front_end);

/* Borrows the section and the model. Close the spectrogram whether or not this succeeds. */
rn_status rn_spectrogram_open(const rn_features_section *section, const rn_model *front_end,
                              mel_spectrogram *spectrogram);
void rn_spectrogram_close(mel_spectrogram *spectrogram);

void rn_spectrogram_restart(mel_spectrogram *spectrogram);

/* Reads a window's worth of sound, or the rest, after which the spectrogram is whole. */
rn_status rn_spectrogram_read(mel_spectrogram *spectrogram, rn_sound_reader *reader);

size_t rn_spectrogram_window_frames(const mel_spectrogram *spectrogram);

/*
 * Writes the window that starts at the frame `first` as [mels, frames], with zeros past the end.
 * Returns false if the sound there is silent.
 */
bool rn_spectrogram_copy(const mel_spectrogram *spectrogram, size_t first, float *window);

#endif
