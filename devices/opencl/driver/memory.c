/* A device's buffers, and copies to and from them. None is ever mapped or shared with the host. */
#include "devices/opencl/driver/device.h"
#include "runtime/base/integer.h"

/* Drivers often find memory only when it is first used, and some then end the process. */
static rn_status charge(ocl_device *device, size_t size)
{
    if (size > device->largest_buffer) {
        return RN_FAIL(
            RN_OUT_OF_MEMORY,
            "%s is out of memory: %zu bytes are needed in one piece, but it gives at most %zu",
            device->name, size, device->largest_buffer);
    }

    uint64_t used = atomic_fetch_add(&device->used_bytes, size);
    if (used + size > device->base.memory_size) {
        atomic_fetch_sub(&device->used_bytes, size);
        return RN_FAIL(RN_OUT_OF_MEMORY,
                       "%s is out of memory: %zu more bytes are needed, and %" PRIu64 " of %" PRIu64
                       " are in use",
                       device->name, size, used, device->base.memory_size);
    }
    return RN_OK;
}

rn_status ocl_buffer_create(ocl_device *device, cl_mem_flags flags, size_t size,
                            const void *contents, ocl_buffer *buffer)
{
    RN_TRY(ocl_device_open(device));
    RN_TRY(charge(device, size));

    /* OpenCL has no empty buffers. */
    bool is_filled = contents != NULL && size > 0;
    cl_int code = CL_SUCCESS;
    cl_mem memory =
        ocl.clCreateBuffer(device->context, flags | (is_filled ? CL_MEM_COPY_HOST_PTR : 0),
                           RN_MAX(size, 1), is_filled ? (void *)contents : NULL, &code);
    if (code != CL_SUCCESS) {
        atomic_fetch_sub(&device->used_bytes, size);
        return ocl_check(code, "make a buffer");
    }

    *buffer = (ocl_buffer){memory, size};
    return RN_OK;
}

rn_status ocl_buffer_reserve(ocl_device *device, cl_mem_flags flags, size_t size,
                             ocl_buffer *buffer)
{
    if (buffer->memory != NULL && buffer->size >= size) {
        return RN_OK;
    }

    ocl_buffer_release(device, buffer);
    return ocl_buffer_create(device, flags, size, NULL, buffer);
}

void ocl_buffer_release(ocl_device *device, ocl_buffer *buffer)
{
    if (buffer->memory != NULL && ocl_is_usable()) {
        ocl.clReleaseMemObject(buffer->memory);
        atomic_fetch_sub(&device->used_bytes, buffer->size);
    }
    *buffer = (ocl_buffer){0};
}

rn_status ocl_allocate(rn_device_memory *memory)
{
    ocl_buffer buffer = {0};
    RN_TRY(ocl_buffer_create(ocl_device_of(memory->device), CL_MEM_READ_WRITE, memory->size, NULL,
                             &buffer));
    memory->handle = buffer.memory;
    return RN_OK;
}

void ocl_release(rn_device_memory *memory)
{
    ocl_buffer_release(ocl_device_of(memory->device), &(ocl_buffer){memory->handle, memory->size});
}

static cl_int start_copy(cl_command_queue queue, rn_copy_end target, rn_copy_end source,
                         size_t size)
{
    static const cl_uchar zero = 0;

    if (target.memory == NULL) {
        return ocl.clEnqueueReadBuffer(queue, source.memory->handle, CL_FALSE, source.offset, size,
                                       target.host, 0, NULL, NULL);
    }
    if (source.memory != NULL) {
        return ocl.clEnqueueCopyBuffer(queue, source.memory->handle, target.memory->handle,
                                       source.offset, target.offset, size, 0, NULL, NULL);
    }
    if (source.host != NULL) {
        return ocl.clEnqueueWriteBuffer(queue, target.memory->handle, CL_FALSE, target.offset, size,
                                        source.host, 0, NULL, NULL);
    }
    return ocl.clEnqueueFillBuffer(queue, target.memory->handle, &zero, sizeof zero, target.offset,
                                   size, 0, NULL, NULL);
}

rn_status ocl_copy_memory(const rn_device *device, rn_copy_end target, rn_copy_end source,
                          size_t size)
{
    ocl_device *own = ocl_device_of(device);
    RN_TRY(ocl_device_open(own));
    RN_TRY(ocl_check(start_copy(own->queue, target, source, size), "copy"));
    return ocl_wait(own->queue);
}
