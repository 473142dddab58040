/*
 * Naming what depends on data. A sum of durations, say, is one number that several nodes take as a
 * size. With a symbol for it, inference shows how their sizes are related.
 */
#include "runtime/stream/cut/symbols.h"

#include "runtime/dim/signal.h"
#include "runtime/graph/propagate.h"

/* A time axis whose size needs more symbols than this is not followed. */
enum {
    MOST_SYMBOLS = 8
};

const rn_note_kind rn_note_new_size;
const rn_note_kind rn_note_other_size;

typedef struct {
    rn_graph *graph;
    int64_t symbol_count;
} namer;

static rn_dim new_symbol(namer *state)
{
    return rn_dim_symbol(state->graph->dims, rn_cut_symbol_for(++state->symbol_count).text);
}

static bool may_hold_sizes(const rn_fact *fact)
{
    int64_t count = rn_fact_count(fact);
    bool has_integers = fact->dtype == RN_I64 || fact->dtype == RN_I32 || fact->values != NULL;
    return has_integers && fact->data == NULL && count > 0 && count <= RN_CUT_LIST_COUNT;
}

static rn_status name_elements(namer *state, rn_fact *fact)
{
    rn_dim elements[RN_CUT_LIST_COUNT];
    size_t count = (size_t)rn_fact_count(fact);

    for (size_t i = 0; i < count; i++) {
        bool is_known = fact->values != NULL && !rn_dim_is_opaque(fact->values[i]);
        elements[i] = is_known ? fact->values[i] : new_symbol(state);
    }
    fact->values = rn_arena_copy(state->graph->arena, elements, count, sizeof *elements);
    return fact->values != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static rn_status name_values(namer *state, rn_value *const *values, int count)
{
    rn_dims *dims = state->graph->dims;

    for (int i = 0; i < count; i++) {
        if (values[i] == NULL) {
            continue;
        }

        rn_fact fact = values[i]->fact;
        for (int axis = 0; axis < fact.rank; axis++) {
            if (rn_dim_is_opaque(fact.shape[axis])) {
                fact.shape[axis] = new_symbol(state);
                RN_TRY(rn_note_set(&values[i]->notes, &rn_note_new_size, (rn_note_data){0},
                                   state->graph->arena));
            }

            /* Formulas are kept simple as in a stream, in the symbol that was last a size. */
            const char *symbol = rn_dim_symbol_name(fact.shape[axis]);
            dims->length_symbol = symbol != NULL ? symbol : dims->length_symbol;
        }
        if (may_hold_sizes(&fact) && !rn_fact_is_symbolic(&fact)) {
            RN_TRY(name_elements(state, &fact));
        }
        rn_value_set_fact(values[i], &fact);
    }
    return rn_dims_status(dims);
}

static rn_status name_all(namer *state, const rn_machine *machine, rn_arena *room)
{
    rn_graph *graph = state->graph;
    RN_TRY(name_values(state, graph->inputs, graph->input_count));

    for (rn_node *node = graph->first; node != graph->sink; node = node->next) {
        rn_infer ctx;
        RN_TRY(rn_node_infer(graph, node, machine, room, &ctx));
        rn_graph_assume_sizes(graph, &ctx);
        RN_TRY(name_values(state, node->outputs, node->output_count));
    }
    return RN_OK;
}

/* The symbols in the size of the first requested output's time axis. */
typedef struct {
    rn_cut_symbol symbols[MOST_SYMBOLS];
    const char *names[MOST_SYMBOLS];
    size_t count;
} time_symbols;

static void find_time_symbols(const namer *state, const rn_cut_port *output, time_symbols *found)
{
    const rn_fact *fact = &state->graph->sink->inputs[output->index]->fact;
    found->count = 0;

    for (int64_t i = 1; i <= state->symbol_count && output->time_axis < fact->rank; i++) {
        rn_cut_symbol symbol = rn_cut_symbol_for(i);
        if (found->count < MOST_SYMBOLS &&
            rn_dim_mentions(fact->shape[output->time_axis], symbol.text)) {
            found->symbols[found->count] = symbol;
            found->names[found->count] = found->symbols[found->count].text;
            found->count++;
        }
    }
}

static bool has_other_size(const time_symbols *time, rn_value *const *values, int count)
{
    for (int i = 0; i < count; i++) {
        for (int axis = 0; values[i] != NULL && axis < values[i]->fact.rank; axis++) {
            if (rn_dim_mentions_others(values[i]->fact.shape[axis], time->names, time->count)) {
                return true;
            }
        }
    }
    return false;
}

static rn_status mark_other_sizes(const namer *state, const rn_cut_port *output)
{
    time_symbols time;
    find_time_symbols(state, output, &time);

    rn_marker marker = {.arena = state->graph->arena};
    for (rn_node *node = state->graph->first; node != state->graph->sink; node = node->next) {
        if (has_other_size(&time, node->inputs, rn_node_use_count(node)) ||
            has_other_size(&time, node->outputs, node->output_count)) {
            rn_mark(&marker, &node->notes, &rn_note_other_size);
        }
    }
    return marker.status;
}

rn_status rn_cut_name_unknowns(const void *cutting, rn_graph *graph)
{
    const rn_cutting *job = cutting;
    const rn_cut_request *request = job->request;
    RN_TRY(rn_cut_number_nodes(request, graph));

    namer state = {graph, .symbol_count = (int64_t)request->input_count * RN_MAX_RANK};
    rn_arena room = {.allocator = graph->arena->allocator};
    rn_status status = name_all(&state, &job->model->machine, &room);
    rn_arena_release(&room);

    RN_TRY(status);
    return mark_other_sizes(&state, &request->ports[request->input_count]);
}
