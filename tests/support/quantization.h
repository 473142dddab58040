/* Quantization in plain C, for the tests of kernels that read or write bytes. */
#ifndef TESTS_SUPPORT_QUANTIZATION_H
#define TESTS_SUPPORT_QUANTIZATION_H

#include "ops/kernels/quantization.h"
#include "tests/support/kernels.h"

#include <math.h>

/* Signed or not. They span about as much as the numbers from -1 to 1 do. */
static inline rn_quantization test_random_quantization(void)
{
    int32_t lowest = test_random_int(0, 1) ? INT8_MIN : 0;
    return (rn_quantization){(float)test_random_real(0.004, 0.02),
                             lowest + (int32_t)test_random_int(0, UINT8_MAX), lowest};
}

static inline uint8_t *test_random_bytes(size_t count)
{
    uint8_t *bytes = test_guarded(count);
    for (size_t i = 0; i < count; i++) {
        bytes[i] = (uint8_t)test_random_int(0, UINT8_MAX);
    }
    return bytes;
}

static inline int test_round(const rn_quantization *quantization, float steps)
{
    float level = nearbyintf(steps) + (float)quantization->zero_point;
    return (int)fminf(fmaxf(level, (float)quantization->lowest),
                      (float)(quantization->lowest + UINT8_MAX));
}

static inline int test_level(uint8_t byte, bool is_signed)
{
    return is_signed && byte > INT8_MAX ? byte - (UINT8_MAX + 1) : byte;
}

#endif
