/*
 * Proves that the indices of a gather or a scatter advance evenly with a stream's time.
 *
 * The *indexed* value is the gather's output, or the scatter's updates. Each of its axes is its
 * time, the partner of one of the data's other axes, or else counts the taps of a window.
 */
#ifndef RN_ANALYSIS_TIME_MAP_H
#define RN_ANALYSIS_TIME_MAP_H

#include "ops/movement/windows.h"
#include "runtime/graph/graph.h"

/* What the indices take of one of the data's axes other than time. */
typedef struct {
    int partner; /* RN_NO_AXIS if they take one position */
    int64_t count;
    const int64_t *positions; /* NULL if they take all, in order */
} rn_mapped_axis;

typedef struct {
    int data_time;
    int indexed_time; /* RN_NO_AXIS for updates of a fixed size, which count as one window */
    rn_mapped_axis axes[RN_MAX_RANK];

    int tap_axes[RN_MAX_RANK];
    int tap_axis_count;

    /* As in ops/movement/windows.h. */
    rn_windows_params windows;
    int64_t period;
    int64_t taps;
    int64_t *offsets;

    /* The frame that the offsets count from. It is 0, but for updates near the signal's end. */
    rn_dim start;

    rn_arena lists; /* holds the positions and the offsets */
} rn_time_map;

/* The one axis whose size is a formula of a stream's length, if all the others are integers. */
int rn_only_time_axis(const rn_fact *fact);

/* The map is to be released, whatever the outcome. */
RN_MUST_CHECK rn_status rn_time_map_find(rn_graph *graph, const rn_node *node, rn_time_map *map,
                                         bool *is_found);
void rn_time_map_release(rn_time_map *map);

#endif
