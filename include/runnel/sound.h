/*
 * Sound as the samples that a model takes: scaled, mixed and resampled. These functions are in the
 * library runnel-pipeline. One thread uses a reader at a time, and any number may prepare sound.
 *
 * A *frame* holds one sample of each channel. Channels are averaged into one, or one is repeated
 * for several. Any other change of their number is a failure, as is a sample that is not finite.
 *
 * Resampling is flat to 91% of the band that the lower rate holds, and takes what lies outside that
 * band down by 120 dB. Its results do not depend on how the sound is cut into blocks.
 */
#ifndef RUNNEL_SOUND_H
#define RUNNEL_SOUND_H

#include "runnel/card_sections.h"
#include "runnel/model.h"

/*
 * Decoded, interleaved samples. RN_F32 and RN_F64 have a full scale of 1. RN_I16 and RN_I32 use
 * their whole range, as does RN_U8, whose silence is 128.
 */
typedef struct rn_sound {
    const void *samples; /* only read; aligned for the dtype */
    size_t frames;
    rn_dtype dtype;
    int sample_rate;
    int channels;
} rn_sound;

/*
 * Makes a float32 tensor in the input's shape, for the caller to free. Several channels lie along
 * the first axis that is fixed at their number, or else just before time. Time is the last other
 * axis that is not fixed at 1, and the rest get size 1: [batch, 1, time] becomes [1, 1, frames].
 * With a NULL input the shape is [frames, channels]. A NULL section has all the defaults.
 *
 * There must be at least one frame, and at most 2^28 samples. On failure `tensor` is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_sound_prepare(const rn_sound *sound,
                                                const rn_audio_section *section,
                                                const rn_port *input, rn_tensor **tensor);

/* Where a reader gets sound that arrives in pieces, or that is too long to hold. */
typedef struct rn_sound_source {
    /*
     * Gives the next block, which must stay valid until the next call. It should wait for no more
     * than `wanted` frames, but may give any number, and gives 0 at the end. The rate and the
     * channels may change from block to block. It reports a failure with rn_fail.
     */
    rn_status (*read)(void *context, size_t wanted, rn_sound *block);
    void *context;

    /* Of the sound at its start. */
    int sample_rate;
    int channels;

    double seconds; /* the most that it lasts; negative when only the end will tell */
} rn_sound_source;

typedef struct rn_sound_reader rn_sound_reader;

/*
 * Copies the source, whose context must outlive the reader. A NULL section has all the defaults. On
 * failure `reader` is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_sound_reader_create(const rn_sound_source *source,
                                                      const rn_audio_section *section,
                                                      rn_sound_reader **reader);

/* NULL is allowed. */
RN_API void rn_sound_reader_free(rn_sound_reader *reader);

/* The rate and the channels that the reader gives, of which neither is 0. Valid as long as it. */
RN_API const rn_audio_section *rn_sound_reader_format(const rn_sound_reader *reader);

/* The most frames that the whole sound makes, or -1 when only the end will tell. */
RN_API int64_t rn_sound_reader_length(const rn_sound_reader *reader);

/*
 * Waits for `wanted` frames, and writes them as interleaved floats with a full scale of 1. Only at
 * the end is `count` less. After a failure, every later read fails too.
 */
RN_API RN_MUST_CHECK rn_status rn_sound_reader_read(rn_sound_reader *reader, float *samples,
                                                    size_t wanted, size_t *count);

/* Reads all that is left into a tensor, as rn_sound_prepare makes it. */
RN_API RN_MUST_CHECK rn_status rn_sound_reader_read_all(rn_sound_reader *reader,
                                                        const rn_port *input, rn_tensor **tensor);

#endif
