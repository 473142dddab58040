/* Finding how a device runs a node, or why it does not. */
#ifndef OCL_OPS_REGISTRY_H
#define OCL_OPS_REGISTRY_H

#include "devices/opencl/ops/operator.h"

/* NULL if there are no kernels for it. */
const ocl_operator *ocl_find_operator(const rn_op *op);

static inline bool ocl_is_host_input(const ocl_operator *own, int index)
{
    return index < 32 && (own->host_inputs >> index & 1) != 0;
}

/* Whether an input is 16-bit weights of a float32 node, which are widened as they are uploaded. */
bool ocl_widens_input(const rn_node *node, int index);

/* Implements `judge`. */
void ocl_judge(const rn_node *node, rn_verdict *verdict);

#endif
