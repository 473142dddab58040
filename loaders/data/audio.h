/* Sound files, in any format that libsndfile reads, as one channel of float32 samples. */
#ifndef LOADERS_DATA_AUDIO_H
#define LOADERS_DATA_AUDIO_H

#include "runnel/model.h"

typedef struct {
    float *samples; /* full scale is 1 */
    size_t count;
    int rate;
} audio_clip;

/* Averages the file's channels. The message names the path, and on failure nothing is held. */
bool audio_read(const char *path, audio_clip *clip);
void audio_free(audio_clip *clip);

/* Failure leaves the clip as it was. */
bool audio_resample(audio_clip *clip, int rate);

/*
 * Makes a float32 tensor for a model's input. The samples lie along the last axis whose size is not
 * fixed at 1, and the other axes get size 1: [batch, 1, time] becomes [1, 1, samples].
 */
bool audio_to_tensor(const audio_clip *clip, const rn_port *input, rn_tensor **tensor);

#endif
