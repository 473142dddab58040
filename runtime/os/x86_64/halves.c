/* Converting between float16 and float32 with F16C. */
#include "runtime/os/halves.h"

#include "runtime/os/cpu.h"

#include <immintrin.h>
#include <stdint.h>

enum {
    LANES = 8
};

static size_t convertible(size_t count)
{
    return (rn_cpu_features() & RN_CPU_AVX2) != 0 ? count - count % LANES : 0;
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
