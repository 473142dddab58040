/* Packing and aligning a finished graph's constants. */
#include "ops/model/prepare.h"

#include "runtime/graph/inference.h"

#include <string.h>

/* Giving back less than this costs more in system calls than it saves. */
enum {
    SMALLEST_EVICTION = 256 * 1024
};

static size_t bytes_of(const rn_fact *fact)
{
    return (size_t)rn_fact_count(fact) * rn_dtype_size(fact->dtype);
}

static void evict(const rn_source *source, const rn_fact *fact)
{
    if (bytes_of(fact) < SMALLEST_EVICTION) {
        return;
    }
    for (const rn_source_file *file = source->files; file != NULL; file = file->next) {
        rn_mapping_evict(&file->mapping, fact->data, bytes_of(fact));
    }
}

static rn_status align(rn_graph *graph, const rn_source *source, rn_fact *fact)
{
    if (fact->data == NULL || rn_is_aligned(fact->data, fact->dtype)) {
        return RN_OK;
    }

    const void *copy = rn_arena_copy(graph->arena, fact->data, bytes_of(fact), 1);
    if (copy == NULL) {
        return RN_FAIL_MEMORY();
    }

    evict(source, fact);
    fact->data = copy;
    return RN_OK;
}

static uint64_t hash_packed(const rn_node *node)
{
    enum {
        SAMPLE_SIZE = 64
    };

    uint64_t hash = (uintptr_t)node->op;
    for (int i = 0; i < node->input_count; i++) {
        const rn_fact *fact = node->inputs[i] != NULL ? &node->inputs[i]->fact : NULL;
        if (fact != NULL && fact->data != NULL && rn_fact_count(fact) > RN_SMALL_COUNT) {
            return rn_hash(hash, fact->data, RN_MIN(bytes_of(fact), SAMPLE_SIZE));
        }
    }
    return hash;
}

static bool is_same_operand(const rn_value *one, const rn_value *other)
{
    if (one == NULL || other == NULL) {
        return one == other;
    }

    const rn_fact *left = &one->fact;
    const rn_fact *right = &other->fact;
    if (left->data == NULL || right->data == NULL) {
        return left->data == right->data && left->dtype == right->dtype;
    }
    return left->dtype == right->dtype && rn_fact_same_shape(left, right) &&
           (left->data == right->data || memcmp(left->data, right->data, bytes_of(left)) == 0);
}

/* What `prepare` makes follows from the params, the dtypes and the constants. */
static bool packs_the_same(const void *item, const void *key)
{
    const rn_node *offered = item;
    const rn_node *node = key;

    bool is_same = offered->op == node->op && offered->input_count == node->input_count &&
                   memcmp(offered->params, node->params, node->op->params_size) == 0;
    for (int i = 0; is_same && i < node->input_count; i++) {
        is_same = is_same_operand(offered->inputs[i], node->inputs[i]);
    }
    return is_same;
}

rn_status rn_packing_offer(rn_packing *packing, const rn_graph *graph)
{
    for (rn_node *node = graph->first; node != graph->sink; node = node->next) {
        if (node->prepared != NULL &&
            !rn_table_add(&packing->packed, packing->work, hash_packed(node), node)) {
            return RN_FAIL_MEMORY();
        }
        for (int i = 0; i < node->body_count; i++) {
            RN_TRY(rn_packing_offer(packing, node->bodies[i]));
        }
    }
    return RN_OK;
}

static rn_status pack(rn_graph *graph, rn_node *node, const rn_packing *packing)
{
    const rn_node *twin = rn_table_find(&packing->packed, hash_packed(node), packs_the_same, node);
    if (twin != NULL) {
        node->prepared = twin->prepared;
        node->packed_inputs = twin->packed_inputs;
        node->spare_inputs = twin->spare_inputs;
        return RN_OK;
    }

    const rn_fact **inputs =
        RN_ARENA_NEW(packing->work, const rn_fact *, (size_t)node->input_count);
    if (inputs == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (int i = 0; i < node->input_count; i++) {
        inputs[i] = node->inputs[i] != NULL ? &node->inputs[i]->fact : NULL;
    }

    rn_prepare ctx = {
        .op = node->op,
        .params = node->params,
        .machine = packing->machine,
        .inputs = inputs,
        .input_count = node->input_count,
        .arena = graph->arena,
    };
    rn_status status = node->op->prepare(&ctx);
    if (status != RN_OK) {
        rn_infer call = {.node = node, .inputs = inputs, .input_count = node->input_count};
        return rn_infer_explain(&call, status);
    }

    node->prepared = ctx.prepared;
    node->packed_inputs = ctx.packed_inputs;
    node->spare_inputs = ctx.spare_inputs;
    return RN_OK;
}

static rn_status prepare_node(rn_graph *graph, rn_node *node, const rn_packing *packing)
{
    /* An unknown output means that `infer` has not vouched for the operands. */
    if (node->op->prepare != NULL && node->outputs[0]->fact.rank != RN_RANK_UNKNOWN) {
        RN_TRY(pack(graph, node, packing));
    }

    for (int i = 0; i < node->input_count; i++) {
        bool is_spare = i < 32 && (node->spare_inputs >> i & 1) != 0;
        if ((is_spare || rn_node_input_is_packed(node, i)) && node->inputs[i] != NULL) {
            evict(packing->source, &node->inputs[i]->fact);
        } else if (node->inputs[i] != NULL &&
                   (rn_op_input(node->op, i)->flags & RN_UNALIGNED) == 0) {
            RN_TRY(align(graph, packing->source, &node->inputs[i]->fact));
        }
    }

    for (int i = 0; i < node->body_count; i++) {
        RN_TRY(rn_graph_prepare(node->bodies[i], packing));
    }
    return RN_OK;
}

rn_status rn_graph_prepare(rn_graph *graph, const rn_packing *packing)
{
    for (rn_node *node = graph->first; node != graph->sink; node = node->next) {
        if (!rn_node_is_settled(node)) {
            RN_TRY(prepare_node(graph, node, packing));
        }
    }

    for (int i = 0; i < graph->sink->input_count; i++) {
        RN_TRY(align(graph, packing->source, &graph->sink->inputs[i]->fact));
    }
    return RN_OK;
}
