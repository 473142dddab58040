/* What the Reduce operators share: their params, and the driver that runs them. */
#ifndef RN_REDUCE_REDUCE_H
#define RN_REDUCE_REDUCE_H

#include "ops/kernels/fold.h"
#include "ops/shared/operators.h"

/* The axes are input 1. */
typedef struct {
    bool keepdims;
    bool noop_with_empty_axes;
} rn_reduce_params;

typedef enum {
    RN_FINISH_NONE,
    RN_FINISH_MEAN,
    RN_FINISH_SQRT,
    RN_FINISH_LOG,
} rn_reduce_finish;

/* An operator's `data`: how a sequence is folded, and what is then done to the result. */
typedef struct {
    rn_fold_kind fold;
    bool is_product; /* instead of `fold` */
    rn_reduce_finish finish;
} rn_reduction;

/* Bit i of `mask` tells whether axis i is reduced. `is_known` is false while the axes are not. */
RN_MUST_CHECK rn_status rn_reduce_axes(rn_infer *ctx, unsigned *mask, bool *is_known);

/* An output element's bits depend only on the elements that are reduced to it, and their order. */
RN_MUST_CHECK rn_status rn_reduce_plan(rn_plan *ctx);
RN_MUST_CHECK rn_status rn_reduce_run(const rn_run *ctx);

#endif
