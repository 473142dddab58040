/* Finding the few rules of a pass that can start at an operator. */
#ifndef RN_OPTIMIZE_DISPATCH_H
#define RN_OPTIMIZE_DISPATCH_H

#include "runtime/base/table.h"
#include "runtime/optimize/rewrite.h"

/* Set `lists` and the arena's allocator, and zero the rest. The caller releases the arena. */
typedef struct {
    const rn_rule *const *lists; /* ends in NULL, or is NULL */
    rn_arena arena;
    rn_table operators;
} rn_dispatch;

/* The rules whose root may be `op`, in their order and ending in NULL. NULL when out of memory. */
const rn_rule *const *rn_dispatch_rules(rn_dispatch *dispatch, const rn_op *op);

#endif
