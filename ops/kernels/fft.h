/*
 * The discrete Fourier transform, of any length, in O(n log n) and in double precision.
 * For the inverse, conjugate before and after, and divide by the length.
 */
#ifndef RN_KERNELS_FFT_H
#define RN_KERNELS_FFT_H

#include "runtime/base/arena.h"

#include <stdbool.h>

typedef struct rn_complex {
    double real;
    double imaginary;
} rn_complex;

/* The tables for one length. Immutable, so threads may share them. */
typedef struct rn_fft rn_fft;

/* The length is positive. Returns NULL when memory runs out. */
const rn_fft *rn_fft_create(rn_arena *arena, size_t length, bool is_real);

/* `known`, which may be NULL, if it is for this very transform. Otherwise as rn_fft_create. */
const rn_fft *rn_fft_reuse(const rn_fft *known, rn_arena *arena, size_t length, bool is_real);

/* How many elements `data` must have room for. Those past the length are scratch. */
size_t rn_fft_capacity(const rn_fft *fft);

/*
 * Replaces a signal with all its bins. A real signal is given as an array of doubles at the start
 * of `data`.
 */
void rn_fft_forward(const rn_fft *fft, rn_complex *data);

#endif
