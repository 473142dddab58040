/* What an operator's `prepare`, `plan` and `run` work with. */
#ifndef RN_GRAPH_RUN_H
#define RN_GRAPH_RUN_H

#include "runtime/base/generator.h"
#include "runtime/base/workers.h"
#include "runtime/graph/infer.h"
#include "runtime/graph/registry.h"

/* The least copying that is worth handing to a thread. */
enum {
    RN_COPY_GRAIN_BYTES = 64 * 1024
};

/* What computes. It is the same for a `plan` and the runs that follow it. */
struct rn_machine {
    const struct rn_kernels *kernels;
    rn_registry operators;
    rn_thread_pool *thread_pool; /* where `workers` are borrowed from */
    rn_workers *workers;
    rn_generator *draws; /* NULL while a model loads, when only pure operators run */
    rn_gemm_choice gemm;

    /* It plans for a compiled model, which has no OpenBLAS and runs no group of streams. */
    bool is_compiled;

    /* An element's bits must not depend on how many are computed with it, which rules out BLAS. */
    bool is_batch_invariant;

    /* No value may be a string or a container, whose contents need memory of their own. */
    bool holds_only_numbers;
};

/* The machine that streams use, both while their graph is compiled and while they run. */
static inline rn_machine rn_machine_for_streams(rn_machine machine)
{
    machine.is_batch_invariant = true;
    machine.holds_only_numbers = true;
    return machine;
}

typedef struct {
    const rn_op *op;
    const void *params;
    const rn_machine *machine;

    /* Shapes are symbolic and may be unranked. A constant has `data`, in its own dtype. */
    const rn_fact *const *inputs;
    int input_count;

    rn_arena *arena; /* lives as long as the model */

    /* Results. `run` never reads the data of an input whose bit is set in `packed_inputs`. */
    const void *prepared;
    uint32_t packed_inputs;

    /* Those of them that are packed without loss, and that the operator's packer can unpack. */
    uint32_t unpackable_inputs;

    /* It reads these only on rare occasions, and at any alignment, so they are not copied. */
    uint32_t spare_inputs;
} rn_prepare;

typedef struct {
    const rn_op *op;
    const void *params;
    const void *prepared; /* NULL when nothing was prepared */
    const rn_machine *machine;

    /* Dtypes and shapes; there is no data yet. An absent input or unwanted output is NULL. */
    const rn_tensor *const *inputs;
    rn_tensor *const *outputs;
    int input_count;
    int output_count;

    /* The inference just made, all in integers: lets `plan` call the helpers that `infer` did. */
    rn_infer *infer;

    /* Results, all optional. */
    const void *plan;    /* from RN_PLAN_NEW */
    size_t scratch_size; /* through rn_plan_scratch */
    double flops;

    /*
     * The outputs are consecutive pieces of input 0, from `view_offset` bytes on: nothing is run.
     */
    bool is_view;
    size_t view_offset;

    /* The output is the inputs' bytes one after another, so they may be computed there: ditto. */
    bool is_join;
} rn_plan;

/* Zeroed memory that lives as long as the plan; NULL when there is none. */
#define RN_PLAN_NEW(ctx, type, count) RN_ARENA_NEW((ctx)->infer->arena, type, count)

/*
 * Asks for `size` more bytes of scratch, and returns their offset, a multiple of RN_ALIGNMENT.
 * Smaller shapes must not ask for more, since memory is reserved by planning for the largest.
 */
size_t rn_plan_scratch(rn_plan *ctx, size_t size);

typedef struct rn_services rn_services;

/* The memory that one run of a body may overwrite, and append to, instead of making copies. */
typedef struct {
    /* For each of its own inputs, the bytes from the data on that it may have, or 0. May be NULL.
     */
    const size_t *rooms;

    /* The node runs no other body, and this one once, so it may have the captures that die here. */
    bool lends_captures;
} rn_loans;

typedef struct {
    const rn_op *op;
    const void *params;
    const void *prepared;
    const void *plan;
    const rn_machine *machine;

    /* As in rn_plan, with data that is aligned for its dtype, and may be no more than that. */
    const rn_tensor *const *inputs;
    rn_tensor *const *outputs;
    int input_count;
    int output_count;

    char *scratch; /* uninitialized */

    const rn_node *node; /* for shared code */
    rn_services *services;
    rn_loans loans; /* for the services' `run_body` */
} rn_run;

/* Whoever calls `run` provides what an operator may ask for while it runs. */
struct rn_services {
    void *(*allocate)(const rn_run *ctx, int output, size_t size);
    rn_status (*run_body)(const rn_run *ctx, int body, const rn_tensor *const *inputs,
                          const rn_tensor *const **outputs);

    /* A stream has none of the rest, since all its sizes are known beforehand. */
    rn_status (*measure)(const rn_run *ctx, rn_dim formula, int64_t *size);
    size_t (*claim_input)(const rn_run *ctx, int input);
    bool (*share_output)(const rn_run *ctx, int output, const rn_tensor *source);
    rn_status (*extend_cache)(const rn_run *ctx, int input, int64_t first_changed);
    int64_t (*room)(const rn_tensor *operand);

    /* Sets ctx->scratch for rn_step_run_once. Without it, the scratch is taken from `work`. */
    rn_status (*reserve_scratch)(rn_run *ctx, size_t size);

    /* Scratch whose size depends on data. It lasts for one run of the node's own graph. */
    rn_arena *work;

    /*
     * For what strings and containers point at. Only the end of the model's run frees it,
     * or a node that runs a body and has seen that nothing still points there.
     */
    rn_arena *store;
};

/* For a `prepare` that reads only params: its result, made now in `work` if the node has none. */
RN_MUST_CHECK rn_status rn_run_prepared(const rn_run *ctx, const void **prepared);

/* Gives shape and memory to a wanted output whose size depends on data. RN_COMPUTE_AS_IS only. */
RN_MUST_CHECK rn_status rn_run_allocate_output(const rn_run *ctx, int index, rn_dtype dtype,
                                               const int64_t *shape, int rank);

/*
 * The dtype and shape that an output was given at load, with 0 for each size that depends on data.
 * This is all that can be said of what a body would have made, when it is not run at all.
 */
RN_MUST_CHECK rn_status rn_run_expected_output(const rn_run *ctx, int index, rn_tensor *expected);

/*
 * If nothing else reads an input's memory from here on, the bytes from its data on that the node
 * may overwrite; otherwise 0. Captures count as inputs, and those of two bodies may both be
 * granted.
 */
size_t rn_run_claim_input(const rn_run *ctx, int index);

/* Makes an output equal `source`, without a copy if that lies in an input and can stay there. */
RN_MUST_CHECK rn_status rn_run_deliver_output(const rn_run *ctx, int index,
                                              const rn_tensor *source);

/* For `first_changed`: old tokens go, so only a buffer that the caller shares is overwritten. */
enum {
    RN_DROPS_TOKENS = -1
};

/*
 * Settles where output 0 lies, which extends an input that is marked RN_EXTENDED, and differs from
 * it from the token `first_changed` on. If the two then have the same data, the old tokens are in
 * place already.
 */
RN_MUST_CHECK rn_status rn_run_extend_cache(const rn_run *ctx, int input, int64_t first_changed);

/* How many tokens apart the heads of an operand of [batch, heads, tokens, size] lie. */
int64_t rn_run_room(const rn_run *ctx, const rn_tensor *operand);

/* Runs a body. Its outputs are valid until it runs again, so must not be that run's inputs. */
RN_MUST_CHECK rn_status rn_run_body(const rn_run *ctx, int body, const rn_tensor *const *inputs,
                                    const rn_tensor *const **outputs);

/*
 * The same with loans. An input that is lent must share its memory with no other. An operator uses
 * this call for all runs of a body, or for none.
 */
RN_MUST_CHECK rn_status rn_run_body_lending(const rn_run *ctx, int body,
                                            const rn_tensor *const *inputs, rn_loans loans,
                                            const rn_tensor *const **outputs);

#endif
