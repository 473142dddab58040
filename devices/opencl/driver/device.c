/* Finding OpenCL's devices, and opening one. */
#include "devices/opencl/driver/device.h"

#include "runtime/base/integer.h"
#include "runtime/os/process.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_PLATFORMS = 16,
    MOST_DEVICES = 64,

    /* The sides of work-groups, and the local memory that the kernels need with the larger. */
    LARGE_SIDE = 16,
    SMALL_SIDE = 8,
    LARGE_LOCAL_BYTES = 32 * 1024,
};

static struct {
    rn_lock lock;
    unsigned process; /* the first that called the driver */
    ocl_device found[MOST_DEVICES];
    const rn_device *listed[MOST_DEVICES];
    size_t count;
} devices;

/* What a driver does not answer stays zero. */
#define ASK(id, what, answer) ocl.clGetDeviceInfo(id, what, sizeof(answer), &(answer), NULL)

static bool has_version_1_2(cl_device_id id)
{
    char version[OCL_TEXT_CAPACITY] = "";
    ASK(id, CL_DEVICE_OPENCL_C_VERSION, version);
    return strcmp(version, "OpenCL C 1.2") >= 0;
}

/* An embedded profile may lack 64-bit integers, infinities and NaN. */
static bool can_run_kernels(cl_device_id id)
{
    char profile[OCL_TEXT_CAPACITY] = "";
    cl_bool is_available = CL_FALSE;
    cl_bool has_compiler = CL_FALSE;
    cl_bool is_little_endian = CL_FALSE;
    ASK(id, CL_DEVICE_PROFILE, profile);
    ASK(id, CL_DEVICE_AVAILABLE, is_available);
    ASK(id, CL_DEVICE_COMPILER_AVAILABLE, has_compiler);
    ASK(id, CL_DEVICE_ENDIAN_LITTLE, is_little_endian);

    return is_available && has_compiler && is_little_endian && has_version_1_2(id) &&
           strcmp(profile, "FULL_PROFILE") == 0;
}

/* 0 if even the smaller groups are too large. */
static int choose_side(cl_device_id id)
{
    size_t most_items = 0;
    cl_ulong local_bytes = 0;
    ASK(id, CL_DEVICE_MAX_WORK_GROUP_SIZE, most_items);
    ASK(id, CL_DEVICE_LOCAL_MEM_SIZE, local_bytes);

    if (most_items >= (size_t)LARGE_SIDE * LARGE_SIDE && local_bytes >= LARGE_LOCAL_BYTES) {
        return LARGE_SIDE;
    }
    return most_items >= (size_t)SMALL_SIDE * SMALL_SIDE ? SMALL_SIDE : 0;
}

static void describe(cl_device_id id, ocl_device *device)
{
    cl_device_type type = 0;
    cl_device_fp_config floats = 0;
    cl_uint units = 0;
    cl_ulong memory_size = 0;
    cl_ulong largest_buffer = 0;
    ASK(id, CL_DEVICE_TYPE, type);
    ASK(id, CL_DEVICE_SINGLE_FP_CONFIG, floats);
    ASK(id, CL_DEVICE_MAX_COMPUTE_UNITS, units);
    ASK(id, CL_DEVICE_GLOBAL_MEM_SIZE, memory_size);
    ASK(id, CL_DEVICE_MAX_MEM_ALLOC_SIZE, largest_buffer);

    *device = (ocl_device){
        .base = {.name = device->name,
                 .description = device->description,
                 .memory_size = memory_size},
        .id = id,
        .is_gpu = (type & CL_DEVICE_TYPE_GPU) != 0,
        .rounds_division = (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0,
        .side = choose_side(id),
        .compute_units = (int)RN_MAX(units, 1),
        .largest_buffer = (size_t)RN_MIN(largest_buffer, SIZE_MAX),
    };

    char version[OCL_TEXT_CAPACITY] = "";
    char driver[OCL_TEXT_CAPACITY] = "";
    ASK(id, CL_DEVICE_NAME, device->description);
    ASK(id, CL_DEVICE_VERSION, version);
    ASK(id, CL_DRIVER_VERSION, driver);
    snprintf(device->versions, sizeof device->versions, "%s %s", version, driver);
}

/* A driver that fails must not hide the devices of others. */
static void add_devices_of(cl_platform_id platform)
{
    cl_device_id ids[MOST_DEVICES];
    cl_uint count = 0;
    if (ocl.clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, MOST_DEVICES, ids, &count) != CL_SUCCESS) {
        return;
    }

    for (cl_uint i = 0; i < RN_MIN(count, MOST_DEVICES) && devices.count < MOST_DEVICES; i++) {
        if (can_run_kernels(ids[i]) && choose_side(ids[i]) > 0) {
            describe(ids[i], &devices.found[devices.count++]);
        }
    }
}

static void list_gpus_first(const rn_device_functions *functions)
{
    unsigned listed = 0;
    for (int wants_gpu = 1; wants_gpu >= 0; wants_gpu--) {
        for (ocl_device *device = devices.found; device < devices.found + devices.count; device++) {
            if (device->is_gpu == wants_gpu) {
                snprintf(device->name, sizeof device->name, "opencl:%u", listed);
                device->base.functions = functions;
                devices.listed[listed++] = &device->base;
            }
        }
    }
}

bool ocl_is_usable(void)
{
    return devices.process == rn_process_id();
}

static rn_status refuse_child(void)
{
    return RN_FAIL(RN_UNSUPPORTED,
                   "a forked child cannot use OpenCL once its parent has: start the "
                   "process afresh, or use the device only after the fork");
}

static rn_status search(const rn_device_functions *functions)
{
    RN_TRY(ocl_load());
    if (devices.process == 0) {
        devices.process = rn_process_id();
    }
    RN_TRY(ocl_is_usable() ? RN_OK : refuse_child());

    cl_platform_id platforms[MOST_PLATFORMS];
    cl_uint count = 0;
    if (ocl.clGetPlatformIDs(MOST_PLATFORMS, platforms, &count) != CL_SUCCESS || count == 0) {
        return RN_FAIL(RN_UNSUPPORTED, "no driver is installed: install the one for your GPU");
    }

    for (cl_uint i = 0; i < RN_MIN(count, MOST_PLATFORMS); i++) {
        add_devices_of(platforms[i]);
    }
    if (devices.count == 0) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "no driver has a device with the full profile of OpenCL 1.2");
    }

    list_gpus_first(functions);
    return RN_OK;
}

rn_status ocl_find_devices(const rn_device_functions *functions, const rn_device *const **listed,
                           size_t *count)
{
    rn_lock_take(&devices.lock);
    rn_status status = devices.count > 0 ? RN_OK : search(functions);
    *listed = devices.listed;
    *count = devices.count;
    rn_lock_give_back(&devices.lock);
    return status;
}

static rn_status make_queues(ocl_device *device)
{
    cl_int code = CL_SUCCESS;
    if (device->context == NULL) {
        device->context = ocl.clCreateContext(NULL, 1, &device->id, NULL, NULL, &code);
        RN_TRY(ocl_check(code, "start"));
    }
    if (device->queue == NULL) {
        device->queue = ocl.clCreateCommandQueue(device->context, device->id, 0, &code);
        RN_TRY(ocl_check(code, "make a queue"));
    }
    if (device->timed_queue == NULL) {
        device->timed_queue =
            ocl.clCreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILING_ENABLE, &code);
    }
    return ocl_check(code, "make a queue");
}

rn_status ocl_device_open(ocl_device *device)
{
    RN_TRY(ocl_is_usable() ? RN_OK : refuse_child());
    if (atomic_load(&device->is_open)) {
        return RN_OK;
    }

    rn_lock_take(&device->lock);
    rn_status status = make_queues(device);
    atomic_store(&device->is_open, status == RN_OK);
    rn_lock_give_back(&device->lock);
    return status;
}

/* Unlike clFinish, waiting for an event tells whether the commands before it have failed. */
rn_status ocl_wait(cl_command_queue queue)
{
    cl_event end = NULL;
    cl_int code = ocl.clEnqueueMarkerWithWaitList(queue, 0, NULL, &end);
    if (code == CL_SUCCESS) {
        code = ocl.clWaitForEvents(1, &end);
        ocl.clReleaseEvent(end);
    }

    /* Copies that are still under way would touch memory that the caller is about to free. */
    if (code != CL_SUCCESS) {
        ocl.clFinish(queue);
    }
    return ocl_check(code, "finish its work");
}
