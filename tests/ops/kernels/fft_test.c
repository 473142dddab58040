/* The FFT against the sum that defines the transform. */
#include "ops/kernels/fft.h"
#include "tests/support/kernels.h"

#include <math.h>
#include <string.h>

static rn_complex naive_bin(const double *signal, size_t length, bool is_real, size_t bin)
{
    rn_complex sum = {0.0, 0.0};
    for (size_t i = 0; i < length; i++) {
        double angle = -2.0 * M_PI * (double)(i * bin % length) / (double)length;
        double real = signal[is_real ? i : 2 * i];
        double imaginary = is_real ? 0.0 : signal[2 * i + 1];
        sum.real += real * cos(angle) - imaginary * sin(angle);
        sum.imaginary += real * sin(angle) + imaginary * cos(angle);
    }
    return sum;
}

static void check_length(size_t length, bool is_real)
{
    rn_arena arena = {0};
    const rn_fft *fft = rn_fft_create(&arena, length, is_real);
    REQUIRE(fft != NULL);

    size_t count = is_real ? length : 2 * length;
    double *signal = test_guarded(count * sizeof(double));
    for (size_t i = 0; i < count; i++) {
        signal[i] = test_random_real(-1.0, 1.0);
    }

    rn_complex *data = test_guarded(rn_fft_capacity(fft) * sizeof(rn_complex));
    memcpy(data, signal, count * sizeof(double));
    rn_fft_forward(fft, data);

    double tolerance = 1e-14 * (double)length;
    for (size_t bin = 0; bin < length; bin += 1 + length / 300) {
        rn_complex expected = naive_bin(signal, length, is_real, bin);
        REQUIRE(test_is_close(data[bin].real, expected.real, tolerance));
        REQUIRE(test_is_close(data[bin].imaginary, expected.imaginary, tolerance));
    }

    test_release_guarded();
    rn_arena_release(&arena);
}

static void every_short_length_matches_the_definition(void)
{
    for (size_t length = 1; length <= 130; length++) {
        check_length(length, false);
        check_length(length, true);
    }
}

static void long_smooth_and_prime_lengths_match_the_definition(void)
{
    static const size_t lengths[] = {400, 441, 512, 961, 1009, 2018, 2310, 4096};
    for (size_t i = 0; i < sizeof lengths / sizeof lengths[0]; i++) {
        check_length(lengths[i], false);
        check_length(lengths[i], true);
    }
}

const test_case test_cases[] = {
    TEST(every_short_length_matches_the_definition),
    TEST(long_smooth_and_prime_lengths_match_the_definition),
    {0},
};
