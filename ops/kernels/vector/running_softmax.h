/* A softmax in each lane, of scores that arrive a block at a time. */
#ifndef RN_KERNELS_VECTOR_RUNNING_SOFTMAX_H
#define RN_KERNELS_VECTOR_RUNNING_SOFTMAX_H

#include "ops/kernels/simd/functions.h"

typedef struct {
    vec peak;  /* the highest score so far */
    vec shift; /* a score's weight is e^(score - shift) */
    vec total; /* of the weights so far */
} running_softmax;

/* It has seen just the score `first`, which may be -inf. */
VEC_INLINE running_softmax softmax_start(float first)
{
    return (running_softmax){vec_splat(first), vec_zero(), vec_splat(first > -INFINITY ? 1 : 0)};
}

VEC_INLINE vec softmax_cap(vec scores, float cap)
{
    return vec_mul(vec_tanh(vec_div(scores, vec_splat(cap))), vec_splat(cap));
}

/* While every score is -inf, taking their peak from them would make NaN of weights of 0. */
VEC_INLINE vec softmax_shift(vec peak)
{
    return vec_select(vec_equal(peak, vec_splat(-INFINITY)), vec_zero(), peak);
}

/* Takes in the highest score of a block, and returns what earlier weights have shrunk by. */
VEC_INLINE vec softmax_raise(running_softmax *softmax, vec highest)
{
    vec peak = vec_max(highest, softmax->peak);
    softmax->shift = softmax_shift(peak);

    vec shrinkage = vec_exp_nonpositive(vec_sub(softmax->peak, softmax->shift));
    softmax->peak = peak;
    softmax->total = vec_mul(softmax->total, shrinkage);
    return shrinkage;
}

/* Turns `count` vectors of scores, `stride` floats apart, into weights, and returns their sum. */
VEC_INLINE vec softmax_weigh(vec shift, float *scores, size_t count, size_t stride)
{
    vec sum = vec_zero();
    for (size_t i = 0; i < count; i++) {
        vec weight = vec_exp_nonpositive(vec_sub(vec_load(scores + i * stride), shift));
        vec_store(scores + i * stride, weight);
        sum = vec_add(sum, weight);
    }
    return sum;
}

VEC_INLINE vec softmax_highest(const float *scores, size_t count, size_t stride)
{
    vec highest = vec_splat(-INFINITY);
    for (size_t i = 0; i < count; i++) {
        highest = vec_max(vec_load(scores + i * stride), highest);
    }
    return highest;
}

#endif
