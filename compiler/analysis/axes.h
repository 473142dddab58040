/* How the axes of a node's inputs relate to those of its output. */
#ifndef RN_ANALYSIS_AXES_H
#define RN_ANALYSIS_AXES_H

#include "ops/movement/pad.h"
#include "ops/movement/slice.h"
#include "runtime/graph/graph.h"

enum {
    /* One element of the output reads all along such an axis, or at a place that data picks. */
    RN_AXIS_MIXED = -1
};

/* For each axis of an input, the output's axis whose index it shares unless it is broadcast. */
typedef struct {
    int at[RN_MAX_RANK];
} rn_axis_map;

/* False for an operator of which that is not known. The ranks must be known. */
bool rn_node_map_axes(const rn_node *node, rn_dims *dims, int input, rn_axis_map *map);

/* These fill in an entry for each axis. False unless all are formulas, and the steps integers. */
bool rn_node_slice_axes(const rn_node *slice, rn_dims *dims, rn_slice_axis axes[RN_MAX_RANK]);
bool rn_node_pad_axes(const rn_node *pad, rn_dims *dims, rn_pad_axis axes[RN_MAX_RANK]);

#endif
