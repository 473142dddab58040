/* Integer arithmetic that C leaves out: checked sizes, and division that rounds one way. */
#ifndef RN_BASE_INTEGER_H
#define RN_BASE_INTEGER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define RN_COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* These evaluate an argument twice. */
#define RN_MIN(left, right) ((left) < (right) ? (left) : (right))
#define RN_MAX(left, right) ((left) > (right) ? (left) : (right))

/* Sizes saturate at SIZE_MAX, which no allocation grants, so a chain needs one check at its end. */
static inline size_t rn_size_add(size_t left, size_t right)
{
    size_t sum = 0;
    return __builtin_add_overflow(left, right, &sum) ? SIZE_MAX : sum;
}

static inline size_t rn_size_mul(size_t left, size_t right)
{
    size_t product = 0;
    return __builtin_mul_overflow(left, right, &product) ? SIZE_MAX : product;
}

/* Where a size has 32 bits, a cast would wrap. This saturates, as does a negative count. */
static inline size_t rn_size_of(int64_t count)
{
    return (uint64_t)count < SIZE_MAX ? (size_t)count : SIZE_MAX;
}

/* How many pieces of `piece` it takes to cover `size`. */
static inline size_t rn_size_pieces(size_t size, size_t piece)
{
    return size / piece + (size % piece != 0);
}

static inline size_t rn_size_round_up(size_t size, size_t multiple)
{
    return rn_size_mul(rn_size_pieces(size, multiple), multiple);
}

/* The divisor is not 0, and not -1 when the dividend is INT64_MIN. */
static inline int64_t rn_floor_div(int64_t dividend, int64_t divisor)
{
    bool rounded_up = dividend % divisor != 0 && (dividend < 0) != (divisor < 0);
    return dividend / divisor - rounded_up;
}

static inline int64_t rn_ceil_div(int64_t dividend, int64_t divisor)
{
    bool rounded_down = dividend % divisor != 0 && (dividend < 0) == (divisor < 0);
    return dividend / divisor + rounded_down;
}

static inline int64_t rn_clamp(int64_t value, int64_t low, int64_t high)
{
    return value < low ? low : RN_MIN(value, high);
}

/* Never negative. Neither argument is INT64_MIN. */
static inline int64_t rn_gcd(int64_t left, int64_t right)
{
    while (right != 0) {
        int64_t rest = left % right;
        left = right;
        right = rest;
    }
    return left < 0 ? -left : left;
}

/* `bits != 0`, in a form that vectorizes where no instruction compares 64 bits, as in SSE2. */
static inline bool rn_is_nonzero(uint64_t bits)
{
    return (uint32_t)(bits | bits >> 32) != 0;
}

#endif
