/* Loads OpenCL, and puts its error codes into words. */
#include "devices/opencl/driver/api.h"

#include "runtime/base/lazy_library.h"

ocl_functions ocl;

#define IMPORT(name) RN_IMPORT(ocl.name, name),

static rn_lazy_library library = {
    .title = "OpenCL",
    .name = "OpenCL",
    .oldest_version = 1,
    .newest_version = 1,
    .imports = (const rn_import[]){OCL_FUNCTIONS(IMPORT){0}},
};

rn_status ocl_load(void)
{
    return rn_lazy_library_require(&library);
}

rn_status ocl_check(cl_int code, const char *action)
{
    switch (code) {
    case CL_SUCCESS:
        return RN_OK;
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_INVALID_BUFFER_SIZE:
        return RN_FAIL(RN_OUT_OF_MEMORY, "the device is out of memory, and could not %s", action);
    case CL_OUT_OF_HOST_MEMORY:
        return RN_FAIL(RN_OUT_OF_MEMORY, "the driver is out of memory, and could not %s", action);
    default:
        return RN_FAIL(RN_DEVICE_ERROR,
                       "the device could not %s, and may be lost (OpenCL error %d)", action, code);
    }
}
