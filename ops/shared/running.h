/* What many operators' `run` needs: optional operands, and each thread's work and scratch. */
#ifndef RN_SHARED_RUNNING_H
#define RN_SHARED_RUNNING_H

#include "runtime/graph/op.h"

/* The data of an optional input, or NULL. */
static inline const void *rn_optional_data(const rn_run *ctx, int index)
{
    return index < ctx->input_count && ctx->inputs[index] != NULL ? ctx->inputs[index]->data : NULL;
}

/* NULL when the output is not wanted, or the node does not list it. */
static inline rn_tensor *rn_run_output(const rn_run *ctx, int index)
{
    return index < ctx->output_count ? ctx->outputs[index] : NULL;
}

/*
 * False once the run is to stop. A loop that can take far longer than reading its operands asks now
 * and then, and leaves the rest undone. Shared code then fails the run.
 */
static inline bool rn_run_goes_on(const rn_run *ctx)
{
    return !rn_workers_are_interrupted(ctx->machine->workers);
}

/* For rn_workers_for: how many items of `item_work` each it takes to make up `work`. */
static inline size_t rn_workers_grain(size_t work, size_t item_work)
{
    return rn_size_pieces(work, RN_MAX(item_work, 1));
}

/* rn_plan_scratch for `size` bytes for each thread. */
static inline size_t rn_plan_thread_scratch(rn_plan *ctx, size_t size)
{
    size_t threads = (size_t)rn_workers_count(ctx->machine->workers);
    return rn_plan_scratch(ctx, rn_size_mul(threads, rn_size_round_up(size, RN_ALIGNMENT)));
}

/* One thread's part of such scratch, which begins at `start`. */
static inline void *rn_thread_scratch(char *start, size_t size, int thread)
{
    return start + (size_t)thread * rn_size_round_up(size, RN_ALIGNMENT);
}

#endif
