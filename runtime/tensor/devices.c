/* Loading the library of devices, and finding one by its name. */
#include "runtime/base/lazy_library.h"
#include "runtime/os/quota.h"
#include "runtime/tensor/device.h"

#include <string.h>

static rn_list_devices_fn *list_opencl;

static rn_lazy_library opencl = {
    .title = "runnel-opencl",
    .name = "runnel-opencl",
    .oldest_version = RN_VERSION_MAJOR,
    .newest_version = RN_VERSION_MAJOR,
    .imports = (const rn_import[]){{"rn_opencl_list_devices", &list_opencl, NULL}, {0}},
};

rn_status rn_device_list(const rn_device *const **devices, size_t *count)
{
    *devices = NULL;
    *count = 0;
    if (!RN_HAS_DEVICES) {
        return RN_FAIL(RN_UNSUPPORTED, "this build has no devices; a whole one for Linux has");
    }

    rn_status status = rn_lazy_library_require(&opencl);
    if (status == RN_OK) {
        rn_device_host host = {rn_version(), rn_fail, rn_last_error, rn_note_shortage,
                               rn_set_shortage_message};
        status = list_opencl(&host, devices, count);
    }
    return status == RN_OK ? RN_OK : RN_FAIL_WITHIN(status, "OpenCL cannot be used");
}

static rn_status refuse_number(const char *name, const rn_device *const *devices, size_t count)
{
    char known[RN_MESSAGE_CAPACITY / 2];
    rn_text text = rn_text_over(known, sizeof known);
    for (size_t i = 0; i < count; i++) {
        rn_text_append(&text, ", %s (%s)", devices[i]->name, devices[i]->description);
    }
    return RN_FAIL(RN_UNSUPPORTED, "there is no device \"%s\"; this machine has cpu%s", name,
                   known);
}

rn_status rn_device_find(const char *name, const rn_device **device)
{
    *device = NULL;
    if (strcmp(name, "cpu") == 0) {
        return RN_OK;
    }

    bool wants_first = strcmp(name, "opencl") == 0;
    if (!wants_first && strncmp(name, "opencl:", strlen("opencl:")) != 0) {
        return RN_FAIL(RN_BAD_INPUT, "\"%s\" is not a device: give cpu, opencl or opencl:N", name);
    }

    const rn_device *const *devices = NULL;
    size_t count = 0;
    RN_TRY(rn_device_list(&devices, &count));

    for (size_t i = 0; i < count; i++) {
        if (wants_first || strcmp(devices[i]->name, name) == 0) {
            *device = devices[i];
            return RN_OK;
        }
    }
    return refuse_number(name, devices, count);
}

const char *rn_device_name(const rn_device *device)
{
    return device != NULL ? device->name : "cpu";
}

const char *rn_device_description(const rn_device *device)
{
    return device != NULL ? device->description : "cpu";
}

uint64_t rn_device_memory_size(const rn_device *device)
{
    return device != NULL ? device->memory_size : rn_memory_size();
}
