/*
 * The vector layer, as the files of ops/kernels/vector/ see it. The build compiles each of them
 * once per instruction set. scalar.h states what every operation means.
 *
 * A kernel never assumes the value of VEC_LANES, and handles a tail with the same operations as
 * its main loop, through partial loads and stores, so that a result's bits do not depend on where
 * it stands in an array.
 */
#ifndef RN_KERNELS_SIMD_SIMD_H
#define RN_KERNELS_SIMD_SIMD_H

#include "ops/kernels/kernels.h"
#include "runtime/base/integer.h"

#include <string.h>

/* For functions whose arguments must become constants, such as tile sizes and callbacks. */
#define VEC_INLINE static inline __attribute__((always_inline))

/* Unrolls a loop of constant length completely, so that the arrays it indexes stay in registers. */
#ifdef __clang__
#define VEC_UNROLL _Pragma("clang loop unroll(full)")
#else
#define VEC_UNROLL _Pragma("GCC unroll 32")
#endif

#include RN_SIMD_HEADER

/* RN_IN_TABLE(rn_name) is rn_name_avx2, or the like. */
#define RN_JOIN_NOW(name, table) name##_##table
#define RN_JOIN(name, table) RN_JOIN_NOW(name, table)
#define RN_IN_TABLE(name) RN_JOIN(name, RN_TABLE)

/* Names a family's part of the table being compiled. */
#define RN_KERNELS(name) const struct rn_##name##_kernels RN_IN_TABLE(rn_##name##_kernels)

#define RN_DECLARE_KERNELS(name) extern RN_KERNELS(name);
RN_KERNEL_FAMILIES(RN_DECLARE_KERNELS)

/* Whole or partial, for code that is written once for both. `count` may exceed VEC_LANES. */
VEC_INLINE vec vec_load_up_to(const float *source, size_t count)
{
    return count >= VEC_LANES ? vec_load(source) : vec_load_partial(source, count);
}

VEC_INLINE void vec_store_up_to(float *target, vec value, size_t count)
{
    if (count >= VEC_LANES) {
        vec_store(target, value);
    } else {
        vec_store_partial(target, value, count);
    }
}

/* For fewer than VEC_LANES. Beside vec_store_partial it is more code, but on some processors
 * several times as fast. */
VEC_INLINE void vec_store_piecewise(float *target, vec value, size_t count)
{
    float lanes[VEC_LANES];
    vec_store(lanes, value);

    size_t done = 0;
    VEC_UNROLL
    for (size_t piece = VEC_LANES / 2; piece > 0; piece /= 2) {
        if ((count & piece) != 0) {
            memcpy(target + done, lanes + done, piece * sizeof(float));
            done += piece;
        }
    }
}

/* Like vec_load_partial, but the other lanes hold `filler`. */
VEC_INLINE vec vec_load_filled(const float *source, size_t count, vec filler)
{
    return vec_select(vec_first_lanes(count), vec_load_partial(source, count), filler);
}

/* NaN stays NaN, and `high` wins if the bounds cross. */
VEC_INLINE vec vec_clamp(vec x, vec low, vec high)
{
    return vec_min(high, vec_max(low, x));
}

/* These pass on a NaN from either side. */
VEC_INLINE vec vec_min_or_nan(vec left, vec right)
{
    return vec_select(vec_is_nan(left), left, vec_min(left, right));
}

VEC_INLINE vec vec_max_or_nan(vec left, vec right)
{
    return vec_select(vec_is_nan(left), left, vec_max(left, right));
}

/* Floats of this size have no fraction, so the low bits of a sum with it hold a biased exponent. */
#define VEC_EXPONENT_ROUNDER (0x1.8p23f + 127.0f)

/* 2 to the power of a whole number from -126 to 127. -127 gives zero. */
VEC_INLINE vec vec_pow2(vec n)
{
    return vec_exponent_from_bits(vec_add(n, vec_splat(VEC_EXPONENT_ROUNDER)));
}

VEC_INLINE vec_int vec_int_load(const void *source)
{
    return vec_as_int(vec_load(source));
}

VEC_INLINE void vec_int_store(void *target, vec_int x)
{
    memcpy(target, &x, sizeof x);
}

/* Every lane gets the 32 bits at `source`, which needs no alignment. */
VEC_INLINE vec_int vec_int_load_splat(const void *source)
{
    uint32_t word = 0;
    memcpy(&word, source, sizeof word);
    return vec_int_splat(word);
}

VEC_INLINE vec vec_load_halves_up_to(const uint16_t *source, size_t count)
{
    if (count >= VEC_LANES) {
        return vec_load_halves(source);
    }

    uint16_t halves[VEC_LANES] = {0};
    memcpy(halves, source, count * sizeof *source);
    return vec_load_halves(halves);
}

VEC_INLINE vec_int vec_load_bytes_up_to(const uint8_t *source, size_t count)
{
    if (count >= VEC_LANES) {
        return vec_load_bytes(source);
    }

    uint8_t bytes[VEC_LANES] = {0};
    for (size_t i = 0; i < count; i++) {
        bytes[i] = source[i];
    }
    return vec_load_bytes(bytes);
}

VEC_INLINE void vec_store_bytes_up_to(uint8_t *target, vec_int x, size_t count)
{
    if (count >= VEC_LANES) {
        vec_store_bytes(target, x);
        return;
    }

    uint8_t bytes[VEC_LANES] = {0};
    vec_store_bytes(bytes, x);
    for (size_t i = 0; i < count; i++) {
        target[i] = bytes[i];
    }
}

enum {
    VEC_EVEN_BYTES = 0x00ff00ff
};

/* Each short becomes the number that its low byte holds. */
VEC_INLINE vec_int vec_low_bytes(vec_int x, bool is_signed)
{
    return is_signed ? vec_high_bytes(vec_int_shift_left(x, 8), true)
                     : vec_int_and(x, vec_int_splat(VEC_EVEN_BYTES));
}

/* vec_dot for any bytes at all. */
VEC_INLINE vec_int vec_dot_exact(vec_int sums, vec_int unsigned_bytes, vec_int signed_bytes)
{
    if (!VEC_DOT_SATURATES) {
        return vec_dot(sums, unsigned_bytes, signed_bytes);
    }

    sums = vec_dot_shorts(sums, vec_low_bytes(unsigned_bytes, false),
                          vec_low_bytes(signed_bytes, true));
    return vec_dot_shorts(sums, vec_high_bytes(unsigned_bytes, false),
                          vec_high_bytes(signed_bytes, true));
}

/*
 * vec_dot for unsigned bytes below 16 and signed ones above -128. It adds to a *tally*, which
 * starts as zeros and takes VEC_TALLY_DOTS of them at most. vec_tally_sums then gives each lane's
 * sum. A table whose vec_dot saturates has its own two, which keep a tally in 16-bit halves.
 */
#if VEC_DOT_SATURATES

#define VEC_TALLY_DOTS 8

#else

#define VEC_TALLY_DOTS SIZE_MAX

VEC_INLINE vec_int vec_dot_nibbles(vec_int tally, vec_int nibbles, vec_int signed_bytes)
{
    return vec_dot(tally, nibbles, signed_bytes);
}

VEC_INLINE vec_int vec_tally_sums(vec_int tally)
{
    return tally;
}

#endif

#endif
