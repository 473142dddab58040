/*
 * Runs a model through the engine's executor, which plans again whenever the shapes change. That is
 * for inputs whose sizes vary up to a largest one, and for graphs with branches or loops.
 */
#ifndef RN_DRIVERS_SIZED_H
#define RN_DRIVERS_SIZED_H

#include "codegen/drivers/reserve.h"

typedef struct {
    const struct rn_kernels *kernels;
    const rn_graph *graph;
    rn_executor_needs needs;

    const char *const *symbols;
    const int64_t *largest; /* for each symbol */
    size_t symbol_count;
    const size_t *output_rooms; /* the bytes that the caller has for each output */
} rn_sized_program;

typedef struct {
    rn_pools pools;
    rn_environment environment;
    rn_executor *executor;
    bool is_open;
    bool has_outputs;
} rn_sized_instance;

/* Gives the symbols these sizes, and the executor's inputs the shapes that follow. */
RN_MUST_CHECK rn_status rn_sized_bind(rn_executor *executor, rn_symbols *symbols,
                                      const int64_t *sizes);

RN_MUST_CHECK rn_status rn_sized_open(const rn_sized_program *program, rn_pools pools);

/* `ports` has the caller's inputs and then the outputs. */
RN_MUST_CHECK rn_status rn_sized_run(const rn_sized_program *program, rn_sized_instance *instance,
                                     const int64_t *sizes, void *const *ports);

/* The rank of an output of the last run, or -1 if that failed. `shape` may be NULL. */
int rn_sized_output_shape(const rn_sized_instance *instance, int output, int64_t *shape);

#endif
