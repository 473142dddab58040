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

rn_status rn_fact_widen(rn_infer *ctx, rn_fact *fact, const rn_fact *other, bool *has_changed)
{
    bool are_typed = fact->dtype != RN_DTYPE_UNKNOWN && other->dtype != RN_DTYPE_UNKNOWN;
    RN_REQUIRE(ctx, !are_typed || fact->dtype == other->dtype, "it mixes %s with %s",
               rn_dtype_name(fact->dtype), rn_dtype_name(other->dtype));

    widen_shape(ctx, fact, other, has_changed);
    return RN_OK;
}
