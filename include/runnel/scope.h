/*
 * The scope, which owns the tensor library's results and holds its first failure:
 *
 *     rn_tensor *p = rn_softmax(s, rn_add(s, x, rn_number(s, 1)), -1);
 *     if (rn_scope_status(s) != RN_OK) { ... }
 *
 * This holds for every function that takes a scope first:
 *
 * - One thread uses a scope at a time.
 * - What it returns belongs to the scope, until that is reset or freed. Never pass it to
 *   rn_tensor_free. A result shares no memory with its operands unless the function says so.
 * - An operand is any tensor: of this scope or another, the caller's, or a session's output. It is
 *   only read, and only during the call.
 * - Once the scope has failed, it does nothing and returns NULL, zero or an empty list. It then
 *   accepts those as operands.
 * - A negative axis or index counts from the end.
 */
#ifndef RUNNEL_SCOPE_H
#define RUNNEL_SCOPE_H

#include "runnel/generator.h"
#include "runnel/list.h"
#include "runnel/options.h"

typedef struct rn_scope rn_scope;

/*
 * Copies the allocator, memory limit, threads, thread pool, instruction set, choice of GEMM, opset
 * and custom operators from `options`, which may be NULL. Free it with rn_scope_free. Worker
 * threads start with the first call on large tensors.
 */
RN_API RN_MUST_CHECK rn_status rn_scope_create(const rn_options *options, rn_scope **scope);

/* NULL is allowed. */
RN_API void rn_scope_free(rn_scope *scope);

/* Forgets the results and the failure but keeps the memory, so that a loop does not grow. */
RN_API void rn_scope_reset(rn_scope *scope);

/* The first failure since the scope was made or reset. Its message goes to rn_last_error too. */
RN_API RN_MUST_CHECK rn_status rn_scope_status(const rn_scope *scope);

/* That message, or "". It is valid until the scope is reset or freed. */
RN_API const char *rn_scope_message(const rn_scope *scope);

/*
 * Makes `status`, with the message of rn_last_error, the scope's failure unless it has one. This
 * lets other calls join a chain: `rn_scope_check(s, rn_session_run(session))`. Returns whether the
 * scope is still without a failure.
 */
RN_API bool rn_scope_check(rn_scope *scope, rn_status status);

/*
 * Reports the scope's failure, or makes a copy of `tensor` that outlives the scope, for the caller
 * to free with rn_tensor_free. On failure the copy is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_scope_keep(rn_scope *scope, const rn_tensor *tensor,
                                             rn_tensor **kept);

/*
 * Has the random operators that rn_apply runs draw from `generator`, which is borrowed until
 * another is set. NULL, the default, is a sequence of the scope's own that differs on every run.
 */
RN_API void rn_scope_set_generator(rn_scope *scope, rn_generator *generator);

#endif
