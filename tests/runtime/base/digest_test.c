/* Digests. */
#include "runtime/base/digest.h"
#include "tests/support/harness.h"

#include <limits.h>
#include <stdlib.h>

enum {
    SIZE = 70, /* two blocks and a rest */
    BITS = SIZE * CHAR_BIT,
    DIGEST_BITS = 128,
};

static rn_digest digest_of(const unsigned char *bytes, size_t size)
{
    rn_digest digest = {0};
    rn_digest_add(&digest, bytes, size);
    return digest;
}

static void flip(unsigned char *bytes, int bit)
{
    bytes[bit / CHAR_BIT] ^= 1U << bit % CHAR_BIT;
}

static void each_bit_of_the_bytes_flips_each_of_the_digest_half_the_time(void)
{
    const int trials = 200;

    for (int bit = 0; bit < BITS; bit++) {
        int flips[DIGEST_BITS] = {0};
        for (int trial = 0; trial < trials; trial++) {
            unsigned char bytes[SIZE] = {(unsigned char)trial, (unsigned char)(trial * 7)};
            rn_digest before = digest_of(bytes, SIZE);
            flip(bytes, bit);
            rn_digest after = digest_of(bytes, SIZE);

            for (int i = 0; i < DIGEST_BITS / 2; i++) {
                flips[i] += (int)((before.low ^ after.low) >> i & 1);
                flips[DIGEST_BITS / 2 + i] += (int)((before.high ^ after.high) >> i & 1);
            }
        }

        /* Seven standard deviations. */
        for (int i = 0; i < DIGEST_BITS; i++) {
            REQUIRE(abs(flips[i] - trials / 2) < trials / 4);
        }
    }
}

static int compare_halves(const void *one, const void *other)
{
    uint64_t left = *(const uint64_t *)one;
    uint64_t right = *(const uint64_t *)other;
    return (left > right) - (left < right);
}

static void zeros_of_any_length_and_with_any_two_bits_set_differ_in_both_halves(void)
{
    static uint64_t halves[BITS * BITS];
    unsigned char bytes[SIZE] = {0};
    size_t count = 0;

    for (size_t size = 0; size <= SIZE; size++) {
        halves[count++] = digest_of(bytes, size).low;
    }
    for (int first = 0; first < BITS; first++) {
        for (int second = 0; second < first; second++) {
            flip(bytes, first);
            flip(bytes, second);
            halves[count++] = digest_of(bytes, SIZE).low;
            halves[count++] = digest_of(bytes, SIZE).high;
            flip(bytes, first);
            flip(bytes, second);
        }
    }

    qsort(halves, count, sizeof *halves, compare_halves);
    for (size_t i = 1; i < count; i++) {
        REQUIRE(halves[i] != halves[i - 1]);
    }
}

const test_case test_cases[] = {
    TEST(each_bit_of_the_bytes_flips_each_of_the_digest_half_the_time),
    TEST(zeros_of_any_length_and_with_any_two_bits_set_differ_in_both_halves),
    {0},
};
