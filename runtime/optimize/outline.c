/* Moving nodes into a new body, which captures whatever else they use. */
#include "runtime/optimize/outline.h"

#include "runtime/graph/propagate.h"

#include <string.h>

/* On a value that belongs in a body that is being made. */
static const rn_note_kind is_outlined;

typedef struct {
    rn_rewrite *rewrite;
    rn_graph *body;
    rn_value **captures; /* as the enclosing graph knows them */
} outlining;

static bool belongs_in_body(const rn_value *value)
{
    return value != NULL && rn_note_find(value->notes, &is_outlined) != NULL;
}

rn_value *rn_rewrite_body_input(rn_rewrite *rewrite, const rn_fact *fact)
{
    rn_value *value = rn_graph_new_value(rewrite->graph, NULL);
    if (value == NULL) {
        rn_rewrite_check(rewrite, RN_FAIL_MEMORY());
        return NULL;
    }

    value->fact = *fact;
    value->is_graph_input = true;
    rn_rewrite_note(rewrite, value, &is_outlined, (rn_note_data){0});
    return rewrite->status == RN_OK ? value : NULL;
}

/* Returns how many inputs the moved nodes have in all. */
static size_t move_nodes(rn_rewrite *rewrite, rn_graph *body)
{
    size_t use_count = 0;

    for (rn_node *node = rewrite->graph->first, *next = NULL; node != rewrite->root; node = next) {
        next = node->next;
        bool belongs = false;
        for (int i = 0; i < node->input_count; i++) {
            belongs |= belongs_in_body(node->inputs[i]);
        }
        if (!belongs) {
            continue;
        }

        for (int i = 0; i < node->output_count; i++) {
            if (node->outputs[i] != NULL) {
                rn_rewrite_note(rewrite, node->outputs[i], &is_outlined, (rn_note_data){0});
            }
        }
        rn_graph_move_node(rewrite->graph, node, body, body->sink);
        use_count += (size_t)node->input_count;
    }
    return use_count;
}

static rn_value *capture(const outlining *state, rn_value *outer)
{
    rn_graph *body = state->body;
    int own_count = body->input_count - body->capture_count;
    for (int i = 0; i < body->capture_count; i++) {
        if (state->captures[i] == outer) {
            return body->inputs[own_count + i];
        }
    }

    rn_value *inner = rn_rewrite_body_input(state->rewrite, &outer->fact);
    state->captures[body->capture_count++] = outer;
    body->inputs[body->input_count++] = inner;
    return inner;
}

static void capture_operands(const outlining *state)
{
    for (rn_node *node = state->body->first; node != NULL; node = node->next) {
        for (int i = 0; i < node->input_count; i++) {
            if (node->inputs[i] != NULL && !belongs_in_body(node->inputs[i])) {
                rn_node_set_input(node, i, capture(state, node->inputs[i]));
            }
        }
    }
}

static rn_status make_body(outlining *state, const rn_outline *outline)
{
    rn_graph *graph = state->rewrite->graph;
    rn_graph *body = rn_graph_new(graph->arena, graph->dims, outline->output_count);
    if (body == NULL) {
        return RN_FAIL_MEMORY();
    }

    state->body = body;
    body->is_body = true;
    body->visits_left = graph->visits_left;
    for (int i = 0; i < outline->output_count; i++) {
        rn_node_set_input(body->sink, i, outline->outputs[i]);
    }

    size_t most_captures = move_nodes(state->rewrite, body) + (size_t)outline->output_count;
    state->captures = RN_ARENA_NEW(graph->arena, rn_value *, most_captures);
    body->inputs =
        RN_ARENA_NEW(graph->arena, rn_value *, (size_t)outline->input_count + most_captures);
    if (state->captures == NULL || body->inputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    body->input_count = outline->input_count;
    memcpy(body->inputs, outline->inputs, (size_t)outline->input_count * sizeof(rn_value *));
    capture_operands(state);
    return state->rewrite->status;
}

static rn_status add_node(const outlining *state, rn_node_spec spec, rn_value **result)
{
    rn_rewrite *rewrite = state->rewrite;
    rn_graph *graph = rewrite->graph;

    spec.capture_count = state->body->capture_count;
    spec.output_count = 1;
    rn_graph **bodies = rn_arena_copy(graph->arena, &state->body, 1, sizeof(rn_graph *));
    rn_node *node = bodies != NULL ? rn_graph_add_node(graph, rewrite->root, &spec) : NULL;
    if (node == NULL) {
        return RN_FAIL_MEMORY();
    }

    node->name = rn_node_label(rewrite->root);
    node->bodies = bodies;
    node->body_count = 1;
    for (int i = 0; i < spec.capture_count; i++) {
        rn_node_set_input(node, node->input_count + i, state->captures[i]);
    }

    rn_infer ctx;
    *result = node->outputs[0];
    return rn_node_infer(graph, node, rewrite->machine, rewrite->room, &ctx);
}

static rn_status make_node(outlining *state, const rn_node_spec *spec, const rn_outline *outline,
                           rn_value **result)
{
    RN_TRY(make_body(state, outline));
    return add_node(state, *spec, result);
}

rn_value *rn_rewrite_emit_with_body(rn_rewrite *rewrite, const rn_node_spec *spec,
                                    const rn_outline *outline)
{
    outlining state = {.rewrite = rewrite};
    rn_value *result = NULL;

    bool is_made = rewrite->status == RN_OK &&
                   rn_rewrite_check(rewrite, make_node(&state, spec, outline, &result));
    return is_made ? result : NULL;
}
