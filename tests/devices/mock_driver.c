/* The functions of OpenCL that Runnel calls. */
#include "tests/devices/mock_driver.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* NOLINTBEGIN(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */

mock_state mock;

/* Their addresses are the handles of what needs no state. */
static char cpu, gpu, anything;

static cl_int next_call(void)
{
    if (mock.calls_to_failure == 1) {
        mock.calls_to_failure = mock.stays_lost;
        return mock.failure;
    }
    mock.calls_to_failure -= mock.calls_to_failure > 0;
    return CL_SUCCESS;
}

static void *make_handle(cl_int *code)
{
    *code = next_call();
    return *code == CL_SUCCESS ? &anything : NULL;
}

static void *make_object(size_t size, cl_int *code)
{
    *code = next_call();
    mock.live_objects += *code == CL_SUCCESS;
    return *code == CL_SUCCESS ? calloc(size, 1) : NULL;
}

static cl_int release_object(void *object)
{
    mock.live_objects--;
    free(object);
    return CL_SUCCESS;
}

static cl_int enqueue(cl_event *event)
{
    cl_int code = CL_SUCCESS;
    if (event != NULL) {
        *event = make_object(1, &code);
    } else {
        code = next_call();
    }
    mock.is_busy |= code == CL_SUCCESS;
    return code;
}

cl_int clGetPlatformIDs(cl_uint room, cl_platform_id *platforms, cl_uint *count)
{
    platforms[0] = (cl_platform_id)&anything;
    *count = 1;
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type type, cl_uint room,
                      cl_device_id *devices, cl_uint *count)
{
    devices[0] = (cl_device_id)&cpu;
    devices[1] = (cl_device_id)&gpu;
    *count = 2;
    return CL_SUCCESS;
}

static const char *text_about(bool is_gpu, cl_device_info what)
{
    switch (what) {
    case CL_DEVICE_NAME:
        return is_gpu ? "Mock GPU" : "Mock CPU";
    case CL_DEVICE_PROFILE:
        return "FULL_PROFILE";
    case CL_DEVICE_OPENCL_C_VERSION:
    case CL_DEVICE_VERSION:
    case CL_DRIVER_VERSION:
        return "OpenCL C 1.2";
    default:
        return NULL;
    }
}

static cl_ulong number_about(bool is_gpu, cl_device_info what)
{
    switch (what) {
    case CL_DEVICE_TYPE:
        return is_gpu ? CL_DEVICE_TYPE_GPU : CL_DEVICE_TYPE_CPU;
    case CL_DEVICE_GLOBAL_MEM_SIZE:
        return MOCK_MEMORY_SIZE;
    case CL_DEVICE_MAX_MEM_ALLOC_SIZE:
        return MOCK_LARGEST_BUFFER;
    case CL_DEVICE_MAX_WORK_GROUP_SIZE:
        return 64;
    default:
        return 1;
    }
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info what, size_t size, void *answer,
                       size_t *used)
{
    const char *text = text_about(device == (cl_device_id)&gpu, what);
    cl_ulong number = number_about(device == (cl_device_id)&gpu, what);
    memcpy(answer, text != NULL ? (const void *)text : &number,
           text != NULL ? strlen(text) + 1 : size);
    return CL_SUCCESS;
}

cl_context clCreateContext(const cl_context_properties *properties, cl_uint count,
                           const cl_device_id *devices,
                           void (*notify)(const char *, const void *, size_t, void *), void *user,
                           cl_int *code)
{
    return make_handle(code);
}

cl_command_queue clCreateCommandQueue(cl_context context, cl_device_id device,
                                      cl_command_queue_properties properties, cl_int *code)
{
    return make_handle(code);
}

cl_mem clCreateBuffer(cl_context context, cl_mem_flags flags, size_t size, void *contents,
                      cl_int *code)
{
    void *buffer = make_object(size, code);
    mock.counts.buffers_made++;
    if (buffer != NULL && contents != NULL) {
        mock.counts.bytes_uploaded += size;
        memcpy(buffer, contents, size);
    }
    return buffer;
}

cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts,
                                     const size_t *lengths, cl_int *code)
{
    return make_object(1, code);
}

cl_program clCreateProgramWithBinary(cl_context context, cl_uint count, const cl_device_id *devices,
                                     const size_t *sizes, const unsigned char **binaries,
                                     cl_int *codes, cl_int *code)
{
    return make_object(1, code);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices,
                      const char *options, void (*notify)(cl_program, void *), void *user)
{
    return next_call();
}

cl_int clGetProgramInfo(cl_program program, cl_program_info what, size_t size, void *answer,
                        size_t *used)
{
    return CL_INVALID_VALUE;
}

cl_int clGetProgramBuildInfo(cl_program program, cl_device_id device, cl_program_build_info what,
                             size_t size, void *answer, size_t *used)
{
    return CL_INVALID_VALUE;
}

cl_kernel clCreateKernel(cl_program program, const char *name, cl_int *code)
{
    return make_handle(code);
}

cl_int clSetKernelArg(cl_kernel kernel, cl_uint index, size_t size, const void *value)
{
    return next_call();
}

cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint rank,
                              const size_t *offsets, const size_t *items, const size_t *group,
                              cl_uint count, const cl_event *earlier, cl_event *event)
{
    mock.counts.launches++;
    return enqueue(event);
}

cl_int clEnqueueWriteBuffer(cl_command_queue queue, cl_mem buffer, cl_bool waits, size_t offset,
                            size_t size, const void *source, cl_uint count, const cl_event *earlier,
                            cl_event *event)
{
    mock.counts.bytes_uploaded += size;
    mock.counts.waits += waits;
    memcpy((char *)buffer + offset, source, size);
    return enqueue(event);
}

cl_int clEnqueueReadBuffer(cl_command_queue queue, cl_mem buffer, cl_bool waits, size_t offset,
                           size_t size, void *target, cl_uint count, const cl_event *earlier,
                           cl_event *event)
{
    mock.counts.bytes_downloaded += size;
    mock.counts.waits += waits;
    memcpy(target, (char *)buffer + offset, size);
    return enqueue(event);
}

cl_int clEnqueueCopyBuffer(cl_command_queue queue, cl_mem source, cl_mem target,
                           size_t source_offset, size_t target_offset, size_t size, cl_uint count,
                           const cl_event *earlier, cl_event *event)
{
    memcpy((char *)target + target_offset, (char *)source + source_offset, size);
    return enqueue(event);
}

cl_int clEnqueueFillBuffer(cl_command_queue queue, cl_mem buffer, const void *pattern,
                           size_t pattern_size, size_t offset, size_t size, cl_uint count,
                           const cl_event *earlier, cl_event *event)
{
    memset((char *)buffer + offset, *(const char *)pattern, size);
    return enqueue(event);
}

cl_int clEnqueueMarkerWithWaitList(cl_command_queue queue, cl_uint count, const cl_event *earlier,
                                   cl_event *event)
{
    return enqueue(event);
}

cl_int clWaitForEvents(cl_uint count, const cl_event *events)
{
    cl_int code = next_call();
    mock.counts.waits++;
    mock.is_busy &= code != CL_SUCCESS;
    return code;
}

cl_int clFinish(cl_command_queue queue)
{
    mock.counts.waits++;
    mock.is_busy = false;
    return CL_SUCCESS;
}

cl_int clGetEventProfilingInfo(cl_event event, cl_profiling_info what, size_t size, void *answer,
                               size_t *used)
{
    memset(answer, 0, size);
    return CL_SUCCESS;
}

cl_int clReleaseEvent(cl_event event)
{
    return release_object(event);
}

cl_int clReleaseMemObject(cl_mem buffer)
{
    return release_object(buffer);
}

cl_int clReleaseProgram(cl_program program)
{
    return release_object(program);
}

/* NOLINTEND(misc-unused-parameters, readability-inconsistent-declaration-parameter-name) */
