/* Where one caller stands in its sequence of random draws. */
#ifndef RN_BASE_GENERATOR_H
#define RN_BASE_GENERATOR_H

#include "runnel/generator.h"

struct rn_generator {
    uint64_t seed;
    uint64_t count;
};

/* Starts a sequence that no other generator, and no other run of the program, has. */
void rn_generator_start_unseeded(rn_generator *generator);

#endif
