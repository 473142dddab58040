/* The strided copy, which is all that most movement is. */
#ifndef OCL_PLAN_COPY_H
#define OCL_PLAN_COPY_H

#include "devices/opencl/plan/plan.h"
#include "ops/movement/copy.h"

/* Defines ELEMENT as the unsigned integer that is as large as an element of `dtype`. */
const char *ocl_define_element(rn_dtype dtype);

void ocl_plan_copy(ocl_plan *plan, ocl_value *target, ocl_value *source, const rn_region *region);

/*
 * Has `target` list a region of `source` in row-major order; the region's own target is not looked
 * at. It becomes a view wherever it can.
 */
void ocl_plan_rearrangement(ocl_plan *plan, ocl_value *target, ocl_value *source, rn_region region);

#endif
