/* The walk that rebuilds values, and the operators that only carry time axes through. */
#include "compiler/rules/per_query/rebuild.h"

#include "compiler/analysis/axes.h"
#include "ops/movement/concat.h"
#include "ops/movement/trilu.h"
#include "ops/norm/params.h"
#include "ops/shared/operators.h"

enum {
    MOST_DEPTH = 96,
    MOST_VISITS = 1024,
    MOST_INPUTS = 8,
};

struct rn_rebuilt {
    const rn_value *value;
    rn_places places;
    bool is_by_distance;
    rn_value *result;
    rn_rebuilt *next;
};

rn_value *rn_rebuild_input(rn_rebuilder *state, const rn_node *node, int input,
                           const rn_places *places)
{
    rn_value *value = node->inputs[input];
    const rn_fact *output = &node->outputs[0]->fact;
    rn_axis_map map;
    if (value->fact.rank == RN_RANK_UNKNOWN ||
        !rn_node_map_axes(node, state->rewrite->dims, input, &map)) {
        return rn_rebuilder_refuse(state, node);
    }

    bool mixes_keys = node == state->rewrite->root || node->op->id == RN_ID(softmax);
    rn_places sources = {0};
    for (int axis = 0; axis < value->fact.rank; axis++) {
        rn_dim size = value->fact.shape[axis];
        int shared = map.at[axis];
        if (rn_dim_is_int(size) && (size.constant == 1 || shared == RN_AXIS_MIXED)) {
            continue;
        }

        bool is_mixed = shared == RN_AXIS_MIXED;
        sources.at[axis] = is_mixed ? &state->key : places->at[shared];
        rn_sampled full =
            is_mixed ? state->grid.keys : rn_sample(&state->grid, output->shape[shared]);
        if ((is_mixed && !mixes_keys) || !rn_sampled_same(rn_sample(&state->grid, size), full)) {
            return rn_rebuilder_refuse(state, node);
        }
    }
    return rn_rebuild(state, value, &sources);
}

rn_value *rn_rebuild_node(rn_rebuilder *state, const rn_node *node, const rn_places *places)
{
    if (node->input_count == 0 || node->input_count > MOST_INPUTS || node->body_count > 0) {
        return rn_rebuilder_refuse(state, node);
    }

    rn_value *inputs[MOST_INPUTS] = {0};
    for (int i = 0; i < node->input_count; i++) {
        inputs[i] = node->inputs[i] != NULL ? rn_rebuild_input(state, node, i, places) : NULL;
    }
    return rn_rewrite_emit(state->rewrite, node->op, node->params, inputs, node->input_count);
}

static int axis_with(const rn_places *places, const rn_place *place)
{
    for (int axis = 0; axis < RN_MAX_RANK; axis++) {
        if (places->at[axis] != NULL && rn_place_same(places->at[axis], place)) {
            return axis;
        }
    }
    return RN_NO_AXIS;
}

/* A softmax over the window is the whole one if all other keys have a fill. */
static rn_value *rebuild_softmax(rn_rebuilder *state, const rn_node *node, const rn_places *places)
{
    const rn_softmax_params *params = node->params;
    const rn_fact *fact = &node->inputs[0]->fact;
    int axis = rn_axis(params->axis, fact->rank);

    rn_score_matrix scores = rn_score_matrix_of(node->inputs[0], axis_with(places, &state->query),
                                                axis_with(places, &state->key));
    if (scores.query_axis == RN_NO_AXIS || scores.key_axis != axis) {
        return rn_rebuilder_refuse(state, node);
    }

    rn_element fill = rn_element_outside(&state->prover, &scores, state->params.window);
    rn_value *result = rn_rebuild_node(state, node, places);
    if (result == NULL || !rn_score_matrix_leaves_out(&scores, fill)) {
        return rn_rebuilder_refuse(state, node);
    }

    rn_rebuilder_add_peaks(state, fill,
                           rn_emit_reduce_max(state->rewrite, result->producer->inputs[0], axis));
    return result;
}

/* The one element of an input, as a whole number. An absent input is 0. */
static bool read_number(rn_rebuilder *state, const rn_node *node, int input, rn_sampled *number)
{
    rn_dim formula = rn_dim_int(0);
    bool is_known =
        node->inputs[input] == NULL || rn_fact_value(&node->inputs[input]->fact, 0, &formula);
    *number = rn_sample(&state->grid, formula);
    return is_known;
}

static rn_value *rebuild_range(rn_rebuilder *state, const rn_node *node, const rn_places *places)
{
    rn_sampled start;
    rn_sampled delta;
    if (rn_place_is_folded(places->at[0]) || !read_number(state, node, 0, &start) ||
        !read_number(state, node, 2, &delta)) {
        return rn_rebuilder_refuse(state, node);
    }

    rn_place origin = rn_place_make(0, 0, start);
    rn_place place = rn_place_multiply_add(&state->grid, places->at[0], delta, &origin);
    return rn_emit_rounding_cast(state->rewrite, rn_rebuilder_position(state, &place),
                                 node->outputs[0]->fact.dtype);
}

/* Trilu is a Where between its input and 0, on how far a column is past the row. */
static rn_value *rebuild_trilu(rn_rebuilder *state, const rn_node *node, const rn_places *places)
{
    rn_rewrite *rewrite = state->rewrite;
    const rn_fact *output = &node->outputs[0]->fact;
    const rn_place *row = places->at[output->rank - 2];
    const rn_place *column = places->at[output->rank - 1];

    rn_sampled diagonal;
    if (row == NULL || column == NULL || rn_place_is_folded(row) || rn_place_is_folded(column) ||
        !read_number(state, node, 1, &diagonal)) {
        return rn_rebuilder_refuse(state, node);
    }

    rn_place first_kept = rn_place_make(0, 0, diagonal);
    first_kept = rn_place_multiply_add(&state->grid, row, rn_sampled_int(1), &first_kept);
    rn_place past = rn_place_multiply_add(&state->grid, &first_kept, rn_sampled_int(-1), column);

    int shape[] = {rn_place_follows_key(row) ? -1 : 1, rn_place_follows_key(column) ? -1 : 1};
    rn_value *distances = RN_EMIT(rewrite, reshape, NULL, rn_rebuilder_position(state, &past),
                                  rn_emit_axes(rewrite, shape, RN_COUNT_OF(shape)));
    rn_value *zero = rn_rewrite_scalar(rewrite, RN_I64, 0);
    rn_value *keeps = ((const rn_trilu_params *)node->params)->upper
                          ? RN_EMIT(rewrite, less_or_equal, NULL, zero, distances)
                          : RN_EMIT(rewrite, less_or_equal, NULL, distances, zero);

    rn_value *input = rn_rebuild_input(state, node, 0, places);
    return RN_EMIT(rewrite, where, NULL, keeps, input,
                   rn_rewrite_scalar(rewrite, output->dtype, 0));
}

static bool has_overflow(const rn_places *places)
{
    for (int axis = 0; axis < RN_MAX_RANK; axis++) {
        if (places->at[axis] != NULL && places->at[axis]->overflows) {
            return true;
        }
    }
    return false;
}

static bool picks_along_time(const rn_rebuilder *state, const rn_node *gather)
{
    const rn_fact *data = &gather->inputs[0]->fact;
    rn_axis_map map;
    rn_node_map_axes(gather, state->rewrite->dims, 0, &map);

    for (int axis = 0; axis < data->rank; axis++) {
        if (map.at[axis] == RN_AXIS_MIXED && !rn_dim_is_int(data->shape[axis])) {
            return true;
        }
    }
    return false;
}

static rn_value *rebuild_producer(rn_rebuilder *state, rn_value *value, const rn_places *places)
{
    const rn_node *node = value->producer;
    if (rn_fact_is_fixed(&value->fact)) {
        return rn_rebuilder_look_up(state, value, places);
    }
    if (node == NULL || value != node->outputs[0]) {
        return rn_rebuilder_refuse(state, node);
    }

    bool takes_overflow = node->op->id == RN_ID(slice) || node->op->id == RN_ID(reshape);
    if (has_overflow(places) && !takes_overflow) {
        return rn_rebuilder_refuse(state, node);
    }

    switch (node->op->id) {
    case RN_ID(concat): {
        int axis = rn_axis(((const rn_concat_params *)node->params)->axis, value->fact.rank);
        return (places->at[axis] != NULL ? rn_rebuild_movement : rn_rebuild_node)(state, node,
                                                                                  places);
    }
    case RN_ID(constant_of_shape):
    case RN_ID(expand):
    case RN_ID(pad):
    case RN_ID(reshape):
    case RN_ID(slice):
    case RN_ID(tile):
        return rn_rebuild_movement(state, node, places);
    case RN_ID(gather):
    case RN_ID(gather_elements):
    case RN_ID(gather_nd):
        return (picks_along_time(state, node) ? rn_rebuild_gather : rn_rebuild_node)(state, node,
                                                                                     places);
    case RN_ID(range):
        return rebuild_range(state, node, places);
    case RN_ID(softmax):
        return rebuild_softmax(state, node, places);
    case RN_ID(trilu):
        return rebuild_trilu(state, node, places);
    default:
        return rn_rebuild_node(state, node, places);
    }
}

/* Makes an input of a signal that the query or the key indexes, from some frame on. */
static rn_value *take_signal(rn_rebuilder *state, rn_value *value, int axis, const rn_place *place)
{
    bool is_by_key = rn_place_follows_key(place);
    int64_t start = place->offset.at[0];
    rn_sampled size = rn_sample(&state->grid, value->fact.shape[axis]);

    if (!rn_sampled_same(size, is_by_key ? state->grid.keys : state->grid.queries)) {
        rn_dim end =
            rn_dim_affine(state->rewrite->dims, is_by_key ? state->keys : state->queries, 1, start);
        value = rn_emit_slice(state->rewrite, value, axis, rn_dim_int(start), end, 1);
    }
    return rn_rebuilder_add_input(state, value, axis, is_by_key ? RN_BY_KEY : RN_BY_QUERY);
}

static rn_value *take_distances(rn_rebuilder *state, rn_value *value, int axis,
                                const rn_places *places)
{
    state->is_by_distance = true;
    rn_value *table = rebuild_producer(state, value, places);
    state->is_by_distance = false;
    return rn_rebuilder_add_input(state, table, axis, RN_BY_DISTANCE);
}

/* A mask that only marks out the window is, and then need not be computed. */
static bool is_even_within_window(rn_rebuilder *state, rn_value *value, const rn_places *places,
                                  double *number)
{
    rn_score_matrix matrix =
        rn_score_matrix_of(value, axis_with(places, &state->query), axis_with(places, &state->key));
    if (matrix.query_axis == RN_NO_AXIS || matrix.key_axis == RN_NO_AXIS) {
        return false;
    }

    rn_element inside = rn_element_inside(&state->prover, &matrix, state->params.window);
    *number = inside.lowest;
    return rn_element_is(inside, *number);
}

static rn_value *rebuild_anew(rn_rebuilder *state, rn_value *value, const rn_places *places)
{
    int count = 0;
    int last = RN_NO_AXIS;
    for (int axis = 0; axis < value->fact.rank; axis++) {
        if (places->at[axis] != NULL) {
            count++;
            last = axis;
        } else if (!rn_dim_is_int(value->fact.shape[axis])) {
            return NULL;
        }
    }
    if (count == 0) {
        return value;
    }

    const rn_place *place = places->at[last];
    if (count == 1 && !state->is_by_distance && !rn_place_is_folded(place)) {
        if (rn_place_has_slopes(place, 1, -1) || rn_place_has_slopes(place, -1, 1)) {
            return take_distances(state, value, last, places);
        }
        if ((rn_place_has_slopes(place, 1, 0) || rn_place_has_slopes(place, 0, 1)) &&
            rn_sampled_is_fixed(place->offset) && !rn_dim_is_int(value->fact.shape[last])) {
            return take_signal(state, value, last, place);
        }
    }

    double number = 0;
    if (count == 2 && is_even_within_window(state, value, places, &number)) {
        return RN_EMIT(state->rewrite, expand, NULL,
                       rn_rewrite_scalar(state->rewrite, value->fact.dtype, number),
                       rn_rebuilder_shape(state, &value->fact, places));
    }
    return rebuild_producer(state, value, places);
}

static rn_value *find_rebuilt(const rn_rebuilder *state, const rn_value *value,
                              const rn_places *places)
{
    for (const rn_rebuilt *entry = state->rebuilt; entry != NULL; entry = entry->next) {
        bool is_same = entry->value == value && entry->is_by_distance == state->is_by_distance;
        for (int axis = 0; is_same && axis < value->fact.rank; axis++) {
            const rn_place *one = entry->places.at[axis];
            const rn_place *other = places->at[axis];
            is_same = one == other || (one != NULL && other != NULL && rn_place_same(one, other));
        }
        if (is_same) {
            return entry->result;
        }
    }
    return NULL;
}

rn_value *rn_rebuild(rn_rebuilder *state, rn_value *value, const rn_places *places)
{
    rn_value *result = find_rebuilt(state, value, places);
    if (state->rewrite->status != RN_OK || result != NULL) {
        return state->rewrite->status == RN_OK ? result : NULL;
    }

    if (state->depth < MOST_DEPTH && ++state->visits < MOST_VISITS) {
        state->depth++;
        result = rebuild_anew(state, value, places);
        state->depth--;
    }
    if (result == NULL || state->grid.has_failed) {
        return rn_rebuilder_refuse(state, value->producer);
    }

    rn_rebuilt entry = {value, *places, state->is_by_distance, result, state->rebuilt};
    state->rebuilt = rn_arena_copy(&state->work, &entry, 1, sizeof entry);
    bool is_kept =
        rn_rewrite_check(state->rewrite, state->rebuilt != NULL ? RN_OK : RN_FAIL_MEMORY());
    return is_kept ? result : NULL;
}
