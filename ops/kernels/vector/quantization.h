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

/*
 * The steps are not yet rounded. A reciprocal would be quicker than the division, but can move a
 * number that lies exactly halfway between two levels.
 */
VEC_INLINE vec vec_steps_of(const vec_quantization *quantization, vec x)
{
    return vec_min(vec_max(vec_div(x, quantization->scale), quantization->fewest_steps),
                   quantization->most_steps);
}

VEC_INLINE vec_int vec_quantize(const vec_quantization *quantization, vec x)
{
    return vec_int_add(vec_to_int(vec_steps_of(quantization, x)), quantization->zero_point);
}

VEC_INLINE vec vec_dequantize(const vec_quantization *quantization, vec_int bytes)
{
    vec above_lowest = vec_to_float(vec_int_xor(bytes, quantization->flip));
    return vec_mul(vec_add(above_lowest, quantization->fewest_steps), quantization->scale);
}

VEC_INLINE void vec_quantize_array(const vec_quantization *quantization, const float *input,
                                   uint8_t *output, size_t count)
{
    size_t i = 0;
    for (; i + VEC_LANES <= count; i += VEC_LANES) {
        vec_store_bytes(output + i, vec_quantize(quantization, vec_load(input + i)));
    }
    if (i < count) {
        vec_store_bytes_up_to(output + i,
                              vec_quantize(quantization, vec_load_partial(input + i, count - i)),
                              count - i);
    }
}

#endif
