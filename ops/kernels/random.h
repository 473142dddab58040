/*
 * A counter-based random generator, Philox 4x32-10. A number is a pure function of where it stands,
 * so any thread can compute any part of a tensor, and the generator has no state to share.
 */
#ifndef RN_KERNELS_RANDOM_H
#define RN_KERNELS_RANDOM_H

#include <stdint.h>

/* One draw, such as a whole tensor's worth. Draws that differ in either field are independent. */
typedef struct {
    uint64_t seed;
    uint64_t number;
} rn_draw;

typedef struct {
    uint32_t words[4];
} rn_random_block;

/* The 128 bits at `index` of a draw. */
rn_random_block rn_random_bits(rn_draw draw, uint64_t index);

/* Uniform in [0, 1), with 53 random bits. */
double rn_random_uniform(rn_draw draw, uint64_t index);

/* Normal, with mean 0 and variance 1. */
double rn_random_normal(rn_draw draw, uint64_t index);

/* Gamma-distributed, with scale 1. The concentration is positive and finite. */
double rn_random_gamma(rn_draw draw, uint64_t index, double concentration);

#endif
