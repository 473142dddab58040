/* Converting between any two dtypes, in one step or in two. */
#include "runtime/base/integer.h"
#include "runtime/tensor/dtype.h"

#include <float.h>
#include <string.h>

/* Conversions that take two steps go through this many elements at a time. */
enum {
    BLOCK = 256
};

/*
 * An f64 that rounds to any narrow float as `size` itself does. The bits that it has no room for
 * leave a trace in the next one up, so that a number just past a tie is not taken for the tie.
 */
static inline double keep_off_ties(uint64_t size)
{
    const uint64_t dropped = (1U << (64 - DBL_MANT_DIG)) - 1;
    bool is_exact = size >> DBL_MANT_DIG == 0 || (size & dropped) == 0;
    return (double)(is_exact ? size : (size & ~dropped) | (dropped + 1));
}

/*
 * Converts up to a block to f64, on the way to a narrow float, so that only the next step rounds.
 */
static void approach_narrow_float(double *target, const void *source, rn_dtype dtype, size_t count)
{
    if (rn_dtype_is_float(dtype)) {
        rn_convert(target, RN_F64, source, dtype, count);
        return;
    }

    uint64_t whole[BLOCK];
    rn_convert(whole, RN_U64, source, dtype, count);

    bool is_signed = rn_dtype_wide(dtype) == RN_I64;
    for (size_t i = 0; i < count; i++) {
        bool is_negative = is_signed && whole[i] > INT64_MAX;
        target[i] = is_negative ? -keep_off_ties(-whole[i]) : keep_off_ties(whole[i]);
    }
}

static void to_narrow_float(void *target, const rn_dtype_traits *to, const void *source,
                            rn_dtype source_dtype, size_t count, rn_rounding rounding)
{
    for (size_t done = 0; done < count; done += BLOCK) {
        double block[BLOCK];
        size_t length = RN_MIN(count - done, BLOCK);
        approach_narrow_float(block, (const char *)source + done * rn_dtype_size(source_dtype),
                              source_dtype, length);

        if (to->size > 1) {
            to->narrow_double((char *)target + done * to->size, block, length);
            continue;
        }
        for (size_t i = 0; i < length; i++) {
            ((uint8_t *)target)[done + i] =
                (uint8_t)rn_minifloat_encode(*to->format, block[i], rounding);
        }
    }
}

void rn_convert(void *target, rn_dtype target_dtype, const void *source, rn_dtype source_dtype,
                size_t count)
{
    const rn_dtype_traits *from = rn_dtype_traits_of(source_dtype);
    const rn_dtype_traits *to = rn_dtype_traits_of(target_dtype);
    if (count == 0) {
        return;
    }
    if (source_dtype == target_dtype) {
        memcpy(target, source, count * from->size);
        return;
    }
    if (from->number_class == RN_CLASS_NONE || to->number_class == RN_CLASS_NONE) {
        memset(target, 0, count * to->size);
        return;
    }

    rn_convert_fn *direct = rn_direct_conversion(source_dtype, target_dtype);
    if (direct != NULL) {
        direct(target, source, count);
        return;
    }

    if (to->format != NULL && !rn_dtype_is_float(source_dtype)) {
        to_narrow_float(target, to, source, source_dtype, count, (rn_rounding){.saturate = true});
        return;
    }

    rn_dtype between = source_dtype == from->wide ? to->wide : from->wide;
    for (size_t done = 0; done < count; done += BLOCK) {
        uint64_t block[BLOCK];
        size_t length = RN_MIN(count - done, BLOCK);
        rn_convert(block, between, (const char *)source + done * from->size, source_dtype, length);
        rn_convert((char *)target + done * to->size, target_dtype, block, between, length);
    }
}

void rn_convert_rounded(void *target, rn_dtype target_dtype, const void *source,
                        rn_dtype source_dtype, size_t count, rn_rounding rounding)
{
    const rn_dtype_traits *to = rn_dtype_traits_of(target_dtype);
    if (to->format != NULL && to->size == 1 && source_dtype != target_dtype) {
        to_narrow_float(target, to, source, source_dtype, count, rounding);
    } else {
        rn_convert(target, target_dtype, source, source_dtype, count);
    }
}
