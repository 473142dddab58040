/* Each elementwise operator as an expression of OpenCL C. */
#ifndef OCL_OPS_EXPRESSIONS_H
#define OCL_OPS_EXPRESSIONS_H

#include "ops/shared/operators.h"

enum {
    OCL_MOST_ATTRIBUTES = 2
};

/*
 * The operands are x, y and z, and the attributes the floats alpha and beta. A bool is the number 0
 * or 1. An expression is NULL where there is none.
 */
typedef struct {
    rn_op_id id;
    const char *real;    /* on float */
    const char *whole;   /* on long, and on ulong unless the next says otherwise */
    const char *natural; /* on ulong */
    const char *attributes[OCL_MOST_ATTRIBUTES];
} ocl_expression;

/* NULL if the operator has none. */
const ocl_expression *ocl_find_expression(rn_op_id id);

/* For operands of a wide dtype. */
const char *ocl_expression_for(const ocl_expression *expression, rn_dtype wide);

#endif
