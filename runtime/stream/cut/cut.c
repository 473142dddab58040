/* Reducing a graph to the front or the back of a cut. */
#include "runtime/stream/cut/cut.h"

#include "runtime/optimize/prune.h"

#include <stdio.h>

rn_cut_symbol rn_cut_symbol_for(int64_t number)
{
    rn_cut_symbol symbol;
    snprintf(symbol.text, sizeof symbol.text, "size %" PRId64, number);
    return symbol;
}

void rn_cut_describe_input(const void *cutting, size_t index, rn_dims *dims, rn_fact *fact)
{
    const rn_cut_port *port = &((const rn_cutting *)cutting)->request->ports[index];

    /* The file's own symbols are replaced, since one may have the name of the signal's length. */
    for (int axis = 0; axis < fact->rank; axis++) {
        int64_t size = port->sizes[axis];
        fact->shape[axis] =
            size >= 0 ? rn_dim_int(size) : rn_dim_symbol(dims, rn_cut_symbol_for(-size).text);
    }
}

static void prune(rn_graph *graph)
{
    for (rn_node *node = graph->first; node != graph->sink; node = node->next) {
        rn_prune_dead(graph, node);
    }
}

rn_status rn_cut_number_nodes(const rn_cut_request *request, rn_graph *graph)
{
    /* The outputs keep their indices, so a constant stands in for those that are not wanted. */
    static const float zero = 0;
    rn_value *stand_in = rn_graph_new_value(graph, NULL);
    if (stand_in == NULL) {
        return RN_FAIL_MEMORY();
    }
    stand_in->fact = (rn_fact){.dtype = RN_F32, .data = &zero};

    for (int i = 0; i < graph->sink->input_count; i++) {
        if (rn_cut_request_output(request, (size_t)i) == NULL) {
            rn_node_set_input(graph->sink, i, stand_in);
        }
    }
    prune(graph);

    int count = 0;
    for (rn_node *node = graph->first; node != NULL; node = node->next) {
        node->id = count++;
    }
    return RN_OK;
}

static rn_status find_values(const rn_cutting *cutting, rn_graph *graph, rn_value ***values)
{
    const rn_cut *cut = cutting->cut;
    RN_TRY(rn_cut_number_nodes(cutting->request, graph));

    *values = RN_ARENA_NEW(graph->arena, rn_value *, cut->count);
    if (*values == NULL) {
        return RN_FAIL_MEMORY();
    }

    const rn_node *node = graph->first;
    for (size_t i = 0; i < cut->count; i++) {
        while (node->id < cut->crossings[i].node) {
            node = node->next;
        }
        (*values)[i] = node->inputs[cut->crossings[i].input];
    }
    return RN_OK;
}

rn_status rn_cut_keep_front(const void *cutting, rn_graph *graph)
{
    size_t count = ((const rn_cutting *)cutting)->cut->count;
    rn_value **values = NULL;
    RN_TRY(find_values(cutting, graph, &values));

    rn_node *sink = graph->sink;
    for (int i = 0; i < sink->input_count; i++) {
        rn_node_set_input(sink, i, NULL);
    }

    sink->inputs = RN_ARENA_NEW(graph->arena, rn_value *, count);
    sink->uses = RN_ARENA_NEW(graph->arena, rn_use, count);
    if (sink->inputs == NULL || sink->uses == NULL) {
        return RN_FAIL_MEMORY();
    }

    sink->input_count = (int)count;
    for (int i = 0; i < sink->input_count; i++) {
        rn_node_set_input(sink, i, values[i]);
    }
    prune(graph);
    return RN_OK;
}

void rn_crossing_import(const rn_crossing *crossing, rn_dims *dims, rn_dim *formulas)
{
    for (int i = 0; i < RN_CUT_LIST_COUNT; i++) {
        formulas[i] = rn_dim_import(dims, crossing->formulas[i]);
    }
}

static rn_status describe_list(const rn_crossing *crossing, rn_graph *graph, rn_fact *fact)
{
    rn_fact_from_tensor(fact, &crossing->shape);
    if (crossing->kind == RN_CROSSES_AS_CONSTANT) {
        fact->data = rn_arena_copy(graph->arena, crossing->contents, 1, sizeof crossing->contents);
        return fact->data != NULL ? RN_OK : RN_FAIL_MEMORY();
    }

    rn_dim formulas[RN_CUT_LIST_COUNT];
    rn_crossing_import(crossing, graph->dims, formulas);
    fact->values = rn_arena_copy(graph->arena, formulas, RN_CUT_LIST_COUNT, sizeof *formulas);
    return fact->values != NULL ? rn_dims_status(graph->dims) : RN_FAIL_MEMORY();
}

rn_status rn_cut_keep_back(const void *cutting, rn_graph *graph)
{
    const rn_cut *cut = ((const rn_cutting *)cutting)->cut;
    rn_value **values = NULL;
    RN_TRY(find_values(cutting, graph, &values));

    graph->inputs = RN_ARENA_NEW(graph->arena, rn_value *, cut->count);
    graph->input_count = 0;
    if (graph->inputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < cut->count; i++) {
        rn_value *source = rn_graph_new_value(graph, NULL);
        if (source == NULL) {
            return RN_FAIL_MEMORY();
        }

        source->is_graph_input = rn_crossing_is_input(&cut->crossings[i]);
        if (source->is_graph_input) {
            graph->inputs[graph->input_count++] = source;
        } else {
            RN_TRY(describe_list(&cut->crossings[i], graph, &source->fact));
        }
        RN_TRY(rn_value_replace(graph, values[i], source));
    }
    prune(graph);
    return RN_OK;
}
