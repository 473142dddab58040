/* Sharing a device's memory among its holders, and copying to and from it. */
#include "runtime/tensor/device.h"

#include "runtime/base/allocator.h"

static const rn_allocator heap;

rn_status rn_device_memory_create(const rn_device *device, size_t size, rn_device_memory **memory)
{
    *memory = rn_allocate(&heap, sizeof **memory);
    if (*memory == NULL) {
        return RN_FAIL_MEMORY();
    }

    **memory = (rn_device_memory){device, size, .holders = 1};
    rn_status status = device->functions->allocate(*memory);
    if (status != RN_OK) {
        rn_release(&heap, *memory);
        *memory = NULL;
    }
    return status;
}

void rn_device_memory_hold(rn_device_memory **held, rn_device_memory *memory)
{
    rn_device_memory *old = *held;
    *held = memory;
    if (memory != NULL) {
        atomic_fetch_add(&memory->holders, 1);
    }

    if (old != NULL && atomic_fetch_sub(&old->holders, 1) == 1) {
        old->device->functions->release(old);
        rn_release(&heap, old);
    }
}

rn_status rn_device_memory_reserve(rn_device_memory **held, const rn_device *device, size_t size)
{
    if (*held != NULL && (*held)->size >= size && atomic_load(&(*held)->holders) == 1) {
        return RN_OK;
    }

    rn_device_memory_hold(held, NULL);
    return rn_device_memory_create(device, size, held);
}

rn_status rn_device_copy(rn_copy_end target, rn_copy_end source, size_t size)
{
    const rn_device *device = (target.memory != NULL ? target.memory : source.memory)->device;
    return size > 0 ? device->functions->copy(device, target, source, size) : RN_OK;
}
