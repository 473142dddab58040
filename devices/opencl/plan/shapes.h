/* Describing shapes to kernels: as walks, and as sequences for teams. */
#ifndef OCL_PLAN_SHAPES_H
#define OCL_PLAN_SHAPES_H

#include "devices/opencl/plan/plan.h"
#include "runtime/tensor/walker.h"

/* Merges a walk through two operands, and makes its table. */
ocl_value *ocl_walk_table(ocl_plan *plan, rn_walk *walk, ocl_walk *description);

/* The sequences along the axes from `first` up to `end`, each of which has one team. */
ocl_sequences ocl_sequences_of(const ocl_plan *plan, const rn_tensor *tensor, int first, int end);

/* The same for data of [outer, length, inner]. */
ocl_sequences ocl_sequences_in(const ocl_plan *plan, size_t outer, size_t length, size_t inner);

size_t ocl_groups_for_teams(const ocl_plan *plan, ocl_sequences sequences);

#endif
