/* The ends of the walk: a ScanWindows' inputs, positions, and tables. */
#include "compiler/rules/per_query/state.h"

#include "ops/movement/concat.h"
#include "ops/shared/operators.h"
#include "ops/shared/params.h"
#include "runtime/optimize/outline.h"

#include <math.h>

rn_value *rn_rebuilder_refuse(rn_rebuilder *state, const rn_node *node)
{
    state->obstacle = state->obstacle != NULL ? state->obstacle : node;
    rn_rewrite_check(state->rewrite, RN_UNSUPPORTED);
    return NULL;
}

const rn_place *rn_rebuilder_keep(rn_rebuilder *state, const rn_place *place)
{
    const rn_place *kept = rn_arena_copy(&state->work, place, 1, sizeof *place);
    rn_rewrite_check(state->rewrite, kept != NULL ? RN_OK : RN_FAIL_MEMORY());
    return kept;
}

rn_value *rn_emit_swap_with_first(rn_rewrite *rewrite, rn_value *value, int axis)
{
    if (value == NULL) {
        return NULL;
    }

    rn_permutation swap = {.rank = value->fact.rank};
    for (int i = 0; i < swap.rank; i++) {
        swap.at[i] = i == axis ? 0 : i;
    }
    swap.at[0] = axis;
    return rn_emit_transpose(rewrite, value, &swap);
}

rn_value *rn_rebuilder_add_input(rn_rebuilder *state, rn_value *value, int axis,
                                 rn_window_role role)
{
    rn_rewrite *rewrite = state->rewrite;
    rn_value *input = rn_emit_swap_with_first(rewrite, value, axis);
    if (input == NULL || state->input_count == RN_MOST_WINDOWED_INPUTS) {
        return rn_rebuilder_refuse(state, NULL);
    }

    rn_fact fact = input->fact;
    fact.data = NULL;
    fact.values = NULL;
    fact.shape[0] = role == RN_BY_QUERY ? rn_dim_int(1) : state->window_size;
    rn_value *piece = rn_rewrite_body_input(rewrite, &fact);

    state->params.roles[state->input_count] = (uint8_t)role;
    state->inputs[state->input_count] = input;
    state->pieces[state->input_count++] = piece;

    if (role == RN_BY_DISTANCE) {
        piece = rn_emit_slice(rewrite, piece, 0, rn_dim_int(-1), rn_dim_int(INT64_MIN), -1);
    }
    return rn_emit_swap_with_first(rewrite, piece, axis);
}

/* How many distances there are between a query and a key that it sees. */
static rn_dim count_distances(const rn_rebuilder *state)
{
    rn_key_window window = state->params.window;
    rn_dim behind =
        window.behind != RN_ALL_KEYS ? rn_dim_int(window.behind + window.chunk) : state->queries;
    return rn_dim_affine(state->rewrite->dims, behind, 1, rn_key_window_reach(window));
}

/* In the body, those of the query or the keys. Outside it, every distance from key to query. */
static rn_value *positions_of(rn_rebuilder *state, rn_window_role role)
{
    rn_rewrite *rewrite = state->rewrite;
    if (state->positions[role] != NULL) {
        return state->positions[role];
    }

    int64_t first = role == RN_BY_DISTANCE ? -rn_key_window_reach(state->params.window) : 0;
    const rn_dim counts[] = {state->queries, state->keys, count_distances(state)};
    rn_dim end = rn_dim_affine(rewrite->dims, counts[role], 1, first);
    rn_value *all = rn_emit_range(rewrite, first, end);

    state->positions[role] =
        role == RN_BY_DISTANCE ? all : rn_rebuilder_add_input(state, all, 0, role);
    return state->positions[role];
}

static bool is_fixed(const rn_place *place)
{
    return rn_sampled_is_fixed(place->per_query) && rn_sampled_is_fixed(place->per_key) &&
           rn_sampled_is_fixed(place->offset) && !place->overflows && !rn_place_is_folded(place);
}

static rn_value *add_multiple(rn_rebuilder *state, rn_value *sum, rn_window_role role,
                              int64_t factor)
{
    rn_rewrite *rewrite = state->rewrite;
    if (factor == 0) {
        return sum;
    }

    rn_value *multiple = RN_EMIT(rewrite, mul, NULL, positions_of(state, role),
                                 rn_rewrite_scalar(rewrite, RN_I64, (double)factor));
    return RN_EMIT(rewrite, add, NULL, multiple, sum);
}

rn_value *rn_rebuilder_position(rn_rebuilder *state, const rn_place *place)
{
    if (!is_fixed(place)) {
        return rn_rebuilder_refuse(state, NULL);
    }

    rn_dim offset = rn_dim_int(place->offset.at[0]);
    rn_value *sum = rn_rewrite_dims(state->rewrite, &offset, 1);
    if (state->is_by_distance) {
        return add_multiple(state, sum, RN_BY_DISTANCE, place->per_query.at[0]);
    }

    sum = add_multiple(state, sum, RN_BY_QUERY, place->per_query.at[0]);
    return add_multiple(state, sum, RN_BY_KEY, place->per_key.at[0]);
}

/* The entries of a rebuilt axis, or those for each key. */
static rn_dim rebuilt_size(const rn_fact *fact, const rn_places *places, int axis)
{
    const rn_place *place = places->at[axis];
    return place != NULL ? rn_dim_int(place->outer * place->inner) : fact->shape[axis];
}

rn_value *rn_rebuilder_shape(rn_rebuilder *state, const rn_fact *fact, const rn_places *places)
{
    rn_rewrite *rewrite = state->rewrite;
    rn_value *sizes[RN_MAX_RANK];

    for (int axis = 0; axis < fact->rank; axis++) {
        rn_dim size = rebuilt_size(fact, places, axis);
        sizes[axis] = rn_rewrite_dims(rewrite, &size, 1);
        if (rn_place_follows_key(places->at[axis])) {
            rn_window_role role = state->is_by_distance ? RN_BY_DISTANCE : RN_BY_KEY;
            rn_value *count = RN_EMIT(rewrite, shape, NULL, positions_of(state, role));
            sizes[axis] = RN_EMIT(rewrite, mul, NULL, count, sizes[axis]);
        }
    }
    return RN_EMIT_LIST(rewrite, concat, &(rn_concat_params){0}, sizes, fact->rank);
}

rn_value *rn_rebuilder_reshape(rn_rebuilder *state, rn_value *value, const rn_fact *fact,
                               const rn_places *places)
{
    rn_dim shape[RN_MAX_RANK];
    for (int axis = 0; axis < fact->rank; axis++) {
        bool is_open = rn_place_follows_key(places->at[axis]);
        shape[axis] = is_open ? rn_dim_int(-1) : rebuilt_size(fact, places, axis);
    }
    return RN_EMIT(state->rewrite, reshape, NULL, value,
                   rn_rewrite_dims(state->rewrite, shape, fact->rank));
}

/* A table that is too short for a signal's distances is found out by the stream's Slice. */
static rn_value *cut_by_distance(rn_rebuilder *state, rn_value *table, int axis,
                                 const rn_place *place)
{
    rn_rewrite *rewrite = state->rewrite;
    int64_t size = table->fact.shape[axis].constant;
    int64_t step = place->per_query.at[0];
    int64_t first = place->offset.at[0] - step * rn_key_window_reach(state->params.window);

    int64_t available = step > 0 ? size - first : first + 1;
    rn_dim count = count_distances(state);
    if (first < 0 || first >= size || (rn_dim_is_int(count) && count.constant > available)) {
        return rn_rebuilder_refuse(state, NULL);
    }

    int64_t end = first + step * (rn_dim_is_int(count) ? count.constant : available);
    rn_value *entries = rn_emit_slice(rewrite, table, axis, rn_dim_int(first),
                                      rn_dim_int(end >= 0 ? end : INT64_MIN), step);
    return rn_emit_slice(rewrite, entries, axis, rn_dim_int(0), count, 1);
}

rn_value *rn_rebuilder_look_up(rn_rebuilder *state, rn_value *table, const rn_places *places)
{
    for (int axis = 0; table != NULL && axis < table->fact.rank; axis++) {
        const rn_place *place = places->at[axis];
        if (place == NULL) {
            continue;
        }
        if (state->is_by_distance && is_fixed(place)) {
            table = cut_by_distance(state, table, axis, place);
            continue;
        }

        /* Gather would count a negative place from the end. */
        if (place->per_query.at[0] < 0 || place->per_key.at[0] < 0 || place->offset.at[0] < 0) {
            return rn_rebuilder_refuse(state, NULL);
        }
        table = RN_EMIT(state->rewrite, gather, &(rn_gather_params){axis}, table,
                        rn_rebuilder_position(state, place));
    }
    return table;
}

void rn_rebuilder_add_peaks(rn_rebuilder *state, rn_element fill, rn_value *peaks)
{
    if (state->peak_count == RN_MOST_SOFTMAXES) {
        rn_rebuilder_refuse(state, NULL);
        return;
    }

    state->params.fill = fmax(state->params.fill, fill.highest);
    state->params.fill_is_added |= fill.adds_data;
    state->peaks[state->peak_count++] = peaks;
}
