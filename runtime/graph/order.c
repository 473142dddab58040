/* Putting a graph's nodes in running order, and numbering nodes and values. */
#include "runtime/graph/graph.h"

/* While sorting, a node's id is one of these or, on the path, the next input to look at. */
enum {
    UNSEEN = -1,
    PLACED = -2
};

static rn_status refuse_cycle(const rn_node *node)
{
    char name[256];
    rn_text text = rn_text_over(name, sizeof name);
    rn_text_append_node(&text, node);
    return RN_FAIL(RN_INVALID_MODEL, "the graph has a cycle through %s", name);
}

/*
 * A depth-first search that needs no stack: a producer that is still to come is moved just ahead of
 * its consumer, so the path back is always the next node in the list.
 */
rn_status rn_graph_sort(rn_graph *graph)
{
    for (rn_node *node = graph->first; node != graph->sink; node = node->next) {
        node->id = UNSEEN;
    }

    for (rn_node *node = graph->first; node != graph->sink;) {
        node->id = RN_MAX(node->id, 0);
        if (node->id == rn_node_use_count(node)) {
            node->id = PLACED;
            node = node->next;
            continue;
        }

        const rn_value *input = node->inputs[node->id++];
        rn_node *producer = input != NULL ? input->producer : NULL;
        if (producer == NULL || producer->id == PLACED) {
            continue;
        }
        if (producer->id != UNSEEN) {
            return refuse_cycle(producer);
        }
        rn_graph_move_node(graph, producer, graph, node);
        node = producer;
    }
    return RN_OK;
}

static void number_values(rn_graph *graph, rn_value *const *values, int count)
{
    for (int i = 0; i < count; i++) {
        rn_value *value = values[i];
        if (value == NULL) {
            continue;
        }

        bool has_number = value->id < graph->value_count && graph->values[value->id] == value;
        if (!has_number) {
            value->id = graph->value_count++;
            graph->values[value->id] = value;
        }
    }
}

rn_status rn_graph_number(rn_graph *graph)
{
    size_t most_values = (size_t)graph->input_count;
    for (const rn_node *node = graph->first; node != NULL; node = node->next) {
        most_values += (size_t)(rn_node_use_count(node) + node->output_count);
    }

    graph->values = RN_ARENA_NEW(graph->arena, rn_value *, most_values);
    if (graph->values == NULL) {
        return RN_FAIL_MEMORY();
    }

    graph->value_count = 0;
    graph->node_count = 0;
    number_values(graph, graph->inputs, graph->input_count);

    for (rn_node *node = graph->first; node != NULL; node = node->next) {
        node->id = graph->node_count;
        graph->node_count += node != graph->sink;
        number_values(graph, node->inputs, rn_node_use_count(node));
        number_values(graph, node->outputs, node->output_count);

        for (int i = 0; i < node->body_count; i++) {
            RN_TRY(rn_graph_number(node->bodies[i]));
        }
    }
    return RN_OK;
}
