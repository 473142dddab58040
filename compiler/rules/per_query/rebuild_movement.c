/* Follows places back through the operators that move along time, or that take a shape. */
#include "compiler/analysis/axes.h"
#include "compiler/rules/per_query/rebuild.h"
#include "ops/movement/concat.h"
#include "ops/shared/operators.h"

static rn_sampled size_of(rn_rebuilder *state, const rn_value *value, int axis)
{
    return rn_sample(&state->grid, value->fact.shape[axis]);
}

/* Sets sizes[axis] to the elements of that axis and all after it. */
static void multiply_sizes(rn_rebuilder *state, const rn_value *value, rn_sampled *sizes)
{
    sizes[value->fact.rank] = rn_sampled_int(1);
    for (int axis = value->fact.rank - 1; axis >= 0; axis--) {
        sizes[axis] = rn_sampled_multiply_add(&state->grid, sizes[axis + 1],
                                              size_of(state, value, axis), rn_sampled_int(0));
    }
}

/* Some consecutive axes of a value. */
typedef struct {
    const rn_value *value;
    int first;
    int end;
} axis_run;

/* Takes the fixed axes at both ends of a run out of what is folded into a place. */
static bool unfold(axis_run *run, rn_place *place)
{
    const rn_dim *sizes = run->value->fact.shape;

    for (; run->first < run->end && rn_dim_is_int(sizes[run->first]); run->first++) {
        if (sizes[run->first].constant == 0 || place->outer % sizes[run->first].constant != 0) {
            return false;
        }
        place->outer /= sizes[run->first].constant;
    }
    for (; run->first < run->end && rn_dim_is_int(sizes[run->end - 1]); run->end--) {
        if (sizes[run->end - 1].constant == 0 || place->inner % sizes[run->end - 1].constant != 0) {
            return false;
        }
        place->inner /= sizes[run->end - 1].constant;
    }
    return run->first < run->end;
}

/* Spreads a place among a run's elements over its axes, of which one or two must be time. */
static bool unflatten(rn_rebuilder *state, axis_run run, rn_place flat, rn_places *places)
{
    if (!unfold(&run, &flat)) {
        return false;
    }
    if (run.end - run.first == 1) {
        places->at[run.first] = rn_rebuilder_keep(state, &flat);
        return true;
    }
    if (run.end - run.first > 2 || flat.inner > 1) {
        return false;
    }

    rn_place row;
    rn_place column;
    rn_place_split(&state->grid, &flat, size_of(state, run.value, run.end - 1), &row, &column);
    row.outer = flat.outer;

    places->at[run.first] = rn_rebuilder_keep(state, &row);
    places->at[run.end - 1] = rn_rebuilder_keep(state, &column);
    return true;
}

/* Follows a run of the output's axes to the input's that hold the same elements. */
static bool follow_run(rn_rebuilder *state, axis_run output, const rn_places *places,
                       axis_run input, rn_places *sources)
{
    rn_place flat = rn_place_make(0, 0, rn_sampled_int(0));
    bool has_places = false;

    for (int axis = output.first; axis < output.end; axis++) {
        const rn_place *place = places->at[axis];
        if (place == NULL) {
            *(has_places ? &flat.inner : &flat.outer) *= output.value->fact.shape[axis].constant;
            continue;
        }
        if (has_places && (flat.inner > 1 || rn_place_is_folded(place))) {
            return false;
        }

        int64_t outer = flat.outer * place->outer;
        flat =
            rn_place_multiply_add(&state->grid, &flat, size_of(state, output.value, axis), place);
        flat.outer = outer;
        flat.inner = place->inner;
        has_places = true;
    }
    return !has_places || unflatten(state, input, flat, sources);
}

static bool follow_view(rn_rebuilder *state, const rn_node *node, const rn_places *places,
                        rn_places *sources)
{
    axis_run input = {.value = node->inputs[0]};
    axis_run output = {.value = node->outputs[0]};

    rn_sampled before[RN_MAX_RANK + 1];
    rn_sampled after[RN_MAX_RANK + 1];
    multiply_sizes(state, input.value, before);
    multiply_sizes(state, output.value, after);

    bool is_followed = rn_sampled_same(before[0], after[0]);
    for (output.end = 1; is_followed && output.end <= output.value->fact.rank; output.end++) {
        input.end = input.value->fact.rank;
        while (input.end > input.first && !rn_sampled_same(before[input.end], after[output.end])) {
            input.end--;
        }
        if (input.end > input.first) {
            is_followed = follow_run(state, output, places, input, sources);
            input.first = input.end;
            output.first = output.end;
        }
    }
    return is_followed;
}

static rn_value *rebuild_view(rn_rebuilder *state, const rn_node *node, const rn_places *places)
{
    rn_places sources = {0};
    if (!follow_view(state, node, places, &sources)) {
        return rn_rebuilder_refuse(state, node);
    }
    return rn_rebuilder_reshape(state, rn_rebuild(state, node->inputs[0], &sources),
                                &node->outputs[0]->fact, places);
}

static const rn_place *moved(rn_rebuilder *state, const rn_place *place, int64_t step,
                             rn_sampled start)
{
    rn_place origin = rn_place_make(0, 0, start);
    rn_place result = rn_place_multiply_add(&state->grid, place, rn_sampled_int(step), &origin);
    result.outer = place->outer;
    result.inner = place->inner;
    result.overflows = place->overflows;
    return rn_rebuilder_keep(state, &result);
}

static rn_value *rebuild_slice(rn_rebuilder *state, const rn_node *node, const rn_places *places)
{
    rn_value *input = node->inputs[0];
    rn_slice_axis axes[RN_MAX_RANK];
    if (!rn_node_slice_axes(node, state->rewrite->dims, axes)) {
        return rn_rebuilder_refuse(state, node);
    }

    /* A place that overflows still carries over rightly if only whole rows are dropped. */
    rn_places sources = {0};
    bool overflows = false;
    for (int axis = input->fact.rank - 1; axis >= 0; axis--) {
        const rn_place *place = places->at[axis];
        if (place == NULL) {
            continue;
        }

        overflows |= place->overflows;
        bool is_whole =
            rn_sampled_same(size_of(state, input, axis), size_of(state, node->outputs[0], axis));
        bool must_be_whole = place->overflows || rn_place_is_folded(place);
        if (((overflows || must_be_whole) && axes[axis].step != 1) ||
            (must_be_whole && !is_whole)) {
            return rn_rebuilder_refuse(state, node);
        }
        sources.at[axis] =
            moved(state, place, axes[axis].step, rn_sample(&state->grid, axes[axis].start));
    }

    rn_value *result = rn_rebuild(state, input, &sources);
    for (int axis = 0; result != NULL && axis < input->fact.rank; axis++) {
        const rn_slice_axis *cut = &axes[axis];
        if (places->at[axis] != NULL) {
            continue;
        }
        if (!rn_dim_is_int(cut->start) || !rn_dim_is_int(cut->length) || cut->step != 1) {
            return rn_rebuilder_refuse(state, node);
        }
        result = rn_emit_slice(state->rewrite, result, axis, cut->start,
                               rn_dim_int(cut->start.constant + cut->length.constant), 1);
    }
    return result;
}

/* Moves a place into a piece of its axis that begins at `start`, if it always lies there. */
static bool enter_piece(rn_rebuilder *state, const rn_value *piece, int axis, rn_dim start,
                        rn_places *places)
{
    rn_dim back = rn_dim_affine(state->rewrite->dims, start, -1, 0);
    const rn_place *place = moved(state, places->at[axis], 1, rn_sample(&state->grid, back));
    if (place == NULL || rn_place_is_folded(place) ||
        !rn_place_is_within(&state->grid, place, size_of(state, piece, axis))) {
        return false;
    }

    places->at[axis] = place;
    return true;
}

/* The padding of a relative shift is only there to move the rows, and is never read. */
static rn_value *rebuild_pad(rn_rebuilder *state, const rn_node *node, const rn_places *places)
{
    rn_value *input = node->inputs[0];
    rn_pad_axis axes[RN_MAX_RANK];
    bool is_unread = rn_node_pad_axes(node, state->rewrite->dims, axes);

    rn_places sources = *places;
    for (int axis = 0; is_unread && axis < input->fact.rank; axis++) {
        is_unread = places->at[axis] != NULL
                        ? enter_piece(state, input, axis, axes[axis].before, &sources)
                        : rn_dim_is(axes[axis].before, 0) && rn_dim_is(axes[axis].after, 0);
    }
    return is_unread ? rn_rebuild(state, input, &sources) : rn_rebuilder_refuse(state, node);
}

static rn_value *rebuild_concat(rn_rebuilder *state, const rn_node *node, const rn_places *places)
{
    int axis = rn_axis(((const rn_concat_params *)node->params)->axis, node->outputs[0]->fact.rank);
    rn_dim start = rn_dim_int(0);

    for (int i = 0; i < node->input_count; i++) {
        rn_places sources = *places;
        if (enter_piece(state, node->inputs[i], axis, start, &sources)) {
            return rn_rebuild(state, node->inputs[i], &sources);
        }
        start = rn_dim_add(state->rewrite->dims, start, node->inputs[i]->fact.shape[axis]);
    }
    return rn_rebuilder_refuse(state, node);
}

/* Along time, a Tile can only be an Expand of one frame. */
static rn_value *rebuild_tile(rn_rebuilder *state, const rn_node *node, const rn_places *places)
{
    rn_rewrite *rewrite = state->rewrite;
    rn_value *input = node->inputs[0];
    const rn_fact *output = &node->outputs[0]->fact;

    rn_places sources = *places;
    rn_dim repeats[RN_MAX_RANK];
    for (int axis = 0; axis < output->rank; axis++) {
        rn_dim size = input->fact.shape[axis];
        repeats[axis] = rn_dim_int(1);
        if (places->at[axis] == NULL) {
            repeats[axis] = rn_dim_floor_div(rewrite->dims, output->shape[axis], size);
        } else if (rn_dim_is(size, 1)) {
            sources.at[axis] = NULL;
        } else if (!rn_sampled_same(size_of(state, input, axis),
                                    size_of(state, node->outputs[0], axis))) {
            return rn_rebuilder_refuse(state, node);
        }
    }

    rn_value *tiled = RN_EMIT(rewrite, tile, NULL, rn_rebuild(state, input, &sources),
                              rn_rewrite_dims(rewrite, repeats, output->rank));
    return RN_EMIT(rewrite, expand, NULL, tiled, rn_rebuilder_shape(state, output, places));
}

rn_value *rn_rebuild_movement(rn_rebuilder *state, const rn_node *node, const rn_places *places)
{
    rn_rewrite *rewrite = state->rewrite;
    const rn_fact *output = &node->outputs[0]->fact;

    switch (node->op->id) {
    case RN_ID(concat):
        return rebuild_concat(state, node, places);
    case RN_ID(constant_of_shape):
        return RN_EMIT(rewrite, constant_of_shape, node->params,
                       rn_rebuilder_shape(state, output, places));
    case RN_ID(expand): {
        rn_value *input = rn_rebuild_input(state, node, 0, places);
        return RN_EMIT(rewrite, expand, NULL, input, rn_rebuilder_shape(state, output, places));
    }
    case RN_ID(pad):
        return rebuild_pad(state, node, places);
    case RN_ID(slice):
        return rebuild_slice(state, node, places);
    case RN_ID(tile):
        return rebuild_tile(state, node, places);
    default:
        return rebuild_view(state, node, places);
    }
}
