/* Opens one of the engine's streams on a frozen plan, with all the memory that it will need. */
#ifndef RN_DRIVERS_STREAMED_H
#define RN_DRIVERS_STREAMED_H

#include "codegen/drivers/reserve.h"
#include "runtime/stream/stream.h"

typedef struct {
    const struct rn_kernels *kernels;
    const rn_stream_plan *plan;
    const rn_tensor *first_values; /* for each input; without data where that is all zeros */

    /* In bytes, as the generator measured them. */
    size_t scratch;
    const size_t *plan_sizes; /* for each stage */

    /* For the bodies of all stages in their order, or for a model that runs in steps. */
    const rn_executor_needs *executors;
    int executor_count;
} rn_streamed_program;

typedef struct {
    rn_pools pools;
    rn_stream stream;
    bool is_open;
} rn_streamed_instance;

RN_MUST_CHECK rn_status rn_streamed_open(const rn_streamed_program *program, rn_pools pools);

/* Fails unless the input is a static one that may change. */
RN_MUST_CHECK rn_status rn_streamed_set_input(rn_stream *stream, size_t input, const void *value);

#endif
