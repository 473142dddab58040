/* Deriving a route from a whole-signal graph, node by node, and listing all that is in the way. */
#include "runtime/stream/derive.h"

#include "runtime/exec/symbols.h"
#include "runtime/stream/pace.h"

static bool is_usable(const rn_track *track)
{
    return track->shape.dtype != RN_DTYPE_UNKNOWN;
}

/* Formulas of the length get the values of a long signal, for operators that will not use them. */
static rn_status add_constant(rn_derivation *state, const rn_value *value)
{
    rn_track *track = &state->tracks[value->id];
    *track = (rn_track){0};
    RN_TRY(rn_fact_to_tensor(&value->fact, &track->shape));
    rn_track_cut(track, RN_NO_AXIS, 1);
    if (value->fact.data != NULL) {
        return RN_OK;
    }

    rn_symbols symbols = {
        .names = (const char *[]){RN_LENGTH_SYMBOL},
        .values = (int64_t[]){RN_FAR / state->route->setup->sizes.modulus},
        .count = 1,
    };
    return rn_symbols_evaluate(&symbols, &value->fact, state->route->graph->arena, &track->shape);
}

static rn_status add_sources(rn_derivation *state)
{
    const rn_graph *graph = state->route->graph;

    for (int i = 0; i < graph->value_count; i++) {
        const rn_value *value = graph->values[i];
        if (value->fact.data != NULL || (value->producer == NULL && !value->is_graph_input)) {
            RN_TRY(add_constant(state, value));
        } else if (value->is_graph_input) {
            state->tracks[i] = state->route->inlets[i].track;
        }
    }
    return RN_OK;
}

/* What follows a node that cannot stream is still looked at, so that the user learns of all. */
static void go_around(rn_derivation *state, const rn_node *node)
{
    for (int i = 0; i < node->output_count; i++) {
        const rn_value *output = node->outputs[i];
        if (output == NULL || is_usable(&state->tracks[output->id])) {
            continue;
        }

        rn_track *track = &state->tracks[output->id];
        if (rn_track_describe(track, &output->fact, 1) == RN_OK) {
            rn_route_add_line(state->route, track, NULL);
        }
    }
}

static rn_status add_node(rn_derivation *state, rn_node *node, int64_t fold)
{
    rn_route *route = state->route;
    rn_station *station = &route->stations[route->station_count];

    *station = (rn_station){.id = route->station_count, .node = node};
    station->operand_count = rn_node_use_count(node);
    station->operands =
        RN_ARENA_NEW(route->graph->arena, rn_operand, (size_t)station->operand_count);
    if (station->operands == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < station->operand_count; i++) {
        station->operands[i].carried_from = -1;
        if (node->inputs[i] != NULL) {
            station->operands[i].track = state->tracks[node->inputs[i]->id];
            if (!is_usable(&station->operands[i].track)) {
                go_around(state, node);
                return RN_OK;
            }
        }
    }

    rn_status status = rn_station_derive(state, station, node, fold);
    if (status == RN_OK || status == RN_OUT_OF_MEMORY) {
        return status;
    }
    RN_TRY(rn_route_obstruct(route, node, NULL));
    go_around(state, node);
    return RN_OK;
}

static const rn_track *streamed_input(const rn_derivation *state, const rn_node *node, int index)
{
    const rn_track *track =
        node->inputs[index] != NULL ? &state->tracks[node->inputs[index]->id] : NULL;
    return track != NULL && track->line != NULL && !track->line->is_whole ? track : NULL;
}

static bool is_uniform(const rn_value *value, const rn_track *track)
{
    const rn_station *writer = track->line->writer;
    return writer != NULL && writer->timing.is_uniform && writer->node == value->producer;
}

/*
 * Zeros for batch * time rows say nothing of how the rows are ordered, so they are made again to
 * suit.
 */
static rn_status refold_uniform_inputs(rn_derivation *state, const rn_node *node)
{
    int64_t fold = 0;
    for (int i = 0; i < node->input_count; i++) {
        const rn_track *track = streamed_input(state, node, i);
        fold = track != NULL && !is_uniform(node->inputs[i], track) ? track->fold : fold;
    }

    for (int i = 0; i < node->input_count && fold != 0; i++) {
        const rn_track *track = streamed_input(state, node, i);
        if (track != NULL && track->fold != fold && is_uniform(node->inputs[i], track)) {
            RN_TRY(add_node(state, node->inputs[i]->producer, fold));
        }
    }
    return RN_OK;
}

static rn_status add_outlet(rn_derivation *state, size_t index)
{
    const rn_value *value = state->route->graph->sink->inputs[index];
    const rn_track *track = &state->tracks[value->id];

    if (rn_value_holds_length(value) || track->fold > 1) {
        rn_set_message("%s", track->fold > 1 ? "it has time folded with another axis"
                                             : "it depends on the total length of the signal");
        return rn_route_obstruct(state->route, NULL, state->route->model->outputs[index].name);
    }
    if (is_usable(track)) {
        rn_route_add_outlet(state->route, index, track);
    }
    return RN_OK;
}

static rn_status derive(rn_derivation *state)
{
    rn_route *route = state->route;

    RN_TRY(add_sources(state));
    for (rn_node *node = route->graph->first; node != route->graph->sink; node = node->next) {
        if (!rn_node_is_settled(node)) {
            RN_TRY(refold_uniform_inputs(state, node));
            RN_TRY(add_node(state, node, 1));
        }
    }
    for (size_t i = 0; i < route->model->output_count; i++) {
        RN_TRY(add_outlet(state, i));
    }
    return route->obstacles == NULL ? rn_route_size(route) : RN_OK;
}

rn_status rn_route_derive(rn_route *route)
{
    rn_derivation state = {
        .route = route,
        .tracks = RN_ARENA_NEW(route->graph->arena, rn_track, (size_t)route->graph->value_count),
        .room.allocator = route->model->allocator,
    };

    rn_status status = state.tracks != NULL ? derive(&state) : RN_FAIL_MEMORY();
    rn_arena_release(&state.room);
    return status;
}
