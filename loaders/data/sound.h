/* Sound read piece by piece, from a file or a pipe. */
#ifndef LOADERS_DATA_SOUND_H
#define LOADERS_DATA_SOUND_H

#include "loaders/data/file.h"
#include "runnel/sound.h"

typedef enum {
    PCM_NONE,
    PCM_U8,
    PCM_S16,
    PCM_S24,
    PCM_S32,
    PCM_F32,
} pcm_encoding;

/* Little-endian samples without a header. With PCM_NONE, the sound's own header describes it. */
typedef struct {
    pcm_encoding encoding;
    int rate;
    int channels;
} pcm_format;

typedef struct {
    int rate;
    int channels;
} sound_form;

typedef struct sound_file sound_file;

/* The file borrows `path`, which this call's message names. */
bool sound_open(const char *path, pcm_format pcm, const rn_audio_section *section,
                sound_file **file);

/* NULL is allowed. */
void sound_close(sound_file *file);

/*
 * Gives the samples as the section asks, and is valid as long as the file. Sound that is damaged or
 * cut short fails when the reading gets there.
 */
rn_sound_reader *sound_reader(const sound_file *file);

/* At the end: a reason to think that the sound is not whole, where there is no proof; or NULL. */
const char *sound_doubt(const sound_file *file);

/* Whether it was opened as samples without a header. */
bool sound_is_raw(const sound_file *file);

#endif
