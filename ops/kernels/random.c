/* Philox, from Salmon et al., "Parallel Random Numbers: As Easy as 1, 2, 3" (2011). */
#include "ops/kernels/random.h"

#include <float.h>
#include <math.h>

enum {
    ROUNDS = 10
};

static const uint64_t multipliers[] = {0xD2511F53, 0xCD9E8D57};
static const uint32_t key_steps[] = {0x9E3779B9, 0xBB67AE85};

static uint32_t high_half(uint64_t value)
{
    return (uint32_t)(value >> 32);
}

rn_random_block rn_random_bits(rn_draw draw, uint64_t index)
{
    uint32_t key[] = {(uint32_t)draw.seed, high_half(draw.seed)};
    rn_random_block block = {
        {(uint32_t)index, high_half(index), (uint32_t)draw.number, high_half(draw.number)},
    };

    for (int i = 0; i < ROUNDS; i++) {
        uint64_t first = multipliers[0] * block.words[0];
        uint64_t second = multipliers[1] * block.words[2];

        block.words[0] = high_half(second) ^ block.words[1] ^ key[0];
        block.words[1] = (uint32_t)second;
        block.words[2] = high_half(first) ^ block.words[3] ^ key[1];
        block.words[3] = (uint32_t)first;

        key[0] += key_steps[0];
        key[1] += key_steps[1];
    }
    return block;
}

static uint64_t join_words(const uint32_t *pair)
{
    return (uint64_t)pair[0] << 32 | pair[1];
}

static double fraction_of(const uint32_t *pair)
{
    uint64_t bits = join_words(pair);
    return (double)(int64_t)(bits >> (64 - DBL_MANT_DIG)) * (DBL_EPSILON / 2);
}

double rn_random_uniform(rn_draw draw, uint64_t index)
{
    rn_random_block block = rn_random_bits(draw, index);
    return fraction_of(block.words);
}

/* Box and Muller's transform. The logarithm's argument is never 0. */
double rn_random_normal(rn_draw draw, uint64_t index)
{
    rn_random_block block = rn_random_bits(draw, index);
    double radius = sqrt(-2 * log(1 - fraction_of(block.words)));
    return radius * cos(2 * M_PI * fraction_of(block.words + 2));
}

/*
 * Marsaglia and Tsang, "A Simple Method for Generating Gamma Variables" (2000). It rejects some
 * tries, so each element gets a draw of its own to take them from.
 */
double rn_random_gamma(rn_draw draw, uint64_t index, double concentration)
{
    rn_random_block block = rn_random_bits(draw, index);
    rn_draw tries = {join_words(block.words), join_words(block.words + 2)};

    /* The method needs a concentration of 1 or more, from which a power of a uniform leads back. */
    double factor = 1;
    if (concentration < 1) {
        factor = pow(1 - rn_random_uniform(tries, 0), 1 / concentration);
        concentration += 1;
    }

    double centre = concentration - 1.0 / 3;
    double spread = 1 / (3 * sqrt(centre));
    for (uint64_t next = 1;; next += 2) {
        double normal = rn_random_normal(tries, next);
        double root = 1 + spread * normal;
        double cube = root * root * root;

        if (root > 0 && log(rn_random_uniform(tries, next + 1)) <
                            normal * normal / 2 + centre * (1 - cube + log(cube))) {
            return centre * cube * factor;
        }
    }
}
