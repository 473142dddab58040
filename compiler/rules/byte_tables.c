/*
 * Replaces the elementwise nodes between one tensor of bytes and a Quantize by a table. Its entries
 * come from running those very nodes on all 256 bytes.
 */
#include "compiler/rules/rules.h"
#include "ops/quant/bytes.h"
#include "ops/quant/rounding.h"
#include "runtime/graph/propagate.h"

#include <math.h>
#include <string.h>

enum {
    MOST_NODES = 32,
    MOST_OPERANDS = 4,
};

/* The nodes, each after those that it reads, and the one value that they all start from. */
typedef struct {
    const rn_node *nodes[MOST_NODES];
    int count;
    int visits_left;
    rn_value *source;
} function;

/* Which of the nodes computes a value, or -1. */
static int index_of(const function *found, const rn_value *value)
{
    int index = found->count - 1;
    while (index >= 0 && found->nodes[index]->outputs[0] != value) {
        index--;
    }
    return index;
}

static bool collect_value(function *found, rn_value *value);

static bool collect_node(function *found, const rn_node *node)
{
    const unsigned needed = RN_OP_PURE | RN_OP_ELEMENTWISE;
    if (node == NULL || (node->op->flags & needed) != needed || node->output_count != 1 ||
        node->input_count > MOST_OPERANDS || found->visits_left-- == 0) {
        return false;
    }

    for (int i = 0; i < node->input_count; i++) {
        if (!collect_value(found, node->inputs[i])) {
            return false;
        }
    }
    found->nodes[found->count++] = node;
    return true;
}

static bool collect_value(function *found, rn_value *value)
{
    if (value == NULL || index_of(found, value) >= 0) {
        return true;
    }
    if (value->fact.data != NULL) {
        return rn_fact_count(&value->fact) == 1;
    }

    bool is_looked_up = value->producer != NULL && value->producer->op->id == RN_ID(lookup);
    if ((RN_SET(value->fact.dtype) & RN_QUANT_BYTES) == 0 || is_looked_up) {
        return collect_node(found, value->producer);
    }

    found->source = found->source != NULL ? found->source : value;
    return found->source == value;
}

/* A copy of a node on other inputs, which are all constant, with its result worked out. */
static rn_value *evaluate_copy(rn_rewrite *rewrite, const rn_node *node, rn_value *const *inputs)
{
    rn_value *result = rn_rewrite_emit(rewrite, node->op, node->params, inputs, node->input_count);
    rn_infer ctx;
    if (result == NULL ||
        !rn_rewrite_check(rewrite, rn_node_refresh(rewrite->graph, result->producer,
                                                   rewrite->machine, rewrite->room, &ctx))) {
        return NULL;
    }

    if (rn_infer_can_evaluate(&ctx) &&
        rn_rewrite_check(rewrite, rn_infer_evaluate(&ctx, &(double){INFINITY}))) {
        rn_node_store_facts(result->producer, &ctx);
    }
    return result->fact.data != NULL ? result : NULL;
}

static const rn_value *evaluate_function(rn_rewrite *rewrite, const function *found,
                                         rn_value *argument)
{
    rn_value *results[MOST_NODES] = {NULL};

    for (int i = 0; i < found->count; i++) {
        const rn_node *node = found->nodes[i];
        rn_value *inputs[MOST_OPERANDS];
        for (int j = 0; j < node->input_count; j++) {
            int index = index_of(found, node->inputs[j]);
            inputs[j] = node->inputs[j] == found->source ? argument : node->inputs[j];
            inputs[j] = index >= 0 ? results[index] : inputs[j];
        }

        results[i] = evaluate_copy(rewrite, node, inputs);
        if (results[i] == NULL) {
            return NULL;
        }
    }
    return results[found->count - 1];
}

static rn_value *tabulate(rn_rewrite *rewrite)
{
    function found = {.visits_left = MOST_NODES};
    const rn_fact *output = &rewrite->root->outputs[0]->fact;
    if (!collect_node(&found, rewrite->root) || found.source == NULL ||
        found.source->fact.rank != output->rank) {
        return NULL;
    }

    void *bytes = NULL;
    rn_dtype source_dtype = found.source->fact.dtype;
    rn_value *all_bytes =
        rn_rewrite_constant(rewrite, source_dtype, &(int64_t){RN_BYTE_LEVELS}, 1, &bytes);
    for (int i = 0; all_bytes != NULL && i < RN_BYTE_LEVELS; i++) {
        ((uint8_t *)bytes)[i] = (uint8_t)i;
    }

    const rn_value *entries = evaluate_function(rewrite, &found, all_bytes);
    if (entries == NULL || rn_fact_count(&entries->fact) != RN_BYTE_LEVELS) {
        return NULL;
    }

    rn_lookup_params params = {.dtype = output->dtype};
    memcpy(params.entries, entries->fact.data, sizeof params.entries);
    bool changes_nothing =
        params.dtype == source_dtype && memcmp(params.entries, bytes, RN_BYTE_LEVELS) == 0;
    return changes_nothing ? found.source : RN_EMIT(rewrite, lookup, &params, found.source);
}

const rn_rule rn_byte_table_rules[] = {
    {
        .name = "tabulate-bytes",
        .pattern = RN_OP(quantize, RN_ANY),
        .build = tabulate,
    },
    {0},
};
