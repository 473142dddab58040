/*
 * Changing a signal's rate by any ratio. Frames are written and read in pieces of any length, which
 * do not affect the bits. Output frame j stands for the time of input frame j * from / to, so a
 * resampler waits for input but does not delay the signal. Silence lies before and after it.
 *
 * Only creating and cloning allocate. One thread uses a resampler at a time.
 */
#ifndef RN_AUDIO_RESAMPLER_H
#define RN_AUDIO_RESAMPLER_H

#include "pipeline/audio/filter.h"
#include "pipeline/audio/samples.h"

typedef struct rn_resampler rn_resampler;

/*
 * `room` is how many frames can always be written beyond those that the next output frame reads. On
 * failure `resampler` is set to NULL.
 */
rn_status rn_resampler_create(rn_resampling resampling, size_t channels, size_t room,
                              rn_resampler **resampler);
rn_status rn_resampler_clone(const rn_resampler *source, rn_resampler **resampler);

/* NULL is allowed. */
void rn_resampler_free(rn_resampler *resampler);

/* Starts a new signal. */
void rn_resampler_reset(rn_resampler *resampler);

/* The frames that may be written now, and those that must be before `wanted` can be read. */
size_t rn_resampler_room(const rn_resampler *resampler);
size_t rn_resampler_lacks(const rn_resampler *resampler, size_t wanted);

/* `count` is at most the room. */
void rn_resampler_write(rn_resampler *resampler, rn_samples samples, size_t count);

/* Ends the signal. The output then lasts as long as the input did, rounded to whole frames. */
void rn_resampler_end(rn_resampler *resampler);
bool rn_resampler_has_ended(const rn_resampler *resampler);

/* Returns how many frames there were, up to `wanted`. */
size_t rn_resampler_read(rn_resampler *resampler, rn_samples samples, size_t wanted);

#endif
