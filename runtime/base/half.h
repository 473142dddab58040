/* The value of a float16. */
#ifndef RN_BASE_HALF_H
#define RN_BASE_HALF_H

#include <stdint.h>
#include <string.h>

/* Exact in any floating-point mode, since no float32 on the way is a denormal. */
static inline float rn_half_value(uint16_t half)
{
    const uint32_t exponent_bits = 0x7c00;
    uint32_t magnitude = half & 0x7fff;
    float value = (float)magnitude * 0x1p-24f;

    if ((magnitude & exponent_bits) != 0) {
        uint32_t added_bias = magnitude >= exponent_bits ? 255 - 31 : 127 - 15;
        uint32_t bits = (magnitude << 13) + (added_bias << 23);
        memcpy(&value, &bits, sizeof value);
    }
    return half > magnitude ? -value : value;
}

#endif
