/*
 * Measuring the memory that an executor needs, by what it has taken in a rehearsal. No target has
 * wider pointers than this machine, so none needs more.
 */
#ifndef RN_CODEGEN_NEEDS_H
#define RN_CODEGEN_NEEDS_H

#include "codegen/drivers/reserve.h"
#include "codegen/program.h"

extern const rn_type rn_executor_needs_type;

/* Before a rehearsal. Has each If that data decides run both of its branches, to any depth. */
RN_MUST_CHECK rn_status rn_rehearse_every_branch(rn_executor *executor);

/*
 * The `run_body` of such a rehearsal, which goes on with the outputs of `chosen`. A branch that
 * these shapes do not fit is left unplanned, and the run goes on with the other.
 */
RN_MUST_CHECK rn_status rn_run_every_branch(const rn_run *ctx, int chosen,
                                            const rn_tensor *const *inputs,
                                            const rn_tensor *const **outputs);

typedef struct {
    rn_arena *arena;
    rn_memory_needs *memory; /* which grows by what is measured */
    bool shapes_vary;        /* so that the rehearsal may have missed the hungriest */
} rn_measuring;

RN_MUST_CHECK rn_status rn_measure_executor(const rn_measuring *job, const rn_executor *executor,
                                            rn_executor_needs *needs);

/* The room to give an arena of plans, which is added to the state. */
size_t rn_measure_plans(const rn_measuring *job, const rn_arena *arena);

/* Adds a block of that size to one of the memory's two sizes, and returns `size`. */
static inline size_t rn_count_block(size_t *total, size_t size)
{
    *total = rn_size_add(*total, rn_size_add(size, RN_POOL_OVERHEAD));
    return size;
}

#endif
