/* Descriptions of memory, and allocators. */
#include "bindings/onnxruntime/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    ALIGNMENT = 64,
    FIRST_VERSION_WITH_STATS = 23,
};

const OrtMemoryInfo ort_cpu_memory = {.name = "Cpu"};

OrtStatus *ort_check_cpu_memory(const OrtMemoryInfo *info)
{
    if (info == NULL) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the memory info is NULL");
    }
    if (info->device_type != OrtMemoryInfoDeviceType_CPU &&
        info->device_memory_type != OrtDeviceMemoryType_HOST_ACCESSIBLE) {
        return ort_fail(ORT_INVALID_ARGUMENT,
                        "\"%s\" is a device's memory, but Runnel uses only the CPU's", info->name);
    }
    return NULL;
}

static OrtStatus *create_info(const char *name, OrtMemoryInfo fields, OrtMemoryInfo **info)
{
    if (name == NULL || strlen(name) >= sizeof fields.name) {
        return ort_fail(ORT_INVALID_ARGUMENT, "memory needs a name of under %zu bytes",
                        sizeof fields.name);
    }
    memcpy(fields.name, name, strlen(name) + 1);

    *info = malloc(sizeof **info);
    ORT_TRY(ort_check_memory(*info));
    **info = fields;
    return NULL;
}

/* Programs describe a device's memory before they find out whether there is a device. */
OrtStatus *CreateMemoryInfo(const char *name, OrtAllocatorType allocator_type, int device_id,
                            OrtMemType memory_type, OrtMemoryInfo **info)
{
    OrtMemoryInfo fields = {.allocator_type = allocator_type, .memory_type = memory_type};
    if (name != NULL && strncmp(name, ort_cpu_memory.name, strlen(ort_cpu_memory.name)) != 0) {
        fields.device_type = OrtMemoryInfoDeviceType_GPU;
        fields.device_id = device_id;
        if (strstr(name, "Pinned") != NULL) {
            fields.device_memory_type = OrtDeviceMemoryType_HOST_ACCESSIBLE;
        }
    }
    return create_info(name, fields, info);
}

OrtStatus *CreateCpuMemoryInfo(OrtAllocatorType allocator_type, OrtMemType memory_type,
                               OrtMemoryInfo **info)
{
    return CreateMemoryInfo(ort_cpu_memory.name, allocator_type, 0, memory_type, info);
}

OrtStatus *CreateMemoryInfo_V2(const char *name, OrtMemoryInfoDeviceType device_type,
                               uint32_t vendor_id, int32_t device_id,
                               OrtDeviceMemoryType device_memory_type, size_t alignment,
                               OrtAllocatorType allocator_type, OrtMemoryInfo **info)
{
    (void)alignment;
    OrtMemoryInfo fields = {
        .allocator_type = allocator_type,
        .memory_type = device_memory_type == OrtDeviceMemoryType_DEFAULT ? OrtMemTypeDefault
                                                                         : OrtMemTypeCPUOutput,
        .device_type = device_type,
        .device_memory_type = device_memory_type,
        .vendor_id = vendor_id,
        .device_id = device_id,
    };
    return create_info(name, fields, info);
}

void ReleaseMemoryInfo(OrtMemoryInfo *info)
{
    free(info);
}

OrtStatus *CompareMemoryInfo(const OrtMemoryInfo *one, const OrtMemoryInfo *other, int *difference)
{
    bool are_equal =
        strcmp(one->name, other->name) == 0 && one->allocator_type == other->allocator_type &&
        one->memory_type == other->memory_type && one->device_type == other->device_type &&
        one->vendor_id == other->vendor_id && one->device_id == other->device_id;
    *difference = are_equal ? 0 : -1;
    return NULL;
}

OrtStatus *MemoryInfoGetName(const OrtMemoryInfo *info, const char **name)
{
    *name = info->name;
    return NULL;
}

OrtStatus *MemoryInfoGetId(const OrtMemoryInfo *info, int *device_id)
{
    *device_id = info->device_id;
    return NULL;
}

OrtStatus *MemoryInfoGetMemType(const OrtMemoryInfo *info, OrtMemType *memory_type)
{
    *memory_type = info->memory_type;
    return NULL;
}

OrtStatus *MemoryInfoGetType(const OrtMemoryInfo *info, OrtAllocatorType *allocator_type)
{
    *allocator_type = info->allocator_type;
    return NULL;
}

void MemoryInfoGetDeviceType(const OrtMemoryInfo *info, OrtMemoryInfoDeviceType *device_type)
{
    *device_type = info->device_type;
}

OrtDeviceMemoryType MemoryInfoGetDeviceMemType(const OrtMemoryInfo *info)
{
    return info->device_memory_type;
}

uint32_t MemoryInfoGetVendorId(const OrtMemoryInfo *info)
{
    return info->vendor_id;
}

static void *heap_allocate(OrtAllocator *allocator, size_t size)
{
    (void)allocator;
    void *memory = NULL;
    return size > 0 && posix_memalign(&memory, ALIGNMENT, size) == 0 ? memory : NULL;
}

static void heap_free(OrtAllocator *allocator, void *memory)
{
    (void)allocator;
    free(memory);
}

static const OrtMemoryInfo *heap_info(const OrtAllocator *allocator)
{
    (void)allocator;
    return &ort_cpu_memory;
}

static OrtStatus *give_no_stats(const OrtAllocator *allocator, OrtKeyValuePairs **stats)
{
    (void)allocator;
    CreateKeyValuePairs(stats);
    return ort_check_memory(*stats);
}

OrtAllocator *ort_default_allocator(void)
{
    static OrtAllocator heap = {
        .version = ORT_API_VERSION,
        .Alloc = heap_allocate,
        .Free = heap_free,
        .Info = heap_info,
        .Reserve = heap_allocate,
        .GetStats = give_no_stats,
    };
    return &heap;
}

OrtStatus *GetAllocatorWithDefaultOptions(OrtAllocator **allocator)
{
    *allocator = ort_default_allocator();
    return NULL;
}

/* Every session's allocator is the heap, so ReleaseAllocator has nothing to do. */
OrtStatus *CreateAllocator(const OrtSession *session, const OrtMemoryInfo *info,
                           OrtAllocator **allocator)
{
    (void)session;
    ORT_TRY(ort_check_cpu_memory(info));
    return GetAllocatorWithDefaultOptions(allocator);
}

OrtStatus *AllocatorAlloc(OrtAllocator *allocator, size_t size, void **memory)
{
    if (allocator == NULL) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the allocator is NULL");
    }

    *memory = allocator->Alloc(allocator, size);
    return size > 0 ? ort_check_memory(*memory) : NULL;
}

OrtStatus *AllocatorFree(OrtAllocator *allocator, void *memory)
{
    ort_free(allocator, memory);
    return NULL;
}

OrtStatus *AllocatorGetInfo(const OrtAllocator *allocator, const OrtMemoryInfo **info)
{
    *info = allocator->Info(allocator);
    return NULL;
}

OrtStatus *AllocatorGetStats(const OrtAllocator *allocator, OrtKeyValuePairs **stats)
{
    bool has_stats = allocator->version >= FIRST_VERSION_WITH_STATS && allocator->GetStats != NULL;
    return has_stats ? allocator->GetStats(allocator, stats) : give_no_stats(allocator, stats);
}

OrtStatus *ort_give_text(OrtAllocator *allocator, const char *text, char **copy)
{
    void *memory = NULL;
    size_t size = strlen(text) + 1;
    ORT_TRY(AllocatorAlloc(allocator, size, &memory));

    *copy = memcpy(memory, text, size);
    return NULL;
}

void ort_free(OrtAllocator *allocator, void *memory)
{
    if (memory != NULL) {
        allocator->Free(allocator, memory);
    }
}
