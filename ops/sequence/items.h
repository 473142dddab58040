/*
 * What the operators on containers share. A tensor is copied once, into the run's store, as it
 * becomes an item. From then on only the pointer to it moves.
 */
#ifndef RN_SEQUENCE_ITEMS_H
#define RN_SEQUENCE_ITEMS_H

#include "ops/shared/operators.h"
#include "runtime/tensor/indirect.h"

#define RN_SEQUENCES RN_SET(RN_DTYPE_SEQUENCE)

/* The number of a container's items. */
rn_dim rn_infer_length(rn_infer *ctx, const rn_fact *container);

/* What holds for any one of them. */
rn_fact rn_infer_item(rn_infer *ctx, const rn_fact *container);

/* Sets an output to a container of `length` items that `item` describes. */
RN_MUST_CHECK rn_status rn_infer_container(rn_infer *ctx, int index, rn_dtype dtype, rn_dim length,
                                           const rn_fact *item);

/* Makes `*item` a copy of `tensor` that lasts for the run. */
RN_MUST_CHECK rn_status rn_run_keep_item(const rn_run *ctx, const rn_tensor *tensor,
                                         const rn_tensor **item);

#endif
