/* Means and variances, by the kernels for f32 and in plain loops for f64. */
#include "ops/norm/statistics.h"

#include <math.h>

enum {
    SHORT_SUM = 32
};

/* The sum of the distances from `centre`, or of their squares. By halves, so errors grow slowly. */
static double sum_about(const double *input, size_t length, double centre, bool squares)
{
    if (length > SHORT_SUM) {
        size_t half = length / 2;
        return sum_about(input, half, centre, squares) +
               sum_about(input + half, length - half, centre, squares);
    }

    double sum = 0;
    for (size_t i = 0; i < length; i++) {
        double distance = input[i] - centre;
        sum += squares ? distance * distance : distance;
    }
    return sum;
}

static rn_statistics measure_f64(const double *input, size_t length, bool is_centred)
{
    double mean = is_centred ? sum_about(input, length, 0, false) / (double)length : 0;
    return (rn_statistics){mean, sum_about(input, length, mean, true) / (double)length};
}

rn_statistics rn_stretch_measure(rn_stretch stretch, bool is_centred)
{
    if (stretch.length == 0) {
        return (rn_statistics){NAN, NAN};
    }
    if (stretch.input->dtype == RN_F64) {
        const double *input = stretch.input->data;
        return measure_f64(input + stretch.first, stretch.length, is_centred);
    }

    const float *input = (const float *)stretch.input->data + stretch.first;
    if (!is_centred) {
        return (rn_statistics){0, stretch.kernels->norm->mean_square(input, stretch.length)};
    }

    rn_moments moments;
    stretch.kernels->norm->moments(input, stretch.length, 1, &moments);
    return (rn_statistics){moments.mean, moments.variance};
}

void rn_stretches_measure(rn_stretch stretch, size_t count, bool is_centred, rn_statistics *results)
{
    if (!is_centred || stretch.length == 0 || stretch.input->dtype != RN_F32) {
        for (size_t i = 0; i < count; i++, stretch.first += stretch.length) {
            results[i] = rn_stretch_measure(stretch, is_centred);
        }
        return;
    }

    rn_moments moments[RN_MOST_MEASURED_ROWS];
    const float *input = (const float *)stretch.input->data + stretch.first;
    stretch.kernels->norm->moments(input, stretch.length, count, moments);
    for (size_t i = 0; i < count; i++) {
        results[i] = (rn_statistics){moments[i].mean, moments[i].variance};
    }
}

void rn_stretch_remap(rn_stretch stretch, double mean, double factor, double bias,
                      const rn_tensor *output)
{
    if (stretch.input->dtype == RN_F32) {
        rn_affine map = {(float)mean, (float)factor, (float)bias};
        stretch.kernels->norm->affine(map, (const float *)stretch.input->data + stretch.first,
                                      (float *)output->data + stretch.first, stretch.length);
        return;
    }

    const double *input = stretch.input->data;
    for (size_t i = stretch.first; i < stretch.first + stretch.length; i++) {
        ((double *)output->data)[i] = (input[i] - mean) * factor + bias;
    }
}
