/* Descriptions of memory, and the allocators through which programs get it. */
#ifndef ORT_MEMORY_H
#define ORT_MEMORY_H

#include "bindings/onnxruntime/status.h"

enum {
    ORT_MEMORY_NAME_CAPACITY = 64
};

/* It points at nothing, so assignment copies it. */
struct OrtMemoryInfo {
    char name[ORT_MEMORY_NAME_CAPACITY];
    OrtAllocatorType allocator_type;
    OrtMemType memory_type;
    OrtMemoryInfoDeviceType device_type;
    OrtDeviceMemoryType device_memory_type;
    uint32_t vendor_id;
    int device_id;
};

extern const OrtMemoryInfo ort_cpu_memory;

/* The heap. It is never released. */
OrtAllocator *ort_default_allocator(void);

/* Fails for NULL, and for a device's memory. */
OrtStatus *ort_check_cpu_memory(const OrtMemoryInfo *info);

/* The copy is the program's, to free with `allocator`. */
OrtStatus *ort_give_text(OrtAllocator *allocator, const char *text, char **copy);

/* NULL is allowed, which a program's allocator might not take. */
void ort_free(OrtAllocator *allocator, void *memory);

#endif
