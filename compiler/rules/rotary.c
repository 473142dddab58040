/*
 * The rule for a rotary embedding that is written as x cos + concat(-second half, first half) sin.
 * The halves change places in one copy, and the sign goes to the sines, which all layers share.
 */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/movement/concat.h"
#include "ops/movement/slice.h"

enum {
    X,
    FIRST,
    SECOND,
    TURNED,
    SINES,
};

/* Whether a list is absent, or is just `number`. */
static bool is_absent_or(const rn_value *list, int64_t number)
{
    return list == NULL || (list->fact.data != NULL && rn_fact_count(&list->fact) == 1 &&
                            rn_fact_int(&list->fact, 0) == number);
}

/* Whether a Slice takes `half` elements in a row of the last axis, from `start` on. */
static bool is_half_from(const rn_value *piece, int64_t start, int64_t half)
{
    rn_value *const *inputs = piece->producer->inputs;
    const rn_value *axes = inputs[RN_SLICE_AXES];
    int last = piece->fact.rank - 1;

    return axes != NULL && (is_absent_or(axes, last) || is_absent_or(axes, -1)) &&
           is_absent_or(inputs[RN_SLICE_STARTS], start) &&
           is_absent_or(inputs[RN_SLICE_STEPS], 1) && rn_dim_is(piece->fact.shape[last], half);
}

static bool swaps_halves(const rn_match *match)
{
    const rn_fact *whole = &match->values[X]->fact;
    const rn_concat_params *params = match->values[TURNED]->producer->params;
    if (whole->rank < 1 || whole->rank == RN_MAX_RANK || whole->dtype != RN_F32) {
        return false;
    }

    rn_dim size = whole->shape[whole->rank - 1];
    int64_t half = size.constant / 2;
    return rn_dim_is(size, 2 * half) && half > 0 && size.constant <= RN_LONGEST_EMITTED_ROW &&
           rn_axis(params->axis, whole->rank) == whole->rank - 1 &&
           is_half_from(match->values[FIRST], 0, half) &&
           is_half_from(match->values[SECOND], half, half);
}

static rn_value *emit_swapped_halves(rn_rewrite *rewrite, rn_value *whole)
{
    rn_fact halves = whole->fact;
    int axis = halves.rank - 1;
    halves.shape[halves.rank++] = rn_dim_int(halves.shape[axis].constant / 2);
    halves.shape[axis] = rn_dim_int(2);

    /* From the last of the two, backwards, to before the first. */
    rn_value *backwards = rn_emit_axes(rewrite, (int[]){-1}, 1);
    rn_value *swapped = RN_EMIT(
        rewrite, slice, NULL, rn_emit_reshape(rewrite, whole, halves.shape, halves.rank), backwards,
        rn_emit_axes(rewrite, (int[]){-3}, 1), rn_emit_axes(rewrite, &axis, 1), backwards);
    return rn_emit_reshape(rewrite, swapped, whole->fact.shape, whole->fact.rank);
}

static rn_value *move_sign_to_sines(rn_rewrite *rewrite)
{
    rn_value *whole = rewrite->values[X];
    int64_t size = whole->fact.shape[whole->fact.rank - 1].constant;

    void *elements = NULL;
    rn_value *signs = rn_rewrite_constant(rewrite, RN_F32, &size, 1, &elements);
    for (int64_t i = 0; signs != NULL && i < size; i++) {
        ((float *)elements)[i] = i < size / 2 ? -1.0f : 1.0f;
    }

    rn_value *sines = RN_EMIT(rewrite, mul, NULL, rewrite->values[SINES], signs);
    return RN_EMIT(rewrite, mul, NULL, emit_swapped_halves(rewrite, whole), sines);
}

#define HALF_OF_X(slot) RN_OP_AS(slot, slice, RN_VAR(X), RN_REST)

RN_NAMED_PATTERN(turned, RN_OP_AS(TURNED, concat, RN_OP(neg, HALF_OF_X(SECOND)), HALF_OF_X(FIRST)));

const rn_rule rn_rotary_rules[] = {
    {
        .name = "rotate-halves",
        .pattern = RN_OP(mul, &turned, RN_VAR(SINES)),
        .where = swaps_halves,
        .build = move_sign_to_sines,
    },
    {0},
};
