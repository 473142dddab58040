/* What MatMul and the convolutions share: their epilogue, and the tiled kernel. */
#ifndef OCL_OPS_PRODUCT_H
#define OCL_OPS_PRODUCT_H

#include "devices/opencl/ops/operator.h"
#include "ops/linalg/fused.h"

/* The last three may be NULL. */
typedef struct {
    ocl_value *output;
    ocl_value *left;
    ocl_value *right;
    ocl_value *bias;
    ocl_value *residual;
    ocl_value *table;
} ocl_product_operands;

/* One kind of product: the files that define its `problem`, and a job that starts with ocl_product.
 */
typedef struct {
    ocl_product_operands operands;
    const char *files[2];
    ocl_product *job;
    size_t job_size;
    bool has_costly_rows; /* each takes several registers to find */
} ocl_problem;

/* Those of the node, whose inputs are numbered as in ops/linalg/fused.h. */
ocl_product_operands ocl_operands_of_product(const ocl_plan *plan);

ocl_epilogue ocl_epilogue_of(const ocl_product_operands *operands, const rn_fused *fused);

/* Launches a kernel that takes PRODUCT_OPERANDS and needs no parts. `files` follow the problem's.
 */
void ocl_launch_product(ocl_plan *plan, const ocl_problem *problem, const char *kernel,
                        const char *const files[2], size_t groups);

/* Chooses the tiles and the parts, and sets the job's. */
void ocl_plan_tiles(ocl_plan *plan, const ocl_problem *problem);

#endif
