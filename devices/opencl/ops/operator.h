/* How a device runs an operator of the engine. Its shapes and their checks are the engine's own. */
#ifndef OCL_OPS_OPERATOR_H
#define OCL_OPS_OPERATOR_H

#include "devices/opencl/plan/plan.h"
#include "ops/movement/copy.h"
#include "ops/shared/operators.h"

/* What can be moved, which takes no arithmetic. */
#define OCL_ANY_NUMBER (RN_ANY_TENSOR & ~RN_SET(RN_STRING))

#define OCL_BIT(input) (1U << (input))

typedef struct {
    rn_op_id id;

    /* Of the operands that lie on the device. Constant weights may also be 16-bit floats. */
    rn_dtype_set dtypes;
    uint32_t host_inputs;
    bool is_heavy;

    /* Optional. Why it cannot run a node whose dtypes suit it, or NULL. */
    const char *(*refuse)(const rn_node *node);

    /*
     * Optional. Whether the kernels want an input, of this shape, in another order. A constant is
     * put in that order as it is uploaded, and any other value by a copy before `plan`.
     */
    bool (*arrange)(const rn_node *node, int input, const rn_tensor *shape, rn_region *order);

    /* Adds the launches, for outputs that are described and not all empty. */
    void (*plan)(ocl_plan *plan);
} ocl_operator;

/* Each of these lists ends in zeros. */
extern const ocl_operator ocl_attention_operators[];
extern const ocl_operator ocl_conv_operators[];
extern const ocl_operator ocl_fold_operators[];
extern const ocl_operator ocl_gather_operators[];
extern const ocl_operator ocl_matmul_operators[];
extern const ocl_operator ocl_movement_operators[];
extern const ocl_operator ocl_norm_operators[];
extern const ocl_operator ocl_pool_operators[];
extern const ocl_operator ocl_remap_operators[];

/* These two serve every view, and every elementwise operator. */
extern const ocl_operator ocl_view_operator;
extern const ocl_operator ocl_elementwise_operator;

/* An attribute that is a number, a flag or a choice, from params whose struct is private. */
double ocl_attribute(const rn_op *op, const void *params, const char *name);

/* For calling the engine's own planning of the node, which makes tables that the kernels need too.
 */
rn_plan ocl_engine_plan(ocl_plan *plan);

#endif
