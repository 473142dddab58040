/* A region that is prepared, and a runner with its plan. The functions implement
 * rn_device_functions. */
#ifndef OCL_REGION_REGION_H
#define OCL_REGION_REGION_H

#include "devices/opencl/ops/operator.h"
#include "runtime/graph/step.h"

/* A constant on the device, in one of the forms that nodes read it in. */
typedef struct ocl_constant {
    rn_dtype dtype;
    rn_region order; /* of rank 0 for the constant's own */
    ocl_buffer buffer;
    struct ocl_constant *next;
} ocl_constant;

typedef struct {
    bool is_read_by_host; /* so a plan holds only for the same contents */
    const void *contents; /* the region's own copy, if it is a constant too */
    ocl_constant *forms;
    int last_use;
} ocl_value_facts;

typedef struct {
    const ocl_operator *kernels;    /* NULL if inference computes it */
    const ocl_constant **constants; /* for each input, if the kernels read a constant there */
} ocl_node_facts;

struct rn_device_region {
    ocl_device *device;
    const rn_graph *graph;
    rn_machine machine; /* without workers */
    rn_arena arena;
    ocl_value_facts *values; /* by their ids */
    ocl_node_facts *nodes;
};

typedef struct {
    rn_device_runner base; /* first, so that the engine's pointer is this one */
    const rn_device_region *region;
    rn_arena arena;
    rn_planner planner;

    /* For each input and then each output that the engine has no memory for. They only grow. */
    ocl_buffer *ports;
    ocl_buffer block;
    ocl_buffer tables;
    ocl_buffer fault;

    bool is_planned;
    rn_arena plan_arena;
    ocl_plan plan;
    ocl_value *values;   /* by their ids, which start with the inputs */
    ocl_value **outputs; /* each of which has its storage to itself */

    rn_arena run_arena;
} ocl_runner;

RN_MUST_CHECK rn_status ocl_prepare_region(const rn_device *device, const rn_region_spec *spec,
                                           rn_device_region **region);
void ocl_free_region(rn_device_region *region);

RN_MUST_CHECK rn_status ocl_plan_region(const rn_device_region *region, rn_device_runner **runner,
                                        const rn_device_operand *inputs,
                                        rn_device_operand *outputs);
RN_MUST_CHECK rn_status ocl_run_region(rn_device_runner *runner, const rn_device_operand *inputs,
                                       const rn_device_operand *outputs, bool is_profiled);
void ocl_free_runner(rn_device_runner *base);

/* Makes the runner's plan for these inputs, and finds it memory. */
RN_MUST_CHECK rn_status ocl_make_plan(ocl_runner *runner, const rn_device_operand *inputs);

#endif
