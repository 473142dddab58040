/* Float samples in either of the layouts that audio hosts use. */
#ifndef RN_AUDIO_SAMPLES_H
#define RN_AUDIO_SAMPLES_H

#include <stddef.h>

/* A channel that is NULL reads as silence, and is not written. All zeros has only such channels. */
typedef struct {
    float *const *planes; /* one for each channel, or NULL if they are interleaved */
    float *interleaved;
    size_t stride; /* floats from one frame to the next */

    /* Where in those the samples start. */
    size_t first_channel;
    size_t first_frame;
} rn_samples;

static inline rn_samples rn_samples_planar(float *const *planes)
{
    return (rn_samples){.planes = planes, .stride = 1};
}

static inline rn_samples rn_samples_interleaved(float *samples, size_t channels)
{
    return (rn_samples){.interleaved = samples, .stride = channels};
}

/* The same without so many of the first channels and frames. */
static inline rn_samples rn_samples_skip(rn_samples samples, size_t channels, size_t frames)
{
    samples.first_channel += channels;
    samples.first_frame += frames;
    return samples;
}

static inline float *rn_samples_channel(const rn_samples *samples, size_t channel)
{
    channel += samples->first_channel;
    float *start = samples->planes        ? samples->planes[channel]
                   : samples->interleaved ? samples->interleaved + channel
                                          : NULL;
    return start ? start + samples->first_frame * samples->stride : NULL;
}

#endif
