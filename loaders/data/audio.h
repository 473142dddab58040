/* Saving an output as sound. */
#ifndef LOADERS_DATA_AUDIO_H
#define LOADERS_DATA_AUDIO_H

#include "loaders/data/sound.h"
#include "runnel/model.h"

/* Whether the name ends with .wav, .flac or .ogg. */
bool audio_can_write(const char *path);

/*
 * Saves floats with a full scale of 1, or int16, in 16 bits or as Vorbis. Nothing is clipped: past
 * full scale a WAV holds floats, and a format that cannot hold the sound fails.
 */
bool audio_write(const char *path, const rn_tensor *tensor, sound_form form);

#endif
