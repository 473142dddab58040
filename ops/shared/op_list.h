/* Lists of operators, which end in NULL. */
#ifndef RN_SHARED_OP_LIST_H
#define RN_SHARED_OP_LIST_H

#include "runtime/graph/op.h"

static inline bool rn_op_is_among(const rn_op *op, const rn_op *const *list)
{
    while (*list != NULL && *list != op) {
        list++;
    }
    return *list != NULL;
}

#endif
