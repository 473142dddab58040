/*
 * Recognizes linear interpolation along a stream's time, which PyTorch's exporter writes out:
 *
 *     place = max((arange(count) + 0.5) * spacing - 0.5, 0)
 *     left = int(place)
 *     right = min(left + 1, last)
 *     x[..., left] + (x[..., right] - x[..., left]) * clip(place - left, 0, 1)
 *
 * The places are float32, which loses their fractions far into a signal. A Resize keeps them.
 */
#include "compiler/analysis/time_map.h"
#include "compiler/rules/emit.h"
#include "compiler/rules/rules.h"
#include "ops/movement/resize.h"

#include <string.h>

enum {
    SIGNAL,
    TIME_FIRST,
    LEFT_FRAMES,
    RIGHT_FRAMES,
    PLACE,
    LEFT,
    RIGHT,
    COUNT,
    SPACING,
};

/* The input's frames for so many of the output's. */
typedef struct {
    int64_t down;
    int64_t up;
} ratio;

static bool read_formula(const rn_value *value, rn_dim *formula)
{
    return rn_fact_count(&value->fact) == 1 && rn_fact_value(&value->fact, 0, formula);
}

static bool is_formula(const rn_value *value, rn_dim expected)
{
    rn_dim formula;
    return read_formula(value, &formula) && rn_dim_same(formula, expected);
}

static const rn_node *made_by(const rn_value *value, rn_op_id id)
{
    return value->producer != NULL && value->producer->op->id == id ? value->producer : NULL;
}

/* It is a constant, or the quotient of two lengths. */
static bool read_spacing(rn_dims *dims, const rn_value *spacing, ratio *found)
{
    if (spacing->fact.data != NULL) {
        return rn_fact_count(&spacing->fact) == 1 &&
               rn_resize_fraction(rn_fact_real(&spacing->fact, 0), &found->down, &found->up);
    }

    const rn_node *division = made_by(spacing, RN_ID(div));
    rn_dim lengths[2];
    rn_dim quotient;
    return division != NULL && read_formula(division->inputs[0], &lengths[0]) &&
           read_formula(division->inputs[1], &lengths[1]) && !rn_dim_is_int(lengths[1]) &&
           rn_dim_divide(dims, lengths[0], lengths[1], &quotient, &found->up) &&
           rn_dim_get_int(quotient, &found->down) && found->down > 0;
}

static float scale_of(ratio spacing)
{
    return (float)((double)spacing.up / (double)spacing.down);
}

/* Whether `count` is the length times the scale, rounded down: as a formula, or through floats. */
static bool is_scaled_length(rn_dims *dims, const rn_value *count, rn_dim length, ratio spacing)
{
    rn_dim scaled = rn_dim_affine(dims, length, spacing.up, 0);
    if (is_formula(count, rn_dim_floor_div(dims, scaled, rn_dim_int(spacing.down)))) {
        return true;
    }

    const rn_node *cast = made_by(count, RN_ID(cast));
    const rn_node *product = cast != NULL ? made_by(cast->inputs[0], RN_ID(mul)) : NULL;
    if (product == NULL || !is_formula(product->inputs[0], length)) {
        return false;
    }

    const rn_fact *scale = &product->inputs[1]->fact;
    return scale->data != NULL && rn_fact_count(scale) == 1 &&
           rn_fact_real(scale, 0) == scale_of(spacing);
}

static bool stops_at(const rn_node *clip, rn_dim last)
{
    return clip->inputs[1] == NULL && clip->inputs[2] != NULL && is_formula(clip->inputs[2], last);
}

static bool interpolates_time(const rn_match *match)
{
    const rn_fact *signal = &match->values[SIGNAL]->fact;
    int time = signal->rank - 1;
    if (time < 0 || rn_only_time_axis(signal) != time || match->values[PLACE]->fact.rank != 1 ||
        match->values[LEFT]->fact.dtype != RN_I64 || signal->dtype != RN_F32) {
        return false;
    }

    rn_permutation there = rn_permutation_of(match->values[TIME_FIRST]->producer);
    rn_permutation back = rn_permutation_inverse(&there);
    rn_permutation left = rn_permutation_of(match->values[LEFT_FRAMES]->producer);
    rn_permutation right = rn_permutation_of(match->values[RIGHT_FRAMES]->producer);
    return there.at[0] == time && rn_permutation_same(&left, &back) &&
           rn_permutation_same(&right, &back) &&
           stops_at(match->values[RIGHT]->producer,
                    rn_dim_affine(match->graph->dims, signal->shape[time], 1, -1));
}

static rn_value *resize_time(rn_rewrite *rewrite)
{
    rn_value *signal = rewrite->values[SIGNAL];
    int time = signal->fact.rank - 1;

    ratio spacing;
    if (!read_spacing(rewrite->dims, rewrite->values[SPACING], &spacing) ||
        !is_scaled_length(rewrite->dims, rewrite->values[COUNT], signal->fact.shape[time],
                          spacing)) {
        return NULL;
    }

    rn_resize_params params;
    memset(&params, 0, sizeof params);
    params.mode = RN_RESIZE_LINEAR;

    /* A float32 scale could round a length that was given exactly to one frame fewer. */
    rn_fact output = signal->fact;
    if (rewrite->values[SPACING]->fact.data == NULL &&
        read_formula(rewrite->values[COUNT], &output.shape[time])) {
        return RN_EMIT(rewrite, resize, &params, signal, NULL, NULL,
                       rn_rewrite_dims(rewrite, output.shape, output.rank));
    }

    void *data = NULL;
    rn_value *scales = rn_rewrite_constant(rewrite, RN_F32, &(int64_t){time + 1}, 1, &data);
    for (int axis = 0; scales != NULL && axis <= time; axis++) {
        ((float *)data)[axis] = axis == time ? scale_of(spacing) : 1;
    }
    return RN_EMIT(rewrite, resize, &params, signal, NULL, scales);
}

/* Interpolations of signals with one length share their places. */
#define SHARED(name, ...) RN_SHARED_OP_AS(RN_NO_SLOT, name, __VA_ARGS__)

RN_NAMED_PATTERN(positions, SHARED(cast, SHARED(range, RN_NUMBER(0), RN_VAR(COUNT), RN_NUMBER(1))));
RN_NAMED_PATTERN(centres, SHARED(mul, SHARED(add, &positions, RN_NUMBER(0.5)), RN_VAR(SPACING)));
RN_NAMED_PATTERN(clipped, SHARED(clip, SHARED(sub, &centres, RN_NUMBER(0.5)), RN_NUMBER(0)));
RN_NAMED_PATTERN(place, RN_SHARED_OP_AS(PLACE, reshape, &clipped, RN_ANY));
RN_NAMED_PATTERN(left_index, RN_SHARED_OP_AS(LEFT, cast, &place));
RN_NAMED_PATTERN(right_index,
                 RN_SHARED_OP_AS(RIGHT, clip, SHARED(add, RN_VAR(LEFT), RN_NUMBER(1)), RN_REST));
RN_NAMED_PATTERN(time_first, RN_SHARED_OP_AS(TIME_FIRST, transpose, RN_VAR(SIGNAL)));
RN_NAMED_PATTERN(left_rows,
                 SHARED(gather_nd, &time_first, SHARED(unsqueeze, &left_index, RN_NUMBER(-1))));
RN_NAMED_PATTERN(right_rows, SHARED(gather_nd, RN_VAR(TIME_FIRST),
                                    SHARED(unsqueeze, &right_index, RN_NUMBER(-1))));
RN_NAMED_PATTERN(rise, SHARED(sub, RN_SHARED_OP_AS(RIGHT_FRAMES, transpose, &right_rows),
                              RN_VAR(LEFT_FRAMES)));
RN_NAMED_PATTERN(fraction, SHARED(sub, RN_VAR(PLACE), SHARED(cast, RN_VAR(LEFT))));
RN_NAMED_PATTERN(weight, SHARED(clip, &fraction, RN_NUMBER(0), RN_NUMBER(1)));

const rn_rule rn_interpolation_rules[] = {
    {
        .name = "interpolation-along-time-to-resize",
        .pattern = RN_OP(add, RN_SHARED_OP_AS(LEFT_FRAMES, transpose, &left_rows),
                         RN_OP(mul, &rise, &weight)),
        .where = interpolates_time,
        .build = resize_time,
        .changes_rounding = true,
    },
    {0},
};
