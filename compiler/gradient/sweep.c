/*
 * Replaces a Gradient node. A forward sweep marks the values that vary with the xs. A backward one
 * carries the gradient from y through those, by each operator's rule, and sums it where paths meet.
 */
#include "compiler/gradient/sweep.h"

#include "compiler/gradient/rule.h"
#include "compiler/gradient/tape.h"
#include "compiler/rules/rules.h"
#include "generated/chosen_operators.h"
#include "ops/training/gradient.h"
#include "runtime/graph/propagate.h"

/* Each gradient of a gradient multiplies the nodes, so a small file could grow without end. */
enum {
    MOST_STEPS = 1 << 16
};

static const rn_gradient_rule *find_rule(const rn_op *op)
{
    static const rn_gradient_rule *const families[] = {
        rn_activation_gradients, rn_arithmetic_gradients, rn_movement_gradients,
        rn_norm_gradients,       rn_product_gradients,    rn_reduction_gradients,
        rn_resampling_gradients, rn_window_gradients,
    };

    /* Without the Gradient operator, the linker can then drop all of the rules. */
    for (size_t i = 0; RN_HAS(gradient) && i < RN_COUNT_OF(families); i++) {
        for (const rn_gradient_rule *rule = families[i]; rule->op != RN_NO_ID; rule++) {
            if (rule->op == op->id) {
                return rule;
            }
        }
    }
    return NULL;
}

static bool any_varies(rn_tape *tape, const rn_node *node)
{
    for (int i = 0; i < rn_node_use_count(node); i++) {
        if (rn_tape_entry_of(tape, node->inputs[i])->varies) {
            return true;
        }
    }
    return false;
}

/*
 * Integers and booleans do not vary. Quantized numbers stand for reals, though, and following them
 * makes a quantized path an error instead of a silent zero.
 */
static bool can_vary(rn_tape *tape, const rn_node *node, const rn_value *output)
{
    rn_dtype dtype = output->fact.dtype;
    if (!rn_dtype_is_integer(dtype)) {
        return dtype != RN_BOOL;
    }
    return node->op->id == RN_ID(quantize_linear) ||
           (rn_tape_entry_of(tape, node->inputs[0])->varies &&
            node->inputs[0]->fact.dtype == dtype);
}

static void mark_varying(rn_tape *tape)
{
    const rn_rewrite *rewrite = tape->rewrite;

    for (const rn_node *node = rewrite->graph->first; node != rewrite->root; node = node->next) {
        int count = any_varies(tape, node) ? node->output_count : 0;
        for (int i = 0; i < count; i++) {
            const rn_value *output = node->outputs[i];
            if (output != NULL && can_vary(tape, node, output)) {
                rn_tape_entry *entry = rn_tape_entry_of(tape, output);
                entry->varies |= !entry->is_held;
            }
        }
    }
}

static void add_share(rn_tape *tape, rn_value *value, rn_value *share)
{
    rn_tape_entry *entry = rn_tape_entry_of(tape, value);
    share = rn_back_reshape_like(tape->rewrite, share, value);
    entry->gradient = rn_emit_add(tape->rewrite, entry->gradient, share);
}

static rn_status check_ranks(rn_value *const *values, int count)
{
    for (int i = 0; i < count; i++) {
        if (values[i] != NULL && values[i]->fact.rank == RN_RANK_UNKNOWN) {
            return RN_FAIL(RN_UNSUPPORTED, "a gradient needs ranks that are known at load");
        }
    }
    return RN_OK;
}

static rn_status apply_rule(rn_tape *tape, rn_node *node, rn_value *const *gradients)
{
    const rn_gradient_rule *rule = find_rule(node->op);
    if (rule == NULL) {
        return RN_FAIL(RN_UNSUPPORTED, "Runnel has no gradient for %s", node->op->name);
    }
    for (int i = 1; i < node->output_count && !rule->takes_all_outputs; i++) {
        if (gradients[i] != NULL) {
            return RN_FAIL(RN_UNSUPPORTED, "Runnel has no gradient for its output %d", i);
        }
    }
    RN_TRY(check_ranks(node->inputs, node->input_count));
    RN_TRY(check_ranks(node->outputs, node->output_count));

    rn_backward back = {
        .rewrite = tape->rewrite,
        .node = node,
        .x = node->inputs[0],
        .y = node->outputs[0],
        .gradient = gradients[0],
        .gradients = gradients,
    };
    for (; back.index < node->input_count && back.rewrite->status == RN_OK; back.index++) {
        rn_value *input = node->inputs[back.index];
        rn_value *share = rn_tape_entry_of(tape, input)->varies ? rule->share(&back) : NULL;
        if ((node->op->flags & RN_OP_ELEMENTWISE) != 0) {
            share = rn_back_unbroadcast(back.rewrite, share, input, 0);
        }
        add_share(tape, input, share);
    }
    return back.rewrite->status;
}

static rn_status step_back(rn_tape *tape, rn_node *node)
{
    rn_value **gradients = RN_ARENA_NEW(&tape->arena, rn_value *, (size_t)node->output_count);
    if (gradients == NULL) {
        return RN_FAIL_MEMORY();
    }

    bool is_reached = false;
    for (int i = 0; i < node->output_count; i++) {
        const rn_tape_entry *entry = rn_tape_entry_of(tape, node->outputs[i]);
        gradients[i] = entry->is_held ? NULL : entry->gradient;
        is_reached |= gradients[i] != NULL;
    }

    tape->step_count += is_reached;
    if (tape->step_count > MOST_STEPS) {
        return RN_FAIL(RN_LIMIT, "the gradient goes back through over %d nodes, which is the limit",
                       MOST_STEPS);
    }

    rn_status status = is_reached ? apply_rule(tape, node, gradients) : RN_OK;
    return status != RN_OK ? rn_node_explain(node, status) : tape->rewrite->status;
}

static void sweep_backward(rn_tape *tape)
{
    rn_rewrite *rewrite = tape->rewrite;
    rn_node *last = rewrite->root->previous;

    rn_value *y = rn_tape_current(tape, rewrite->root->inputs[RN_GRADIENT_Y]);
    rn_value *seed = rewrite->root->inputs[RN_GRADIENT_SEED];
    add_share(tape, y,
              seed != NULL ? rn_back_expand_like(rewrite, seed, y) : rn_back_full(rewrite, 1, y));

    for (rn_node *node = last; node != NULL && rewrite->status == RN_OK; node = node->previous) {
        if (any_varies(tape, node)) {
            rewrite->status = step_back(tape, node);
        }
    }
}

static rn_value *differentiate(rn_tape *tape)
{
    rn_rewrite *rewrite = tape->rewrite;
    const rn_node *root = rewrite->root;
    rn_value *const *xs = root->inputs + RN_GRADIENT_VARIABLES;

    rn_tape_feed(tape);
    for (int i = 0; i < root->output_count; i++) {
        rn_tape_entry_of(tape, rn_tape_current(tape, xs[i]))->varies |=
            rn_output_is_wanted(rewrite, i);
    }
    mark_varying(tape);
    sweep_backward(tape);

    rn_value *first = NULL;
    for (int i = 0; i < root->output_count; i++) {
        rn_value *x = rn_tape_current(tape, xs[i]);
        rn_value *gradient = rn_tape_entry_of(tape, x)->gradient;
        gradient = gradient != NULL ? gradient : rn_back_full(rewrite, 0, x);

        if (i == 0) {
            first = gradient;
        } else {
            rn_replace_output(rewrite, i, gradient);
        }
    }
    return first;
}

static rn_value *replace_gradient(rn_rewrite *rewrite)
{
    const rn_node *root = rewrite->root;
    rewrite->status = check_ranks(root->inputs, RN_GRADIENT_VARIABLES + root->output_count);

    rn_tape tape = {.rewrite = rewrite, .arena.allocator = rewrite->graph->arena->allocator};
    rn_value *result = rewrite->status == RN_OK ? differentiate(&tape) : NULL;
    rn_arena_release(&tape.arena);
    return result;
}

static const rn_rule gradient_rules[] = {
    {
        .name = "gradient",
        .pattern = RN_OP(gradient, RN_REST),
        .build = replace_gradient,
        .takes_unranked = true,
        .is_required = true,
    },
    {0},
};

/* A pass goes through the nodes in order, so all that leads to a Gradient is expanded before it. */
static const rn_pass passes[] = {
    {.lowering = RN_RULE_LISTS(rn_expansion_rules, gradient_rules)},
    {0},
};

rn_status rn_graph_expand(rn_graph *graph, const rn_machine *machine)
{
    rn_optimizer lowering = {.passes = passes, .machine = machine, .only_lowers = true};
    return rn_graph_optimize(graph, &lowering);
}

rn_status rn_graph_differentiate(rn_graph *graph, const rn_machine *machine)
{
    for (const rn_node *node = graph->first; node != NULL; node = node->next) {
        if (node->op->id == RN_ID(gradient)) {
            return rn_graph_expand(graph, machine);
        }
    }
    return RN_OK;
}
