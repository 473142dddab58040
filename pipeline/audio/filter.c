/* Designs a resampler's filter by Kaiser's formulas, and applies it. */
#include "pipeline/audio/filter.h"

#include "loaders/base/try.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* Sums run in this many lanes on every processor, so that all give the same bits. */
    LANES = 32,

    LARGEST_EXACT_TABLE = 1 << 18,

    /* Between so many rows for each frame of the lower rate, a cubic errs by less than a float. */
    INTERPOLATED_ROWS = 128,
    CUBIC_POINTS = 4,

    /* The taps grow with the ratio by which the rate falls. */
    STEEPEST_FALL = 4096,
};

static const struct {
    double passband; /* as a share of the band that the lower rate holds */
    double decibels; /* Kaiser's formulas fall a little short of what they are asked for */
} designs[] = {
    [RESAMPLE_LIVE] = {0.82, 101},
    [RESAMPLE_FINE] = {0.913, 125},
};

rn_resampling rn_resampling_reduced(rn_resampling resampling)
{
    int64_t divisor = resampling.to;
    for (int64_t rest = resampling.from % divisor; rest != 0;) {
        int64_t next = divisor % rest;
        divisor = rest;
        rest = next;
    }

    resampling.method = resampling.from == resampling.to ? RESAMPLE_HOLD : resampling.method;
    resampling.from /= divisor;
    resampling.to /= divisor;
    return resampling;
}

/* The lower rate, as a share of the input's. */
static double bandwidth_of(rn_resampling resampling)
{
    return fmin(1, (double)resampling.to / (double)resampling.from);
}

static int64_t frames_ahead(rn_resampling resampling)
{
    if (resampling.method == RESAMPLE_HOLD || resampling.from == resampling.to) {
        return 0;
    }

    double transition = M_PI * (1 - designs[resampling.method].passband) * bandwidth_of(resampling);
    return (int64_t)ceil((designs[resampling.method].decibels - 7.95) / (2.285 * transition) / 2);
}

int64_t rn_resampling_inputs_for(rn_resampling resampling, int64_t count)
{
    return (count - 1) * resampling.from / resampling.to + frames_ahead(resampling) + 1;
}

/* The modified Bessel function of the first kind and order 0, by its power series. */
static double bessel(double argument)
{
    double sum = 1;
    double term = 1;
    for (int k = 1; term > 1e-12 * sum; k++) {
        term *= argument * argument / (4.0 * k * k);
        sum += term;
    }
    return sum;
}

static void fill_table(rn_resampling resampling, rn_filter *filter)
{
    double cutoff = (1 + designs[resampling.method].passband) / 2 * bandwidth_of(resampling);
    double beta = 0.1102 * (designs[resampling.method].decibels - 8.7);
    double gain = cutoff / bessel(beta);

    /* A cubic takes one row before the frame, and two from its end on. */
    double steps = (double)(filter->rows - (filter->interpolates ? CUBIC_POINTS - 1 : 0));
    double own_tap = (double)(filter->taps - filter->ahead - 1);

    for (size_t row = 0; row < filter->rows; row++) {
        for (size_t tap = 0; tap < filter->taps; tap++) {
            double distance = (double)tap - own_tap - ((double)row - filter->interpolates) / steps;
            double place = distance / (double)filter->ahead;
            double angle = M_PI * cutoff * distance;

            double window = fabs(place) <= 1 ? bessel(beta * sqrt(1 - place * place)) : 0;
            double sinc = angle != 0 ? sin(angle) / angle : 1;
            filter->table[row * filter->taps + tap] = (float)(gain * sinc * window);
        }
    }
}

rn_status rn_filter_design(rn_resampling resampling, rn_filter *filter)
{
    *filter = (rn_filter){.taps = 1, .phases = resampling.to};
    if (resampling.method == RESAMPLE_HOLD) {
        return RN_OK;
    }
    if (resampling.from > STEEPEST_FALL * resampling.to) {
        return STATUS_FAIL(RN_LIMIT, "resampling can lower a rate by at most %d times",
                           STEEPEST_FALL);
    }

    filter->ahead = (size_t)frames_ahead(resampling);
    filter->taps = (2 * filter->ahead / LANES + 1) * LANES;

    size_t few_rows = (size_t)ceil(INTERPOLATED_ROWS * bandwidth_of(resampling)) + CUBIC_POINTS - 1;
    filter->interpolates = resampling.to > (int64_t)few_rows &&
                           resampling.to > (int64_t)(LARGEST_EXACT_TABLE / filter->taps);
    filter->rows = filter->interpolates ? few_rows : (size_t)resampling.to;

    filter->table = calloc(filter->rows * filter->taps, sizeof *filter->table);
    if (!filter->table) {
        return STATUS_FAIL_MEMORY();
    }
    fill_table(resampling, filter);
    return RN_OK;
}

/* Unrolled, the lanes stay in vector registers. */
static inline __attribute__((always_inline)) float dot(const float *weights, const float *inputs,
                                                       size_t taps)
{
    float sums[LANES];
#pragma GCC unroll 32
    for (size_t lane = 0; lane < LANES; lane++) {
        sums[lane] = weights[lane] * inputs[lane];
    }

    for (size_t tap = LANES; tap < taps; tap += LANES) {
#pragma GCC unroll 32
        for (size_t lane = 0; lane < LANES; lane++) {
            sums[lane] += weights[tap + lane] * inputs[tap + lane];
        }
    }

    float quarter[LANES / 4];
    for (size_t lane = 0; lane < LANES / 4; lane++) {
        quarter[lane] = (sums[lane] + sums[lane + LANES / 4]) +
                        (sums[lane + LANES / 2] + sums[lane + 3 * LANES / 4]);
    }
    return ((quarter[0] + quarter[4]) + (quarter[1] + quarter[5])) +
           ((quarter[2] + quarter[6]) + (quarter[3] + quarter[7]));
}

#ifdef __x86_64__
__attribute__((target("avx"))) static float dot_with_avx(const float *weights, const float *inputs,
                                                         size_t taps)
{
    return dot(weights, inputs, taps);
}
#endif

static float apply_row(const rn_filter *filter, size_t row, const float *inputs)
{
    const float *weights = filter->table + row * filter->taps;
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx")) {
        return dot_with_avx(weights, inputs, filter->taps);
    }
#endif
    return dot(weights, inputs, filter->taps);
}

float rn_filter_apply(const rn_filter *filter, const float *inputs, int64_t phase)
{
    if (!filter->interpolates) {
        return apply_row(filter, (size_t)phase, inputs);
    }

    int64_t place = phase * (int64_t)(filter->rows - (CUBIC_POINTS - 1));
    size_t row = (size_t)(place / filter->phases);
    double t = (double)(place % filter->phases) / (double)filter->phases;

    /* Lagrange's weights, for points at -1, 0, 1 and 2. */
    const double weights[CUBIC_POINTS] = {
        -t * (t - 1) * (t - 2) / 6,
        (t + 1) * (t - 1) * (t - 2) / 2,
        -(t + 1) * t * (t - 2) / 2,
        (t + 1) * t * (t - 1) / 6,
    };

    double sum = 0;
    for (size_t i = 0; i < CUBIC_POINTS; i++) {
        sum += weights[i] * apply_row(filter, row + i, inputs);
    }
    return (float)sum;
}
