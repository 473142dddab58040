/* Giving an executor, at the start, all the memory that it would otherwise get as it went. */
#ifndef RN_DRIVERS_RESERVE_H
#define RN_DRIVERS_RESERVE_H

#include "codegen/drivers/instance.h"
#include "runtime/exec/executor.h"

/* In bytes, as the generator measured them. */
typedef struct rn_executor_needs {
    size_t plan;
    size_t kept_plans;
    size_t work;
    size_t block;
    size_t scratch;
    size_t dynamic_block;
    int dynamic_block_count;

    /* For the bodies of all its nodes, in their order. */
    const struct rn_executor_needs *bodies;
    int body_count;
} rn_executor_needs;

RN_MUST_CHECK rn_status rn_reserve_executor(rn_executor *executor, const rn_executor_needs *needs);

/* Makes an executor for each of a node's bodies. `*needs` moves on past theirs. */
RN_MUST_CHECK rn_status rn_reserve_bodies(const rn_node *node, const rn_environment *environment,
                                          const rn_executor_needs **needs, rn_executor **bodies);

/* The pools of an environment whose allocator takes from their state. */
static inline rn_pools *rn_environment_pools(const rn_environment *environment)
{
    return environment->allocator.user;
}

#endif
