/* Folding sequences into one number each, for reductions and global pools. */
#ifndef OCL_OPS_FOLD_H
#define OCL_OPS_FOLD_H

#include "devices/opencl/ops/operator.h"

/* Writes output 0. The job has its sequences, kind and finish, and perhaps `wants_last`. */
void ocl_plan_fold(ocl_plan *plan, ocl_value *input, ocl_fold job);

#endif
