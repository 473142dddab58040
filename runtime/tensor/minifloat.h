/* Floating-point formats narrower than f32, described by their field widths. */
#ifndef RN_TENSOR_MINIFLOAT_H
#define RN_TENSOR_MINIFLOAT_H

#include <stdint.h>

/* Laid out as in IEEE 754: the largest exponent holds the infinities and NaNs. */
typedef struct {
    int exponent_bits;
    int mantissa_bits;
} rn_minifloat;

float rn_minifloat_decode(rn_minifloat format, uint32_t bits);

/* Rounds to nearest even, whatever the thread's floating-point mode. */
uint32_t rn_minifloat_encode(rn_minifloat format, double value);

#endif
