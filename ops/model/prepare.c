/* Packing and aligning a finished graph's constants. */
#include "ops/model/prepare.h"

#include "runtime/graph/inference.h"

#include <string.h>

enum {
    /* The files' pages are given back in about this many steps, none of them too small to pay. */
    EVICTIONS = 64,
    SMALLEST_EVICTION = 512 * 1024,

    /* A node with this share of all weights is packed while few others are in memory. */
    LARGE_SHARE = 16,

    /* Headers and padding make packed weights a little larger than their sources. */
    PADDING_SHARE = 16,
};

/* A node that has yet to be packed. */
typedef struct packing_job {
    rn_node *node;
    size_t size; /* of its constants */
    struct packing_job *next;
} packing_job;

typedef struct {
    packing_job *first;
    packing_job **end;
} job_list;

static void note_read(rn_packing *packing, size_t size)
{
    packing->resident += size;
    if (packing->resident >= RN_MAX(packing->total / EVICTIONS, SMALLEST_EVICTION)) {
        rn_source_evict(packing->source);
        packing->resident = 0;
    }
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
            return rn_hash(hash, fact->data, RN_MIN(rn_fact_bytes(fact), SAMPLE_SIZE));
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
           (left->data == right->data || memcmp(left->data, right->data, rn_fact_bytes(left)) == 0);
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
        if (node->prepared != NULL && !node->may_lack_inputs &&
            !rn_table_add(&packing->packed, packing->work, hash_packed(node), node)) {
            return RN_FAIL_MEMORY();
        }
        for (int i = 0; i < node->body_count; i++) {
            RN_TRY(rn_packing_offer(packing, node->bodies[i]));
        }
    }
    return RN_OK;
}

static void let_go_of_packed(rn_packing *packing, rn_node *node)
{
    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i] != NULL && rn_node_input_is_packed(node, i)) {
            node->may_lack_inputs |= rn_readers_leave(&packing->readers, &node->inputs[i]->fact);
        }
    }
}

static size_t constants_size(const rn_node *node)
{
    size_t size = 0;
    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i] != NULL && node->inputs[i]->fact.data != NULL) {
            size = rn_size_add(size, rn_fact_bytes(&node->inputs[i]->fact));
        }
    }
    return size;
}

/* Has the node share what a twin has packed, or else adds a job for it. */
static rn_status share_or_list(rn_packing *packing, rn_node *node, job_list *jobs)
{
    /* Hashing would page in the start of every weight. */
    const rn_node *twin =
        packing->packed.count > 0
            ? rn_table_find(&packing->packed, hash_packed(node), packs_the_same, node)
            : NULL;
    if (twin != NULL) {
        node->prepared = twin->prepared;
        node->packed_inputs = twin->packed_inputs;
        node->spare_inputs = twin->spare_inputs;
        let_go_of_packed(packing, node);
        return RN_OK;
    }

    packing_job *job = RN_ARENA_NEW(packing->work, packing_job, 1);
    if (job == NULL) {
        return RN_FAIL_MEMORY();
    }

    *job = (packing_job){.node = node, .size = constants_size(node)};
    packing->total = rn_size_add(packing->total, job->size);
    *jobs->end = job;
    jobs->end = &job->next;
    return RN_OK;
}

static rn_status list_jobs(rn_packing *packing, const rn_graph *graph, job_list *jobs)
{
    for (rn_node *node = graph->first; node != graph->sink; node = node->next) {
        if (rn_node_is_settled(node)) {
            continue;
        }

        /* An unknown output means that `infer` has not vouched for the operands. */
        if (node->op->prepare != NULL && node->outputs[0]->fact.rank != RN_RANK_UNKNOWN) {
            RN_TRY(share_or_list(packing, node, jobs));
        }
        for (int i = 0; i < node->body_count; i++) {
            RN_TRY(list_jobs(packing, node->bodies[i], jobs));
        }
    }
    return RN_OK;
}

static rn_status pack(const rn_packing *packing, rn_node *node)
{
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
        .arena = packing->arena,
    };
    rn_status status = node->op->prepare(&ctx);
    RN_TRY(rn_pool_check(packing->machine->pool));
    if (status != RN_OK) {
        rn_infer call = {.node = node, .inputs = inputs, .input_count = node->input_count};
        return rn_infer_explain(&call, status);
    }

    node->prepared = ctx.prepared;
    node->packed_inputs = ctx.packed_inputs;
    node->spare_inputs = ctx.spare_inputs;
    return RN_OK;
}

/* Weights are in memory twice while they are packed, so the large ones must not come last. */
static rn_status pack_all(rn_packing *packing, const packing_job *jobs)
{
    size_t left = packing->total;

    for (int round = 0; round < 2; round++) {
        for (const packing_job *job = jobs; job != NULL; job = job->next) {
            bool is_large = job->size > packing->total / LARGE_SHARE;
            if (is_large != (round == 0)) {
                continue;
            }

            packing->arena->expected = rn_size_add(left, left / PADDING_SHARE);
            RN_TRY(pack(packing, job->node));
            let_go_of_packed(packing, job->node);
            note_read(packing, job->size);
            left -= job->size;
        }
    }

    rn_arena_trim(packing->arena);
    return RN_OK;
}

static bool must_be_aligned(const rn_node *node, int index)
{
    bool is_spare = index < 32 && (node->spare_inputs >> index & 1) != 0;
    return node->op == NULL || !(is_spare || rn_node_input_is_packed(node, index) ||
                                 (rn_op_input(node->op, index)->flags & RN_UNALIGNED) != 0);
}

static rn_status align(rn_packing *packing, rn_arena *arena, rn_fact *fact)
{
    if (fact->data == NULL || rn_is_aligned(fact->data, fact->dtype)) {
        return RN_OK;
    }

    const void *copy = rn_arena_copy(arena, fact->data, rn_fact_bytes(fact), 1);
    if (copy == NULL) {
        return RN_FAIL_MEMORY();
    }

    fact->data = copy;
    note_read(packing, rn_fact_bytes(fact));
    return RN_OK;
}

static rn_status align_all(rn_packing *packing, const rn_graph *graph)
{
    for (rn_node *node = graph->first; node != NULL; node = node->next) {
        if (node != graph->sink && rn_node_is_settled(node)) {
            continue;
        }

        for (int i = 0; i < node->input_count; i++) {
            if (node->inputs[i] != NULL && must_be_aligned(node, i)) {
                RN_TRY(align(packing, graph->arena, &node->inputs[i]->fact));
            }
        }
        for (int i = 0; i < node->body_count; i++) {
            RN_TRY(align_all(packing, node->bodies[i]));
        }
    }
    return RN_OK;
}

rn_status rn_graph_prepare(rn_graph *graph, rn_packing *packing)
{
    RN_TRY(rn_readers_count(&packing->readers, graph, packing->work));

    job_list jobs = {.end = &jobs.first};
    RN_TRY(list_jobs(packing, graph, &jobs));

    RN_TRY(pack_all(packing, jobs.first));
    return align_all(packing, graph);
}
