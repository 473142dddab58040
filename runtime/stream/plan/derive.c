/* Deriving a plan from a whole-signal graph, node by node, and listing all that is in the way. */
#include "runtime/stream/plan/derive.h"

#include "runtime/exec/symbols.h"
#include "runtime/stream/plan/make_plan.h"
#include "runtime/stream/plan/position.h"

static bool is_usable(const rn_frame_view *view)
{
    return view->shape.dtype != RN_DTYPE_UNKNOWN;
}

/* Formulas of the length get the values of a long signal, for operators that will not use them. */
static rn_status add_constant(rn_derivation *state, const rn_value *value)
{
    rn_frame_view *view = &state->views[value->id];
    *view = (rn_frame_view){0};
    RN_TRY(rn_fact_to_tensor(&value->fact, &view->shape));
    rn_frame_view_cut(view, RN_NO_AXIS, 1);
    if (value->fact.data != NULL) {
        return RN_OK;
    }

    rn_symbols symbols = {
        .names = (const char *[]){RN_LENGTH_SYMBOL},
        .values = (int64_t[]){RN_FAR / state->plan->setup->sizes.modulus},
        .count = 1,
    };
    return rn_symbols_evaluate(&symbols, &value->fact, state->plan->graph->arena, &view->shape);
}

static rn_status add_sources(rn_derivation *state)
{
    const rn_graph *graph = state->plan->graph;

    for (int i = 0; i < graph->value_count; i++) {
        const rn_value *value = graph->values[i];
        if (value->fact.data != NULL || rn_value_holds_length(value) ||
            (value->producer == NULL && !value->is_graph_input)) {
            RN_TRY(add_constant(state, value));
        } else if (value->is_graph_input) {
            state->views[i] = state->plan->inputs[i].view;
        }
    }
    return RN_OK;
}

/* The view of a value that holds the length, for a reader that can wait for the end. */
static rn_frame_view view_at_flush(const rn_derivation *state, const rn_value *value)
{
    rn_stream_plan *plan = state->plan;
    rn_frame_view view = state->views[value->id];
    view.shape.data = NULL;

    for (int i = 0; i < plan->final_value_count; i++) {
        if (plan->final_values[i].fact == &value->fact) {
            view.buffer = plan->final_values[i].buffer;
            return view;
        }
    }

    rn_stream_plan_add_buffer(plan, &view, NULL);
    plan->final_values[plan->final_value_count++] = (rn_final_value){&value->fact, view.buffer};
    return view;
}

/* Arithmetic that no formula gives, such as the length in seconds, is done at the flush. */
static bool can_wait_for_length(const rn_node *node)
{
    return (node->op->flags & RN_OP_ELEMENTWISE) != 0 && rn_fact_is_fixed(&node->outputs[0]->fact);
}

/* What follows a node that cannot stream is still looked at, so that the user learns of all. */
static void go_around(rn_derivation *state, const rn_node *node)
{
    for (int i = 0; i < node->output_count; i++) {
        const rn_value *output = node->outputs[i];
        if (output == NULL || is_usable(&state->views[output->id])) {
            continue;
        }

        rn_frame_view *view = &state->views[output->id];
        if (rn_frame_view_describe(view, &output->fact, 1) == RN_OK) {
            rn_stream_plan_add_buffer(state->plan, view, NULL);
        }
    }
}

/* Whether it has a place for every two frames, as attention's scores do. NULL does not. */
static bool has_two_time_axes(const rn_value *value)
{
    int count = 0;
    for (int axis = 0; value != NULL && axis < value->fact.rank; axis++) {
        count += rn_dim_mentions(value->fact.shape[axis], RN_LENGTH_SYMBOL);
    }
    return count >= 2;
}

/* Of all the nodes on such values, the one that ends them is named, since the mask shows there. */
static rn_status refuse_pairs(rn_derivation *state, const rn_node *node)
{
    if (has_two_time_axes(node->outputs[0])) {
        return RN_OK;
    }

    const rn_note *note = rn_note_find(node->outputs[0]->notes, &rn_note_obstacle);
    rn_set_message("%s", note != NULL ? (const char *)note->data.pointer
                                      : "it reads a value for every two frames. Runnel has a rule "
                                        "for that only where a product or a sum goes over a window "
                                        "of keys, as in attention with a causal mask");
    RN_TRY(rn_stream_plan_obstruct(state->plan, node, NULL));
    go_around(state, node);
    return RN_OK;
}

static rn_status add_node(rn_derivation *state, rn_node *node, int64_t fold)
{
    rn_stream_plan *plan = state->plan;
    rn_stage *stage = &plan->stages[plan->stage_count];

    bool has_pairs = has_two_time_axes(node->outputs[0]);
    for (int i = 0; i < rn_node_use_count(node); i++) {
        has_pairs |= has_two_time_axes(node->inputs[i]);
    }
    if (has_pairs) {
        return refuse_pairs(state, node);
    }

    *stage = (rn_stage){.id = plan->stage_count, .node = node};
    stage->operand_count = rn_node_use_count(node);
    stage->operands = RN_ARENA_NEW(plan->graph->arena, rn_operand, (size_t)stage->operand_count);
    if (stage->operands == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < stage->operand_count; i++) {
        stage->operands[i].carried_from = -1;
        if (rn_value_holds_length(node->inputs[i]) && can_wait_for_length(node)) {
            stage->operands[i].view = view_at_flush(state, node->inputs[i]);
        } else if (node->inputs[i] != NULL) {
            stage->operands[i].view = state->views[node->inputs[i]->id];
            if (!is_usable(&stage->operands[i].view)) {
                go_around(state, node);
                return RN_OK;
            }
        }
    }

    rn_status status = rn_stage_derive(state, stage, node, fold);
    if (status == RN_OK || status == RN_OUT_OF_MEMORY) {
        return status;
    }
    RN_TRY(rn_stream_plan_obstruct(plan, node, NULL));
    go_around(state, node);
    return RN_OK;
}

static const rn_frame_view *streamed_input(const rn_derivation *state, const rn_node *node,
                                           int index)
{
    const rn_frame_view *view =
        node->inputs[index] != NULL ? &state->views[node->inputs[index]->id] : NULL;
    return view != NULL && view->buffer != NULL && !view->buffer->is_whole ? view : NULL;
}

static bool is_uniform(const rn_value *value, const rn_frame_view *view)
{
    const rn_stage *writer = view->buffer->writer;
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
        const rn_frame_view *view = streamed_input(state, node, i);
        fold = view != NULL && !is_uniform(node->inputs[i], view) ? view->fold : fold;
    }

    for (int i = 0; i < node->input_count && fold != 0; i++) {
        const rn_frame_view *view = streamed_input(state, node, i);
        if (view != NULL && view->fold != fold && is_uniform(node->inputs[i], view)) {
            RN_TRY(add_node(state, node->inputs[i]->producer, fold));
        }
    }
    return RN_OK;
}

static rn_status add_output(rn_derivation *state, size_t index)
{
    const rn_value *value = state->plan->graph->sink->inputs[index];
    const rn_frame_view *view = &state->views[value->id];

    const char *reason = NULL;
    if (has_two_time_axes(value)) {
        reason = "it has a value for every two frames, so it needs all of time: leave it out of "
                 "the export";
    } else if (view->fold > 1) {
        reason = RN_LACKS_RULE("it has time folded with another axis",
                               "reshape time into an axis of its own first");
    }

    if (reason != NULL) {
        rn_set_message("%s", reason);
        return rn_stream_plan_obstruct(state->plan, NULL, state->plan->model->outputs[index].name);
    }
    if (rn_value_holds_length(value)) {
        rn_frame_view final = view_at_flush(state, value);
        rn_stream_plan_add_output(state->plan, index, &final);
    } else if (is_usable(view)) {
        rn_stream_plan_add_output(state->plan, index, view);
    }
    return RN_OK;
}

static rn_status derive(rn_derivation *state)
{
    rn_stream_plan *plan = state->plan;

    RN_TRY(add_sources(state));
    for (rn_node *node = plan->graph->first; node != plan->graph->sink; node = node->next) {
        if (!rn_node_is_settled(node)) {
            RN_TRY(refold_uniform_inputs(state, node));
            RN_TRY(add_node(state, node, 1));
        }
    }
    for (size_t i = 0; i < plan->model->output_count; i++) {
        RN_TRY(add_output(state, i));
    }
    return plan->obstacles == NULL ? rn_stream_plan_size(plan) : RN_OK;
}

rn_status rn_stream_plan_derive(rn_stream_plan *plan)
{
    rn_derivation state = {
        .plan = plan,
        .views = RN_ARENA_NEW(plan->graph->arena, rn_frame_view, (size_t)plan->graph->value_count),
        .room.allocator = plan->model->allocator,
    };

    rn_status status = state.views != NULL ? derive(&state) : RN_FAIL_MEMORY();
    rn_arena_release(&state.room);
    return status;
}
