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

static double fraction_of(const uint32_t *pair)
{
    uint64_t bits = (uint64_t)pair[0] << 32 | pair[1];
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
