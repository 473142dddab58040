/* STFT's inputs and params. */
#ifndef RN_SIGNAL_STFT_H
#define RN_SIGNAL_STFT_H

#include <stdbool.h>

enum {
    RN_STFT_SIGNAL,
    RN_STFT_FRAME_STEP,
    RN_STFT_WINDOW,
    RN_STFT_FRAME_LENGTH,
};

typedef struct {
    bool onesided;
} rn_stft_params;

#endif
