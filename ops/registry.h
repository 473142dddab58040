/* The operators of this build, and the domains that they follow. */
#ifndef RN_OPS_REGISTRY_H
#define RN_OPS_REGISTRY_H

#include "ops/shared/operators.h"

extern const rn_registry rn_operators;

/* NULL if the build leaves it out. It never leaves out Identity and Transpose. */
static inline const rn_op *rn_operator(rn_op_id id)
{
    return rn_operators.entries[id].op;
}

/* A domain as a caller or a file writes it, with the default one as "". NULL is the default. */
const char *rn_domain_name(const char *domain);

/* The newest opset of a domain that the operators follow, or 0 for a domain that they do not. */
int rn_latest_opset(const char *domain);

/* The operator that a file or a caller means, or RN_NO_ID. The build may have left it out. */
rn_op_id rn_operator_find(const char *domain, const char *name);

#endif
