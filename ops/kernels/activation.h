/* Activation functions, on their own or as the last step of another kernel. */
#ifndef RN_KERNELS_ACTIVATION_H
#define RN_KERNELS_ACTIVATION_H

#include "ops/kernels/kernels.h"

#include <stdbool.h>

typedef enum rn_activation_kind {
    RN_ACTIVATION_NONE = 0,
    RN_ACTIVATION_RELU,
    RN_ACTIVATION_CLIP,       /* min(max(x, alpha), beta) */
    RN_ACTIVATION_LEAKY_RELU, /* x < 0 ? alpha x : x */
    RN_ACTIVATION_SIGMOID,
    RN_ACTIVATION_TANH,
    RN_ACTIVATION_HARD_SIGMOID, /* alpha x + beta, clipped to [0, 1] */
    RN_ACTIVATION_HARD_SWISH,   /* x hard_sigmoid(x); ONNX's HardSwish has alpha 1/6, beta 1/2 */
    RN_ACTIVATION_SILU,         /* x sigmoid(alpha x); the usual one has alpha 1 */
    RN_ACTIVATION_GELU_ERF,
    RN_ACTIVATION_GELU_TANH,
} rn_activation_kind;

/* All zeros is the identity. Every kind passes NaN on. */
typedef struct rn_activation {
    rn_activation_kind kind;
    float alpha;
    float beta;
} rn_activation;

/* Whether a kernel has the registers to apply it beside its sums. */
static inline bool rn_activation_is_light(rn_activation_kind kind)
{
    return kind == RN_ACTIVATION_NONE || kind == RN_ACTIVATION_RELU || kind == RN_ACTIVATION_CLIP ||
           kind == RN_ACTIVATION_HARD_SWISH;
}

/* The output may be the input itself, but may not overlap it otherwise. */
struct rn_activation_kernels {
    void (*apply)(const rn_activation *activation, const float *input, float *output, size_t count);

    /* The functions of simd/functions.h that are not activations, over an array. */
    void (*exp)(const float *input, float *output, size_t count);
    void (*log)(const float *input, float *output, size_t count);
    void (*erf)(const float *input, float *output, size_t count);
};

#endif
