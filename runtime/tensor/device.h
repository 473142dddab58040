/*
 * All that the engine knows of a device: memory, copies, which nodes it can run, and running a
 * *region* of such nodes. A library of its own implements it, which devices.c loads.
 *
 * Any thread may call a device's functions, and each waits until its work is done.
 */
#ifndef RN_TENSOR_DEVICE_H
#define RN_TENSOR_DEVICE_H

#include "runnel/device.h"
#include "runtime/tensor/tensor.h"

#include <stdatomic.h>

/* A small build has none. Testing this beside a device lets the linker drop what serves one. */
#ifndef RN_HAS_DEVICES
#define RN_HAS_DEVICES true
#endif

struct rn_graph;
struct rn_machine;
struct rn_node;

/* One allocation, which its last holder frees. */
typedef struct rn_device_memory {
    const rn_device *device;
    size_t size;
    atomic_size_t holders;
    void *handle; /* the device's own */
} rn_device_memory;

/* One end of a copy: `offset` bytes into `memory`, or without that, `host`. Neither is zeros. */
typedef struct {
    const rn_device_memory *memory;
    size_t offset;
    void *host;
} rn_copy_end;

enum {
    RN_REFUSAL_CAPACITY = 128
};

typedef struct {
    char refusal[RN_REFUSAL_CAPACITY]; /* why it cannot run the node, or "" */
    uint32_t host_inputs; /* a bit for each input, such as a shape, that is read while planning */
    bool is_heavy;        /* the node is worth copying its operands for */
} rn_verdict;

/* The graph is numbered, and outlives the region. The rest, and its constants' data, need not. */
typedef struct {
    const struct rn_graph *graph;
    const struct rn_machine *machine;
    const struct rn_allocator *allocator;

    /* By node, or NULL: it follows from shapes alone, and is computed by inference. */
    const bool *is_shape_work;
} rn_region_spec;

/* Each device defines it. Once prepared, it is only read. */
typedef struct rn_device_region rn_device_region;

/* An input or output of a region, which has `data` on the host, `memory` on the device, or both. */
typedef struct {
    rn_tensor tensor;
    rn_device_memory *memory;
} rn_device_operand;

typedef struct {
    const char *name; /* that of a node, or of a value that is copied */
    const char *op;
    int64_t start_ns; /* since the first began */
    int64_t duration_ns;
    double flops;
} rn_device_timing;

/* The start of what one caller needs to run a region, for one thread at a time. */
typedef struct {
    const rn_device *device;
    const rn_device_timing *timings; /* of the last run, if that was profiled */
    size_t timing_count;
} rn_device_runner;

typedef struct {
    rn_status (*allocate)(rn_device_memory *memory);
    void (*release)(rn_device_memory *memory);
    rn_status (*copy)(const rn_device *device, rn_copy_end target, rn_copy_end source, size_t size);

    /* Fills in a zeroed verdict, which holds for all shapes that the node's facts allow. */
    void (*judge)(const struct rn_node *node, rn_verdict *verdict);

    /* Uploads the constants. */
    rn_status (*prepare)(const rn_device *device, const rn_region_spec *spec,
                         rn_device_region **region);
    void (*free_region)(rn_device_region *region);

    /*
     * Describes the outputs for these inputs. It makes `*runner` if that is NULL, and keeps the
     * plan there for as long as it suits. A run then takes the same operands.
     */
    rn_status (*plan)(const rn_device_region *region, rn_device_runner **runner,
                      const rn_device_operand *inputs, rn_device_operand *outputs);
    rn_status (*run)(rn_device_runner *runner, const rn_device_operand *inputs,
                     const rn_device_operand *outputs, bool is_profiled);
    void (*free_runner)(rn_device_runner *runner);
} rn_device_functions;

struct rn_device {
    const rn_device_functions *functions;
    const char *name;
    const char *description;
    uint64_t memory_size;
};

/* What a device's library needs of the engine that loads it, whose functions it cannot link. */
typedef struct {
    const char *version;
    rn_status (*fail)(rn_status status, const char *format, ...);
    const char *(*last_error)(void);
    void (*note_shortage)(size_t size, size_t limit);
    void (*set_shortage_message)(void);
} rn_device_host;

/* The one function that such a library exports. */
typedef rn_status rn_list_devices_fn(const rn_device_host *host, const rn_device *const **devices,
                                     size_t *count);

/* The caller is its first holder. */
RN_MUST_CHECK rn_status rn_device_memory_create(const rn_device *device, size_t size,
                                                rn_device_memory **memory);

/* Makes `*held`, which may be NULL, a hold on `memory`, which may be too. */
void rn_device_memory_hold(rn_device_memory **held, rn_device_memory *memory);

/* Replaces `*held`, unless it is large enough and has no other holder. */
RN_MUST_CHECK rn_status rn_device_memory_reserve(rn_device_memory **held, const rn_device *device,
                                                 size_t size);

/* One end at least lies on a device, and both on no more than one. */
RN_MUST_CHECK rn_status rn_device_copy(rn_copy_end target, rn_copy_end source, size_t size);

#endif
