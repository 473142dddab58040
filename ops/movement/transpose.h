/* Transpose's attributes. */
#ifndef RN_MOVEMENT_TRANSPOSE_H
#define RN_MOVEMENT_TRANSPOSE_H

#include "runtime/graph/attr.h"

typedef struct {
    rn_int_list perm;
} rn_transpose_params;

/* The input's axis that becomes `axis` of the output. An empty `perm` reverses the axes. */
static inline int rn_transpose_source_axis(const rn_transpose_params *params, int rank, int axis)
{
    return params->perm.count > 0 ? (int)params->perm.at[axis] : rank - 1 - axis;
}

#endif
