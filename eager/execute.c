/*
 * Running a graph whose inputs are all known. A value's fact holds its contents once it is
 * computed.
 */
#include "eager/execute.h"

#include "compiler/rules/rules.h"
#include "runtime/graph/propagate.h"
#include "runtime/graph/step.h"
#include "runtime/tensor/indirect.h"

/* A call on fewer elements than this is over before a thread could start. */
enum {
    WORTH_THREADS = 32 * 1024
};

typedef struct {
    rn_services services; /* first, so that its callback can find the rest */
    rn_scope *scope;
    rn_planner planner;

    /* The graph is the caller's one node, so numbers are computed straight into the results. */
    bool is_direct;
    bool has_run;
} execution;

static bool is_made_as_result(const execution *state, rn_dtype dtype)
{
    return state->is_direct && state->has_run && !rn_dtype_is_indirect(dtype);
}

static void *allocate_output(const rn_run *ctx, int output, size_t size)
{
    const execution *state = (const execution *)ctx->services;
    bool is_result = is_made_as_result(state, ctx->outputs[output]->dtype);
    return rn_arena_allocate_bulk(is_result ? &state->scope->results : &state->scope->work, size);
}

static bool is_worth_threads(const rn_infer *ctx)
{
    for (int i = 0; i < ctx->input_count; i++) {
        if (ctx->inputs[i] != NULL && rn_fact_count(ctx->inputs[i]) >= WORTH_THREADS) {
            return true;
        }
    }
    for (int i = 0; i < ctx->output_count; i++) {
        if (ctx->node->outputs[i] != NULL && rn_fact_count(&ctx->outputs[i]) >= WORTH_THREADS) {
            return true;
        }
    }
    return false;
}

static rn_status start_threads(rn_scope *scope, const rn_infer *ctx)
{
    if (scope->idle_threads != 1 && is_worth_threads(ctx)) {
        RN_TRY(rn_workers_create(&scope->setup.allocator, scope->machine.thread_pool,
                                 scope->idle_threads, &scope->machine.workers));
        scope->idle_threads = 1;
    }
    return RN_OK;
}

static rn_status compute(execution *state, rn_node *node, const rn_step_operands *operands)
{
    rn_infer ctx;
    rn_planner_begin(&state->planner, node, operands->inputs, &state->scope->work, &ctx);
    ctx.dims = &state->scope->dims;
    RN_TRY(rn_infer_shapes(&ctx));
    rn_node_store_facts(node, &ctx);
    if (rn_node_is_settled(node)) {
        return RN_OK;
    }
    if (node->op->run == NULL && (node->op->flags & RN_OP_VIEW) == 0) {
        return RN_FAIL(RN_UNSUPPORTED, "this operator runs only in a model: use the builder");
    }

    rn_step step;
    state->has_run = true;
    RN_TRY(start_threads(state->scope, &ctx));
    RN_TRY(rn_step_plan(&step, &ctx, operands));
    RN_TRY(rn_step_run_once(&step, ctx.outputs));

    for (int i = 0; i < node->output_count; i++) {
        if (operands->outputs[i] != NULL) {
            rn_fact_from_tensor(&node->outputs[i]->fact, operands->outputs[i]);
        }
    }
    return RN_OK;
}

static rn_status run_node(execution *state, rn_node *node)
{
    size_t count = (size_t)node->input_count + (size_t)node->output_count;
    rn_tensor *tensors = RN_ARENA_NEW(&state->scope->work, rn_tensor, count);
    rn_tensor **operands = RN_ARENA_NEW(&state->scope->work, rn_tensor *, count);
    if (tensors == NULL || operands == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i] != NULL) {
            operands[i] = &tensors[i];
            RN_TRY(rn_fact_to_tensor(&node->inputs[i]->fact, operands[i]));
        }
    }
    for (int i = 0; i < node->output_count; i++) {
        int place = node->input_count + i;
        operands[place] = node->outputs[i] != NULL ? &tensors[place] : NULL;
    }
    return compute(state, node,
                   &(rn_step_operands){(const rn_tensor *const *)operands,
                                       operands + node->input_count, &state->services});
}

static rn_status run_graph(execution *state, rn_graph *graph, rn_tensor **outputs)
{
    rn_scope *scope = state->scope;
    RN_TRY(rn_planner_init(&state->planner, graph, &scope->machine, &scope->work));
    for (rn_node *node = graph->first; node != graph->sink; node = node->next) {
        RN_TRY(run_node(state, node));
    }

    for (int i = 0; i < graph->sink->input_count; i++) {
        rn_tensor output;
        RN_TRY(rn_fact_to_tensor(&graph->sink->inputs[i]->fact, &output));
        if (!is_made_as_result(state, output.dtype)) {
            RN_TRY(rn_tensor_move_to(&output, &scope->results));
        }

        outputs[i] = rn_arena_copy(&scope->results, &output, 1, sizeof output);
        if (outputs[i] == NULL) {
            return RN_FAIL_MEMORY();
        }
    }
    return RN_OK;
}

rn_status rn_expand_operators(rn_graph *graph, const rn_machine *machine)
{
    const rn_pass passes[] = {{.lowering = RN_RULE_LISTS(rn_expansion_rules)}, {0}};
    rn_optimizer optimizer = {
        .passes = passes,
        .machine = machine,
        .only_lowers = true,
    };
    return rn_graph_optimize(graph, &optimizer);
}

rn_status rn_execute(rn_scope *scope, rn_graph *graph, rn_tensor **outputs)
{
    execution state = {
        .services = {.allocate = allocate_output, .work = &scope->work, .store = &scope->work},
        .scope = scope,
        .is_direct = graph->first->op->expand == NULL && graph->first->next == graph->sink,
    };
    if (state.is_direct) {
        return run_graph(&state, graph, outputs);
    }

    /* Rules make loose allocations, which resetting the scope's arena would not take back. */
    rn_arena expansion = {.allocator = scope->work.allocator};
    graph->arena = &expansion;

    rn_status status = rn_expand_operators(graph, &scope->machine);
    if (status == RN_OK) {
        status = run_graph(&state, graph, outputs);
    }
    rn_arena_release(&expansion);
    graph->arena = NULL;
    return status;
}
