/* A digest in four lanes, whose multiplications overlap, so that it keeps up with memory. */
#include "runtime/base/digest.h"

#include <string.h>

enum {
    LANES = 4,
    BLOCK_SIZE = LANES * sizeof(uint64_t),

    /* After four, each lane depends on all. The rest stir the last of them. */
    FINAL_ROUNDS = 6,
};

/* The fractions of the golden ratio and of the root of 3, which are odd. */
static const uint64_t word_factor = 0x9E3779B97F4A7C15U;
static const uint64_t lane_factor = 0xBB67AE8584CAA73BU;

static inline uint64_t rotate(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

static inline uint64_t stir(uint64_t lane, const unsigned char *block, size_t index)
{
    uint64_t word = 0;
    memcpy(&word, block + index * sizeof word, sizeof word);

    /* A product carries a change only upwards, so the rotation brings the high bits down. */
    return rotate(lane + word * word_factor, 29) * lane_factor;
}

/* Each lane also takes in its neighbour, or a difference in one would have only 64 bits to show. */
static inline void absorb(uint64_t lanes[LANES], const unsigned char *block)
{
    uint64_t first = stir(lanes[0], block, 0);
    uint64_t second = stir(lanes[1], block, 1);
    uint64_t third = stir(lanes[2], block, 2);
    uint64_t fourth = stir(lanes[3], block, 3);

    lanes[0] = second ^ rotate(first, 32);
    lanes[1] = third + second;
    lanes[2] = fourth ^ rotate(third, 17);
    lanes[3] = first;
}

void rn_digest_add(rn_digest *digest, const void *bytes, size_t size)
{
    uint64_t lanes[LANES] = {digest->low, digest->high, word_factor, lane_factor + size};
    const unsigned char *next = bytes;
    for (; size >= BLOCK_SIZE; size -= BLOCK_SIZE, next += BLOCK_SIZE) {
        absorb(lanes, next);
    }

    unsigned char rest[BLOCK_SIZE] = {0};
    if (size > 0) {
        memcpy(rest, next, size);
    }
    absorb(lanes, rest);

    memset(rest, 0, sizeof rest);
    for (int round = 0; round < FINAL_ROUNDS; round++) {
        absorb(lanes, rest);
    }
    *digest = (rn_digest){lanes[0] + rotate(lanes[2], 32), lanes[1] + rotate(lanes[3], 32)};
}
