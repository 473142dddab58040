/* Packing and aligning a finished graph's constants. */
#include "compiler/pack/pack.h"

#include "compiler/pack/readers.h"
#include "compiler/pack/twins.h"
#include "runtime/graph/propagate.h"

enum {
    /* Mapped files' pages are given back in about this many steps, none of them too small to pay.
     */
    EVICTIONS = 64,
    SMALLEST_EVICTION = 512 * 1024,

    /* A node with this share of all weights is packed while few others are in memory. */
    LARGE_SHARE = 16,

    /* Headers and padding make packed weights a little larger than their sources. */
    PADDING_SHARE = 16,
};

/* A node to pack. Or, on another job's list of twins, a node that takes what that one packs. */
typedef struct packing_job {
    rn_node *node;
    size_t size;     /* of its constants */
    bool is_of_main; /* a variant finds it packed already */
    struct packing_job *twins;
    struct packing_job *next;
} packing_job;

typedef struct {
    const rn_packing *packing;
    rn_arena *graph_arena;
    rn_readers readers;
    rn_twins twins;

    packing_job *jobs;
    packing_job **jobs_end;
    size_t total;    /* bytes of the constants to pack */
    size_t resident; /* bytes read since mapped files' pages were last given back */
} packing_state;

static void note_read(packing_state *state, size_t size)
{
    state->resident += size;
    if (state->resident >= RN_MAX(state->total / EVICTIONS, SMALLEST_EVICTION)) {
        rn_source_evict(state->packing->originals->source);
        state->resident = 0;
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

static rn_status add_job(packing_state *state, rn_node *node, bool is_of_main)
{
    packing_job *job = RN_ARENA_NEW(state->packing->work, packing_job, 1);
    if (job == NULL) {
        return RN_FAIL_MEMORY();
    }
    *job = (packing_job){node, is_of_main ? 0 : constants_size(node), .is_of_main = is_of_main};

    void *found = job;
    if (node->op->packer != NULL) {
        RN_TRY(rn_twins_add(&state->twins, node, &found));
    }

    packing_job *first = found;
    if (first == job) {
        state->total = rn_size_add(state->total, job->size);
        *state->jobs_end = job;
        state->jobs_end = &job->next;
    } else if (!is_of_main) {
        job->next = first->twins;
        first->twins = job;
    }
    return RN_OK;
}

static bool can_be_shared(const rn_node *node)
{
    return node->prepared != NULL && node->op->packer != NULL && !node->may_lack_inputs;
}

/* An unknown output means that `infer` has not vouched for the operands. */
static bool can_be_prepared(const rn_node *node)
{
    return node->op->prepare != NULL && node->outputs[0]->fact.rank != RN_RANK_UNKNOWN;
}

static rn_status list_jobs(packing_state *state, const rn_graph *graph, bool is_of_main)
{
    for (rn_node *node = graph->first; node != graph->sink; node = node->next) {
        if (rn_node_is_settled(node)) {
            continue;
        }

        if (is_of_main ? can_be_shared(node) : can_be_prepared(node)) {
            RN_TRY(add_job(state, node, is_of_main));
        }
        for (int i = 0; i < node->body_count; i++) {
            RN_TRY(list_jobs(state, node->bodies[i], is_of_main));
        }
    }
    return RN_OK;
}

/* The call lasts as long as the graph, since originals are restored from it. */
static rn_status pack(const packing_state *state, const rn_node *node, const rn_prepare **call)
{
    const rn_packing *packing = state->packing;
    rn_prepare *ctx = RN_ARENA_NEW(state->graph_arena, rn_prepare, 1);
    const rn_fact **inputs =
        RN_ARENA_NEW(state->graph_arena, const rn_fact *, (size_t)node->input_count);
    if (ctx == NULL || inputs == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (int i = 0; i < node->input_count; i++) {
        inputs[i] = node->inputs[i] != NULL ? &node->inputs[i]->fact : NULL;
    }

    *ctx = (rn_prepare){
        .op = node->op,
        .params = node->params,
        .machine = packing->machine,
        .inputs = inputs,
        .input_count = node->input_count,
        .arena = packing->arena,
    };
    *call = ctx;

    rn_status status = node->op->prepare(ctx);
    RN_TRY(rn_workers_check(packing->machine->workers));
    if (status != RN_OK) {
        rn_infer failed = {.node = node, .inputs = inputs, .input_count = node->input_count};
        return rn_infer_explain(&failed, status);
    }
    return RN_OK;
}

/* Gives a node what a call of `prepare` made, and lets go of the inputs that it then never reads.
 */
static void hand_over(packing_state *state, const rn_prepare *call, rn_node *node)
{
    node->prepared = call->prepared;
    node->packed_inputs = call->packed_inputs;
    node->spare_inputs = call->spare_inputs;

    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i] == NULL || !rn_node_input_is_packed(node, i)) {
            continue;
        }

        const rn_fact *fact = &node->inputs[i]->fact;
        rn_original *original = rn_readers_new_original(&state->readers, fact);
        if (original != NULL && (call->unpackable_inputs >> i & 1) != 0) {
            original->packed = call;
            original->input = i;
        }
        node->may_lack_inputs |= rn_readers_leave(&state->readers, fact);
    }
}

static rn_status do_job(packing_state *state, const packing_job *job)
{
    rn_node *node = job->node;
    const rn_prepare *call = &(rn_prepare){
        .prepared = node->prepared,
        .packed_inputs = node->packed_inputs,
        .spare_inputs = node->spare_inputs,
    };

    if (!job->is_of_main) {
        RN_TRY(pack(state, node, &call));
        hand_over(state, call, node);
    }
    for (const packing_job *twin = job->twins; twin != NULL; twin = twin->next) {
        hand_over(state, call, twin->node);
    }

    note_read(state, job->size);
    return RN_OK;
}

/* Weights are in memory twice while they are packed, so the large ones must not come last. */
static rn_status pack_all(packing_state *state)
{
    rn_arena *arena = state->packing->arena;
    size_t left = state->total;

    for (int round = 0; round < 2; round++) {
        for (const packing_job *job = state->jobs; job != NULL; job = job->next) {
            bool is_urgent = job->is_of_main || job->size > state->total / LARGE_SHARE;
            if (is_urgent == (round == 0)) {
                arena->expected = rn_size_add(left, left / PADDING_SHARE);
                RN_TRY(do_job(state, job));
                left -= job->size;
            }
        }
    }

    rn_arena_trim(arena);
    return RN_OK;
}

static bool must_be_aligned(const rn_node *node, int index)
{
    bool is_spare = index < 32 && (node->spare_inputs >> index & 1) != 0;
    return node->op == &rn_sink_op || !(is_spare || rn_node_input_is_packed(node, index) ||
                                        (rn_op_input(node->op, index)->flags & RN_UNALIGNED) != 0);
}

static rn_status align(packing_state *state, rn_fact *fact)
{
    if (fact->data == NULL || rn_is_aligned(fact->data, fact->dtype)) {
        return RN_OK;
    }

    const void *copy = rn_arena_copy(state->graph_arena, fact->data, rn_fact_bytes(fact), 1);
    if (copy == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_original *original = rn_readers_new_original(&state->readers, fact);
    if (original != NULL) {
        original->copy = copy;
    }
    rn_readers_leave(&state->readers, fact);

    fact->data = copy;
    note_read(state, rn_fact_bytes(fact));
    return RN_OK;
}

static rn_status align_all(packing_state *state, const rn_graph *graph)
{
    for (rn_node *node = graph->first; node != NULL; node = node->next) {
        if (node != graph->sink && rn_node_is_settled(node)) {
            continue;
        }

        for (int i = 0; i < node->input_count; i++) {
            if (node->inputs[i] != NULL && must_be_aligned(node, i)) {
                RN_TRY(align(state, &node->inputs[i]->fact));
            }
        }
        for (int i = 0; i < node->body_count; i++) {
            RN_TRY(align_all(state, node->bodies[i]));
        }
    }
    return RN_OK;
}

rn_status rn_graph_prepare(rn_graph *graph, const rn_packing *packing)
{
    packing_state state = {
        .packing = packing,
        .graph_arena = graph->arena,
        .twins.arena = packing->work,
        .jobs_end = &state.jobs,
    };
    RN_TRY(rn_readers_count(&state.readers, graph, packing->originals, packing->work));

    if (packing->main != NULL) {
        RN_TRY(list_jobs(&state, packing->main, true));
    }
    RN_TRY(list_jobs(&state, graph, false));

    /* Looking for twins has touched the start of every weight. */
    rn_source_evict(packing->originals->source);

    RN_TRY(pack_all(&state));
    return align_all(&state, graph);
}
