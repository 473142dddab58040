/*
 * The second method of Wu, Lin and Weng (2004): minimizes p'Qp over probabilities p, a coordinate
 * at a time. It stops where LIBSVM does, since the results that users know come from there.
 */
#include "ops/ml/coupling.h"

#include "runtime/base/integer.h"

#include <math.h>

enum {
    FEWEST_SWEEPS_ALLOWED = 100
};

static const double tolerance = 0.005;

static void fill_form(const double *pairwise, size_t count, double *form)
{
    for (size_t i = 0; i < count; i++) {
        double diagonal = 0;
        for (size_t j = 0; j < count; j++) {
            if (j != i) {
                diagonal += pairwise[j * count + i] * pairwise[j * count + i];
                form[i * count + j] = -pairwise[j * count + i] * pairwise[i * count + j];
            }
        }
        form[i * count + i] = diagonal;
    }
}

/* Sets `gradient` to Qp, and returns p'Qp. */
static double apply_form(const double *form, const double *probabilities, size_t count,
                         double *gradient)
{
    double value = 0;
    for (size_t i = 0; i < count; i++) {
        gradient[i] = 0;
        for (size_t j = 0; j < count; j++) {
            gradient[i] += form[i * count + j] * probabilities[j];
        }
        value += probabilities[i] * gradient[i];
    }
    return value;
}

/* At the minimum, all of the gradient's elements equal the value. */
static bool is_minimal(const double *gradient, double value, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (fabs(gradient[i] - value) >= tolerance / (double)count) {
            return false;
        }
    }
    return true;
}

void rn_couple_probabilities(const double *pairwise, size_t count, double *workspace,
                             double *probabilities)
{
    double *form = workspace;
    double *gradient = workspace + count * count;
    fill_form(pairwise, count, form);
    for (size_t i = 0; i < count; i++) {
        probabilities[i] = 1 / (double)count;
    }

    for (size_t sweep = 0; sweep < RN_MAX(count, FEWEST_SWEEPS_ALLOWED); sweep++) {
        double value = apply_form(form, probabilities, count, gradient);
        if (is_minimal(gradient, value, count)) {
            return;
        }

        for (size_t i = 0; i < count; i++) {
            const double *row = form + i * count;
            double step = (value - gradient[i]) / row[i];
            double scale = 1 / (1 + step);

            value = (value + step * (step * row[i] + 2 * gradient[i])) * scale * scale;
            probabilities[i] += step;
            for (size_t j = 0; j < count; j++) {
                gradient[j] = (gradient[j] + step * row[j]) * scale;
                probabilities[j] *= scale;
            }
        }
    }
}
