/* The one function that librunnel-opencl exports. */
#include "devices/opencl/driver/messages.h"
#include "devices/opencl/ops/registry.h"
#include "devices/opencl/region/region.h"

#include <string.h>

static const rn_device_functions functions = {
    .allocate = ocl_allocate,
    .release = ocl_release,
    .copy = ocl_copy_memory,
    .judge = ocl_judge,
    .prepare = ocl_prepare_region,
    .free_region = ocl_free_region,
    .plan = ocl_plan_region,
    .run = ocl_run_region,
    .free_runner = ocl_free_runner,
};

RN_API rn_list_devices_fn rn_opencl_list_devices;

rn_status rn_opencl_list_devices(const rn_device_host *host, const rn_device *const **devices,
                                 size_t *count)
{
    /* The two share the engine's private structs. */
    if (strcmp(host->version, rn_version()) != 0) {
        return host->fail(RN_UNSUPPORTED, "librunnel-opencl is of release %s, but librunnel of %s",
                          rn_version(), host->version);
    }
    if (!ocl_serve(host)) {
        return host->fail(RN_UNSUPPORTED, "another copy of librunnel in this process is using it: "
                                          "link all of its parts with the shared library");
    }
    return ocl_find_devices(&functions, devices, count);
}
