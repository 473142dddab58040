/* Activations and elementary functions over arrays. */
#include "ops/kernels/activation.h"

#include "ops/kernels/simd/functions.h"
#include "ops/kernels/vector/light_activation.h"

typedef struct {
    vec alpha;
    vec beta;
} constants;

typedef vec function(vec x, constants with);

VEC_INLINE vec identity(vec x, constants with)
{
    (void)with;
    return x;
}

VEC_INLINE vec relu(vec x, constants with)
{
    (void)with;
    return vec_max(vec_zero(), x);
}

VEC_INLINE vec clip(vec x, constants with)
{
    return vec_clamp(x, with.alpha, with.beta);
}

VEC_INLINE vec leaky_relu(vec x, constants with)
{
    return vec_select(vec_less(x, vec_zero()), vec_mul(x, with.alpha), x);
}

VEC_INLINE vec sigmoid(vec x, constants with)
{
    (void)with;
    return vec_sigmoid(x);
}

VEC_INLINE vec hyperbolic_tangent(vec x, constants with)
{
    (void)with;
    return vec_tanh(x);
}

VEC_INLINE vec hard_sigmoid(vec x, constants with)
{
    return vec_hard_sigmoid(x, with.alpha, with.beta);
}

VEC_INLINE vec hard_swish(vec x, constants with)
{
    return vec_mul(x, hard_sigmoid(x, with));
}

VEC_INLINE vec silu(vec x, constants with)
{
    return vec_div(x, vec_one_plus_exp(vec_mul(x, vec_neg(with.alpha))));
}

/*
 * Working from the normal distribution's tail avoids the cancellation in 1 + erf. Its logarithm is
 * nearly a parabola, and in base 2 needs no reduction. The polynomial is fitted for the error that
 * it causes in GELU, and at the limit has fallen to where the power of 2 comes out as zero.
 */
VEC_INLINE vec gelu_erf(vec x, constants with)
{
    (void)with;
    static const float log2_of_tail[] = {-1.74267671e-06f, 2.60385794e-05f, -0.000121382675f,
                                         -0.000297491949f, 0.00727946806f,  -0.0526509975f,
                                         -0.459155012f,    -1.15111168f,    -1.0f};
    static const float power_of_2[] = {0.00132647291f, 0.00967151264f, 0.0555073374f,
                                       0.240222421f,   0.693146978f,   1.0f};
    const float limit = 10.481f;

    vec size = vec_min(vec_splat(limit), vec_abs(x));
    vec exponent = vec_polynomial(size, log2_of_tail, RN_COUNT_OF(log2_of_tail));
    vec whole = vec_round(exponent);
    vec tail =
        vec_mul(vec_polynomial(vec_sub(exponent, whole), power_of_2, RN_COUNT_OF(power_of_2)),
                vec_pow2(whole));
    return vec_mul(x, vec_select(vec_less(x, vec_zero()), tail, vec_sub(vec_splat(1.0f), tail)));
}

/* (1 + tanh u) / 2 is sigmoid(2u), which does not cancel either. */
VEC_INLINE vec gelu_tanh(vec x, constants with)
{
    (void)with;
    const float linear = (float)(M_2_SQRTPI * M_SQRT2);
    vec slope = vec_fma(vec_mul(x, x), vec_splat(-0.044715f * linear), vec_splat(-linear));
    return vec_div(x, vec_one_plus_exp(vec_mul(x, slope)));
}

VEC_INLINE vec exponential(vec x, constants with)
{
    (void)with;
    return vec_exp(x);
}

VEC_INLINE vec logarithm(vec x, constants with)
{
    (void)with;
    return vec_log(x);
}

VEC_INLINE vec error_function(vec x, constants with)
{
    (void)with;
    return vec_erf(x);
}

VEC_INLINE void map(function *apply, constants with, const float *input, float *output,
                    size_t count)
{
    /* Two vectors at a time, because each function is one long chain of dependent steps. */
    size_t i = 0;
    for (; i + 2 * VEC_LANES <= count; i += 2 * VEC_LANES) {
        vec first = apply(vec_load(input + i), with);
        vec second = apply(vec_load(input + i + VEC_LANES), with);
        vec_store(output + i, first);
        vec_store(output + i + VEC_LANES, second);
    }

    for (; i < count; i += VEC_LANES) {
        vec_store_up_to(output + i, apply(vec_load_up_to(input + i, count - i), with), count - i);
    }
}

typedef void apply_fn(const rn_activation *activation, const float *input, float *output,
                      size_t count);

#define DEFINE_APPLY(name)                                                                       \
    static void apply_##name(const rn_activation *activation, const float *input, float *output, \
                             size_t count)                                                       \
    {                                                                                            \
        constants with = {vec_splat(activation->alpha), vec_splat(activation->beta)};            \
        map(name, with, input, output, count);                                                   \
    }

DEFINE_APPLY(identity)
DEFINE_APPLY(relu)
DEFINE_APPLY(clip)
DEFINE_APPLY(leaky_relu)
DEFINE_APPLY(sigmoid)
DEFINE_APPLY(hyperbolic_tangent)
DEFINE_APPLY(hard_sigmoid)
DEFINE_APPLY(hard_swish)
DEFINE_APPLY(silu)
DEFINE_APPLY(gelu_erf)
DEFINE_APPLY(gelu_tanh)

static void apply_activation(const rn_activation *activation, const float *input, float *output,
                             size_t count)
{
    /* A table, so that a compiled model can leave out the kinds that it does not use. */
    static apply_fn *const by_kind[] = {
        [RN_ACTIVATION_NONE] = apply_identity,
        [RN_ACTIVATION_RELU] = apply_relu,
        [RN_ACTIVATION_CLIP] = apply_clip,
        [RN_ACTIVATION_LEAKY_RELU] = apply_leaky_relu,
        [RN_ACTIVATION_SIGMOID] = apply_sigmoid,
        [RN_ACTIVATION_TANH] = apply_hyperbolic_tangent,
        [RN_ACTIVATION_HARD_SIGMOID] = apply_hard_sigmoid,
        [RN_ACTIVATION_HARD_SWISH] = apply_hard_swish,
        [RN_ACTIVATION_SILU] = apply_silu,
        [RN_ACTIVATION_GELU_ERF] = apply_gelu_erf,
        [RN_ACTIVATION_GELU_TANH] = apply_gelu_tanh,
    };
    by_kind[activation->kind](activation, input, output, count);
}

static void apply_exp(const float *input, float *output, size_t count)
{
    map(exponential, (constants){0}, input, output, count);
}

static void apply_log(const float *input, float *output, size_t count)
{
    map(logarithm, (constants){0}, input, output, count);
}

static void apply_erf(const float *input, float *output, size_t count)
{
    map(error_function, (constants){0}, input, output, count);
}

RN_KERNELS(activation) = {
    .apply = apply_activation,
    .exp = apply_exp,
    .log = apply_log,
    .erf = apply_erf,
};
