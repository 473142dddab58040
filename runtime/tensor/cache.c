/* Sharing a cache among its holders, and gathering the tensors that lie in it. */
#include "runtime/tensor/cache.h"

#include "runtime/base/integer.h"
#include "runtime/tensor/walker.h"

#include <string.h>

rn_cache *rn_cache_create(const rn_allocator *allocator, size_t capacity)
{
    rn_cache *cache = rn_allocate(allocator, rn_size_add(sizeof *cache, capacity));
    if (cache != NULL) {
        *cache =
            (rn_cache){rn_allocator_share_budget(allocator), .holders = 1, .capacity = capacity};
    }
    return cache;
}

rn_cache *rn_cache_hold(rn_cache *cache)
{
    if (cache != NULL) {
        atomic_fetch_add(&cache->holders, 1);
    }
    return cache;
}

void rn_cache_let_go(rn_cache *cache)
{
    if (cache != NULL && atomic_fetch_sub(&cache->holders, 1) == 1) {
        rn_allocator allocator = cache->allocator;
        rn_release(&allocator, cache);
        rn_allocator_close_budget(&allocator);
    }
}

bool rn_cache_has_one_holder(const rn_cache *cache)
{
    return cache != NULL && atomic_load(&cache->holders) == 1;
}

bool rn_cache_claim(rn_cache *cache, int64_t length, int64_t new_length)
{
    return new_length <= cache->room &&
           atomic_compare_exchange_strong(&cache->filled, &length, new_length);
}

static size_t row_bytes(const rn_tensor *shape)
{
    return (size_t)shape->shape[RN_TOKEN_AXIS + 1] * rn_dtype_size(shape->dtype);
}

size_t rn_cache_token_bytes(const rn_tensor *shape)
{
    return rn_tensor_extent(shape, 0, RN_TOKEN_AXIS) * row_bytes(shape);
}

void rn_cache_move(const rn_tensor *shape, void *target, int64_t target_room, const void *source,
                   int64_t source_room)
{
    size_t heads = rn_tensor_count(shape) > 0 ? rn_tensor_extent(shape, 0, RN_TOKEN_AXIS) : 0;
    size_t row = row_bytes(shape);

    /* Within one block, no head may be written over another that has not yet moved. */
    for (size_t i = 0; i < heads; i++) {
        size_t head = target_room > source_room ? heads - 1 - i : i;
        memmove((char *)target + head * (size_t)target_room * row,
                (const char *)source + head * (size_t)source_room * row,
                (size_t)shape->shape[RN_TOKEN_AXIS] * row);
    }
}

/* Another thread may be gathering the tensor. */
static void *_Atomic *shared_data(const rn_tensor *tensor)
{
    return (void *_Atomic *)&tensor->data;
}

rn_cache *rn_tensor_cache(const rn_tensor *tensor)
{
    bool is_in_cache = atomic_load(shared_data(tensor)) == RN_IN_CACHE;
    return is_in_cache ? ((const rn_cached_tensor *)tensor)->cache : NULL;
}

rn_device_memory *rn_tensor_memory(const rn_tensor *tensor)
{
    bool is_on_device = atomic_load(shared_data(tensor)) == RN_ON_DEVICE;
    return is_on_device ? ((const rn_cached_tensor *)tensor)->memory : NULL;
}

const rn_device *rn_tensor_device(const rn_tensor *tensor)
{
    const rn_device_memory *memory = rn_tensor_memory(tensor);
    return memory != NULL ? memory->device : NULL;
}

static rn_status gather(rn_cached_tensor *cached)
{
    const rn_tensor *tensor = &cached->tensor;
    const rn_cache *cache = cached->cache;
    RN_TRY(rn_buffer_reserve(&cached->dense, &cache->allocator, rn_tensor_bytes(tensor)));

    rn_cache_move(tensor, cached->dense.data, tensor->shape[RN_TOKEN_AXIS], cache->bytes,
                  cache->room);
    atomic_store(shared_data(tensor), cached->dense.data);
    return RN_OK;
}

rn_status rn_tensor_gather(const rn_tensor *tensor)
{
    if (rn_tensor_device(tensor) != NULL) {
        return RN_FAIL(RN_BAD_INPUT,
                       "the tensor lies on %s, but is needed on the CPU: move it with "
                       "rn_tensor_copy_to in C, or with .numpy() in Python",
                       rn_tensor_device(tensor)->name);
    }
    if (rn_tensor_cache(tensor) == NULL) {
        return RN_OK;
    }

    rn_cached_tensor *cached = (rn_cached_tensor *)tensor;
    rn_lock_take(&cached->lock);
    rn_status status = rn_tensor_cache(tensor) != NULL ? gather(cached) : RN_OK;
    rn_lock_give_back(&cached->lock);
    return status;
}

const void *rn_tensor_data(const rn_tensor *tensor)
{
    return rn_tensor_gather(tensor) == RN_OK ? tensor->data : NULL;
}

void *rn_tensor_mutable_data(rn_tensor *tensor)
{
    return (void *)rn_tensor_data(tensor);
}

const void *rn_tensor_strided_data(const rn_tensor *tensor, int64_t *strides)
{
    const rn_cache *cache = rn_tensor_cache(tensor);
    if (cache == NULL) {
        rn_dense_strides(tensor->shape, tensor->rank, strides);
        return rn_tensor_data(tensor);
    }

    int64_t shape[RN_CACHE_RANK];
    memcpy(shape, tensor->shape, sizeof shape);
    shape[RN_TOKEN_AXIS] = cache->room;
    rn_dense_strides(shape, RN_CACHE_RANK, strides);
    return cache->bytes;
}
