/* Sound as a whole, as the value of an input. */
#ifndef LOADERS_DATA_AUDIO_H
#define LOADERS_DATA_AUDIO_H

#include "loaders/data/sound.h"
#include "runnel/model.h"

/*
 * Reads all that is left into a float32 tensor. The samples lie along the last axis whose size is
 * not fixed at 1, and the other axes get size 1: [batch, 1, time] becomes [1, 1, samples].
 */
bool audio_read(sound_reader *reader, const rn_port *input, rn_tensor **tensor);

#endif
