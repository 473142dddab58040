/* The activations that a kernel applies to its sums while they are in registers. */
#ifndef RN_KERNELS_VECTOR_LIGHT_ACTIVATION_H
#define RN_KERNELS_VECTOR_LIGHT_ACTIVATION_H

#include "ops/kernels/activation.h"
#include "ops/kernels/simd/simd.h"

VEC_INLINE vec vec_hard_sigmoid(vec x, vec alpha, vec beta)
{
    return vec_clamp(vec_fma(x, alpha, beta), vec_zero(), vec_splat(1.0f));
}

/* `count` is a constant. An activation that is not light leaves the sums as they are. */
VEC_INLINE void vec_activate_lightly(const rn_activation *activation, vec *sums, size_t count)
{
    if (activation->kind == RN_ACTIVATION_RELU) {
        VEC_UNROLL
        for (size_t i = 0; i < count; i++) {
            sums[i] = vec_max(vec_zero(), sums[i]);
        }
    } else if (activation->kind == RN_ACTIVATION_CLIP) {
        VEC_UNROLL
        for (size_t i = 0; i < count; i++) {
            sums[i] = vec_clamp(sums[i], vec_splat(activation->alpha), vec_splat(activation->beta));
        }
    } else if (activation->kind == RN_ACTIVATION_HARD_SWISH) {
        VEC_UNROLL
        for (size_t i = 0; i < count; i++) {
            sums[i] = vec_mul(sums[i], vec_hard_sigmoid(sums[i], vec_splat(activation->alpha),
                                                        vec_splat(activation->beta)));
        }
    }
}

#endif
