/* Sound read piece by piece, from a file or a pipe, as one channel of float32 samples. */
#ifndef LOADERS_DATA_SOUND_H
#define LOADERS_DATA_SOUND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SOUND_STANDARD_INPUT "-"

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

typedef struct sound_reader sound_reader;

/*
 * Opens any format that libsndfile reads. Its channels are averaged, and resampled to `rate` unless
 * that is 0. The reader borrows `path`, which this call's message names.
 */
bool sound_open(const char *path, pcm_format pcm, int rate, sound_reader **reader);

/* NULL is allowed. */
void sound_close(sound_reader *reader);

/* Waits for `wanted` samples, whose full scale is 1. Fewer come only at the end. */
bool sound_read(sound_reader *reader, float *samples, size_t wanted, size_t *count);

/* Whether it was opened as samples without a header. */
bool sound_is_raw(const sound_reader *reader);

int sound_rate(const sound_reader *reader);

/* How many samples the header promises, or -1 when only the end will tell. */
int64_t sound_length(const sound_reader *reader);

#endif
