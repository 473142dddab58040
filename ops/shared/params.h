/* The params of the operators that every family may emit: Cast, Gather and Transpose. */
#ifndef RN_SHARED_PARAMS_H
#define RN_SHARED_PARAMS_H

#include "runtime/graph/op.h"

/* Those of Cast, CastLike and BitCast. */
typedef struct {
    int64_t to; /* an rn_dtype */
    bool saturate;
    rn_round_mode round_mode;

    /* It narrows only to give a value its declared type, so wide arithmetic may read past it. */
    bool is_implied;
} rn_cast_params;

/* Those of Gather and GatherElements. */
typedef struct {
    int64_t axis;
} rn_gather_params;

typedef struct {
    rn_int_list perm;
} rn_transpose_params;

/* The input's axis that becomes `axis` of the output. An empty `perm` reverses the axes. */
static inline int rn_transpose_source_axis(const rn_transpose_params *params, int rank, int axis)
{
    return params->perm.count > 0 ? (int)params->perm.at[axis] : rank - 1 - axis;
}

#endif
