/*
 * Runs a model whose shapes are all fixed. Its schedule, its shapes and the place of each value are
 * constants, so nothing is inferred. Only the operators' own `plan` is called, once.
 */
#ifndef RN_DRIVERS_FIXED_H
#define RN_DRIVERS_FIXED_H

#include "codegen/drivers/instance.h"
#include "runtime/graph/step.h"

enum {
    RN_NO_VALUE = -1
};

/* A value that is not a constant lies in an *area*: the scratch, an input, or an output. */
typedef struct {
    rn_tensor tensor; /* only a constant has data */
    bool is_unread;   /* it is packed, so its data is left out */
    int area;         /* 0 for the scratch, and then the inputs and the outputs in their order */
    size_t offset;
} rn_fixed_value;

typedef struct {
    const rn_node *node;
    const int *operands; /* the inputs and then the outputs, as indices of values or RN_NO_VALUE */
} rn_fixed_step;

typedef struct {
    const struct rn_kernels *kernels;
    const rn_fixed_value *values; /* the constants come last */
    int value_count;
    int variable_count;
    const rn_fixed_step *steps;
    int step_count;
    const int *outputs; /* indices of values */
    int input_count;
    int output_count;

    size_t block_size; /* of the values in the scratch. The operators' own scratch follows */
    size_t operator_scratch_size;
} rn_fixed_program;

typedef struct {
    rn_pools pools;
    rn_machine machine;
    rn_generator draws;
    rn_services services;
    rn_tensor *variables;
    rn_step *steps;
    char *scratch;
    bool is_open;
} rn_fixed_instance;

/* Makes the variables and the steps in `arena`. `work` is needed only during the call. */
RN_MUST_CHECK rn_status rn_fixed_plan(rn_fixed_instance *instance, const rn_fixed_program *program,
                                      rn_arena *arena, rn_arena *work);

RN_MUST_CHECK rn_status rn_fixed_open(const rn_fixed_program *program, rn_pools pools);

/* `areas` has the caller's inputs and outputs, after one entry that is left to this call. */
RN_MUST_CHECK rn_status rn_fixed_run(const rn_fixed_program *program, rn_fixed_instance *instance,
                                     void **areas);

static inline const rn_tensor *rn_fixed_tensor(const rn_fixed_program *program,
                                               const rn_fixed_instance *instance, int value)
{
    return value < program->variable_count ? &instance->variables[value]
                                           : &program->values[value].tensor;
}

#endif
