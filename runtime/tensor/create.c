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

rn_status rn_tensor_create(rn_dtype dtype, const int64_t *shape, int rank, rn_tensor **tensor)
{
    *tensor = NULL;

    rn_tensor description;
    RN_TRY(rn_tensor_describe(&description, dtype, shape, rank));
    return allocate_tensor(&description, rn_tensor_bytes(&description), tensor);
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

rn_status rn_tensor_convert(const rn_tensor *source, rn_dtype dtype, rn_tensor **tensor)
{
    *tensor = NULL;
    if (dtype == source->dtype) {
        return rn_tensor_clone(source, tensor);
    }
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

void rn_tensor_free(rn_tensor *tensor)
{
    rn_cached_tensor *whole = (rn_cached_tensor *)tensor;
    if (whole != NULL && whole->cache != NULL) {
        rn_buffer_release(&whole->dense, &whole->cache->allocator);
        rn_cache_let_go(whole->cache);
    }
    rn_release(&heap, tensor);
}
