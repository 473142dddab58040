/* The resampler's filters, measured with tones, and its counts. */
#include "pipeline/audio/resampler.h"
#include "tests/support/harness.h"

#include <math.h>
#include <string.h>

enum {
    FRAMES = 6000,
    MOST_OUTPUT = 6 * FRAMES + 1,
    ROOM = 300,
    TONES = 9,
};

/* The last pair has too many phases for a table of them all. */
static const int64_t rates[][2] = {
    {44100, 48000}, {48000, 44100}, {48000, 16000}, {16000, 44100}, {96000, 22050},
    {22050, 96000}, {96000, 48000}, {16000, 96000}, {44101, 16000},
};

static const struct {
    rn_resample_method method;
    double passband;
    double decibels;
} qualities[] = {{RESAMPLE_LIVE, 0.82, 97}, {RESAMPLE_FINE, 0.913, 118}};

static float input[FRAMES];
static float output[MOST_OUTPUT];

/* Returns how many frames came. Pieces have up to `longest` frames. */
static size_t resample(rn_resampling resampling, int64_t longest, float *result)
{
    rn_resampler *resampler = NULL;
    REQUIRE_OK(rn_resampler_create(resampling, 1, ROOM, &resampler));

    size_t count = 0;
    for (size_t done = 0; done < FRAMES;) {
        size_t piece = (size_t)test_random_int(0, longest);
        piece = (size_t)fmin((double)piece, (double)rn_resampler_room(resampler));
        piece = piece < FRAMES - done ? piece : FRAMES - done;
        rn_resampler_write(resampler, rn_samples_interleaved(input + done, 1), piece);
        done += piece;

        size_t wanted = (size_t)test_random_int(0, 6 * longest);
        count += rn_resampler_read(resampler, rn_samples_interleaved(result + count, 1), wanted);
    }

    rn_resampler_end(resampler);
    count += rn_resampler_read(resampler, rn_samples_interleaved(result + count, 1), MOST_OUTPUT);
    rn_resampler_free(resampler);
    return count;
}

/* The largest error, away from the ends, when a tone of `hertz` is to come out with this gain. */
static double error_in_decibels(rn_resampling resampling, double hertz, double gain)
{
    for (size_t i = 0; i < FRAMES; i++) {
        input[i] = (float)cos(2 * M_PI * hertz * (double)i / (double)resampling.from);
    }
    size_t count = resample(resampling, ROOM, output);

    double error = 0;
    for (size_t i = count / 4; i < count * 3 / 4; i++) {
        double expected = gain * cos(2 * M_PI * hertz * (double)i / (double)resampling.to);
        error = fmax(error, fabs(output[i] - expected));
    }
    return 20 * log10(error);
}

static void tones_in_the_passband_keep_their_level_and_phase_and_have_no_images(void)
{
    for (size_t i = 0; i < sizeof qualities / sizeof *qualities; i++) {
        for (size_t j = 0; j < sizeof rates / sizeof *rates; j++) {
            rn_resampling resampling = {rates[j][0], rates[j][1], qualities[i].method};
            double edge =
                qualities[i].passband * fmin((double)rates[j][0], (double)rates[j][1]) / 2;

            for (int tone = 0; tone <= TONES; tone++) {
                double error = error_in_decibels(resampling, edge * tone / TONES, 1);
                CU_ASSERT(error < -qualities[i].decibels);
            }
        }
    }
}

static void tones_that_the_lower_rate_cannot_hold_leave_no_alias(void)
{
    for (size_t i = 0; i < sizeof qualities / sizeof *qualities; i++) {
        for (size_t j = 0; j < sizeof rates / sizeof *rates; j++) {
            rn_resampling resampling = {rates[j][0], rates[j][1], qualities[i].method};
            double excess = (double)(rates[j][0] - rates[j][1]) / 2;

            /* A filter is weakest near its edge. */
            for (int tone = 0; tone <= TONES && excess > 0; tone++) {
                double hertz = (double)rates[j][1] / 2 + excess * pow((double)tone / TONES, 3);
                CU_ASSERT(error_in_decibels(resampling, hertz, 0) < -qualities[i].decibels);
            }
        }
    }
}

static void any_pieces_give_the_same_bits_and_the_same_duration(void)
{
    static float again[MOST_OUTPUT];
    for (size_t i = 0; i < FRAMES; i++) {
        input[i] = (float)test_random_real(-1, 1);
    }

    for (rn_resample_method method = RESAMPLE_HOLD; method <= RESAMPLE_FINE; method++) {
        for (size_t j = 0; j < sizeof rates / sizeof *rates; j++) {
            rn_resampling resampling = {rates[j][0], rates[j][1], method};
            size_t count = resample(resampling, ROOM, output);

            double duration = FRAMES * (double)rates[j][1] / (double)rates[j][0];
            CU_ASSERT_EQUAL(count, method == RESAMPLE_HOLD ? ceil(duration) : round(duration));
            REQUIRE(resample(resampling, 2, again) == count);
            CU_ASSERT(memcmp(output, again, count * sizeof *output) == 0);
        }
    }
}

static void a_fall_that_would_take_a_huge_filter_is_refused(void)
{
    rn_resampler *resampler = NULL;
    CHECK_FAILS(rn_resampler_create((rn_resampling){48000, 1, RESAMPLE_FINE}, 1, 1, &resampler),
                RN_LIMIT, "at most 4096 times");
}

const test_case test_cases[] = {
    TEST(tones_in_the_passband_keep_their_level_and_phase_and_have_no_images),
    TEST(tones_that_the_lower_rate_cannot_hold_leave_no_alias),
    TEST(any_pieces_give_the_same_bits_and_the_same_duration),
    TEST(a_fall_that_would_take_a_huge_filter_is_refused),
    {0},
};
