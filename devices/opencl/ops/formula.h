/* An elementwise node as a list of expressions, and the kernel that is written for that. */
#ifndef OCL_OPS_FORMULA_H
#define OCL_OPS_FORMULA_H

#include "devices/opencl/ops/expressions.h"
#include "devices/opencl/plan/plan.h"
#include "ops/elementwise/chain.h"

enum {
    /* The kernel's other operands are its table and its output. */
    OCL_MOST_FORMULA_INPUTS = OCL_MOST_OPERANDS - 2
};

/* Its operands are numbered as those of rn_chain_link. */
typedef struct {
    const char *expression;
    int operands[RN_MAX_OPERANDS];
    int operand_count;
    float attributes[OCL_MOST_ATTRIBUTES];
    int attribute_count;
} ocl_link;

/* The inputs are read as `wide`, in which all links compute. The last one gives the output. */
typedef struct {
    rn_dtype wide;
    rn_dtype output;
    rn_dtype inputs[OCL_MOST_FORMULA_INPUTS]; /* RN_DTYPE_UNKNOWN for one that is absent */
    int input_count;
    ocl_link links[OCL_MOST_FORMULA_INPUTS];
    int link_count;
} ocl_formula;

/* Returns why the node has no formula, or NULL. */
const char *ocl_formula_of(const rn_node *node, ocl_formula *formula);

/*
 * Writes the kernel `elementwise`, which takes the inputs, a table, the output and an ocl_walk. The
 * table has the bits of each link's attributes, and then that of a walk through all the inputs.
 */
void ocl_append_formula(rn_text *text, const ocl_formula *formula);

#endif
