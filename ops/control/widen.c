/* Making one fact hold for several values. */
#include "ops/control/widen.h"

rn_fact rn_fact_loosen(rn_infer *ctx, const rn_fact *fact)
{
    rn_fact loose = *fact;
    loose.data = NULL;
    loose.values = NULL;

    for (int axis = 0; axis < loose.rank; axis++) {
        if (rn_dim_is_opaque(loose.shape[axis])) {
            loose.shape[axis] = rn_dim_opaque_size(ctx->dims);
        }
    }
    return loose;
}

static void widen_shape(rn_infer *ctx, rn_fact *fact, const rn_fact *other, bool *has_changed)
{
    if (fact->rank != other->rank && fact->rank != RN_RANK_UNKNOWN) {
        fact->rank = RN_RANK_UNKNOWN;
        *has_changed = true;
    }

    for (int axis = 0; axis < fact->rank; axis++) {
        rn_dim *size = &fact->shape[axis];
        if (!rn_dim_is_opaque(*size) && !rn_dim_same(*size, other->shape[axis])) {
            *size = rn_dim_opaque_size(ctx->dims);
            *has_changed = true;
        }
    }
}

/* The items of a container that is sure to be empty set no limits. */
static rn_status widen_items(rn_infer *ctx, rn_fact *fact, const rn_fact *other, bool *has_changed)
{
    if (rn_fact_count(other) == 0) {
        return RN_OK;
    }
    if (other->items == NULL || (fact->items == NULL && rn_fact_count(fact) != 0)) {
        *has_changed |= fact->items != NULL;
        fact->items = NULL;
        return RN_OK;
    }

    int count = rn_fact_item_count(other);
    const rn_fact *start = rn_fact_count(fact) == 0 ? other->items : fact->items;
    rn_fact *items = rn_arena_copy(ctx->arena, start, (size_t)count, sizeof *items);
    if (items == NULL) {
        return RN_FAIL_MEMORY();
    }

    fact->items = items;
    for (int i = 0; i < count; i++) {
        RN_TRY(rn_fact_widen(ctx, &items[i], &other->items[i], has_changed));
    }
    return RN_OK;
}

rn_status rn_fact_widen(rn_infer *ctx, rn_fact *fact, const rn_fact *other, bool *has_changed)
{
    if (fact->dtype == RN_DTYPE_UNKNOWN) {
        return RN_OK;
    }

    /* Files let a value stand for an optional that holds it. */
    bool has_optional = fact->dtype == RN_DTYPE_OPTIONAL || other->dtype == RN_DTYPE_OPTIONAL;
    if (has_optional && fact->dtype != other->dtype) {
        *fact = (rn_fact){.rank = RN_RANK_UNKNOWN};
        *has_changed = true;
        return RN_OK;
    }
    RN_REQUIRE(ctx, other->dtype == RN_DTYPE_UNKNOWN || fact->dtype == other->dtype,
               "it mixes %s with %s", rn_dtype_name(fact->dtype), rn_dtype_name(other->dtype));

    RN_TRY(widen_items(ctx, fact, other, has_changed));
    widen_shape(ctx, fact, other, has_changed);
    return RN_OK;
}
