/* Tape entries, and the forward pass of a Gradient that is fed other values than it names.
 */
#include "compiler/gradient/tape.h"

#include "ops/shared/operators.h"
#include "ops/training/gradient.h"
#include "runtime/graph/propagate.h"

static bool is_entry_of(const void *entry, const void *value)
{
    return ((const rn_tape_entry *)entry)->value == value;
}

rn_tape_entry *rn_tape_entry_of(rn_tape *tape, const rn_value *value)
{
    tape->spare = (rn_tape_entry){0};
    if (value == NULL) {
        return &tape->spare;
    }

    uint64_t hash = rn_hash(0, &value, sizeof value);
    rn_tape_entry *entry = rn_table_find(&tape->entries, hash, is_entry_of, value);
    if (entry != NULL) {
        return entry;
    }

    entry = rn_arena_copy(&tape->arena, &(rn_tape_entry){.value = value}, 1, sizeof *entry);
    if (entry == NULL || !rn_table_add(&tape->entries, &tape->arena, hash, entry)) {
        tape->rewrite->status = RN_FAIL_MEMORY();
        return &tape->spare;
    }
    return entry;
}

rn_value *rn_tape_current(rn_tape *tape, rn_value *value)
{
    rn_value *stand_in = rn_tape_entry_of(tape, value)->stand_in;
    return stand_in != NULL ? stand_in : value;
}

static bool is_needed(rn_tape *tape, const rn_node *node)
{
    for (int i = 0; i < node->output_count; i++) {
        const rn_tape_entry *entry = rn_tape_entry_of(tape, node->outputs[i]);
        if (entry->is_needed && !entry->is_held) {
            return true;
        }
    }
    return false;
}

static void mark_needed(rn_tape *tape)
{
    const rn_node *root = tape->rewrite->root;
    rn_tape_entry_of(tape, root->inputs[RN_GRADIENT_Y])->is_needed = true;

    for (const rn_node *node = root->previous; node != NULL; node = node->previous) {
        int count = is_needed(tape, node) ? rn_node_use_count(node) : 0;
        for (int i = 0; i < count; i++) {
            rn_tape_entry_of(tape, node->inputs[i])->is_needed = true;
        }
    }
}

static bool reads_stand_in(rn_tape *tape, const rn_node *node)
{
    for (int i = 0; i < rn_node_use_count(node); i++) {
        if (rn_tape_entry_of(tape, node->inputs[i])->stand_in != NULL) {
            return true;
        }
    }
    return false;
}

static rn_status repeat(rn_tape *tape, const rn_node *node)
{
    if (node->body_count > 0) {
        return rn_node_explain(node, RN_FAIL(RN_UNSUPPORTED, "a subgraph cannot be fed other "
                                                             "values than xs and zs name"));
    }

    rn_value **inputs = RN_ARENA_NEW(&tape->arena, rn_value *, (size_t)node->input_count);
    if (inputs == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (int i = 0; i < node->input_count; i++) {
        inputs[i] = rn_tape_current(tape, node->inputs[i]);
    }

    rn_node_spec spec = {node->op, node->params, inputs, node->input_count,
                         .output_count = node->output_count};
    rn_node *copy = rn_rewrite_emit_node(tape->rewrite, &spec);
    for (int i = 0; copy != NULL && i < node->output_count; i++) {
        rn_tape_entry *entry = rn_tape_entry_of(tape, node->outputs[i]);
        entry->stand_in = entry->is_held ? entry->stand_in : copy->outputs[i];
    }
    return tape->rewrite->status;
}

void rn_tape_feed(rn_tape *tape)
{
    rn_rewrite *rewrite = tape->rewrite;
    const rn_gradient_params *params = rewrite->root->params;
    int count = rn_gradient_variable_count(params);
    rn_value *const *named = rewrite->root->inputs + RN_GRADIENT_VARIABLES;
    rn_value *const *fed = named + count;

    for (int i = 0; i < count; i++) {
        rn_tape_entry *entry = rn_tape_entry_of(tape, named[i]);
        entry->is_held = !params->total;

        /* A value of its own keeps it apart from the other uses of what is fed. */
        if (fed[i] != named[i]) {
            entry->stand_in = RN_EMIT(rewrite, identity, NULL, fed[i]);
            rn_tape_entry_of(tape, entry->stand_in)->is_held = true;
        }
    }

    mark_needed(tape);
    for (const rn_node *node = rewrite->graph->first;
         node != rewrite->root && rewrite->status == RN_OK; node = node->next) {
        if (is_needed(tape, node) && reads_stand_in(tape, node)) {
            rewrite->status = repeat(tape, node);
        }
    }
}
