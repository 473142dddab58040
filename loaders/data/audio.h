/* Sound as a whole, as the value of an input or an output. */
#ifndef LOADERS_DATA_AUDIO_H
#define LOADERS_DATA_AUDIO_H

#include "loaders/data/sound.h"
#include "runnel/model.h"

/*
 * Reads all that is left into a float32 tensor. Several channels lie along the first axis that is
 * fixed at their number, or else before time. Time is the last other axis that is not fixed at 1,
 * and the rest get size 1: [batch, 1, time] becomes [1, 1, samples].
 */
bool audio_read(sound_reader *reader, const rn_port *input, rn_tensor **tensor);

/* Whether the name ends with .wav, .flac or .ogg. */
bool audio_can_write(const char *path);

/*
 * Saves floats with a full scale of 1, or int16, in 16 bits or as Vorbis. Nothing is clipped: past
 * full scale a WAV holds floats, and a format that cannot hold the sound fails.
 */
bool audio_write(const char *path, const rn_tensor *tensor, sound_form form);

#endif
