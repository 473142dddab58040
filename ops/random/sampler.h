/* What the random operators share: their seed, and filling a tensor element by element. */
#ifndef RN_RANDOM_SAMPLER_H
#define RN_RANDOM_SAMPLER_H

#include "ops/kernels/random.h"
#include "runtime/graph/op.h"

#include <math.h>

/* The draw with this number. `seed` is the node's own, or NaN for the caller's. */
rn_draw rn_sampler_draw(const rn_run *ctx, double seed, uint64_t number);

/* Takes the caller's next draw, so that each run of a node, in a loop too, gets new numbers. */
rn_draw rn_sampler_next_draw(const rn_run *ctx, double seed);

/* Places a uniform `fraction` from `low` to `high`, as a number of `dtype` that is never `high`. */
double rn_sampler_between(rn_dtype dtype, double low, double high, double fraction);

/* Element `index` of an output. It must depend on nothing but its arguments. */
typedef double rn_sample_fn(const rn_run *ctx, rn_draw draw, size_t index);

/* Fills `output`, of any numeric dtype, on the machine's threads. */
void rn_sampler_fill(const rn_run *ctx, rn_draw draw, rn_sample_fn *sample,
                     const rn_tensor *output);

#endif
