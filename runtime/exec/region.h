/*
 * A *region* is a node whose body a device runs. It is dynamic, so that the device plans it when a
 * run reaches it. A value goes through the host's memory only if the CPU or the caller reads it.
 */
#ifndef RN_EXEC_REGION_H
#define RN_EXEC_REGION_H

#include "runtime/graph/graph.h"
#include "runtime/tensor/device.h"

/* The body is not among the node's own, which the CPU would pack and plan. */
typedef struct rn_region_params {
    const rn_device *device;
    rn_graph *body;
    const bool *is_host_input; /* for each input, whether planning reads its contents */
    rn_device_region *prepared;
    struct rn_region_params *next; /* of the same executable */
} rn_region_params;

/* It has no id, so no file can name it and no build leaves it out. */
extern const rn_op rn_region_op;

/* On a node that a device has not taken. It points at the reason, as text. */
extern const rn_note_kind rn_note_stays_on_cpu;

/* What a session's caller wants of an output. */
typedef struct {
    bool stays;              /* on the device */
    rn_device_memory *bound; /* held, or NULL for the session's own */
} rn_device_output;

/* Whether a use needs a value's elements in the host's memory. The sink's always does. */
bool rn_use_needs_host(const rn_use *use);

#endif
