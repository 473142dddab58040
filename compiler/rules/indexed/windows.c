/* Rules that turn a gather or a scatter whose indices advance evenly with time into a window. */
#include "compiler/analysis/element.h"
#include "compiler/analysis/time_map.h"
#include "compiler/rules/indexed/layout.h"
#include "compiler/rules/rules.h"
#include "ops/movement/concat.h"
#include "ops/shared/params.h"

#include <stdlib.h>

static rn_value *build_with_map(rn_rewrite *rewrite,
                                rn_value *(*build)(rn_rewrite *rewrite, rn_time_map *map))
{
    rn_time_map map;
    bool is_found = false;
    rn_status status = rn_time_map_find(rewrite->graph, rewrite->root, &map, &is_found);

    rn_value *built = rn_rewrite_check(rewrite, status) && is_found ? build(rewrite, &map) : NULL;
    rn_time_map_release(&map);
    return built;
}

/* The elements of a frame that the indices take. */
static rn_dim width_of(rn_rewrite *rewrite, const rn_time_map *map)
{
    rn_dim width = rn_dim_int(1);
    for (int axis = 0; axis < rewrite->root->inputs[0]->fact.rank; axis++) {
        if (axis != map->data_time) {
            width = rn_dim_affine(rewrite->dims, width, map->axes[axis].count, 0);
        }
    }
    return width;
}

/* The axes of the indexed value as windows have them: time, the taps, and the data's others. */
static rn_permutation window_order(const rn_node *node, const rn_time_map *map)
{
    rn_permutation order = {0};
    if (map->indexed_time != RN_NO_AXIS) {
        order.at[order.rank++] = map->indexed_time;
    }
    for (int i = 0; i < map->tap_axis_count; i++) {
        order.at[order.rank++] = map->tap_axes[i];
    }
    for (int axis = 0; axis < node->inputs[0]->fact.rank; axis++) {
        if (map->axes[axis].partner != RN_NO_AXIS) {
            order.at[order.rank++] = map->axes[axis].partner;
        }
    }
    return order;
}

static rn_value *emit_offsets(rn_rewrite *rewrite, const rn_time_map *map)
{
    return rn_emit_positions(rewrite, map->offsets, (int64_t[]){map->period, map->taps}, 2);
}

/* Leaves of one axis the positions that the indices take. */
static rn_value *narrow(rn_rewrite *rewrite, rn_value *data, const rn_time_map *map, int axis)
{
    const rn_mapped_axis *taken = &map->axes[axis];
    if (taken->positions == NULL || data == NULL) {
        return data;
    }
    return RN_EMIT(rewrite, gather, &(rn_gather_params){.axis = axis}, data,
                   rn_emit_positions(rewrite, taken->positions, &taken->count, 1));
}

static rn_value *as_signal(rn_rewrite *rewrite, rn_value *data, const rn_time_map *map)
{
    const rn_fact *whole = &rewrite->root->inputs[0]->fact;
    rn_permutation order = rn_order_with_first(whole->rank, map->data_time);
    rn_dim shape[] = {whole->shape[map->data_time], width_of(rewrite, map)};
    return rn_emit_arranged(rewrite, data, &order, shape, RN_COUNT_OF(shape));
}

/* Whether window j is just frame j, for every frame. */
static bool goes_frame_for_frame(const rn_node *node, const rn_time_map *map)
{
    return map->indexed_time != RN_NO_AXIS && map->period * map->taps == 1 &&
           map->windows.step == 1 && map->windows.first == 0 && map->offsets[0] == 0 &&
           rn_dim_is(map->start, 0) &&
           rn_dim_same(rn_indexed_value(node)->fact.shape[map->indexed_time],
                       node->inputs[0]->fact.shape[map->data_time]);
}

static bool has_timed_indices(const rn_match *match)
{
    return rn_only_time_axis(&match->root->inputs[1]->fact) != RN_NO_AXIS;
}

static rn_value *gather_by_map(rn_rewrite *rewrite, rn_time_map *map)
{
    const rn_node *node = rewrite->root;
    const rn_fact *output = &node->outputs[0]->fact;

    rn_value *data = node->inputs[0];
    for (int axis = 0; axis < node->inputs[0]->fact.rank; axis++) {
        data = narrow(rewrite, data, map, axis);
    }

    rn_value *windows = as_signal(rewrite, data, map);
    if (!goes_frame_for_frame(node, map)) {
        windows =
            RN_EMIT(rewrite, gather_windows, &map->windows, windows, emit_offsets(rewrite, map),
                    rn_rewrite_dims(rewrite, &output->shape[map->indexed_time], 1));
    }

    rn_permutation order = window_order(node, map);
    return rn_emit_restored(rewrite, windows, &order, output);
}

static rn_value *gather_windows(rn_rewrite *rewrite)
{
    return build_with_map(rewrite, gather_by_map);
}

/* A ScatterND that takes time whole has it among the axes that its indices do not reach. */
static bool indexes_time(const rn_match *match)
{
    const rn_node *node = match->root;
    const rn_fact *indices = &node->inputs[1]->fact;
    if (node->op->id != RN_ID(scatter_nd)) {
        return true;
    }

    int64_t width = indices->shape[indices->rank - 1].constant;
    return width > 0 &&
           (has_timed_indices(match) || rn_only_time_axis(&node->inputs[0]->fact) < width);
}

static int compare_positions(const void *left, const void *right)
{
    int64_t one = *(const int64_t *)left;
    int64_t other = *(const int64_t *)right;
    return (one > other) - (one < other);
}

static bool repeats_a_position(rn_rewrite *rewrite, const rn_mapped_axis *taken)
{
    size_t count = (size_t)taken->count;
    int64_t *sorted = rn_arena_copy(rewrite->room, taken->positions, count, sizeof *sorted);
    if (sorted == NULL) {
        rewrite->status = RN_FAIL_MEMORY();
        return true;
    }

    qsort(sorted, count, sizeof *sorted, compare_positions);
    for (size_t i = 1; i < count; i++) {
        if (sorted[i] == sorted[i - 1]) {
            return true;
        }
    }
    return false;
}

/* Whether updates that meet at one element would come in another order than the scatter's. */
static bool reorders_updates(rn_rewrite *rewrite, const rn_time_map *map)
{
    const rn_node *node = rewrite->root;
    const rn_fact *updates = &node->inputs[RN_SCATTER_UPDATES]->fact;

    for (int axis = 0; axis < node->inputs[0]->fact.rank; axis++) {
        if (map->axes[axis].positions != NULL && repeats_a_position(rewrite, &map->axes[axis])) {
            return true;
        }
    }

    /* For a reduction, the order changes only the rounding. */
    bool has_taps_first = false;
    for (int i = 0; i < map->tap_axis_count; i++) {
        int axis = map->tap_axes[i];
        has_taps_first |= axis < map->indexed_time && !rn_dim_is(updates->shape[axis], 1);
    }
    return has_taps_first && map->windows.reduction == RN_SCATTER_REPLACE;
}

/* Whether the last window lies past the end of every signal, which a whole run would refuse. */
static bool overruns(rn_rewrite *rewrite, const rn_time_map *map, rn_dim windows, rn_dim frames)
{
    rn_dims *dims = rewrite->dims;
    int64_t highest = 0;
    for (int64_t i = 0; i < map->period * map->taps; i++) {
        highest = RN_MAX(highest, map->offsets[i]);
    }

    rn_dim periods = rn_dim_floor_div(dims, windows, rn_dim_int(map->period));
    rn_dim last = rn_dim_affine(dims, periods, map->windows.step, highest - map->windows.step);
    return rn_dim_less_equal(dims, frames, rn_dim_add(dims, map->start, last)) == RN_YES;
}

static rn_value *update_signal(rn_rewrite *rewrite, rn_value *data, const rn_time_map *map)
{
    const rn_node *node = rewrite->root;
    rn_value *updates = node->inputs[RN_SCATTER_UPDATES];
    rn_dim frames = node->inputs[0]->fact.shape[map->data_time];

    rn_permutation order = window_order(node, map);
    rn_dim shape[] = {
        map->indexed_time != RN_NO_AXIS ? updates->fact.shape[map->indexed_time] : rn_dim_int(1),
        rn_dim_int(map->taps),
        width_of(rewrite, map),
    };
    if (overruns(rewrite, map, shape[0], frames)) {
        return NULL;
    }

    rn_value *windows = rn_emit_arranged(rewrite, updates, &order, shape, RN_COUNT_OF(shape));
    if (goes_frame_for_frame(node, map) && map->windows.reduction == RN_SCATTER_REPLACE) {
        return windows;
    }

    rn_value *signal = as_signal(rewrite, data, map);
    rn_value *offsets = emit_offsets(rewrite, map);
    if (rn_dim_is(map->start, 0)) {
        return RN_EMIT(rewrite, scatter_windows, &map->windows, windows, offsets, signal);
    }

    rn_value *head = rn_emit_slice(rewrite, signal, 0, rn_dim_int(0), map->start, 1);
    rn_value *tail = rn_emit_slice(rewrite, signal, 0, map->start, frames, 1);
    tail = RN_EMIT(rewrite, scatter_windows, &map->windows, windows, offsets, tail);
    return RN_EMIT(rewrite, concat, &(rn_concat_params){0}, head, tail);
}

/* Puts back what `narrow` took, with a ScatterND that leaves time alone. */
static rn_value *put_back(rn_rewrite *rewrite, rn_value *data, rn_value *part,
                          const rn_time_map *map, int axis)
{
    const rn_mapped_axis *taken = &map->axes[axis];
    if (taken->positions == NULL || data == NULL || part == NULL) {
        return part;
    }

    rn_permutation order = rn_order_with_first(data->fact.rank, axis);
    rn_value *updated =
        RN_EMIT(rewrite, scatter_nd, NULL, rn_emit_transpose(rewrite, data, &order),
                rn_emit_positions(rewrite, taken->positions, (int64_t[]){taken->count, 1}, 2),
                rn_emit_transpose(rewrite, part, &order));
    return rn_emit_restored(rewrite, updated, &order, &data->fact);
}

static rn_value *scatter_by_map(rn_rewrite *rewrite, rn_time_map *map)
{
    const rn_node *node = rewrite->root;
    int rank = node->inputs[0]->fact.rank;

    map->windows.reduction = ((const rn_scatter_params *)node->params)->reduction;
    if (map->windows.reduction == RN_SCATTER_MEAN || reorders_updates(rewrite, map)) {
        return NULL;
    }

    /* Each is narrowed along one more axis than the one before. */
    rn_value *parts[RN_MAX_RANK + 1] = {node->inputs[0]};
    for (int axis = 0; axis < rank; axis++) {
        parts[axis + 1] = narrow(rewrite, parts[axis], map, axis);
    }
    if (parts[rank] == NULL) {
        return NULL;
    }

    rn_permutation order = rn_order_with_first(rank, map->data_time);
    rn_value *updated = rn_emit_restored(rewrite, update_signal(rewrite, parts[rank], map), &order,
                                         &parts[rank]->fact);
    for (int axis = rank - 1; axis >= 0; axis--) {
        updated = put_back(rewrite, parts[axis], updated, map, axis);
    }
    return updated;
}

static rn_value *scatter_windows(rn_rewrite *rewrite)
{
    return build_with_map(rewrite, scatter_by_map);
}

const rn_rule rn_gathered_window_rules[] = {
    {
        .name = "gather-along-time-to-windows",
        .pattern = RN_EITHER(RN_OP(gather, RN_REST), RN_OP(gather_elements, RN_REST),
                             RN_OP(gather_nd, RN_REST)),
        .where = has_timed_indices,
        .build = gather_windows,
    },
    {0},
};

const rn_rule rn_scattered_window_rules[] = {
    {
        .name = "scatter-along-time-to-windows",
        .pattern = RN_EITHER(RN_OP(scatter_elements, RN_REST), RN_OP(scatter_nd, RN_REST)),
        .where = indexes_time,
        .build = scatter_windows,
    },
    {0},
};
