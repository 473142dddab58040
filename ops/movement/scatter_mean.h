/* The reduction "mean" of ScatterElements and ScatterND. */
#ifndef RN_MOVEMENT_SCATTER_MEAN_H
#define RN_MOVEMENT_SCATTER_MEAN_H

#include "runtime/graph/op.h"

/* Asks for its scratch. Call it straight after asking for that of the positions. */
void rn_scatter_mean_plan(rn_plan *ctx);

/*
 * The output holds the data, and the scratch begins with a position for each block of
 * `block_length` updates. It takes time in proportion to the updates.
 */
void rn_scatter_mean_run(const rn_run *ctx, size_t block_length);

#endif
