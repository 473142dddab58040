/* Floating-point formats narrower than f32, described by their field widths. */
#ifndef RN_TENSOR_MINIFLOAT_H
#define RN_TENSOR_MINIFLOAT_H

#include <stdbool.h>
#include <stdint.h>

/* Which bit patterns are not numbers. */
typedef enum {
    RN_MINIFLOAT_IEEE,          /* the largest exponent holds the infinities and NaNs */
    RN_MINIFLOAT_FINITE,        /* all ones after the sign is NaN */
    RN_MINIFLOAT_UNSIGNED_ZERO, /* what would be -0 is NaN, and the bias is one more */
    RN_MINIFLOAT_ONLY_NUMBERS,  /* none: too large a number saturates, and NaN becomes 0 */
    RN_MINIFLOAT_POWER,         /* all ones is NaN; there is no sign, mantissa or zero */
} rn_minifloat_kind;

typedef struct {
    int exponent_bits;
    int mantissa_bits;
    rn_minifloat_kind kind;
} rn_minifloat;

/* For RN_MINIFLOAT_POWER only, in which a tie goes up. The other kinds round to nearest even. */
typedef enum {
    RN_ROUND_UP,
    RN_ROUND_DOWN,
    RN_ROUND_NEAREST,
} rn_round_mode;

typedef struct {
    bool saturate; /* what is out of range becomes the nearest number, not infinity or NaN */
    rn_round_mode round_mode;
} rn_rounding;

float rn_minifloat_decode(rn_minifloat format, uint32_t bits);

/* The result does not depend on the thread's floating-point mode. */
uint32_t rn_minifloat_encode(rn_minifloat format, double value, rn_rounding rounding);

#endif
