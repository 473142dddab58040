/* Making and editing graphs. */
#include "runtime/graph/graph.h"

#include <string.h>

const rn_op rn_sink_op = {.name = "Sink"};

static rn_node *new_node(rn_arena *arena, int use_count, int output_count)
{
    rn_node *node = RN_ARENA_NEW(arena, rn_node, 1);
    if (node == NULL) {
        return NULL;
    }

    node->inputs = RN_ARENA_NEW(arena, rn_value *, (size_t)use_count);
    node->uses = RN_ARENA_NEW(arena, rn_use, (size_t)use_count);
    node->outputs = RN_ARENA_NEW(arena, rn_value *, (size_t)output_count);
    node->name = "";
    node->input_count = use_count;
    node->output_count = output_count;
    return node->inputs != NULL && node->uses != NULL && node->outputs != NULL ? node : NULL;
}

rn_graph *rn_graph_new(rn_arena *arena, rn_dims *dims, int output_count)
{
    rn_graph *graph = RN_ARENA_NEW(arena, rn_graph, 1);
    rn_node *sink = new_node(arena, output_count, 0);
    if (graph == NULL || sink == NULL) {
        return NULL;
    }

    sink->op = &rn_sink_op;
    *graph = (rn_graph){.arena = arena, .dims = dims, .first = sink, .sink = sink};
    return graph;
}

rn_value *rn_graph_new_value(rn_graph *graph, const char *name)
{
    rn_value *value = RN_ARENA_NEW(graph->arena, rn_value, 1);
    if (value != NULL) {
        value->name = name;
        value->fact.rank = RN_RANK_UNKNOWN;
    }
    return value;
}

static void link_node(rn_graph *graph, rn_node *node, rn_node *before)
{
    node->previous = before->previous;
    node->next = before;
    before->previous = node;
    *(node->previous != NULL ? &node->previous->next : &graph->first) = node;
}

static void unlink_node(rn_graph *graph, rn_node *node)
{
    node->next->previous = node->previous;
    *(node->previous != NULL ? &node->previous->next : &graph->first) = node->next;
}

static bool attach_outputs(rn_graph *graph, rn_node *node, rn_value *const *given)
{
    for (int i = 0; i < node->output_count; i++) {
        rn_value *output = given != NULL ? given[i] : NULL;
        if (output == NULL && given != NULL && rn_op_output_is_optional(node->op, i)) {
            continue;
        }

        node->outputs[i] = output != NULL ? output : rn_graph_new_value(graph, NULL);
        if (node->outputs[i] == NULL) {
            return false;
        }
        node->outputs[i]->producer = node;
    }
    return true;
}

rn_node *rn_graph_add_node(rn_graph *graph, rn_node *before, const rn_node_spec *spec)
{
    int input_count = RN_MAX(spec->input_count, rn_op_input_slots(spec->op));
    rn_node *node = new_node(graph->arena, input_count + spec->capture_count, spec->output_count);
    if (node == NULL) {
        return NULL;
    }

    node->op = spec->op;
    node->input_count = input_count;
    node->capture_count = spec->capture_count;
    node->params = rn_arena_allocate(graph->arena, 1, spec->op->params_size);
    if (node->params == NULL || !attach_outputs(graph, node, spec->outputs)) {
        return NULL;
    }
    if (spec->params != NULL) {
        memcpy(node->params, spec->params, spec->op->params_size);
    }

    for (int i = 0; i < spec->input_count; i++) {
        rn_node_set_input(node, i, spec->inputs[i]);
    }
    link_node(graph, node, before);
    return node;
}

void rn_graph_move_node(rn_graph *from, rn_node *node, rn_graph *to, rn_node *before)
{
    unlink_node(from, node);
    link_node(to, node, before);
    node->is_inferred = false;
}

void rn_graph_unlink_node(rn_graph *graph, rn_node *node)
{
    unlink_node(graph, node);
    node->is_removed = true;
}

void rn_node_set_input(rn_node *node, int index, rn_value *value)
{
    rn_use *use = &node->uses[index];
    rn_value *old = node->inputs[index];

    if (old != NULL) {
        *(use->previous != NULL ? &use->previous->next : &old->uses) = use->next;
        if (use->next != NULL) {
            use->next->previous = use->previous;
        }
        old->use_count--;
    }

    node->inputs[index] = value;
    node->is_inferred &= value == old;
    if (value != NULL) {
        *use = (rn_use){.node = node, .index = index, .next = value->uses};
        if (use->next != NULL) {
            use->next->previous = use;
        }
        value->uses = use;
        value->use_count++;
    }
}

static bool is_same_fact(const rn_fact *left, const rn_fact *right)
{
    return left->dtype == right->dtype && left->data == right->data &&
           left->values == right->values && left->items == right->items &&
           left->rank == right->rank &&
           (left->rank == RN_RANK_UNKNOWN || rn_fact_same_shape(left, right));
}

void rn_value_set_fact(rn_value *value, const rn_fact *fact)
{
    if (!is_same_fact(&value->fact, fact)) {
        for (const rn_use *use = value->uses; use != NULL; use = use->next) {
            use->node->is_inferred = false;
        }
    }
    value->fact = *fact;
}

rn_status rn_value_replace(rn_graph *graph, rn_value *old, rn_value *replacement)
{
    while (old != replacement && old->uses != NULL) {
        rn_node_set_input(old->uses->node, old->uses->index, replacement);
    }
    if (replacement->name == NULL) {
        replacement->name = old->name;
    }
    return rn_notes_inherit(&replacement->notes, old->notes, graph->arena);
}

bool rn_node_is_settled(const rn_node *node)
{
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL && node->outputs[i]->fact.data == NULL) {
            return false;
        }
    }
    return true;
}

const char *rn_node_label(const rn_node *node)
{
    const char *output = node->outputs[0]->name;
    return node->name[0] == '\0' && output != NULL ? output : node->name;
}

void rn_text_append_node(rn_text *text, const rn_node *node)
{
    if (node->name[0] != '\0') {
        rn_text_append(text, "node \"%s\" (%s)", node->name, node->op->name);
    } else if (node->outputs[0]->name != NULL) {
        rn_text_append(text, "the %s that makes \"%s\"", node->op->name, node->outputs[0]->name);
    } else {
        rn_text_append(text, "a %s node", node->op->name);
    }
}

void rn_graph_mark_operators(const rn_graph *graph, bool *is_used)
{
    for (const rn_node *node = graph->first; node != graph->sink; node = node->next) {
        is_used[node->op->id] = true;
        for (int i = 0; i < node->body_count; i++) {
            rn_graph_mark_operators(node->bodies[i], is_used);
        }
    }
}
