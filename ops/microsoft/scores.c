/* An attention's scores, written out in standard operators. The fused kernel never holds them all.
 */
#include "ops/microsoft/scores.h"

#include "ops/movement/concat.h"
#include "ops/norm/params.h"
#include "ops/shared/params.h"

#include <math.h>

static rn_value *emit_first(rn_rewrite *rewrite, rn_value *value, int axis, rn_value *count)
{
    if (value == NULL || count == NULL) {
        return value;
    }

    rn_value *end = RN_EMIT(rewrite, reshape, NULL, rn_emit_cast(rewrite, count, RN_I64),
                            RN_EMIT_INTS(rewrite, 1));
    return RN_EMIT(rewrite, slice, NULL, value, RN_EMIT_INTS(rewrite, 0), end,
                   RN_EMIT_INTS(rewrite, axis));
}

static rn_value *emit_products(rn_rewrite *rewrite, const rn_scoring *scoring, rn_value *queries,
                               rn_value *keys)
{
    /* Each head of the queries gets the keys of its group. */
    rn_value *group = RN_EMIT(rewrite, div, NULL, rn_emit_size(rewrite, queries, 1),
                              rn_emit_size(rewrite, keys, 1));
    rn_value *sources = RN_EMIT(rewrite, div, NULL, rn_emit_places(rewrite, queries, 1), group);
    keys = RN_EMIT(rewrite, gather, &(rn_gather_params){.axis = 1}, keys,
                   rn_emit_pick(rewrite, sources, 0, 0));

    rn_value *scores =
        RN_EMIT(rewrite, matmul, NULL, queries, rn_emit_move_axis(rewrite, keys, 4, 2, 3));
    scores =
        RN_EMIT(rewrite, mul, NULL, scores, rn_rewrite_scalar(rewrite, RN_F32, scoring->scale));
    if (scoring->softcap > 0) {
        rn_value *cap = rn_rewrite_scalar(rewrite, RN_F32, scoring->softcap);
        scores = RN_EMIT(rewrite, tanh, NULL, RN_EMIT(rewrite, div, NULL, scores, cap));
        scores = RN_EMIT(rewrite, mul, NULL, scores, cap);
    }
    return scores;
}

/* Which keys each query sees, by the rules of rn_scoring and of rn_attention_data's last_keys. */
static rn_value *emit_visible(rn_rewrite *rewrite, const rn_heads *attention, rn_value *scores)
{
    const rn_scoring *scoring = &attention->params.scoring;
    rn_value *last_keys = attention->inputs[RN_ATTENTION_LAST_KEYS];
    rn_value *keys = rn_emit_places(rewrite, scores, 3);

    rn_value *count = rn_emit_size(rewrite, scores, 3);
    if (last_keys != NULL) {
        count = RN_EMIT(rewrite, reshape, NULL, rn_emit_cast(rewrite, last_keys, RN_I64),
                        RN_EMIT_INTS(rewrite, -1, 1, 1, 1));
        count = rn_emit_add(rewrite, count, rn_rewrite_scalar(rewrite, RN_I64, 1));
    }
    rn_value *visible = RN_EMIT(rewrite, less, NULL, keys, count);
    if (!scoring->is_causal) {
        return visible;
    }

    rn_value *zero = rn_rewrite_scalar(rewrite, RN_I64, 0);
    rn_value *first = RN_EMIT(rewrite, sub, NULL, count, rn_emit_size(rewrite, scores, 2));
    rn_value *own = RN_EMIT(rewrite, transpose, NULL, rn_emit_places(rewrite, scores, 2));
    own = rn_emit_add(rewrite, own, RN_EMIT(rewrite, max, NULL, first, zero));

    rn_value *ages = RN_EMIT(rewrite, sub, NULL, own, keys);
    visible =
        RN_EMIT(rewrite, and, NULL, visible, RN_EMIT(rewrite, greater_or_equal, NULL, ages, zero));
    if (scoring->band > 0) {
        rn_value *band = RN_EMIT_INTS(rewrite, scoring->band);
        visible = RN_EMIT(rewrite, and, NULL, visible, RN_EMIT(rewrite, less, NULL, ages, band));
    }
    return visible;
}

/* A sink is one more key, whose weight is left out. */
static rn_value *emit_weights(rn_rewrite *rewrite, rn_value *scores, rn_value *sinks)
{
    const rn_softmax_params over_keys = {.axis = -1};
    if (sinks == NULL) {
        return RN_EMIT(rewrite, softmax, &over_keys, scores);
    }

    rn_value *column = emit_first(rewrite, scores, 3, rn_rewrite_scalar(rewrite, RN_I64, 1));
    sinks = RN_EMIT(rewrite, reshape, NULL, sinks, RN_EMIT_INTS(rewrite, -1, 1, 1));
    sinks = RN_EMIT(rewrite, expand, NULL, sinks, RN_EMIT(rewrite, shape, NULL, column));

    rn_value *all = RN_EMIT(rewrite, concat, &(rn_concat_params){.axis = 3}, scores, sinks);
    return emit_first(rewrite, RN_EMIT(rewrite, softmax, &over_keys, all), 3,
                      rn_emit_size(rewrite, scores, 3));
}

rn_value *rn_heads_scores(rn_rewrite *rewrite, rn_heads attention, const rn_score_form *form)
{
    rn_value *queries = rn_heads_extend(rewrite, &attention, RN_ATTENTION_QUERY, NULL);
    rn_value *keys = rn_heads_extend(rewrite, &attention, RN_ATTENTION_KEY, NULL);
    rn_value *scores = emit_products(rewrite, &attention.params.scoring, queries,
                                     emit_first(rewrite, keys, 2, form->keys));
    scores = rn_emit_add(rewrite, scores,
                         emit_first(rewrite, attention.inputs[RN_ATTENTION_MASK], -1, form->keys));

    rn_value *visible = emit_visible(rewrite, &attention, scores);
    if (form->are_weights) {
        scores = RN_EMIT(rewrite, where, NULL, visible, scores,
                         rn_rewrite_scalar(rewrite, RN_F32, -INFINITY));
        scores = emit_weights(rewrite, scores, attention.inputs[RN_ATTENTION_SINKS]);
    }
    return RN_EMIT(rewrite, where, NULL, visible, scores,
                   rn_rewrite_scalar(rewrite, RN_F32, form->hidden_fill));
}
