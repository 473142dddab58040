/* One OpenCL device: what it is like, its queues, and its memory. */
#ifndef OCL_DRIVER_DEVICE_H
#define OCL_DRIVER_DEVICE_H

#include "devices/opencl/driver/api.h"
#include "runtime/base/lock.h"
#include "runtime/base/table.h"
#include "runtime/tensor/device.h"

enum {
    OCL_TEXT_CAPACITY = 256
};

typedef struct {
    rn_device base; /* first, so that the engine's pointer is this one */
    char name[sizeof "opencl:4294967295"];
    char description[OCL_TEXT_CAPACITY];
    char versions[2 * OCL_TEXT_CAPACITY]; /* of OpenCL and of the driver */

    cl_device_id id;
    bool is_gpu;
    bool rounds_division; /* and square roots, if it is asked to */
    int side;             /* a work-group has the square of this many items */
    int compute_units;
    size_t largest_buffer;

    /* What ocl_device_open makes. All callers share the queues, which keep their order. */
    rn_lock lock;
    atomic_bool is_open;
    cl_context context;
    cl_command_queue queue;
    cl_command_queue timed_queue;

    _Atomic uint64_t used_bytes;

    /* Kernels by their recipes. One is built, or given its arguments, under its lock. */
    rn_lock build_lock;
    rn_lock launch_lock;
    rn_arena arena;
    rn_table kernels;
} ocl_device;

/* The engine holds a device as const, since all that changes there is shared safely. */
static inline ocl_device *ocl_device_of(const rn_device *device)
{
    return (ocl_device *)device;
}

/* Finds the devices, once, with GPUs first. Those that cannot run the kernels are left out. */
RN_MUST_CHECK rn_status ocl_find_devices(const rn_device_functions *functions,
                                         const rn_device *const **devices, size_t *count);

/* Drivers hang or crash in a forked child, so it must not call one, even to free something. */
bool ocl_is_usable(void);

/* Call it before each use of a device. The first makes the context and the queues. */
RN_MUST_CHECK rn_status ocl_device_open(ocl_device *device);

/* Waits for all that is in a queue, whether or not it fails. */
RN_MUST_CHECK rn_status ocl_wait(cl_command_queue queue);

/* All zeros is none. */
typedef struct {
    cl_mem memory;
    size_t size;
} ocl_buffer;

/* `contents` may be NULL. `flags` say who may read and write it. */
RN_MUST_CHECK rn_status ocl_buffer_create(ocl_device *device, cl_mem_flags flags, size_t size,
                                          const void *contents, ocl_buffer *buffer);

/* Replaces a buffer that is too small, and drops its contents. */
RN_MUST_CHECK rn_status ocl_buffer_reserve(ocl_device *device, cl_mem_flags flags, size_t size,
                                           ocl_buffer *buffer);

void ocl_buffer_release(ocl_device *device, ocl_buffer *buffer);

/* These implement `allocate`, `release` and `copy`. A memory's handle is its cl_mem. */
RN_MUST_CHECK rn_status ocl_allocate(rn_device_memory *memory);
void ocl_release(rn_device_memory *memory);
RN_MUST_CHECK rn_status ocl_copy_memory(const rn_device *device, rn_copy_end target,
                                        rn_copy_end source, size_t size);

#endif
