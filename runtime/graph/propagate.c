/* Inferring shapes over nodes, graphs and bodies. */
#include "runtime/graph/propagate.h"

#include "runtime/dim/signal.h"

void rn_node_store_facts(rn_node *node, const rn_infer *ctx)
{
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL) {
            rn_value_set_fact(node->outputs[i], &ctx->outputs[i]);
        }
    }
}

static rn_status describe_call(rn_graph *graph, rn_node *node, const rn_machine *machine,
                               rn_arena *room, rn_infer *ctx)
{
    rn_arena_reset(room);
    const rn_fact **inputs = RN_ARENA_NEW(room, const rn_fact *, (size_t)rn_node_use_count(node));
    rn_fact *outputs = RN_ARENA_NEW(room, rn_fact, (size_t)node->output_count);
    if (inputs == NULL || outputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < rn_node_use_count(node); i++) {
        inputs[i] = node->inputs[i] != NULL ? &node->inputs[i]->fact : NULL;
    }
    *ctx = (rn_infer){
        .op = node->op,
        .params = node->params,
        .dims = graph->dims,
        .inputs = inputs,
        .input_count = node->input_count,
        .outputs = outputs,
        .output_count = node->output_count,
        .node = node,
        .machine = machine,
        .arena = graph->arena,
        .is_loading = true,
    };
    return RN_OK;
}

/* A body may never run, so a stream's signal must not be required to suit it. */
static rn_status infer_facts(const rn_graph *graph, rn_infer *ctx)
{
    rn_dims *dims = graph->dims;
    const char *length_symbol = dims->length_symbol;
    const rn_requirement *earlier = dims->requirements;
    dims->length_symbol = graph->is_body ? NULL : length_symbol;

    rn_status status = rn_infer_shapes(ctx);
    if (status == RN_OK) {
        status = rn_infer_contents(ctx);
    }

    for (int i = 0; i < ctx->output_count && status == RN_OK; i++) {
        rn_fact *output = &ctx->outputs[i];
        for (int axis = 0; axis < output->rank; axis++) {
            output->shape[axis] = rn_dim_keep_simple(dims, output->shape[axis]);
        }
    }

    dims->length_symbol = length_symbol;
    for (rn_requirement *added = dims->requirements; added != earlier; added = added->next) {
        added->node = ctx->node;
    }
    return status == RN_OK ? rn_dims_status(dims) : status;
}

rn_status rn_node_infer(rn_graph *graph, rn_node *node, const rn_machine *machine, rn_arena *room,
                        rn_infer *ctx)
{
    RN_TRY(describe_call(graph, node, machine, room, ctx));

    rn_status status = infer_facts(graph, ctx);
    if (status != RN_OK) {
        if (!graph->is_body || status == RN_OUT_OF_MEMORY) {
            return rn_infer_explain(ctx, status);
        }
        rn_infer_forget_outputs(ctx);
    }

    rn_node_store_facts(node, ctx);
    node->is_inferred = true;
    return RN_OK;
}

rn_status rn_node_refresh(rn_graph *graph, rn_node *node, const rn_machine *machine, rn_arena *room,
                          rn_infer *ctx)
{
    RN_TRY(rn_workers_check(machine->workers));

    /* A body changes without its node knowing, and an absent output keeps no fact. */
    bool is_known = node->is_inferred && node->body_count == 0;
    for (int i = 0; i < node->output_count; i++) {
        is_known &= node->outputs[i] != NULL;
    }
    if (!is_known) {
        return rn_node_infer(graph, node, machine, room, ctx);
    }

    RN_TRY(describe_call(graph, node, machine, room, ctx));
    for (int i = 0; i < node->output_count; i++) {
        ctx->outputs[i] = node->outputs[i]->fact;
    }
    return RN_OK;
}

void rn_graph_assume_sizes(const rn_graph *graph, const rn_infer *ctx)
{
    for (int i = 0; i < ctx->output_count && !graph->is_body; i++) {
        for (int axis = 0; axis < ctx->outputs[i].rank; axis++) {
            rn_dim_assume_size(ctx->outputs[i].shape[axis]);
        }
    }
}

rn_status rn_graph_infer(rn_graph *graph, const rn_machine *machine)
{
    rn_arena room = {.allocator = graph->arena->allocator};
    rn_status status = RN_OK;

    for (rn_node *node = graph->first; node != graph->sink && status == RN_OK; node = node->next) {
        rn_infer ctx;
        status = rn_node_refresh(graph, node, machine, &room, &ctx);
        if (status == RN_OK) {
            rn_graph_assume_sizes(graph, &ctx);
        }
    }

    rn_arena_release(&room);
    return status;
}

int rn_infer_body_input_count(const rn_infer *ctx, int body)
{
    const rn_graph *graph = ctx->node->bodies[body];
    return graph->input_count - graph->capture_count;
}

int rn_infer_body_output_count(const rn_infer *ctx, int body)
{
    return ctx->node->bodies[body]->sink->input_count;
}

bool rn_infer_must_hurry(const rn_infer *ctx)
{
    return *ctx->node->bodies[0]->visits_left <= 0;
}

static void count_visits(const rn_graph *body)
{
    *body->visits_left -= body->input_count;
    for (const rn_node *node = body->first; node != NULL; node = node->next) {
        --*body->visits_left;
    }
}

static rn_status update_body(rn_infer *ctx, int body, const rn_fact *inputs)
{
    rn_graph *graph = ctx->node->bodies[body];
    int own_count = rn_infer_body_input_count(ctx, body);
    const rn_fact *const *captures = ctx->inputs + ctx->input_count + graph->first_capture;

    for (int i = 0; i < graph->input_count; i++) {
        rn_value_set_fact(graph->inputs[i], i < own_count ? &inputs[i] : captures[i - own_count]);
    }

    count_visits(graph);
    return rn_graph_infer(graph, ctx->machine);
}

rn_status rn_infer_body(rn_infer *ctx, int body, const rn_fact *inputs, rn_fact *outputs)
{
    rn_graph *graph = ctx->node->bodies[body];

    /* A loaded graph is shared between threads. Its bodies are planned when they are called. */
    if (!ctx->is_loading) {
        for (int i = 0; i < graph->sink->input_count; i++) {
            outputs[i] = (rn_fact){.rank = RN_RANK_UNKNOWN};
        }
        return RN_OK;
    }

    /* A stream infers a node again, but its body's constants have since been aligned or packed. */
    bool is_finished = graph->values != NULL;
    if (!is_finished) {
        RN_TRY(update_body(ctx, body, inputs));
    }

    for (int i = 0; i < graph->sink->input_count; i++) {
        outputs[i] = graph->sink->inputs[i]->fact;
    }
    return RN_OK;
}

rn_status rn_infer_chosen_body(rn_infer *ctx, int body, rn_fact *outputs)
{
    return ctx->body_planner != NULL ? ctx->body_planner->plan(ctx, body, outputs) : RN_OK;
}
