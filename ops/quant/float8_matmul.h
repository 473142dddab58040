/* QLinearMatMul when an operand or the result is an 8-bit float. */
#ifndef RN_QUANT_FLOAT8_MATMUL_H
#define RN_QUANT_FLOAT8_MATMUL_H

#include "runtime/graph/op.h"
#include "runtime/tensor/walker.h"

/* A stack of products, of `m` by `k` and `k` by `n`. */
typedef struct {
    size_t m;
    size_t n;
    size_t k;
    const rn_walk *batch; /* counts matrices of the two operands */
} rn_float8_products;

bool rn_float8_matmul_suits(const rn_plan *ctx);

/* Takes the node's scratch from its start. */
void rn_float8_matmul_plan(rn_plan *ctx);

void rn_float8_matmul_run(const rn_run *ctx, rn_float8_products products);

#endif
