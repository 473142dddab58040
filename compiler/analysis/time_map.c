/* Guesses from a few values how indices advance with time, and proves the guess with formulas. */
#include "compiler/analysis/time_map.h"

#include "compiler/analysis/element.h"
#include "runtime/stream/plan/position.h"

#include <string.h>

enum {
    /* Each entry of a list takes a walk through the graph. */
    LONGEST_LIST = 1 << 16,

    /* The periods in which rounding near the signal's start may hide a formula's plain form. */
    FIRST_PERIODS = 4,
};

/* A signal so long that no position RN_FAR periods in is near its end. */
static const int64_t very_long = (int64_t)1 << 46;

static const char period_symbol[] = "period of the indices";

typedef struct {
    rn_prover prover;
    const rn_node *node;
    const rn_fact *data;
    const rn_fact *indexed;
    bool scatters;
    bool slides;  /* there may be more than one window */
    rn_index any; /* an element of the indexed value */

    rn_time_map *map;
    bool has_run_out;
} search;

int rn_only_time_axis(const rn_fact *fact)
{
    int time = RN_NO_AXIS;
    for (int axis = 0; axis < fact->rank; axis++) {
        rn_dim size = fact->shape[axis];
        if (rn_dim_is_int(size)) {
            continue;
        }
        if (time != RN_NO_AXIS || rn_dim_is_opaque(size) ||
            !rn_dim_mentions(size, RN_LENGTH_SYMBOL)) {
            return RN_NO_AXIS;
        }
        time = axis;
    }
    return time;
}

static int64_t *new_list(search *state, int64_t count)
{
    if (count > LONGEST_LIST) {
        return NULL;
    }

    int64_t *list = RN_ARENA_NEW(&state->map->lists, int64_t, (size_t)count);
    state->has_run_out |= list == NULL;
    return list;
}

static rn_dim position_at(search *state, const rn_index *index, int data_axis)
{
    return rn_index_in_data(&state->prover, state->node, index).at[data_axis];
}

/* Succeeds if the position along a data axis depends on `partner` alone, which may be none. */
static bool list_positions(search *state, int axis, int partner)
{
    int64_t count = partner != RN_NO_AXIS ? state->indexed->shape[partner].constant : 1;
    int64_t size = state->data->shape[axis].constant;
    int64_t *positions = new_list(state, count);
    rn_index index = state->any;

    for (int64_t i = 0; positions != NULL && i < count; i++) {
        if (partner != RN_NO_AXIS) {
            index.at[partner] = rn_dim_int(i);
        }
        if (!rn_dim_get_int(position_at(state, &index, axis), &positions[i]) || positions[i] < 0 ||
            positions[i] >= size) {
            return false;
        }
    }

    state->map->axes[axis] = (rn_mapped_axis){partner, count, size * count > 1 ? positions : NULL};
    return positions != NULL;
}

static bool find_partner(search *state, int axis, const bool *is_taken)
{
    rn_dim size = state->data->shape[axis];
    rn_dim position = position_at(state, &state->any, axis);
    if (rn_dim_is_int(position)) {
        return list_positions(state, axis, RN_NO_AXIS);
    }

    for (int partner = 0; partner < state->indexed->rank; partner++) {
        if (!is_taken[partner] && rn_dim_same(position, state->any.at[partner]) &&
            rn_dim_same(size, state->indexed->shape[partner])) {
            state->map->axes[axis] = (rn_mapped_axis){partner, size.constant, NULL};
            return true;
        }
    }
    for (int partner = 0; partner < state->indexed->rank; partner++) {
        if (!is_taken[partner] && list_positions(state, axis, partner)) {
            return true;
        }
    }
    return false;
}

static bool sort_axes(search *state)
{
    rn_time_map *map = state->map;
    bool is_taken[RN_MAX_RANK] = {0};
    if (map->indexed_time != RN_NO_AXIS) {
        is_taken[map->indexed_time] = true;
    }

    for (int axis = 0; axis < state->data->rank; axis++) {
        map->axes[axis].partner = RN_NO_AXIS;
        if (axis != map->data_time && !find_partner(state, axis, is_taken)) {
            return false;
        }
        if (map->axes[axis].partner != RN_NO_AXIS) {
            is_taken[map->axes[axis].partner] = true;
        }
    }

    map->taps = 1;
    for (int axis = 0; axis < state->indexed->rank; axis++) {
        int64_t size = state->indexed->shape[axis].constant;
        if (is_taken[axis]) {
            continue;
        }
        if (size > LONGEST_LIST / map->taps) {
            return false;
        }
        map->tap_axes[map->tap_axis_count++] = axis;
        map->taps *= size;
    }
    return true;
}

/* The frame of the data for one entry of the offsets, as a formula of the period's number. */
static rn_dim frame_of_entry(search *state, int64_t entry)
{
    rn_dims *dims = &state->prover.dims;
    const rn_time_map *map = state->map;
    rn_index index = state->any;

    for (int i = map->tap_axis_count - 1; i >= 0; i--) {
        int64_t size = state->indexed->shape[map->tap_axes[i]].constant;
        index.at[map->tap_axes[i]] = rn_dim_int(entry % size);
        entry /= size;
    }
    if (state->slides) {
        index.at[map->indexed_time] =
            rn_dim_affine(dims, rn_dim_symbol(dims, period_symbol), map->period, entry);
    }
    return position_at(state, &index, map->data_time);
}

/* The value of such a formula in a very long signal, if it is small enough to be a position. */
static bool evaluate(rn_dim frame, int64_t period, int64_t *value)
{
    const char *names[] = {period_symbol, RN_LENGTH_SYMBOL};
    int64_t values[] = {period, very_long};
    return rn_dim_evaluate(frame, names, values, RN_COUNT_OF(names), value) == RN_OK &&
           *value > -very_long && *value < very_long;
}

static bool agree_at(rn_dims *dims, rn_dim one, rn_dim other, rn_dim period)
{
    return rn_dim_equal(dims, rn_dim_substitute(dims, one, period_symbol, period),
                        rn_dim_substitute(dims, other, period_symbol, period)) == RN_YES;
}

static bool always_agree(rn_dims *dims, rn_dim one, rn_dim other)
{
    if (rn_dim_same(one, other)) {
        return true;
    }

    rn_dim later = rn_dim_affine(dims, rn_dim_symbol(dims, period_symbol), 1, FIRST_PERIODS);
    bool agree = agree_at(dims, one, other, later);
    for (int period = 0; agree && period < FIRST_PERIODS; period++) {
        agree = agree_at(dims, one, other, rn_dim_int(period));
    }
    return agree;
}

/* Whether `frame` is what the map has a tap with this offset read or update. */
static bool is_predicted(search *state, rn_dim frame, int64_t offset)
{
    rn_dims *dims = &state->prover.dims;
    const rn_time_map *map = state->map;
    const rn_windows_params *windows = &map->windows;

    rn_dim period = state->slides ? rn_dim_symbol(dims, period_symbol) : rn_dim_int(0);
    rn_dim even = rn_dim_affine(dims, period, windows->step, offset);
    if (state->scatters) {
        return offset >= 0 && always_agree(dims, frame, even);
    }

    rn_dim first = rn_dim_int(windows->first);
    rn_dim raised = rn_dim_max(dims, even, first);
    if (!windows->clamps_end) {
        return always_agree(dims, frame, raised);
    }

    rn_dim size = rn_prover_dim(&state->prover, state->data->shape[map->data_time]);
    rn_dim last = rn_dim_affine(dims, size, 1, -1);
    return always_agree(dims, frame, rn_dim_min(dims, raised, last)) ||
           (windows->first == 0 &&
            always_agree(dims, frame, rn_dim_max(dims, rn_dim_min(dims, even, last), first)));
}

static bool is_bounded(const search *state)
{
    int time = state->map->indexed_time;
    return time == RN_NO_AXIS || rn_dim_highest(state->indexed->shape[time]) <= LONGEST_LIST;
}

/* Sets the step and the clamps from the first entry. */
static bool guess_windows(search *state, rn_dim frame)
{
    rn_windows_params *windows = &state->map->windows;
    int64_t at_start = 0;
    int64_t far = 0;
    int64_t next = 0;
    if (!evaluate(frame, 0, &at_start) || !evaluate(frame, RN_FAR, &far) ||
        !evaluate(frame, RN_FAR + 1, &next)) {
        return false;
    }

    windows->step = state->slides ? next - far : 1;
    if (windows->step < 1 || windows->step > LONGEST_LIST) {
        return false;
    }
    if (!state->scatters) {
        windows->first = at_start > far - RN_FAR * windows->step ? at_start : 0;
        windows->clamps_end = rn_dim_mentions(frame, RN_LENGTH_SYMBOL);
    }
    return true;
}

static bool has_period(search *state, int64_t period)
{
    rn_dims *dims = &state->prover.dims;
    rn_time_map *map = state->map;
    map->period = period;
    map->offsets = period <= LONGEST_LIST ? new_list(state, period * map->taps) : NULL;
    if (map->offsets == NULL) {
        return false;
    }

    rn_dim first = frame_of_entry(state, 0);
    bool is_near_end =
        state->scatters && is_bounded(state) && rn_dim_mentions(first, RN_LENGTH_SYMBOL);
    map->start =
        is_near_end ? rn_dim_substitute(dims, first, period_symbol, rn_dim_int(0)) : rn_dim_int(0);
    if (rn_dim_is_opaque(first) || !guess_windows(state, rn_dim_sub(dims, first, map->start))) {
        return false;
    }

    int64_t advance = state->slides ? RN_FAR * map->windows.step : 0;
    for (int64_t entry = 0; entry < period * map->taps; entry++) {
        rn_dim frame = rn_dim_sub(dims, frame_of_entry(state, entry), map->start);
        int64_t far = 0;
        if (!evaluate(frame, RN_FAR, &far) || far - advance < -RN_MAX_SYMBOL ||
            far - advance > RN_MAX_SYMBOL || !is_predicted(state, frame, far - advance)) {
            return false;
        }
        map->offsets[entry] = far - advance;
    }
    return true;
}

/* Indices repeat their pattern with what positions are divided by on the way to them. */
static bool find_period(search *state)
{
    const rn_prover *prover = &state->prover;
    if (has_period(state, 1)) {
        return true;
    }

    int64_t product = 1;
    for (int i = 0; i < prover->divisor_count; i++) {
        if (has_period(state, prover->divisors[i])) {
            return true;
        }
        product *= RN_MIN(prover->divisors[i], LONGEST_LIST / product + 1);
    }
    return prover->divisor_count > 1 && has_period(state, product);
}

/* The shortest signal for which there are indices at all. Nothing need be proved of shorter ones.
 */
static int64_t least_length(rn_dim count)
{
    int64_t length = 0;
    while (length < LONGEST_LIST && rn_at_length(count, length) <= 0) {
        length++;
    }
    return length;
}

/* Windows that fall ever further behind the signal, or run ahead of it, would fill any buffer. */
static bool keeps_pace(const search *state)
{
    const double tolerance = 1e-6;
    const int64_t length = (int64_t)1 << 40;
    const rn_time_map *map = state->map;
    if (is_bounded(state)) {
        return true;
    }

    double windows = (double)rn_at_length(state->indexed->shape[map->indexed_time], length);
    double frames = (double)rn_at_length(state->data->shape[map->data_time], length);
    double ratio = windows * (double)map->windows.step / (double)map->period / frames;
    return ratio > 1 - tolerance && ratio < 1 + tolerance;
}

rn_status rn_time_map_find(rn_graph *graph, const rn_node *node, rn_time_map *map, bool *is_found)
{
    const rn_value *indexed = rn_indexed_value(node);
    const rn_fact *data = &node->inputs[0]->fact;
    memset(map, 0, sizeof *map);
    map->lists.allocator = graph->arena->allocator;
    map->data_time = rn_only_time_axis(data);
    map->indexed_time = rn_only_time_axis(&indexed->fact);

    *is_found = map->data_time != RN_NO_AXIS &&
                (map->indexed_time != RN_NO_AXIS || rn_fact_count(&indexed->fact) > 0);
    for (int axis = 0; axis < indexed->fact.rank; axis++) {
        *is_found &= !rn_dim_is(indexed->fact.shape[axis], 0);
    }
    if (!*is_found) {
        return RN_OK;
    }

    search state = {rn_prover_open(graph),
                    node,
                    data,
                    &indexed->fact,
                    .scatters = indexed != node->outputs[0],
                    .map = map};
    rn_prover *prover = &state.prover;
    prover->sizes_agree = true;
    prover->symbol = RN_LENGTH_SYMBOL;
    prover->least =
        least_length(map->indexed_time != RN_NO_AXIS ? indexed->fact.shape[map->indexed_time]
                                                     : data->shape[map->data_time]);
    rn_prover_assume_not_empty(prover, data->shape[map->data_time]);

    state.slides = map->indexed_time != RN_NO_AXIS &&
                   rn_dim_highest(indexed->fact.shape[map->indexed_time]) > 1;
    state.any = rn_prover_any_index(prover);
    for (int axis = 0; axis < indexed->fact.rank; axis++) {
        bool is_single = rn_dim_highest(indexed->fact.shape[axis]) <= 1;
        state.any.at[axis] = is_single ? rn_dim_int(0) : state.any.at[axis];
    }

    *is_found = sort_axes(&state) && find_period(&state) && keeps_pace(&state) &&
                prover->dims.failure == RN_OK;
    if (*is_found) {
        rn_dim length = rn_dim_symbol(graph->dims, RN_LENGTH_SYMBOL);
        map->start = rn_dim_substitute(graph->dims, map->start, RN_LENGTH_SYMBOL,
                                       rn_dim_affine(graph->dims, length, 1, -prover->least));
    }

    RN_TRY(rn_prover_close(prover));
    return state.has_run_out ? RN_FAIL_MEMORY() : RN_OK;
}

void rn_time_map_release(rn_time_map *map)
{
    rn_arena_release(&map->lists);
}
