/* Making and freeing the tensors that callers own. */
#include "runtime/base/allocator.h"
#include "runtime/base/integer.h"
#include "runtime/os/float_mode.h"
#include "runtime/tensor/cache.h"
#include "runtime/tensor/indirect.h"

#include <string.h>

static const rn_allocator heap;

/* A caller's tensor is one block: the description, then `data_size` bytes of its own. */
static rn_status allocate_tensor(const rn_tensor *description, size_t data_size, rn_tensor **tensor)
{
    size_t header_size = rn_size_round_up(sizeof(rn_cached_tensor), RN_ALIGNMENT);
    rn_cached_tensor *created = rn_allocate(&heap, rn_size_add(header_size, data_size));
    if (created == NULL) {
        return RN_FAIL_MEMORY();
    }

    *created = (rn_cached_tensor){.tensor = *description};
    created->tensor.data = memset((char *)created + header_size, 0, data_size);
    *tensor = &created->tensor;
    return RN_OK;
}

rn_status rn_tensor_create_in_cache(const rn_tensor *shape, rn_cache *cache, rn_tensor **tensor)
{
    RN_TRY(allocate_tensor(shape, 0, tensor));
    (*tensor)->data = RN_IN_CACHE;
    ((rn_cached_tensor *)*tensor)->cache = rn_cache_hold(cache);
    return RN_OK;
}

rn_status rn_tensor_create_in_memory(const rn_tensor *shape, rn_device_memory *memory,
                                     rn_tensor **tensor)
{
    RN_TRY(allocate_tensor(shape, 0, tensor));
    (*tensor)->data = RN_ON_DEVICE;
    rn_device_memory_hold(&((rn_cached_tensor *)*tensor)->memory, memory);
    return RN_OK;
}

/* Makes a tensor on `device`, or on the CPU, and copies its elements there. */
static rn_status create_from(const rn_device *device, const rn_tensor *shape, rn_copy_end source,
                             rn_tensor **tensor)
{
    if (rn_dtype_is_indirect(shape->dtype)) {
        return RN_FAIL(RN_UNSUPPORTED, "a device holds only numbers, and so no %s",
                       rn_dtype_name(shape->dtype));
    }

    size_t size = rn_tensor_bytes(shape);
    rn_device_memory *memory = NULL;
    RN_TRY(device != NULL ? rn_device_memory_create(device, size, &memory) : RN_OK);

    rn_status status = device != NULL ? rn_tensor_create_in_memory(shape, memory, tensor)
                                      : allocate_tensor(shape, size, tensor);
    if (status == RN_OK) {
        status = rn_device_copy((rn_copy_end){memory, .host = (*tensor)->data}, source, size);
    }
    if (status != RN_OK) {
        rn_tensor_free(*tensor);
        *tensor = NULL;
    }

    rn_device_memory_hold(&memory, NULL);
    return status;
}

rn_status rn_tensor_create_on(const rn_device *device, rn_dtype dtype, const int64_t *shape,
                              int rank, rn_tensor **tensor)
{
    *tensor = NULL;

    rn_tensor description;
    RN_TRY(rn_tensor_describe(&description, dtype, shape, rank));
    return device != NULL ? create_from(device, &description, (rn_copy_end){0}, tensor)
                          : allocate_tensor(&description, rn_tensor_bytes(&description), tensor);
}

rn_status rn_tensor_create(rn_dtype dtype, const int64_t *shape, int rank, rn_tensor **tensor)
{
    return rn_tensor_create_on(NULL, dtype, shape, rank, tensor);
}

rn_status rn_tensor_wrap(rn_dtype dtype, const int64_t *shape, int rank, void *data,
                         rn_tensor **tensor)
{
    *tensor = NULL;

    rn_tensor description;
    RN_TRY(rn_tensor_describe(&description, dtype, shape, rank));
    RN_TRY(rn_check_alignment(data, dtype));
    if (data == NULL && rn_tensor_count(&description) > 0) {
        return RN_FAIL(RN_BAD_INPUT, "a tensor with elements cannot wrap NULL");
    }

    RN_TRY(allocate_tensor(&description, 0, tensor));
    if (data != NULL) {
        (*tensor)->data = data;
    }
    return RN_OK;
}

rn_status rn_tensor_clone(const rn_tensor *source, rn_tensor **tensor)
{
    *tensor = NULL;
    const rn_device_memory *held = rn_tensor_memory(source);
    if (held != NULL) {
        return create_from(held->device, source, (rn_copy_end){.memory = held}, tensor);
    }

    RN_TRY(rn_tensor_check_deep(source));
    RN_TRY(allocate_tensor(source, rn_tensor_deep_bytes(source), tensor));

    void *memory = (*tensor)->data;
    (*tensor)->data = source->data;
    rn_tensor_move_deep(*tensor, memory);
    return RN_OK;
}

rn_status rn_tensor_create_container(rn_dtype dtype, const rn_tensor *const *items, size_t count,
                                     rn_tensor **tensor)
{
    *tensor = NULL;
    if (rn_dtype_size(dtype) == 0 || !rn_dtype_is_container(dtype)) {
        return RN_FAIL(RN_BAD_INPUT, "a container is a sequence, an optional or a map");
    }
    if (items == NULL && count > 0) {
        return RN_FAIL(RN_BAD_INPUT, "the container's items are NULL");
    }

    rn_tensor container;
    RN_TRY(rn_tensor_describe(&container, dtype, &(int64_t){(int64_t)count}, 1));
    container.data = (void *)items;
    return rn_tensor_clone(&container, tensor);
}

static rn_status convert_on_cpu(const rn_tensor *source, rn_dtype dtype, rn_tensor **tensor)
{
    if (rn_dtype_wide(source->dtype) == RN_DTYPE_UNKNOWN ||
        rn_dtype_wide(dtype) == RN_DTYPE_UNKNOWN) {
        return RN_FAIL(RN_UNSUPPORTED, "%s cannot be converted to %s", rn_dtype_name(source->dtype),
                       rn_dtype_name(dtype));
    }

    RN_TRY(rn_tensor_gather(source));
    RN_TRY(rn_tensor_create(dtype, source->shape, source->rank, tensor));
    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_convert((*tensor)->data, dtype, source->data, source->dtype, rn_tensor_count(source));
    rn_float_mode_leave(hosts_mode);
    return RN_OK;
}

/* One step of a copy. Dtypes change on the CPU, which also lies between any two devices. */
static rn_status step_towards(const rn_tensor *source, const rn_device *device, rn_dtype dtype,
                              rn_tensor **tensor)
{
    const rn_device_memory *memory = rn_tensor_memory(source);
    if (memory != NULL) {
        return create_from(NULL, source, (rn_copy_end){.memory = memory}, tensor);
    }
    if (dtype != source->dtype) {
        return convert_on_cpu(source, dtype, tensor);
    }

    RN_TRY(rn_tensor_gather(source));
    return create_from(device, source, (rn_copy_end){.host = source->data}, tensor);
}

static bool has_arrived(const rn_tensor *tensor, const rn_device *device, rn_dtype dtype)
{
    return rn_tensor_device(tensor) == device && tensor->dtype == dtype;
}

rn_status rn_tensor_copy_to(const rn_tensor *source, const rn_device *device, rn_dtype dtype,
                            rn_tensor **tensor)
{
    *tensor = NULL;
    if (has_arrived(source, device, dtype)) {
        return rn_tensor_clone(source, tensor);
    }

    rn_status status = step_towards(source, device, dtype, tensor);
    while (status == RN_OK && !has_arrived(*tensor, device, dtype)) {
        rn_tensor *halfway = *tensor;
        *tensor = NULL;
        status = step_towards(halfway, device, dtype, tensor);
        rn_tensor_free(halfway);
    }
    return status;
}

rn_status rn_tensor_convert(const rn_tensor *source, rn_dtype dtype, rn_tensor **tensor)
{
    return rn_tensor_copy_to(source, rn_tensor_device(source), dtype, tensor);
}

void rn_tensor_free(rn_tensor *tensor)
{
    rn_cached_tensor *whole = (rn_cached_tensor *)tensor;
    if (whole != NULL && whole->cache != NULL) {
        rn_buffer_release(&whole->dense, &whole->cache->allocator);
        rn_cache_let_go(whole->cache);
    }
    if (whole != NULL) {
        rn_device_memory_hold(&whole->memory, NULL);
    }
    rn_release(&heap, tensor);
}
