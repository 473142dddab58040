/* Recognizes where the last key of each sequence, as GroupQueryAttention takes it, comes from. */
#include "ops/microsoft/lengths.h"

#include "ops/shared/operators.h"

bool rn_value_is_all(const rn_value *value, rn_dim formula)
{
    const rn_fact *fact = &value->fact;
    bool holds = rn_dtype_is_integer(fact->dtype) && (fact->data != NULL || fact->values != NULL);

    for (int64_t i = 0; holds && i < rn_fact_count(fact); i++) {
        holds = rn_dim_same(fact->data != NULL ? rn_dim_int(rn_fact_int(fact, i)) : fact->values[i],
                            formula);
    }
    return holds;
}

static bool is_made_by(const rn_value *value, rn_op_id id)
{
    return value->producer != NULL && value->producer->op->id == id;
}

static bool holds_counts(const rn_value *value)
{
    return value->fact.dtype == RN_I32 || value->fact.dtype == RN_I64;
}

/* Looks back through what changes neither the counts nor their order. */
static const rn_value *origin_of(const rn_value *counts)
{
    while (counts->producer != NULL && holds_counts(counts) &&
           (is_made_by(counts, RN_ID(cast)) || (counts->producer->op->flags & RN_OP_VIEW) != 0)) {
        counts = counts->producer->inputs[0];
    }
    return counts;
}

rn_value *rn_summed_mask(const rn_value *last_keys, rn_dim batch, rn_dim tokens)
{
    const rn_value *last = origin_of(last_keys);
    bool subtracts = is_made_by(last, RN_ID(sub));
    if (!(subtracts || is_made_by(last, RN_ID(add))) ||
        !rn_value_is_all(last->producer->inputs[1], rn_dim_int(subtracts ? 1 : -1))) {
        return NULL;
    }

    const rn_value *sums = origin_of(last->producer->inputs[0]);
    if (!is_made_by(sums, RN_ID(reduce_sum)) || !holds_counts(sums) ||
        !rn_dim_is(batch, rn_fact_count(&sums->fact))) {
        return NULL;
    }

    /* The tokens vary, so only their axis can have been summed away. */
    rn_value *mask = sums->producer->inputs[0];
    bool fits = mask->fact.rank == 2 && rn_dim_same(mask->fact.shape[0], batch) &&
                rn_dim_same(mask->fact.shape[1], tokens);
    return fits ? mask : NULL;
}
