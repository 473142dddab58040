/* An rn_quantization in registers, for every kernel that reads or writes bytes. */
#ifndef RN_VECTOR_QUANTIZATION_H
#define RN_VECTOR_QUANTIZATION_H

#include "ops/kernels/quantization.h"
#include "ops/kernels/simd/simd.h"

/* The numbers count steps from the zero point. */
typedef struct {
    vec scale;
    vec fewest_steps;
    vec most_steps;
    vec_int zero_point;

    /* Flipping the top bit of a signed byte adds 128 to it, so one load does for both types. */
    vec_int flip;
} vec_quantization;

VEC_INLINE vec_quantization vec_quantization_of(const rn_quantization *quantization)
{
    return (vec_quantization){
        .scale = vec_splat(quantization->scale),
        .fewest_steps = vec_splat((float)(quantization->lowest - quantization->zero_point)),
        .most_steps =
            vec_splat((float)(quantization->lowest + UINT8_MAX - quantization->zero_point)),
        .zero_point = vec_int_splat((uint32_t)quantization->zero_point),
        .flip = vec_int_splat((uint32_t)-quantization->lowest),
    };
}

/* NaN becomes the fewest. */
VEC_INLINE vec vec_clamp_steps(const vec_quantization *quantization, vec steps)
{
    return vec_min(vec_max(steps, quantization->fewest_steps), quantization->most_steps);
}

/*
 * The steps are not yet rounded. A reciprocal would be quicker than the division, but can move a
 * number that lies exactly halfway between two levels.
 */
VEC_INLINE vec vec_steps_of(const vec_quantization *quantization, vec x)
{
    return vec_clamp_steps(quantization, vec_div(x, quantization->scale));
}

VEC_INLINE vec_int vec_level_of(const vec_quantization *quantization, vec steps)
{
    return vec_int_add(vec_to_int(steps), quantization->zero_point);
}

VEC_INLINE vec_int vec_quantize(const vec_quantization *quantization, vec x)
{
    return vec_level_of(quantization, vec_steps_of(quantization, x));
}

VEC_INLINE vec vec_dequantize(const vec_quantization *quantization, vec_int bytes)
{
    vec above_lowest = vec_to_float(vec_int_xor(bytes, quantization->flip));
    return vec_mul(vec_add(above_lowest, quantization->fewest_steps), quantization->scale);
}

#endif
