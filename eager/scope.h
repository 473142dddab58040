/* What a scope holds, and what the tensor functions are written with. */
#ifndef RN_EAGER_SCOPE_H
#define RN_EAGER_SCOPE_H

#include "compiler/source/custom.h"
#include "ops/shared/operators.h"
#include "runnel/scope.h"
#include "runtime/tensor/cache.h"
#include "runtime/tensor/caller.h"

struct rn_scope {
    rn_arena setup;   /* the custom operators */
    rn_arena results; /* until the scope is reset */
    rn_arena work;    /* for one call of an operator */
    rn_dims dims;     /* likewise */
    bool is_applying;
    struct rn_device_result *device_results;

    rn_machine machine;
    rn_thread_pool *shared_pool; /* a reference, or NULL */
    rn_thread_pool own_pool;
    int idle_threads; /* how many to borrow once they are needed; 1 after that */
    rn_generator own_generator;
    int opset; /* for operators that a caller names */
    rn_custom *customs;
    rn_failure failure;
};

static inline bool rn_scope_is_working(const rn_scope *scope)
{
    return scope->failure.status == RN_OK;
}

/* Whether the scope is working and `call`, which is made only then, succeeds. */
#define RN_SCOPE_TRY(scope, call) (rn_scope_is_working(scope) && rn_scope_check(scope, call))

/* The same for a condition on the caller's arguments, with the message for when it is false. */
#define RN_SCOPE_REQUIRE(scope, condition, ...) \
    RN_SCOPE_TRY(scope, (condition) ? RN_OK : RN_FAIL(RN_BAD_INPUT, __VA_ARGS__))

/* Fails a working scope for a bad argument, and is NULL. */
#define RN_SCOPE_REFUSE(scope, ...) ((void)RN_SCOPE_REQUIRE(scope, false, __VA_ARGS__), NULL)

/* Whether the scope is working and `tensor` can be read, on the CPU or else on its device. */
static inline bool rn_scope_takes(rn_scope *scope, const rn_tensor *tensor)
{
    bool is_on_device = tensor != NULL && rn_tensor_device(tensor) != NULL;
    return RN_SCOPE_TRY(scope, is_on_device ? RN_OK : rn_check_tensor(tensor)) && tensor != NULL;
}

/* These return NULL when the scope fails, or has failed. */

/* Zeroed memory among the results. */
void *rn_scope_allocate(rn_scope *scope, size_t count, size_t element_size);

/* A result that shares the data of `description`. */
rn_tensor *rn_scope_share(rn_scope *scope, const rn_tensor *description);

/* A result that has a copy of all the contents of `description`. */
rn_tensor *rn_scope_copy(rn_scope *scope, const rn_tensor *description);

/* A result that holds a device's memory. */
rn_tensor *rn_scope_share_memory(rn_scope *scope, const rn_tensor *description,
                                 rn_device_memory *memory);

#endif
