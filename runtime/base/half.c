/* Converting between float16 and float32 by the processor's own instructions. */
#include "runtime/base/half.h"

#include <stdint.h>

enum {
    LANES = 8
};

#if defined(__x86_64__)

#include <immintrin.h>

/* Every processor with AVX2 has F16C, which not every compiler can ask for by name. */
static size_t convertible(size_t count)
{
    return __builtin_cpu_supports("avx2") ? count - count % LANES : 0;
}

__attribute__((target("f16c"))) static void widen(char *floats, const char *halves, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        __m128i part = _mm_loadu_si128((const void *)(halves + i * sizeof(uint16_t)));
        _mm256_storeu_ps((void *)(floats + i * sizeof(float)), _mm256_cvtph_ps(part));
    }
}

__attribute__((target("f16c"))) static void narrow(char *halves, const char *floats, size_t count)
{
    for (size_t i = 0; i < count; i += LANES) {
        __m256 part = _mm256_loadu_ps((const void *)(floats + i * sizeof(float)));
        _mm_storeu_si128((void *)(halves + i * sizeof(uint16_t)),
                         _mm256_cvtps_ph(part, _MM_FROUND_TO_NEAREST_INT));
    }
}

#else

#include <string.h>

/* AArch64 always has the instructions, and the compiler uses them for this type. */
static size_t convertible(size_t count)
{
    return count - count % LANES;
}

static void widen(char *floats, const char *halves, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        __fp16 half;
        memcpy(&half, halves + i * sizeof half, sizeof half);
        memcpy(floats + i * sizeof(float), &(float){half}, sizeof(float));
    }
}

static void narrow(char *halves, const char *floats, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        float value;
        memcpy(&value, floats + i * sizeof value, sizeof value);
        memcpy(halves + i * sizeof(__fp16), &(__fp16){value}, sizeof(__fp16));
    }
}

#endif

size_t rn_half_widen(void *floats, const void *halves, size_t count)
{
    count = convertible(count);
    if (count > 0) {
        widen(floats, halves, count);
    }
    return count;
}

size_t rn_half_narrow(void *halves, const void *floats, size_t count)
{
    count = convertible(count);
    if (count > 0) {
        narrow(halves, floats, count);
    }
    return count;
}
