/* Sound that Python lends. */
#ifndef EXTENSION_SOUNDS_H
#define EXTENSION_SOUNDS_H

#include "runnel/sound.h"

/* `samples` is [frames, channels]. */
static inline rn_sound sound_of(const rn_tensor *samples, int sample_rate)
{
    return (rn_sound){
        .samples = rn_tensor_data(samples),
        .frames = (size_t)rn_tensor_shape(samples)[0],
        .dtype = rn_tensor_dtype(samples),
        .sample_rate = sample_rate,
        .channels = (int)rn_tensor_shape(samples)[1],
    };
}

#endif
