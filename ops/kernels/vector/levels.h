/* An rn_levels in registers, for every kernel that reads or writes bytes. */
#ifndef RN_KERNELS_VECTOR_LEVELS_H
#define RN_KERNELS_VECTOR_LEVELS_H

#include "ops/kernels/levels.h"
#include "ops/kernels/simd/simd.h"

/* The numbers count steps from the zero point. */
typedef struct {
    vec scale;
    vec fewest_steps;
    vec most_steps;
    vec_int zero_point;

    /* Flipping the top bit of a signed byte adds 128 to it, so one load does for both types. */
    vec_int flip;
} vec_levels;

VEC_INLINE vec_levels vec_levels_of(const rn_levels *levels)
{
    return (vec_levels){
        .scale = vec_splat(levels->scale),
        .fewest_steps = vec_splat((float)(levels->lowest - levels->zero_point)),
        .most_steps = vec_splat((float)(levels->lowest + UINT8_MAX - levels->zero_point)),
        .zero_point = vec_int_splat((uint32_t)levels->zero_point),
        .flip = vec_int_splat((uint32_t)-levels->lowest),
    };
}

/*
 * The steps are not yet rounded. A reciprocal would be quicker than the division, but can move a
 * number that lies exactly halfway between two levels.
 */
VEC_INLINE vec vec_steps_of(const vec_levels *levels, vec x)
{
    return vec_min(vec_max(vec_div(x, levels->scale), levels->fewest_steps), levels->most_steps);
}

VEC_INLINE vec_int vec_quantize(const vec_levels *levels, vec x)
{
    return vec_int_add(vec_to_int(vec_steps_of(levels, x)), levels->zero_point);
}

VEC_INLINE vec vec_dequantize(const vec_levels *levels, vec_int bytes)
{
    vec above_lowest = vec_to_float(vec_int_xor(bytes, levels->flip));
    return vec_mul(vec_add(above_lowest, levels->fewest_steps), levels->scale);
}

VEC_INLINE void vec_quantize_array(const vec_levels *levels, const float *input, uint8_t *output,
                                   size_t count)
{
    size_t i = 0;
    for (; i + VEC_LANES <= count; i += VEC_LANES) {
        vec_store_bytes(output + i, vec_quantize(levels, vec_load(input + i)));
    }
    if (i < count) {
        vec_store_bytes_up_to(
            output + i, vec_quantize(levels, vec_load_partial(input + i, count - i)), count - i);
    }
}

#endif
