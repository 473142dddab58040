/* Reductions in plain loops. */
#include "ops/reduce/plain.h"

#include "runtime/tensor/wide.h"

#include <math.h>

/* log(e^first + e^second). */
static double add_logarithms(double first, double second)
{
    if (first == second) {
        return first + M_LN2;
    }
    return fmax(first, second) + log1p(exp(-fabs(first - second)));
}

double rn_reduce_join(const rn_reduction *reduction, double first, double second)
{
    if (reduction->is_product) {
        return first * second;
    }

    switch (reduction->fold) {
    case RN_FOLD_MIN:
        return isnan(first) ? first : RN_MIN(first, second);
    case RN_FOLD_MAX:
        return isnan(first) ? first : RN_MAX(first, second);
    case RN_FOLD_LOG_SUM_EXP:
        return add_logarithms(first, second);
    default:
        return first + second;
    }
}

static double fold_of_nothing(const rn_reduction *reduction)
{
    switch (reduction->fold) {
    case RN_FOLD_MIN:
        return INFINITY;
    case RN_FOLD_MAX:
    case RN_FOLD_LOG_SUM_EXP:
        return -INFINITY;
    default:
        return reduction->is_product ? 1 : 0;
    }
}

double rn_reduce_real(const rn_reduction *reduction, rn_sequence sequence)
{
    rn_fold_kind kind = reduction->fold;
    double fold = fold_of_nothing(reduction);

    for (size_t i = 0; i < sequence.length; i++) {
        double x = rn_wide_get(sequence.tensor, sequence.first + i * sequence.stride);
        x = kind == RN_FOLD_SUM_ABS ? fabs(x) : x;
        x = kind == RN_FOLD_SUM_SQUARES ? x * x : x;
        fold = rn_reduce_join(reduction, fold, x);
    }
    return fold;
}

void rn_reduce_finish_reals(const rn_reduction *reduction, double *folds, size_t count,
                            size_t length)
{
    for (size_t i = 0; i < count && reduction->finish != RN_FINISH_NONE; i++) {
        if (reduction->finish == RN_FINISH_MEAN) {
            folds[i] /= (double)length;
        } else {
            folds[i] = reduction->finish == RN_FINISH_SQRT ? sqrt(folds[i]) : log(folds[i]);
        }
    }
}

bool rn_reduce_is_whole(const rn_reduction *reduction)
{
    return reduction->fold != RN_FOLD_LOG_SUM_EXP &&
           (reduction->finish == RN_FINISH_NONE || reduction->finish == RN_FINISH_MEAN);
}

/* The largest value of an integer dtype or of bool, widened. */
static uint64_t largest_of(rn_dtype dtype)
{
    const rn_dtype_traits *traits = rn_dtype_traits_of(dtype);
    if (traits->number_class == RN_CLASS_BOOL) {
        return 1;
    }

    size_t unused_bits = (sizeof(uint64_t) - traits->size) * CHAR_BIT;
    return UINT64_MAX >> (unused_bits + (traits->number_class == RN_CLASS_SIGNED));
}

static uint64_t whole_extreme(rn_sequence sequence, rn_dtype dtype, bool wants_max)
{
    const uint64_t *elements = (const uint64_t *)sequence.tensor->data + sequence.first;
    bool is_signed = rn_dtype_traits_of(dtype)->number_class == RN_CLASS_SIGNED;
    uint64_t smallest = is_signed ? ~largest_of(dtype) : 0;

    /* With the sign bit flipped, signed numbers are in the order of unsigned ones. */
    uint64_t flip = is_signed ? (uint64_t)INT64_MIN : 0;
    uint64_t extreme = (wants_max ? smallest : largest_of(dtype)) ^ flip;
    for (size_t i = 0; i < sequence.length; i++) {
        uint64_t key = elements[i * sequence.stride] ^ flip;
        extreme = wants_max ? RN_MAX(extreme, key) : RN_MIN(extreme, key);
    }
    return extreme ^ flip;
}

uint64_t rn_reduce_whole(const rn_reduction *reduction, rn_sequence sequence, rn_dtype dtype)
{
    rn_fold_kind kind = reduction->fold;
    if (kind == RN_FOLD_MIN || kind == RN_FOLD_MAX) {
        return whole_extreme(sequence, dtype, kind == RN_FOLD_MAX);
    }

    const uint64_t *elements = (const uint64_t *)sequence.tensor->data + sequence.first;
    bool is_signed = sequence.tensor->dtype == RN_I64;

    uint64_t fold = reduction->is_product ? 1 : 0;
    for (size_t i = 0; i < sequence.length; i++) {
        uint64_t x = elements[i * sequence.stride];
        x = kind == RN_FOLD_SUM_ABS && is_signed && (int64_t)x < 0 ? 0 - x : x;
        x = kind == RN_FOLD_SUM_SQUARES ? x * x : x;
        fold = reduction->is_product ? fold * x : fold + x;
    }

    if (reduction->finish != RN_FINISH_MEAN || sequence.length == 0) {
        return fold;
    }
    return is_signed ? (uint64_t)((int64_t)fold / (int64_t)sequence.length)
                     : fold / sequence.length;
}
