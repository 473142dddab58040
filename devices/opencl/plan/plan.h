/*
 * A plan is the launches that compute a region for some shapes, and where their operands lie.
 * Operators add to it through the calls here.
 */
#ifndef OCL_PLAN_PLAN_H
#define OCL_PLAN_PLAN_H

#include "devices/opencl/driver/program.h"
#include "devices/opencl/kernels/arguments.h"
#include "runtime/exec/layout.h"
#include "runtime/graph/graph.h"

enum {
    /* Kernels count elements in 32 bits, and need room above that for their padding. */
    OCL_MOST_ELEMENTS = 1 << 30,

    /* Each takes 16 of the 1,024 bytes of arguments that every device allows. */
    OCL_MOST_OPERANDS = 56,
};

/* A stretch of a buffer, which one or more values lie in. */
typedef struct ocl_storage {
    cl_mem memory; /* for an input or an output, each run sets it */
    size_t offset;
    bool is_used;

    /* What lies in the plan's block has an allotment there, and a table has contents. */
    bool is_in_block;
    rn_allotment allotment;
    const void *contents;
    struct ocl_storage *next;
} ocl_storage;

/* Its `data` is there if the host knows it. */
typedef struct {
    rn_tensor tensor;
    ocl_storage *storage; /* NULL while only the host has it */
    size_t start;         /* in elements */
    int last_use;
} ocl_value;

typedef struct ocl_launch {
    cl_kernel kernel;
    const rn_node *node; /* NULL for a copy to an output */
    double flops;
    size_t groups;
    const ocl_value **operands;
    int operand_count;
    const void *arguments;
    size_t arguments_size;
    struct ocl_launch *next;
} ocl_launch;

/* A launch that may find an index outside an axis. */
typedef struct ocl_index_check {
    int number; /* from 1 on */
    const rn_node *node;
    int axis;
    int64_t size;
    struct ocl_index_check *next;
} ocl_index_check;

typedef struct {
    ocl_device *device;
    const rn_machine *machine;
    rn_arena *arena;

    /* The calls below note their first failure here, and then do nothing. */
    rn_status status;

    ocl_launch *launches;
    ocl_launch **launches_end;
    size_t launch_count;
    ocl_storage *storages; /* those in the block and among the tables, the latest first */
    ocl_index_check *checks;
    ocl_value fault;

    /* The node that is being planned, which has been inferred. An absent operand is NULL. */
    const rn_node *node;
    int time;
    rn_infer *infer;
    ocl_value **inputs;
    ocl_value **outputs;
    double flops; /* of its next launch */
} ocl_plan;

static inline int ocl_group_size(const ocl_plan *plan)
{
    return plan->device->side * plan->device->side;
}

/* NULL for one that is absent, or past the last. */
static inline ocl_value *ocl_input(const ocl_plan *plan, int index)
{
    return index < plan->node->input_count ? plan->inputs[index] : NULL;
}

static inline ocl_value *ocl_output(const ocl_plan *plan, int index)
{
    return index < plan->node->output_count ? plan->outputs[index] : NULL;
}

/* Fails on a tensor with more elements than the kernels can count. */
RN_MUST_CHECK rn_status ocl_check_count(size_t count);

/* Whether the plan is still without a failure. */
bool ocl_plan_check(ocl_plan *plan, rn_status status);

/* Zeroed memory that lasts as long as the plan. These three give NULL when it fails. */
void *ocl_plan_allocate(ocl_plan *plan, size_t count, size_t element_size);

/* A list that only this node's launches use. */
ocl_value *ocl_scratch(ocl_plan *plan, rn_dtype dtype, size_t count);

/* A list that kernels read. It is uploaded once, and `contents` must last as long as the plan. */
ocl_value *ocl_table(ocl_plan *plan, rn_dtype dtype, const void *contents, size_t count);

/* Gives a value a place on the device, if it has none: in the block, or as a table. */
void ocl_place(ocl_plan *plan, ocl_value *value);

/* Makes `view` the elements of `source` from `start` on. */
void ocl_view(ocl_plan *plan, ocl_value *view, ocl_value *source, size_t start);

typedef struct {
    ocl_recipe recipe;
    ocl_value *const *operands; /* any may be NULL */
    int operand_count;
    const void *arguments; /* copied */
    size_t arguments_size;
    size_t groups;
} ocl_launch_spec;

#define OCL_OPERANDS(...)                          \
    .operands = (ocl_value *const[]){__VA_ARGS__}, \
    .operand_count = sizeof((ocl_value *const[]){__VA_ARGS__}) / sizeof(ocl_value *)
#define OCL_ARGUMENTS(job) .arguments = &(job), .arguments_size = sizeof(job)

/* Its outputs get their places. A launch of no groups is left out. */
void ocl_add_launch(ocl_plan *plan, const ocl_launch_spec *spec);

/* The groups that give each of `count` elements a work item. */
static inline size_t ocl_groups_for(const ocl_plan *plan, size_t count)
{
    return rn_size_pieces(count, (size_t)ocl_group_size(plan));
}

/* The number for an ocl_gather's `check`. Its kernel gets `plan->fault`. */
int ocl_add_index_check(ocl_plan *plan, int axis, int64_t size);

#endif
