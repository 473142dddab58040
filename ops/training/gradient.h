/* The attributes and inputs of Gradient. */
#ifndef RN_TRAINING_GRADIENT_H
#define RN_TRAINING_GRADIENT_H

#include "runtime/graph/attr.h"
#include "runtime/graph/op.h"

typedef struct {
    const rn_attr *xs;
    const rn_attr *zs;
    const rn_attr *y;

    /* Runnel's own: the name of a value that weights the elements of y, or NULL. */
    const rn_attr *seed;

    /* Runnel's own: an x that follows from another varies with it, and is not held still. */
    bool total;
} rn_gradient_params;

/*
 * A file gives a node only what it is fed, and names the rest in attributes. The builder makes
 * inputs of those too, so that they are computed before the node, and kept for it.
 */
enum {
    RN_GRADIENT_Y,
    RN_GRADIENT_SEED,
    RN_GRADIENT_VARIABLES, /* the xs and the zs, and after them what is fed for each */
};

static inline int rn_gradient_variable_count(const rn_gradient_params *params)
{
    return (int)(rn_attr_count(params->xs) + rn_attr_count(params->zs));
}

/* The compiler reads its attributes before it makes a node. */
extern const rn_op rn_op_gradient;

#endif
