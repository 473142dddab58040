/* Describing and keeping the items of containers. */
#include "ops/sequence/items.h"

#include "ops/control/widen.h"

rn_dim rn_infer_length(rn_infer *ctx, const rn_fact *container)
{
    return container->rank == 1 ? container->shape[0] : rn_dim_opaque_size(ctx->dims);
}

rn_fact rn_infer_item(rn_infer *ctx, const rn_fact *container)
{
    rn_fact item = {.rank = RN_RANK_UNKNOWN};

    if (container->items != NULL) {
        item = rn_fact_loosen(ctx, container->items);
    } else if (container->data != NULL && rn_fact_count(container) > 0) {
        item.dtype = (*(const rn_tensor *const *)container->data)->dtype;
    }
    return item;
}

rn_status rn_infer_container(rn_infer *ctx, int index, rn_dtype dtype, rn_dim length,
                             const rn_fact *item)
{
    rn_fact loose = rn_fact_loosen(ctx, item);
    ctx->outputs[index].items = rn_arena_copy(ctx->arena, &loose, 1, sizeof loose);
    if (ctx->outputs[index].items == NULL) {
        return RN_FAIL_MEMORY();
    }
    return rn_infer_output(ctx, index, dtype, &length, 1);
}

rn_status rn_run_keep_item(const rn_run *ctx, const rn_tensor *tensor, const rn_tensor **item)
{
    rn_tensor *copy = rn_tensor_new_like(ctx->services->store, tensor);
    if (copy == NULL) {
        return RN_FAIL_MEMORY();
    }

    memcpy(copy->data, tensor->data, rn_tensor_bytes(tensor));
    *item = copy;
    return RN_OK;
}
