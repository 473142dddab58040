/* Execution providers and devices, of which there is one each: the CPU. */
#include "bindings/onnxruntime/memory.h"
#include "bindings/onnxruntime/pairs.h"
#include "bindings/onnxruntime/session.h"

#include <string.h>

struct OrtHardwareDevice {
    OrtHardwareDeviceType type;
    const char *vendor;
    uint32_t vendor_id;
    uint32_t id;
    OrtKeyValuePairs metadata;
};

struct OrtEpDevice {
    const char *provider;
    const char *vendor;
    const OrtHardwareDevice *hardware;
    OrtKeyValuePairs metadata;
    OrtKeyValuePairs options;
};

static const OrtHardwareDevice processor = {OrtHardwareDeviceType_CPU, .vendor = ""};
static const OrtEpDevice cpu = {ORT_CPU_PROVIDER, "Runnel", .hardware = &processor};

static OrtStatus *check_provider(const char *name)
{
    if (name == NULL || (strcmp(name, "CPU") != 0 && strcmp(name, ORT_CPU_PROVIDER) != 0)) {
        return ort_fail(ORT_INVALID_ARGUMENT,
                        "there is no execution provider \"%s\": Runnel has only " ORT_CPU_PROVIDER,
                        name != NULL ? name : "");
    }
    return NULL;
}

OrtStatus *GetAvailableProviders(char ***names, int *count)
{
    static char name[] = ORT_CPU_PROVIDER;
    static char *list[] = {name};

    *names = list;
    *count = 1;
    return NULL;
}

OrtStatus *OrtSessionOptionsAppendExecutionProvider_CPU(OrtSessionOptions *options, int uses_arena)
{
    (void)options;
    (void)uses_arena;
    return NULL;
}

OrtStatus *SessionOptionsAppendExecutionProvider(OrtSessionOptions *options, const char *name,
                                                 const char *const *keys, const char *const *values,
                                                 size_t count)
{
    (void)options;
    (void)keys;
    (void)values;
    (void)count;
    return check_provider(name);
}

OrtStatus *SessionOptionsAppendExecutionProvider_V2(OrtSessionOptions *options, OrtEnv *env,
                                                    const OrtEpDevice *const *devices,
                                                    size_t device_count, const char *const *keys,
                                                    const char *const *values, size_t count)
{
    (void)env;
    if (device_count == 0 || devices[0] != &cpu) {
        return ort_fail(ORT_INVALID_ARGUMENT, "a device from GetEpDevices is needed");
    }
    return SessionOptionsAppendExecutionProvider(options, cpu.provider, keys, values, count);
}

OrtStatus *CreateAndRegisterAllocatorV2(OrtEnv *env, const char *provider,
                                        const OrtMemoryInfo *info, const OrtArenaCfg *arena,
                                        const char *const *keys, const char *const *values,
                                        size_t count)
{
    ORT_TRY(SessionOptionsAppendExecutionProvider(NULL, provider, keys, values, count));
    return CreateAndRegisterAllocator(env, info, arena);
}

OrtStatus *GetEpDevices(const OrtEnv *env, const OrtEpDevice *const **devices, size_t *count)
{
    static const OrtEpDevice *const list[] = {&cpu};

    (void)env;
    *devices = list;
    *count = 1;
    return NULL;
}

const char *EpDevice_EpName(const OrtEpDevice *device)
{
    return device->provider;
}

const char *EpDevice_EpVendor(const OrtEpDevice *device)
{
    return device->vendor;
}

const OrtKeyValuePairs *EpDevice_EpMetadata(const OrtEpDevice *device)
{
    return &device->metadata;
}

const OrtKeyValuePairs *EpDevice_EpOptions(const OrtEpDevice *device)
{
    return &device->options;
}

const OrtHardwareDevice *EpDevice_Device(const OrtEpDevice *device)
{
    return device->hardware;
}

const OrtMemoryInfo *EpDevice_MemoryInfo(const OrtEpDevice *device, OrtDeviceMemoryType type)
{
    (void)device;
    return type == OrtDeviceMemoryType_DEFAULT ? &ort_cpu_memory : NULL;
}

OrtStatus *GetNumHardwareDevices(const OrtEnv *env, size_t *count)
{
    (void)env;
    *count = 1;
    return NULL;
}

OrtStatus *GetHardwareDevices(const OrtEnv *env, const OrtHardwareDevice **devices, size_t capacity)
{
    (void)env;
    if (capacity == 0) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the list needs room for one device");
    }
    devices[0] = &processor;
    return NULL;
}

OrtHardwareDeviceType HardwareDevice_Type(const OrtHardwareDevice *device)
{
    return device->type;
}

const char *HardwareDevice_Vendor(const OrtHardwareDevice *device)
{
    return device->vendor;
}

uint32_t HardwareDevice_VendorId(const OrtHardwareDevice *device)
{
    return device->vendor_id;
}

uint32_t HardwareDevice_DeviceId(const OrtHardwareDevice *device)
{
    return device->id;
}

const OrtKeyValuePairs *HardwareDevice_Metadata(const OrtHardwareDevice *device)
{
    return &device->metadata;
}

/* Says where each of a session's inputs or outputs lies. Either list may be NULL. */
static OrtStatus *place_ports(size_t port_count, const OrtMemoryInfo **memories,
                              const OrtEpDevice **devices, size_t capacity)
{
    if (capacity < port_count) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the list has room for %zu, but needs it for %zu",
                        capacity, port_count);
    }

    for (size_t i = 0; memories != NULL && i < port_count; i++) {
        memories[i] = &ort_cpu_memory;
    }
    for (size_t i = 0; devices != NULL && i < port_count; i++) {
        devices[i] = &cpu;
    }
    return NULL;
}

OrtStatus *SessionGetMemoryInfoForInputs(const OrtSession *session, const OrtMemoryInfo **memories,
                                         size_t capacity)
{
    return place_ports(rn_model_input_count(session->model), memories, NULL, capacity);
}

OrtStatus *SessionGetMemoryInfoForOutputs(const OrtSession *session, const OrtMemoryInfo **memories,
                                          size_t capacity)
{
    return place_ports(rn_model_output_count(session->model), memories, NULL, capacity);
}

OrtStatus *SessionGetEpDeviceForInputs(const OrtSession *session, const OrtEpDevice **devices,
                                       size_t capacity)
{
    return place_ports(rn_model_input_count(session->model), NULL, devices, capacity);
}

OrtStatus *SessionGetEpDeviceForOutputs(const OrtSession *session, const OrtEpDevice **devices,
                                        size_t capacity)
{
    return place_ports(rn_model_output_count(session->model), NULL, devices, capacity);
}
