/*
 * The memory of a decoder's cache, and the tensors that lie in it.
 *
 * A cache is [batch, heads, tokens, size]. Each head has *room* for more tokens than it holds, so
 * that appending moves nothing. Tensors of several lengths may share one cache, from any threads:
 * only the longest can be extended there, which leaves the others as they are.
 *
 * Any other output that a session shares lies in such a block too, but is dense, and uses no room.
 */
#ifndef RN_TENSOR_CACHE_H
#define RN_TENSOR_CACHE_H

#include "runtime/base/allocator.h"
#include "runtime/base/lock.h"
#include "runtime/tensor/device.h"

#include <stdalign.h>

enum {
    RN_CACHE_RANK = 4,
    RN_TOKEN_AXIS = 2,
};

typedef struct rn_cache {
    rn_allocator allocator;
    atomic_size_t holders;
    _Atomic int64_t filled; /* the length of the longest tensor that there has been */
    int64_t room;           /* only a sole holder changes it */
    size_t capacity;
    alignas(RN_ALIGNMENT) char bytes[];
} rn_cache;

/* The caller is its first holder. It may outlive the allocator's owner. NULL on failure. */
rn_cache *rn_cache_create(const rn_allocator *allocator, size_t capacity);

/* NULL is allowed in these three. */
rn_cache *rn_cache_hold(rn_cache *cache);
void rn_cache_let_go(rn_cache *cache);
bool rn_cache_has_one_holder(const rn_cache *cache);

/* Gives a holder the tokens after `length` up to `new_length`, if there is room and none has them.
 */
bool rn_cache_claim(rn_cache *cache, int64_t length, int64_t new_length);

/* The bytes of one token in all heads. */
size_t rn_cache_token_bytes(const rn_tensor *shape);

/* Copies the tokens of `shape` in every head. The two may also start at the same address. */
void rn_cache_move(const rn_tensor *shape, void *target, int64_t target_room, const void *source,
                   int64_t source_room);

/* The `data` of a tensor whose elements are still only in its cache. Reading there faults. */
/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
#define RN_IN_CACHE ((void *)UINTPTR_MAX)

/* The same for a tensor on a device, which never gets data. */
/* NOLINTNEXTLINE(performance-no-int-to-ptr) */
#define RN_ON_DEVICE ((void *)(UINTPTR_MAX - 1))

/* A tensor that callers see. One that lies in a cache gets dense data only if someone reads it. */
typedef struct {
    rn_tensor tensor;
    rn_cache *cache; /* held; NULL for an ordinary tensor */
    rn_buffer dense; /* from the cache's allocator */
    rn_lock lock;
    rn_device_memory *memory; /* held, if it lies on a device */
} rn_cached_tensor;

/* The cache of a tensor whose data is RN_IN_CACHE; NULL for any other. */
rn_cache *rn_tensor_cache(const rn_tensor *tensor);

/* The memory of a tensor whose data is RN_ON_DEVICE; NULL for any other. */
rn_device_memory *rn_tensor_memory(const rn_tensor *tensor);

/*
 * Gives a caller's tensor its dense data. Call it before reading `data` or copying the struct. Any
 * number of threads may at once. It fails for a tensor on a device, and otherwise not if `dense` is
 * large enough already.
 */
RN_MUST_CHECK rn_status rn_tensor_gather(const rn_tensor *tensor);

/* Makes a caller's own tensor, which holds `cache`. */
RN_MUST_CHECK rn_status rn_tensor_create_in_cache(const rn_tensor *shape, rn_cache *cache,
                                                  rn_tensor **tensor);

/* The same for one that holds a device's memory. */
RN_MUST_CHECK rn_status rn_tensor_create_in_memory(const rn_tensor *shape, rn_device_memory *memory,
                                                   rn_tensor **tensor);

#endif
