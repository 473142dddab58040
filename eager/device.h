/* Computing on tensors that lie on a device. */
#ifndef RN_EAGER_DEVICE_H
#define RN_EAGER_DEVICE_H

#include "eager/scope.h"
#include "runtime/graph/graph.h"

/* The name of each constant that is an operand, unlike those that an expansion adds. */
extern const char rn_cpu_operand[];

/*
 * Runs a graph on `device`, and makes results of its outputs. Those of its operands
 * that lie there are the graph's inputs, in their order, and the others are constants.
 */
RN_MUST_CHECK rn_status rn_execute_on_device(rn_scope *scope, const rn_device *device,
                                             rn_graph *graph, rn_tensors operands,
                                             rn_tensor **outputs);

/* The device that a call's operands lie on, which is NULL if none does. */
RN_MUST_CHECK rn_status rn_find_operands_device(rn_tensors operands, const rn_device **device);

#endif
