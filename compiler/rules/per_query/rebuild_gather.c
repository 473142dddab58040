/* Follows places back through a gather along time, as a relative shift is also written. */
#include "compiler/rules/per_query/rebuild.h"

/* The same at every length: a query and a key that may be any of the signal's. */
typedef struct {
    rn_dim query;
    rn_dim key;
} pair;

/* An index into a gather's output, and where that lies in the data, at one length. */
typedef struct {
    rn_index output;
    rn_index data;
} reading;

static rn_dim place_formula(rn_dims *dims, const rn_place *place, int sample, pair at)
{
    rn_dim row =
        rn_dim_affine(dims, at.query, place->per_query.at[sample], place->offset.at[sample]);
    return rn_dim_add(dims, row, rn_dim_affine(dims, at.key, place->per_key.at[sample], 0));
}

static reading read_at(rn_rebuilder *state, const rn_node *node, const rn_places *places,
                       int sample, pair at)
{
    rn_prover *prover = &state->prover;
    rn_dims *dims = &prover->dims;
    const rn_fact *output = &node->outputs[0]->fact;
    prover->least = state->grid.lengths.at[sample];

    reading result = {.output = rn_prover_any_index(prover)};
    for (int axis = 0; axis < output->rank; axis++) {
        const rn_place *place = places->at[axis];
        if (place == NULL) {
            continue;
        }

        int64_t stretch = rn_sample(&state->grid, output->shape[axis]).at[sample] / place->outer;
        rn_dim outer =
            rn_dim_affine(dims, result.output.at[axis], place->outer > 1 ? stretch : 0, 0);
        result.output.at[axis] = rn_dim_add(dims, outer, place_formula(dims, place, sample, at));
    }

    result.data = rn_index_in_data(prover, node, &result.output);
    return result;
}

static pair any_pair(rn_rebuilder *state, int sample)
{
    rn_dims *dims = &state->prover.dims;
    return (pair){
        rn_dim_min(dims, rn_dim_symbol(dims, "any query"),
                   rn_dim_int(state->grid.queries.at[sample] - 1)),
        rn_dim_min(dims, rn_dim_symbol(dims, "any key"),
                   rn_dim_int(state->grid.keys.at[sample] - 1)),
    };
}

/* Takes the slopes along one axis of the data from the longest signal, and each length's offset. */
static bool guess_place(rn_rebuilder *state, const rn_node *node, const rn_places *places, int axis,
                        rn_place *place)
{
    const int longest = RN_SAMPLE_COUNT - 1;
    const pair origin = {rn_dim_int(0), rn_dim_int(0)};
    const pair steps[] = {{rn_dim_int(1), rn_dim_int(0)}, {rn_dim_int(1), rn_dim_int(1)}};

    rn_sampled offset;
    int64_t moved[RN_COUNT_OF(steps)];
    bool is_known = true;
    for (int i = 0; i < RN_SAMPLE_COUNT; i++) {
        is_known &=
            rn_dim_get_int(read_at(state, node, places, i, origin).data.at[axis], &offset.at[i]);
    }
    for (size_t i = 0; i < RN_COUNT_OF(steps); i++) {
        is_known &= rn_dim_get_int(read_at(state, node, places, longest, steps[i]).data.at[axis],
                                   &moved[i]);
    }

    if (is_known) {
        *place = rn_place_make(moved[0] - offset.at[longest], moved[1] - moved[0], offset);
    }
    return is_known;
}

/* The output's axis whose index is also that of an axis of the data; or RN_NO_AXIS. */
static int find_partner(rn_rebuilder *state, const rn_node *node, const reading *found, int axis)
{
    const rn_fact *output = &node->outputs[0]->fact;
    rn_sampled size = rn_sample(&state->grid, node->inputs[0]->fact.shape[axis]);

    for (int partner = 0; partner < output->rank; partner++) {
        if (rn_dim_same(found->data.at[axis], found->output.at[partner]) &&
            rn_sampled_same(size, rn_sample(&state->grid, output->shape[partner]))) {
            return partner;
        }
    }
    return RN_NO_AXIS;
}

static int axis_of_keys(const rn_places *places)
{
    for (int axis = 0; axis < RN_MAX_RANK; axis++) {
        if (rn_place_follows_key(places->at[axis])) {
            return axis;
        }
    }
    return RN_NO_AXIS;
}

/* Whether a rebuilt value has more than one entry along an axis. */
static bool is_spread(const rn_fact *fact, const rn_places *places, int axis)
{
    const rn_place *place = places->at[axis];
    return place != NULL ? rn_place_follows_key(place) || rn_place_is_folded(place)
                         : !rn_dim_is(fact->shape[axis], 1);
}

/* Sets the data's places, if the output is then the rebuilt data under another shape. */
static bool follow_gather(rn_rebuilder *state, const rn_node *node, const rn_places *places,
                          rn_places *sources, int *partners)
{
    const rn_fact *data = &node->inputs[0]->fact;
    const rn_fact *output = &node->outputs[0]->fact;
    const int longest = RN_SAMPLE_COUNT - 1;
    reading found = read_at(state, node, places, longest, any_pair(state, longest));

    int next = 0; /* of the output's axes */
    for (int axis = 0; axis < data->rank; axis++) {
        rn_place place;
        partners[axis] = find_partner(state, node, &found, axis);
        if (partners[axis] != RN_NO_AXIS) {
            sources->at[axis] = places->at[partners[axis]];
        } else if (!rn_dim_is(data->shape[axis], 1)) {
            if (!guess_place(state, node, places, axis, &place)) {
                return false;
            }
            sources->at[axis] = rn_rebuilder_keep(state, &place);
        }

        while (next < output->rank && !is_spread(output, places, next)) {
            next++;
        }
        int partner = partners[axis] != RN_NO_AXIS ? partners[axis] : axis_of_keys(places);
        if (is_spread(data, sources, axis) && partner != next++) {
            return false;
        }
    }

    while (next < output->rank && !is_spread(output, places, next)) {
        next++;
    }
    return next == output->rank;
}

static bool holds_for_all_pairs(rn_rebuilder *state, const rn_node *node, const rn_places *places,
                                const rn_places *sources, const int *partners)
{
    rn_dims *dims = &state->prover.dims;
    bool holds = true;

    for (int i = 0; i < RN_SAMPLE_COUNT; i++) {
        pair at = any_pair(state, i);
        reading found = read_at(state, node, places, i, at);

        for (int axis = 0; axis < node->inputs[0]->fact.rank; axis++) {
            if (partners[axis] != RN_NO_AXIS) {
                holds &= rn_dim_same(found.data.at[axis], found.output.at[partners[axis]]);
            } else if (sources->at[axis] != NULL) {
                holds &=
                    rn_dim_same(found.data.at[axis], place_formula(dims, sources->at[axis], i, at));
            }
        }
    }
    return holds;
}

rn_value *rn_rebuild_gather(rn_rebuilder *state, const rn_node *node, const rn_places *places)
{
    bool has_inner_fold = false;
    for (int axis = 0; axis < RN_MAX_RANK; axis++) {
        has_inner_fold |= places->at[axis] != NULL && places->at[axis]->inner > 1;
    }

    rn_places sources = {0};
    int partners[RN_MAX_RANK];
    state->prover.is_just_least = true;
    bool is_followed = !has_inner_fold && follow_gather(state, node, places, &sources, partners) &&
                       holds_for_all_pairs(state, node, places, &sources, partners);
    state->prover.is_just_least = false;
    state->prover.least = state->grid.lengths.at[0];

    if (!is_followed) {
        return rn_rebuilder_refuse(state, node);
    }
    return rn_rebuilder_reshape(state, rn_rebuild(state, node->inputs[0], &sources),
                                &node->outputs[0]->fact, places);
}
