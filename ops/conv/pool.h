/* The params of the pools, local and global. */
#ifndef RN_CONV_POOL_H
#define RN_CONV_POOL_H

#include "ops/conv/window.h"
#include "ops/kernels/pooling.h"

typedef struct {
    rn_window window;
    bool count_include_pad; /* AveragePool */
    bool storage_order;     /* MaxPool: its indices count the spatial axes column-major */
    int64_t p;              /* the Lp pools */
} rn_pool_params;

/* What a node computes. False for a norm that the kernels lack, which leaves `kind` at L1. */
bool rn_pool_kind(const rn_op *op, const rn_pool_params *params, rn_pooling_kind *kind);

#endif
