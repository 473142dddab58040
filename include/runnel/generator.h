/*
 * A seeded sequence of random numbers, for the functions of runnel/random.h and for ONNX's random
 * operators. A seed gives the same numbers on every run, thread count and instruction set. One
 * thread uses a generator at a time, and that includes the scopes and sessions that draw from it.
 */
#ifndef RUNNEL_GENERATOR_H
#define RUNNEL_GENERATOR_H

#include "runnel/status.h"

#include <stdint.h>

typedef struct rn_generator rn_generator;

/* Free it with rn_generator_free, once no scope or session draws from it. */
RN_API RN_MUST_CHECK rn_status rn_generator_create(uint64_t seed, rn_generator **generator);

/* NULL is allowed. */
RN_API void rn_generator_free(rn_generator *generator);

/* Starts again, as if it had just been created with `seed`. */
RN_API void rn_generator_set_seed(rn_generator *generator, uint64_t seed);

#endif
