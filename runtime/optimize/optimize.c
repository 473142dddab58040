/*
 * Running passes. A sweep visits the nodes in order and, when a rule fires, goes on from the nodes
 * that it made. A change so travels down a whole chain in one sweep, and few sweeps are needed
 * however large the graph is.
 */
#include "runtime/optimize/optimize.h"

#include "runtime/graph/propagate.h"
#include "runtime/optimize/dispatch.h"
#include "runtime/optimize/prune.h"

/*
 * Rules that undid each other would otherwise never finish. The graph is valid whenever they stop.
 */
enum {
    MOST_SWEEPS = 32,
    FIRINGS_PER_NODE = 64,
};

/* Made constants are announced when they have grown by so many bytes, and by this share. */
enum {
    BYTES_PER_NOTICE = 1024 * 1024,
    NOTICE_SHARE = 16,
};

typedef struct {
    const rn_optimizer *optimizer;
    const rn_pass *pass;
    rn_fold_allowance *allowance;
    rn_dispatch lowering;
    rn_dispatch optimizing;
    rn_arena room;
    size_t firings_left;
    size_t noticed_bytes;
    bool changed;
} pass_state;

static rn_status sweep(pass_state *state, rn_graph *graph);

static void count_rule(const rn_optimizer *optimizer, const rn_rule *rule, size_t firings)
{
    if (optimizer->count_rule != NULL) {
        optimizer->count_rule(optimizer->user, rule->name, firings);
    }
}

/* Clears away what a rule left dead among the nodes that it made and the root. */
static void prune_leftovers(rn_graph *graph, rn_node *first_made, rn_node *end)
{
    for (rn_node *node = first_made; node != end; node = node->next) {
        rn_prune_dead(graph, node);
    }
}

static rn_status try_rules(pass_state *state, rn_dispatch *dispatch, rn_rewrite *rewrite,
                           rn_node **resume)
{
    rn_graph *graph = rewrite->graph;
    rn_node *root = rewrite->root;

    const rn_rule *const *rules = rn_dispatch_rules(dispatch, root->op);
    if (rules == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (; *rules != NULL; rules++) {
        rn_node *before = root->previous;
        bool fired = false;
        RN_TRY(rn_rule_apply(*rules, rewrite, &fired));

        /* A graph runs without its optimizations, but not without being lowered. */
        if (rewrite->lacks_operator && dispatch == &state->lowering) {
            return rn_node_explain(root, rewrite->status);
        }

        rn_node *first_made = before != NULL ? before->next : graph->first;
        if (fired || first_made != root) {
            prune_leftovers(graph, first_made, root->next);
        }
        if (fired) {
            count_rule(state->optimizer, *rules, 1);
            state->firings_left -= state->firings_left > 0;
            state->changed = true;
            *resume = first_made;
            return RN_OK;
        }
    }
    return RN_OK;
}

static void drop_unused_outputs(rn_node *node)
{
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL && node->outputs[i]->uses == NULL &&
            rn_op_output_is_optional(node->op, i)) {
            node->outputs[i] = NULL;
        }
    }
}

/* Sets `resume` when a rule fires. */
static rn_status visit(pass_state *state, rn_graph *graph, rn_node *node, rn_seen *seen,
                       rn_node **resume)
{
    const rn_optimizer *optimizer = state->optimizer;

    rn_infer ctx;
    RN_TRY(rn_node_refresh(graph, node, optimizer->machine, &state->room, &ctx));
    rn_graph_assume_sizes(graph, &ctx);

    uint64_t hash = 0;
    if (!optimizer->only_lowers) {
        drop_unused_outputs(node);
        if (state->pass->stays_unfolded == NULL || !state->pass->stays_unfolded(node)) {
            RN_TRY(rn_prune_constant(graph, node, &ctx, state->allowance));
        }
        if (!node->is_removed) {
            RN_TRY(rn_prune_duplicate(graph, node, seen, &hash));
        }
        if (node->is_removed) {
            state->changed = true;
            return RN_OK;
        }
    }

    rn_rewrite rewrite = {
        .graph = graph,
        .dims = graph->dims,
        .root = node,
        .machine = optimizer->machine,
        .is_for_streams = optimizer->is_for_streams,
        .room = &state->room,
    };
    RN_TRY(try_rules(state, &state->lowering, &rewrite, resume));
    if (*resume == NULL && !optimizer->only_lowers && state->firings_left > 0) {
        RN_TRY(try_rules(state, &state->optimizing, &rewrite, resume));
    }
    if (*resume != NULL) {
        return RN_OK;
    }

    for (int i = 0; i < node->body_count; i++) {
        RN_TRY(sweep(state, node->bodies[i]));
    }
    return optimizer->only_lowers ? RN_OK : rn_seen_add(seen, node, hash);
}

static void announce_constants(pass_state *state, size_t total)
{
    if (state->optimizer->made_constants != NULL &&
        total - state->noticed_bytes >= RN_MAX(total / NOTICE_SHARE, BYTES_PER_NOTICE)) {
        state->noticed_bytes = total;
        state->optimizer->made_constants(state->optimizer->user);
    }
}

static rn_status sweep(pass_state *state, rn_graph *graph)
{
    for (rn_node *node = graph->first; node != graph->sink; node = node->next) {
        rn_prune_dead(graph, node);
    }

    rn_seen seen = {.arena.allocator = graph->arena->allocator};
    rn_status status = RN_OK;

    for (rn_node *node = graph->first; node != graph->sink && status == RN_OK;) {
        rn_node *resume = NULL;
        rn_prune_dead(graph, node);
        if (!node->is_removed) {
            status = visit(state, graph, node, &seen, &resume);
        }
        node = resume != NULL ? resume : node->next;
        announce_constants(state, graph->arena->loose_total);
    }

    rn_arena_release(&seen.arena);
    return status;
}

static size_t count_nodes(const rn_graph *graph)
{
    size_t count = 0;
    for (const rn_node *node = graph->first; node != NULL; node = node->next) {
        count++;
        for (int i = 0; i < node->body_count; i++) {
            count += count_nodes(node->bodies[i]);
        }
    }
    return count;
}

static void announce_rules(const rn_optimizer *optimizer, const rn_rule *const *lists)
{
    for (; lists != NULL && *lists != NULL; lists++) {
        for (const rn_rule *rule = *lists; rule->name != NULL; rule++) {
            count_rule(optimizer, rule, 0);
        }
    }
}

static rn_status run_pass(rn_graph *graph, const rn_optimizer *optimizer, const rn_pass *pass,
                          rn_fold_allowance *allowance)
{
    announce_rules(optimizer, pass->lowering);
    announce_rules(optimizer, pass->optimizing);

    pass_state state = {
        .optimizer = optimizer,
        .pass = pass,
        .allowance = allowance,
        .lowering = {pass->lowering, .arena.allocator = graph->arena->allocator},
        .optimizing = {pass->optimizing, .arena.allocator = graph->arena->allocator},
        .room.allocator = graph->arena->allocator,
        .firings_left = FIRINGS_PER_NODE * count_nodes(graph),
        .noticed_bytes = graph->arena->loose_total,
        .changed = pass->lowering != NULL || !optimizer->only_lowers,
    };

    rn_status status = RN_OK;
    for (int i = 0; i < MOST_SWEEPS && state.changed && status == RN_OK; i++) {
        state.changed = false;
        status = sweep(&state, graph);
    }

    rn_arena_release(&state.lowering.arena);
    rn_arena_release(&state.optimizing.arena);
    rn_arena_release(&state.room);
    return status;
}

static void mark_stale(rn_graph *graph)
{
    for (rn_node *node = graph->first; node != NULL; node = node->next) {
        node->is_inferred = false;
        for (int i = 0; i < node->body_count; i++) {
            mark_stale(node->bodies[i]);
        }
    }
}

rn_status rn_graph_optimize(rn_graph *graph, const rn_optimizer *optimizer)
{
    /* Sizes that later nodes let us assume may simplify the formulas of earlier ones. */
    mark_stale(graph);

    rn_fold_allowance allowance = rn_fold_allowance_for(optimizer->stored_bytes);
    const rn_pass *pass = optimizer->passes;
    for (; pass->lowering != NULL || pass->optimizing != NULL; pass++) {
        if (optimizer->is_for_streams || !pass->is_only_for_streams) {
            RN_TRY(run_pass(graph, optimizer, pass, &allowance));
        }
    }
    return RN_OK;
}
