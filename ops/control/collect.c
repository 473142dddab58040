/* Taking back the strings and items that the turns of a body have dropped. */
#include "ops/control/collect.h"

#include "ops/control/body.h"
#include "runtime/tensor/indirect.h"

#include <string.h>

enum {
    LEAST_GARBAGE = 64 * 1024
};

rn_collector rn_collector_start(const rn_run *ctx, rn_root_fn *root, const void *owner,
                                int root_count)
{
    rn_collector collector = {.root = root, .owner = owner, .root_count = root_count};
    collector.next_check = LEAST_GARBAGE;
    if (ctx->services->store != NULL) {
        collector.start = rn_arena_get_mark(ctx->services->store);
    }
    return collector;
}

static size_t measure_roots(const rn_collector *collector, size_t (*measure)(const rn_tensor *))
{
    size_t total = 0;
    for (int i = 0; i < collector->root_count; i++) {
        rn_tensor root = collector->root(collector->owner, i);
        if (rn_dtype_is_indirect(root.dtype)) {
            total = rn_size_add(total, rn_size_round_up(measure(&root), RN_ALIGNMENT));
        }
    }
    return total;
}

/* The roots' own elements stay where they are, and point into `memory` afterwards. */
static void move_contents(const rn_collector *collector, char *memory)
{
    for (int i = 0; i < collector->root_count; i++) {
        rn_tensor root = collector->root(collector->owner, i);
        if (!rn_dtype_is_indirect(root.dtype) || rn_tensor_count(&root) == 0) {
            continue;
        }

        rn_tensor moved = root;
        size_t size = rn_tensor_deep_bytes(&root);
        rn_tensor_move_deep(&moved, memory);
        memcpy(root.data, moved.data, rn_tensor_bytes(&root));
        memory += rn_size_round_up(size, RN_ALIGNMENT);
    }
}

static rn_status compact(const rn_run *ctx, rn_collector *collector, size_t alive)
{
    RN_TRY(rn_run_grow(ctx, &collector->survivors, 0, alive));
    move_contents(collector, collector->survivors.data);

    rn_arena_rewind(ctx->services->store, collector->start);
    void *memory = rn_arena_allocate_bulk(ctx->services->store, alive);
    if (memory == NULL) {
        return RN_FAIL_MEMORY();
    }
    move_contents(collector, memory);
    return RN_OK;
}

rn_status rn_collect(const rn_run *ctx, rn_collector *collector)
{
    const rn_arena *store = ctx->services->store;
    size_t added = store != NULL ? store->total - collector->start.total : 0;

    /* Measuring what is alive reads every element of the roots, which must be paid for too. */
    if (added < collector->next_check || added < measure_roots(collector, rn_tensor_bytes)) {
        return RN_OK;
    }

    size_t alive = measure_roots(collector, rn_tensor_deep_bytes);
    if (alive <= added / 2) {
        RN_TRY(compact(ctx, collector, alive));
        added = alive;
    }
    collector->next_check = added + RN_MAX(RN_MIN(alive, added), LEAST_GARBAGE);
    return RN_OK;
}
