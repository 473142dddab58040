/* Packing and aligning a finished graph's constants. */
#include "ops/model/prepare.h"

#include "runtime/graph/inference.h"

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

static rn_status pack(rn_graph *graph, rn_node *node, const rn_machine *machine, rn_arena *work)
{
    const rn_fact **inputs = RN_ARENA_NEW(work, const rn_fact *, (size_t)node->input_count);
    if (inputs == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (int i = 0; i < node->input_count; i++) {
        inputs[i] = node->inputs[i] != NULL ? &node->inputs[i]->fact : NULL;
    }

    rn_prepare ctx = {
        .op = node->op,
        .params = node->params,
        .machine = machine,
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
    return RN_OK;
}

static rn_status prepare_node(rn_graph *graph, rn_node *node, const rn_source *source,
                              const rn_machine *machine, rn_arena *work)
{
    /* An unknown output means that `infer` has not vouched for the operands. */
    if (node->op->prepare != NULL && node->outputs[0]->fact.rank != RN_RANK_UNKNOWN) {
        RN_TRY(pack(graph, node, machine, work));
    }

    for (int i = 0; i < node->input_count; i++) {
        if (rn_node_input_is_packed(node, i) && node->inputs[i] != NULL) {
            evict(source, &node->inputs[i]->fact);
        } else if (node->inputs[i] != NULL &&
                   (rn_op_input(node->op, i)->flags & RN_UNALIGNED) == 0) {
            RN_TRY(align(graph, source, &node->inputs[i]->fact));
        }
    }

    for (int i = 0; i < node->body_count; i++) {
        RN_TRY(rn_graph_prepare(node->bodies[i], source, machine, work));
    }
    return RN_OK;
}

rn_status rn_graph_prepare(rn_graph *graph, const rn_source *source, const rn_machine *machine,
                           rn_arena *work)
{
    for (rn_node *node = graph->first; node != graph->sink; node = node->next) {
        if (!rn_node_is_settled(node)) {
            RN_TRY(prepare_node(graph, node, source, machine, work));
        }
    }

    for (int i = 0; i < graph->sink->input_count; i++) {
        RN_TRY(align(graph, source, &graph->sink->inputs[i]->fact));
    }
    return RN_OK;
}
