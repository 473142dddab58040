/* The ScanWindows that a rule is putting together, and the values that it takes from outside. */
#ifndef RN_PER_QUERY_STATE_H
#define RN_PER_QUERY_STATE_H

#include "compiler/analysis/key_window.h"
#include "compiler/rules/emit.h"
#include "compiler/rules/per_query/places.h"

enum {
    RN_MOST_SOFTMAXES = 4
};

/* NULL for an axis that is taken whole. */
typedef struct {
    const rn_place *at[RN_MAX_RANK];
} rn_places;

typedef struct rn_rebuilt rn_rebuilt;

typedef struct {
    rn_rewrite *rewrite;
    rn_prover prover;
    rn_score_grid grid;
    rn_arena work;

    rn_dim queries;
    rn_dim keys;
    rn_dim window_size; /* opaque */
    rn_place query;
    rn_place key;

    /* The node so far: its inputs from 1 on, and the pieces of them that the body gets. */
    rn_scan_windows_params params;
    rn_value *inputs[RN_MOST_WINDOWED_INPUTS];
    rn_value *pieces[RN_MOST_WINDOWED_INPUTS];
    int input_count;
    rn_value *peaks[RN_MOST_SOFTMAXES];
    int peak_count;

    rn_value *positions[RN_BY_DISTANCE + 1]; /* each made when it is first needed */
    rn_rebuilt *rebuilt;
    bool is_by_distance;
    int depth;
    int visits;

    const rn_node *obstacle; /* the first that could not be rebuilt */
} rn_rebuilder;

/* Fails the rewrite, on account of a node that may be NULL. */
rn_value *rn_rebuilder_refuse(rn_rebuilder *state, const rn_node *node);

/* A copy that lasts as long as the state. NULL fails the rewrite. */
const rn_place *rn_rebuilder_keep(rn_rebuilder *state, const rn_place *place);

static inline bool rn_place_follows_key(const rn_place *place)
{
    return place != NULL && !rn_sampled_is(place->per_key, 0);
}

/* Has one axis and the first change places. */
rn_value *rn_emit_swap_with_first(rn_rewrite *rewrite, rn_value *value, int axis);

/* Makes a value an input of the node, and returns the body's piece of it, laid out as it was. */
rn_value *rn_rebuilder_add_input(rn_rebuilder *state, rn_value *value, int axis,
                                 rn_window_role role);

/* A place as a list of int64, with one entry unless it follows the key. */
rn_value *rn_rebuilder_position(rn_rebuilder *state, const rn_place *place);

/* The shape of a rebuilt value, as a list of int64. */
rn_value *rn_rebuilder_shape(rn_rebuilder *state, const rn_fact *fact, const rn_places *places);

/* Gives a value the shape that `fact` has when it is rebuilt. */
rn_value *rn_rebuilder_reshape(rn_rebuilder *state, rn_value *value, const rn_fact *fact,
                               const rn_places *places);

/* Takes places from axes of a fixed size. */
rn_value *rn_rebuilder_look_up(rn_rebuilder *state, rn_value *table, const rn_places *places);

/* Notes a mask's fill outside the window, and the highest scores within it. */
void rn_rebuilder_add_peaks(rn_rebuilder *state, rn_element fill, rn_value *peaks);

#endif
