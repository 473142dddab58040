/* OpenCL's functions, which are found when they are first needed, and its error codes. */
#ifndef OCL_DRIVER_API_H
#define OCL_DRIVER_API_H

#include "runtime/base/status.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#define OCL_FUNCTIONS(X)           \
    X(clBuildProgram)              \
    X(clCreateBuffer)              \
    X(clCreateCommandQueue)        \
    X(clCreateContext)             \
    X(clCreateKernel)              \
    X(clCreateProgramWithBinary)   \
    X(clCreateProgramWithSource)   \
    X(clEnqueueCopyBuffer)         \
    X(clEnqueueFillBuffer)         \
    X(clEnqueueMarkerWithWaitList) \
    X(clEnqueueNDRangeKernel)      \
    X(clEnqueueReadBuffer)         \
    X(clEnqueueWriteBuffer)        \
    X(clFinish)                    \
    X(clGetDeviceIDs)              \
    X(clGetDeviceInfo)             \
    X(clGetEventProfilingInfo)     \
    X(clGetPlatformIDs)            \
    X(clGetProgramBuildInfo)       \
    X(clGetProgramInfo)            \
    X(clReleaseEvent)              \
    X(clReleaseMemObject)          \
    X(clReleaseProgram)            \
    X(clSetKernelArg)              \
    X(clWaitForEvents)

typedef struct {
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define OCL_POINTER(name) __typeof__(name) *name;
    OCL_FUNCTIONS(OCL_POINTER)
#undef OCL_POINTER
} ocl_functions;

extern ocl_functions ocl;

/* Fills in `ocl`, unless an earlier call has. */
RN_MUST_CHECK rn_status ocl_load(void);

/* The status for a code that a call gave. `action` completes "could not", as "copy" does. */
RN_MUST_CHECK rn_status ocl_check(cl_int code, const char *action);

#endif
