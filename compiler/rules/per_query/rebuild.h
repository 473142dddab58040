/*
 * Rebuilds the part of a graph that has two time axes, for one query and its window of keys.
 *
 * The walk goes back from the attention's result, with a place for each time axis. A rebuilt value
 * has the same rank as the old one. An axis whose place depends on the key has an entry for each
 * key of the window, and any other time axis has one entry. The walk ends at values with one time
 * axis, which become the inputs of a ScanWindows.
 *
 * What depends only on the distance between query and key, as projected positions do, is rebuilt
 * outside the body, with an entry for each distance. So it is not computed again for each query.
 *
 * Every call returns NULL once the rewrite has failed.
 */
#ifndef RN_PER_QUERY_REBUILD_H
#define RN_PER_QUERY_REBUILD_H

#include "compiler/rules/per_query/state.h"

rn_value *rn_rebuild(rn_rebuilder *state, rn_value *value, const rn_places *places);

/* One input of a node whose output has `places`. A time axis that it mixes is that of the keys. */
rn_value *rn_rebuild_input(rn_rebuilder *state, const rn_node *node, int input,
                           const rn_places *places);

/* A node of the same operator, on its rebuilt inputs. */
rn_value *rn_rebuild_node(rn_rebuilder *state, const rn_node *node, const rn_places *places);

/* For a Reshape, Slice, Pad, Concat along time, Expand, Tile or ConstantOfShape. */
rn_value *rn_rebuild_movement(rn_rebuilder *state, const rn_node *node, const rn_places *places);

/* For a Gather, GatherElements or GatherND that picks along time. */
rn_value *rn_rebuild_gather(rn_rebuilder *state, const rn_node *node, const rn_places *places);

#endif
