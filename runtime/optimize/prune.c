/* Removing nodes that are dead, constant, or the same as an earlier one. */
#include "runtime/optimize/prune.h"

#include "runtime/graph/propagate.h"

#include <string.h>

/* Folding a node may make up to this many bytes, or else up to this many times what it reads. */
enum {
    SMALL_FOLD = 1024 * 1024,
    FOLD_GROWTH = 4,
};

/* All folding together gets a base amount, and more for each byte of the model's files. */
enum {
    BASE_BYTES = 256 * 1024 * 1024,
    BYTES_PER_STORED_BYTE = 64,
    BASE_FLOPS = 1 << 30,
    FLOPS_PER_STORED_BYTE = 256,
};

rn_fold_allowance rn_fold_allowance_for(size_t stored_bytes)
{
    return (rn_fold_allowance){
        .bytes = rn_size_add(BASE_BYTES, rn_size_mul(stored_bytes, BYTES_PER_STORED_BYTE)),
        .flops = BASE_FLOPS + (double)stored_bytes * FLOPS_PER_STORED_BYTE,
    };
}

static bool is_dead(const rn_node *node)
{
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL && node->outputs[i]->uses != NULL) {
            return false;
        }
    }
    return !node->is_removed;
}

/*
 * Chains can be too long for recursion. A node that waits its turn is out of the graph already, so
 * its `previous` is free to link the stack.
 */
static void remove_with_producers(rn_graph *graph, rn_node *node)
{
    rn_graph_unlink_node(graph, node);
    node->previous = NULL;

    while (node != NULL) {
        rn_node *waiting = node->previous;

        for (int i = 0; i < rn_node_use_count(node); i++) {
            rn_node *producer = node->inputs[i] != NULL ? node->inputs[i]->producer : NULL;
            rn_node_set_input(node, i, NULL);

            if (producer != NULL && is_dead(producer)) {
                rn_graph_unlink_node(graph, producer);
                producer->previous = waiting;
                waiting = producer;
            }
        }
        node = waiting;
    }
}

void rn_prune_dead(rn_graph *graph, rn_node *node)
{
    if (is_dead(node)) {
        remove_with_producers(graph, node);
    }
}

/* Whether the call is worth folding, in which case its bytes are taken from the allowance. */
static bool grant_bytes(const rn_infer *ctx, rn_fold_allowance *allowance)
{
    size_t read = 0;
    size_t made = 0;
    for (int i = 0; i < ctx->input_count; i++) {
        read = rn_size_add(read, ctx->inputs[i] != NULL ? rn_fact_bytes_read(ctx->inputs[i]) : 0);
    }
    for (int i = 0; i < ctx->output_count; i++) {
        made = rn_size_add(made, rn_fact_bytes(&ctx->outputs[i]));
    }

    size_t total = rn_size_add(read, made);
    if ((made > SMALL_FOLD && made > rn_size_mul(read, FOLD_GROWTH)) || total > allowance->bytes) {
        return false;
    }
    allowance->bytes -= total;
    return true;
}

rn_status rn_prune_constant(rn_graph *graph, rn_node *node, rn_infer *ctx,
                            rn_fold_allowance *allowance)
{
    if (!rn_node_is_settled(node) && rn_infer_can_evaluate(ctx) && grant_bytes(ctx, allowance)) {
        /* A fault in the data is left for a run to report, if one ever gets there. */
        rn_status status = rn_infer_evaluate(ctx, &allowance->flops);
        if (status == RN_OUT_OF_MEMORY) {
            return status;
        }
        rn_node_store_facts(node, ctx);
    }

    for (int i = 0; i < node->output_count; i++) {
        const rn_value *output = node->outputs[i];
        if (output != NULL && output->fact.data == NULL && !rn_fact_is_symbolic(&output->fact)) {
            return RN_OK;
        }
    }

    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL) {
            node->outputs[i]->producer = NULL;
        }
    }
    remove_with_producers(graph, node);
    return RN_OK;
}

/* The bytes that say what a small constant holds, or NULL for any other value. */
static const void *small_contents(const rn_value *value, size_t *size)
{
    const rn_fact *fact = &value->fact;
    int64_t count = rn_fact_count(fact);
    if (value->producer != NULL || count < 0 || count > RN_SMALL_COUNT) {
        return NULL;
    }

    *size = (size_t)count * (fact->data != NULL ? rn_dtype_size(fact->dtype) : sizeof(rn_dim));
    return fact->data != NULL ? fact->data : fact->values;
}

static bool is_same_constant(const void *item, const void *key)
{
    const rn_value *one = item;
    const rn_value *other = key;

    size_t size = 0;
    const void *contents = small_contents(one, &size);
    return one->fact.dtype == other->fact.dtype && rn_fact_same_shape(&one->fact, &other->fact) &&
           (one->fact.data == NULL) == (other->fact.data == NULL) &&
           memcmp(contents, small_contents(other, &size), size) == 0;
}

/* Exporters write a new constant for each use, which would hide that two nodes are the same. */
static rn_status share_constants(rn_node *node, rn_seen *seen)
{
    for (int i = 0; i < node->input_count; i++) {
        rn_value *input = node->inputs[i];
        size_t size = 0;
        const void *contents = input != NULL ? small_contents(input, &size) : NULL;
        if (contents == NULL) {
            continue;
        }

        uint64_t hash = rn_hash(input->fact.dtype, contents, size);
        rn_value *shared = rn_table_find(&seen->constants, hash, is_same_constant, input);
        if (shared != NULL) {
            rn_node_set_input(node, i, shared);
        } else if (!rn_table_add(&seen->constants, &seen->arena, hash, input)) {
            return RN_FAIL_MEMORY();
        }
    }
    return RN_OK;
}

/* The hash of a node's operator and params, which never change. Every sweep needs it again. */
static const rn_note_kind params_hash;

static rn_status hash_node(rn_graph *graph, rn_node *node, uint64_t *hash)
{
    const rn_note *known = rn_note_find(node->notes, &params_hash);
    rn_note_data start;
    if (known != NULL) {
        start = known->data;
    } else {
        start.number = rn_hash((uintptr_t)node->op, node->params, node->op->params_size);
        RN_TRY(rn_note_set(&node->notes, &params_hash, start, graph->arena));
    }

    *hash = rn_hash(start.number, node->inputs, (size_t)node->input_count * sizeof(rn_value *));
    return RN_OK;
}

static bool computes_the_same(const void *item, const void *key)
{
    const rn_node *earlier = item;
    const rn_node *node = key;

    if (earlier == node || earlier->is_removed || earlier->op != node->op ||
        earlier->input_count != node->input_count || earlier->output_count != node->output_count) {
        return false;
    }
    for (int i = 0; i < node->output_count; i++) {
        if (node->outputs[i] != NULL && earlier->outputs[i] == NULL) {
            return false;
        }
    }

    size_t inputs_size = (size_t)node->input_count * sizeof(rn_value *);
    return memcmp(earlier->inputs, node->inputs, inputs_size) == 0 &&
           memcmp(earlier->params, node->params, node->op->params_size) == 0;
}

rn_status rn_prune_duplicate(rn_graph *graph, rn_node *node, rn_seen *seen, uint64_t *hash)
{
    RN_TRY(share_constants(node, seen));
    RN_TRY(hash_node(graph, node, hash));

    const rn_node *earlier = rn_table_find(&seen->nodes, *hash, computes_the_same, node);
    if (earlier != NULL) {
        for (int i = 0; i < node->output_count; i++) {
            if (node->outputs[i] != NULL) {
                RN_TRY(rn_value_replace(graph, node->outputs[i], earlier->outputs[i]));
            }
        }
        remove_with_producers(graph, node);
    }
    return RN_OK;
}

rn_status rn_seen_add(rn_seen *seen, rn_node *node, uint64_t hash)
{
    bool can_be_shared = (node->op->flags & RN_OP_PURE) != 0 && node->body_count == 0;
    if (can_be_shared && !rn_table_add(&seen->nodes, &seen->arena, hash, node)) {
        return RN_FAIL_MEMORY();
    }
    return RN_OK;
}
