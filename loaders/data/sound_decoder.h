/*
 * The decoders behind sound.c. FFmpeg has the compressed formats and the containers. It takes ten
 * times as long to load as the command does, and lacks or misreads a quarter of libsndfile's
 * formats, so those that libsndfile reads whole stay with libsndfile.
 */
#ifndef LOADERS_DATA_SOUND_DECODER_H
#define LOADERS_DATA_SOUND_DECODER_H

#include "loaders/data/byte_source.h"
#include "loaders/data/sound.h"

/* The rate and the channels may change from one block to the next. */
typedef struct {
    const float *samples; /* interleaved; valid until the next block */
    size_t frames;        /* 0 at the end */
    sound_form form;
} sound_block;

typedef struct sound_decoder {
    /* Waits for no more than `wanted` frames, but may give any number. */
    bool (*decode)(struct sound_decoder *decoder, size_t wanted, sound_block *block);
    void (*close)(struct sound_decoder *decoder);

    sound_form form;   /* of the recording, at its start */
    double seconds;    /* how long it lasts at most; negative when only the end will tell */
    const char *doubt; /* for sound_doubt */
} sound_decoder;

/*
 * These borrow `source`. They leave `decoder` NULL for a format that is not theirs. Otherwise close
 * it, whether or not they succeed.
 */
bool sound_open_sndfile(byte_source *source, pcm_format pcm, sound_decoder **decoder);
bool sound_open_ffmpeg(byte_source *source, sound_decoder **decoder);

#endif
