/*
 * Makes one copy of two Transposes with a Reshape between them, as shuffles and window partitions
 * leave. Cut into fine enough *factors*, the axes before and after the Reshape are the same.
 */
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"

enum {
    SOURCE,
    TRANSPOSED,
    RESHAPED,
};

enum {
    BEFORE,
    AFTER,
    SIDES,
};

/* In the order that both sides of the Reshape have them. None has size 1. */
typedef struct {
    int count;
    rn_dim sizes[RN_MAX_RANK];
    int axes[SIDES][RN_MAX_RANK]; /* that each belongs to */
} factor_list;

/* What is left of a shape, as its factors are taken from the front. */
typedef struct {
    const rn_fact *fact;
    int axis;
    rn_dim rest; /* of that axis */
} shape_reader;

static bool find_next_factor(shape_reader *reader)
{
    while (rn_dim_is(reader->rest, 1) && reader->axis + 1 < reader->fact->rank) {
        reader->rest = reader->fact->shape[++reader->axis];
    }
    return !rn_dim_is(reader->rest, 1);
}

static bool take_factor(rn_dims *dims, shape_reader *reader, rn_dim factor)
{
    rn_dim quotient;
    int64_t denominator = 1;
    if (rn_dim_is(factor, 0) ||
        !rn_dim_divide(dims, reader->rest, factor, &quotient, &denominator) || denominator != 1) {
        return false;
    }
    reader->rest = quotient;
    return true;
}

static bool find_factors(const rn_rewrite *rewrite, factor_list *factors)
{
    shape_reader sides[SIDES] = {{&rewrite->values[TRANSPOSED]->fact, -1, rn_dim_int(1)},
                                 {&rewrite->values[RESHAPED]->fact, -1, rn_dim_int(1)}};

    for (factors->count = 0; find_next_factor(&sides[BEFORE]); factors->count++) {
        if (factors->count == RN_MAX_RANK || !find_next_factor(&sides[AFTER])) {
            return false;
        }

        int smaller =
            take_factor(rewrite->dims, &sides[AFTER], sides[BEFORE].rest) ? BEFORE : AFTER;
        if (smaller == AFTER && !take_factor(rewrite->dims, &sides[BEFORE], sides[AFTER].rest)) {
            return false;
        }

        factors->sizes[factors->count] = sides[smaller].rest;
        factors->axes[BEFORE][factors->count] = sides[BEFORE].axis;
        factors->axes[AFTER][factors->count] = sides[AFTER].axis;
        sides[smaller].rest = rn_dim_int(1);
    }
    return !find_next_factor(&sides[AFTER]);
}

/* Where a factor stands once each axis of one side has gone to its entry of `places`. */
static int place_of(const factor_list *factors, int side, const rn_permutation *places, int factor)
{
    int own = places->at[factors->axes[side][factor]];
    int place = 0;
    for (int other = 0; other < factors->count; other++) {
        int theirs = places->at[factors->axes[side][other]];
        place += theirs < own || (theirs == own && other < factor);
    }
    return place;
}

static rn_value *merge_through_reshape(rn_rewrite *rewrite)
{
    factor_list factors;
    if (!find_factors(rewrite, &factors)) {
        return NULL;
    }

    rn_permutation first = rn_permutation_of(rewrite->values[TRANSPOSED]->producer);
    rn_permutation second = rn_permutation_of(rewrite->root);
    second = rn_permutation_inverse(&second);

    rn_dim shape[RN_MAX_RANK];
    rn_permutation both = {.rank = factors.count};
    for (int i = 0; i < factors.count; i++) {
        int in_source = place_of(&factors, BEFORE, &first, i);
        shape[in_source] = factors.sizes[i];
        both.at[place_of(&factors, AFTER, &second, i)] = in_source;
    }

    const rn_fact *output = &rewrite->root->outputs[0]->fact;
    rn_value *cut = rn_emit_reshape(rewrite, rewrite->values[SOURCE], shape, factors.count);
    return rn_emit_reshape(rewrite, rn_emit_transpose(rewrite, cut, &both), output->shape,
                           output->rank);
}

const rn_rule rn_transpose_pair_rules[] = {
    {
        .name = "merge-transposes-through-reshape",
        .pattern =
            RN_OP(transpose, RN_OP_AS(RESHAPED, reshape,
                                      RN_OP_AS(TRANSPOSED, transpose, RN_VAR(SOURCE)), RN_REST)),
        .build = merge_through_reshape,
        .cannot_stream = true,
    },
    {0},
};
