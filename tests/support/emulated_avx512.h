/* Compiles the AVX-512 vector layer for AVX2: SIMDe's intrinsics, and those that it lacks. */
#ifndef TESTS_SUPPORT_EMULATED_AVX512_H
#define TESTS_SUPPORT_EMULATED_AVX512_H

#include "runtime/base/half.h"

#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>
#include <string.h>

enum {
    EMULATED_LANES = 16,
};

/* Like the instruction, these two do not touch the memory of lanes that the mask leaves out. */
static inline __m512 emulated_maskz_loadu_ps(__mmask16 mask, const void *source)
{
    float lanes[EMULATED_LANES] = {0};
    for (size_t i = 0; i < EMULATED_LANES; i++) {
        if (mask >> i & 1) {
            memcpy(&lanes[i], (const char *)source + i * sizeof(float), sizeof(float));
        }
    }
    return _mm512_loadu_ps(lanes);
}

static inline void emulated_mask_storeu_ps(float *target, __mmask16 mask, __m512 value)
{
    for (size_t i = 0; i < EMULATED_LANES; i++) {
        if (mask >> i & 1) {
            target[i] = value[i];
        }
    }
}

static inline __m512 emulated_cvtepi32_ps(__m512i x)
{
    return __builtin_convertvector((__v16si)x, __m512);
}

static inline __m512i emulated_cvttps_epi32(__m512 x)
{
    return (__m512i) __builtin_convertvector(x, __v16si);
}

static inline __m512i emulated_cvtps_epi32(__m512 x)
{
    return emulated_cvttps_epi32(_mm512_roundscale_ps(x, _MM_FROUND_TO_NEAREST_INT));
}

static inline __m512i emulated_cvtepu8_epi32(__m128i bytes)
{
    return (__m512i) __builtin_convertvector((__v16qu)bytes, __v16si);
}

static inline __m128i emulated_cvtepi32_epi8(__m512i x)
{
    return (__m128i) __builtin_convertvector((__v16su)x, __v16qu);
}

static inline __m512i emulated_srai_epi32(__m512i x, int bits)
{
    return (__m512i)((__v16si)x >> bits);
}

static inline __m512i emulated_cvtepu8_epi16(__m256i bytes)
{
    return (__m512i) __builtin_convertvector((__v32qu)bytes, __v32hi);
}

static inline __m512 emulated_cvtph_ps(__m256i halves)
{
    __m512 floats = _mm512_setzero_ps();
    for (size_t i = 0; i < EMULATED_LANES; i++) {
        floats[i] = rn_half_value(((__v16hu)halves)[i]);
    }
    return floats;
}

#undef _mm512_cvtph_ps
#define _mm512_cvtph_ps emulated_cvtph_ps
#define _mm512_cvttps_epi32 emulated_cvttps_epi32
#define _mm512_cvtps_epi32 emulated_cvtps_epi32
#define _mm512_srai_epi32 emulated_srai_epi32
#define _mm512_cvtepu8_epi16 emulated_cvtepu8_epi16
#define _mm512_cvtepu8_epi32 emulated_cvtepu8_epi32
#define _mm512_cvtepi32_epi8 emulated_cvtepi32_epi8
#define _mm512_maskz_loadu_ps emulated_maskz_loadu_ps
#define _mm512_mask_storeu_ps emulated_mask_storeu_ps
#define _mm512_cvtepi32_ps emulated_cvtepi32_ps
#define _mm512_shuffle_f32x4 simde_mm512_shuffle_f32x4

/* SIMDe 0.7.4 gives this one the parameters of its masked form. */
#undef _mm512_madd_epi16
#define _mm512_madd_epi16 simde_mm512_madd_epi16

/* Tiles of emulated instructions would take minutes to compile if they were unrolled. */
#undef VEC_INLINE
#undef VEC_UNROLL
#define VEC_INLINE static inline
#define VEC_UNROLL

#include "ops/kernels/simd/avx512.h"

#endif
