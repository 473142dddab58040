/* Moving values into and out of the layouts of GatherWindows and ScatterWindows. */
#include "compiler/rules/indexed/layout.h"

#include <string.h>

rn_permutation rn_order_with_first(int rank, int first)
{
    rn_permutation order = {.rank = rank, .at = {first}};
    for (int place = 1; place < rank; place++) {
        order.at[place] = place <= first ? place - 1 : place;
    }
    return order;
}

rn_value *rn_emit_arranged(rn_rewrite *rewrite, rn_value *value, const rn_permutation *order,
                           const rn_dim *shape, int rank)
{
    return rn_emit_reshape(rewrite, rn_emit_transpose(rewrite, value, order), shape, rank);
}

rn_value *rn_emit_restored(rn_rewrite *rewrite, rn_value *value, const rn_permutation *order,
                           const rn_fact *original)
{
    rn_dim shape[RN_MAX_RANK];
    for (int place = 0; place < order->rank; place++) {
        shape[place] = original->shape[order->at[place]];
    }

    rn_permutation inverse = rn_permutation_inverse(order);
    return rn_emit_transpose(rewrite, rn_emit_reshape(rewrite, value, shape, order->rank),
                             &inverse);
}

rn_value *rn_emit_positions(rn_rewrite *rewrite, const int64_t *positions, const int64_t *shape,
                            int rank)
{
    void *data = NULL;
    rn_value *constant = rn_rewrite_constant(rewrite, RN_I64, shape, rank, &data);
    if (constant != NULL) {
        memcpy(data, positions, (size_t)rn_fact_count(&constant->fact) * sizeof *positions);
    }
    return constant;
}
