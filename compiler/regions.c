/*
 * Splits a graph between the CPU and a device. The two take *turns*: the CPU has the even ones, and
 * the device the odd ones, each of which becomes a region. A node goes into the earliest turn of
 * its side that its inputs allow, which gives the fewest turns that there can be.
 */
#include "compiler/regions.h"

#include "ops/shared/operators.h"
#include "runtime/exec/region.h"
#include "runtime/tensor/indirect.h"

typedef enum {
    ON_CPU,
    ON_DEVICE,
    WITH_INPUTS, /* not worth a copy, so it runs in the turn of its last input */
    SHAPE_WORK,  /* the same, and computed by inference, so that planning can read its result */
} node_side;

typedef struct placement {
    rn_node *node;
    node_side side;
    uint32_t host_inputs;
    const char *reason; /* why it would run on the CPU */
    bool feeds_cpu;
    int turn;
    struct placement *next; /* in the same turn */
} placement;

/* Until the graph is numbered, a node's id is its place in the list. */
typedef struct {
    const rn_delegation *job;
    rn_graph *graph;
    placement *placements;
    int count;
} splitting;

/* NULL for an absent value, and for one that no node has to compute. */
static placement *source_of(const splitting *state, const rn_value *value)
{
    bool is_computed = value != NULL && value->producer != NULL && value->fact.data == NULL;
    return is_computed ? &state->placements[value->producer->id] : NULL;
}

static bool is_view(const rn_node *node)
{
    return (node->op->flags & RN_OP_VIEW) != 0;
}

static bool is_small(const rn_value *value)
{
    int64_t count = rn_fact_count(&value->fact);
    return count >= 0 && count <= RN_SMALL_COUNT && !rn_dtype_is_indirect(value->fact.dtype);
}

static bool follows_from_shapes(const splitting *state, const rn_value *value)
{
    const placement *source = source_of(state, value);
    bool is_known = source != NULL ? source->side == SHAPE_WORK
                                   : value->fact.data != NULL || !value->is_graph_input;
    return is_known && is_small(value);
}

static bool is_shape_work(const splitting *state, const rn_node *node)
{
    bool reads_only_shapes = node->op->run == NULL && !is_view(node);
    bool is_so = (node->op->flags & (RN_OP_PURE | RN_OP_UNMEASURED)) == RN_OP_PURE;

    for (int i = 0; is_so && i < node->input_count; i++) {
        const rn_value *input = node->inputs[i];
        is_so = input == NULL || (reads_only_shapes ? !rn_dtype_is_indirect(input->fact.dtype)
                                                    : follows_from_shapes(state, input));
    }
    for (int i = 0; is_so && i < node->output_count; i++) {
        is_so = node->outputs[i] == NULL || is_small(node->outputs[i]);
    }
    return is_so && node->body_count == 0;
}

/* A session keeps such a value in the host's memory, with room to grow. */
static bool reads_cache(const rn_node *node)
{
    for (int i = 0; i < node->input_count; i++) {
        const rn_node *producer = node->inputs[i] != NULL ? node->inputs[i]->producer : NULL;
        for (int j = 0; producer != NULL && j < producer->input_count; j++) {
            if ((rn_op_input(node->op, i)->flags & RN_ROOMY) != 0 &&
                (rn_op_input(producer->op, j)->flags & RN_EXTENDED) != 0) {
                return true;
            }
        }
    }
    return false;
}

static bool feeds_cpu(const splitting *state, const rn_node *node)
{
    for (int i = 0; i < node->output_count; i++) {
        const rn_use *use = node->outputs[i] != NULL ? node->outputs[i]->uses : NULL;
        for (; use != NULL; use = use->next) {
            if (use->node != state->graph->sink && state->placements[use->node->id].feeds_cpu) {
                return true;
            }
        }
    }
    return false;
}

/* Those who read the node's outputs have been judged. */
static rn_status judge(const splitting *state, placement *place)
{
    const rn_delegation *job = state->job;
    const rn_node *node = place->node;
    if (place->side == SHAPE_WORK || rn_node_is_settled(node)) {
        place->reason = "it works out sizes";
        return RN_OK;
    }

    rn_verdict verdict = {.refusal = "it reads a decoder's cache, which stays on the CPU"};
    if (!reads_cache(node)) {
        verdict = (rn_verdict){0};
        job->device->functions->judge(node, &verdict);
    }

    if (verdict.refusal[0] != '\0') {
        place->feeds_cpu = true;
        place->reason = rn_arena_copy_string(state->graph->arena, verdict.refusal);
        return place->reason != NULL ? RN_OK : RN_FAIL_MEMORY();
    }

    place->host_inputs = verdict.host_inputs;
    place->feeds_cpu = !verdict.is_heavy && feeds_cpu(state, node);
    place->side = place->feeds_cpu || is_view(node) ? WITH_INPUTS : ON_DEVICE;
    place->reason = "it is too light to be worth copying for";
    return RN_OK;
}

static bool is_devices(int turn)
{
    return turn % 2 == 1;
}

static bool is_host_input(const placement *place, int index)
{
    return index < 32 && (place->host_inputs >> index & 1) != 0;
}

static int earliest_turn(const splitting *state, const placement *place)
{
    int turn = 0;
    for (int i = 0; i < rn_node_use_count(place->node); i++) {
        const placement *source = source_of(state, place->node->inputs[i]);
        if (source != NULL) {
            /* A region is planned before it runs, so it cannot be planned from its own results. */
            bool must_wait =
                is_host_input(place, i) && is_devices(source->turn) && source->side != SHAPE_WORK;
            turn = RN_MAX(turn, source->turn + must_wait);
        }
    }

    bool has_side = place->side == ON_CPU || place->side == ON_DEVICE;
    return turn + (has_side && is_devices(turn) != (place->side == ON_DEVICE));
}

/* A view goes on to the region that reads it first, so that its input can lie on the device. */
static int turn_for_view(const splitting *state, const placement *view)
{
    int first = INT_MAX;
    for (const rn_use *use = view->node->outputs[0]->uses; use != NULL; use = use->next) {
        const placement *reader = &state->placements[use->node->id];
        if (use->node == state->graph->sink || is_host_input(reader, use->index)) {
            return view->turn;
        }
        first = RN_MIN(first, reader->turn);
    }
    return first != INT_MAX && is_devices(first) ? first : view->turn;
}

static rn_status give_turns(splitting *state)
{
    for (int i = 0; i < state->count; i++) {
        placement *place = &state->placements[i];
        bool is_work = !rn_node_is_settled(place->node) && is_shape_work(state, place->node);
        place->side = is_work ? SHAPE_WORK : ON_CPU;
    }
    for (int i = state->count - 1; i >= 0; i--) {
        RN_TRY(judge(state, &state->placements[i]));
    }
    for (int i = 0; i < state->count; i++) {
        placement *place = &state->placements[i];
        place->turn = earliest_turn(state, place);
    }
    for (int i = state->count - 1; i >= 0; i--) {
        placement *place = &state->placements[i];
        if (place->side == WITH_INPUTS && is_view(place->node) && !is_devices(place->turn)) {
            place->turn = turn_for_view(state, place);
        }
    }
    return RN_OK;
}

/* A region that is being made. Each list has room for all the operands of its nodes. */
typedef struct {
    const splitting *state;
    int turn;

    rn_value **outer_inputs;
    rn_value **inner_inputs;
    bool *is_host_input;
    int input_count;

    rn_value **outer_outputs;
    rn_value **inner_outputs;
    int output_count;
} region_draft;

/* On a value from outside a region: what stands for it in the latest region that reads it. */
static const rn_note_kind has_stand_in;

typedef struct {
    int turn;
    rn_value value;
} stand_in;

static rn_value *stand_in_for(region_draft *draft, rn_value *outer)
{
    const rn_note *note = rn_note_find(outer->notes, &has_stand_in);
    stand_in *inner = note != NULL ? note->data.pointer : NULL;
    if (inner != NULL && inner->turn == draft->turn) {
        return &inner->value;
    }

    rn_arena *arena = draft->state->graph->arena;
    inner = RN_ARENA_NEW(arena, stand_in, 1);
    if (inner == NULL || rn_note_set(&outer->notes, &has_stand_in, (rn_note_data){.pointer = inner},
                                     arena) != RN_OK) {
        return NULL;
    }

    *inner = (stand_in){draft->turn, {.name = outer->name, .fact = outer->fact}};
    if (outer->fact.data == NULL) {
        inner->value.is_graph_input = true;
        inner->value.id = draft->input_count;
        draft->outer_inputs[draft->input_count] = outer;
        draft->inner_inputs[draft->input_count++] = &inner->value;
    }
    return &inner->value;
}

static rn_status take_inputs(region_draft *draft, const placement *place)
{
    rn_node *node = place->node;

    for (int i = 0; i < node->input_count; i++) {
        const placement *source = source_of(draft->state, node->inputs[i]);
        if (node->inputs[i] == NULL || (source != NULL && source->turn == draft->turn)) {
            continue;
        }

        rn_value *inner = stand_in_for(draft, node->inputs[i]);
        if (inner == NULL) {
            return RN_FAIL_MEMORY();
        }

        bool is_read =
            place->side == SHAPE_WORK ? rn_use_needs_host(&node->uses[i]) : is_host_input(place, i);
        if (inner->is_graph_input && is_read) {
            draft->is_host_input[inner->id] = true;
        }
        rn_node_set_input(node, i, inner);
    }
    return RN_OK;
}

/* Sends the uses that lie outside the region to a new value, which the region's node will make. */
static rn_status give_output(region_draft *draft, rn_value *inner)
{
    const splitting *state = draft->state;
    rn_value *outer = NULL;

    for (rn_use *use = inner->uses, *next = NULL; use != NULL; use = next) {
        next = use->next;
        if (state->placements[use->node->id].turn == draft->turn) {
            continue;
        }

        if (outer == NULL) {
            rn_value copy = {.name = inner->name, .fact = inner->fact, .notes = inner->notes};
            outer = rn_arena_copy(state->graph->arena, &copy, 1, sizeof copy);
            RN_TRY(outer != NULL ? RN_OK : RN_FAIL_MEMORY());
            draft->outer_outputs[draft->output_count] = outer;
            draft->inner_outputs[draft->output_count++] = inner;
        }
        rn_node_set_input(use->node, use->index, outer);
    }
    return RN_OK;
}

static rn_status draft_region(region_draft *draft, const placement *first)
{
    size_t room = 0;
    for (const placement *place = first; place != NULL; place = place->next) {
        room += (size_t)(place->node->input_count + place->node->output_count);
    }

    rn_value **lists = RN_ARENA_NEW(draft->state->job->work, rn_value *, 4 * room);
    draft->is_host_input = RN_ARENA_NEW(draft->state->graph->arena, bool, room);
    if (lists == NULL || draft->is_host_input == NULL) {
        return RN_FAIL_MEMORY();
    }

    draft->outer_inputs = lists;
    draft->inner_inputs = lists + room;
    draft->outer_outputs = lists + 2 * room;
    draft->inner_outputs = lists + 3 * room;

    for (const placement *place = first; place != NULL; place = place->next) {
        const rn_node *node = place->node;
        RN_TRY(take_inputs(draft, place));
        for (int i = 0; i < node->output_count; i++) {
            RN_TRY(node->outputs[i] != NULL ? give_output(draft, node->outputs[i]) : RN_OK);
        }
    }
    return RN_OK;
}

static rn_status make_body(const region_draft *draft, const placement *first, rn_graph **made)
{
    rn_graph *graph = draft->state->graph;
    rn_graph *body = rn_graph_new(graph->arena, graph->dims, draft->output_count);
    rn_value **inputs = rn_arena_copy(graph->arena, draft->inner_inputs, (size_t)draft->input_count,
                                      sizeof(rn_value *));
    if (body == NULL || inputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    body->inputs = inputs;
    body->input_count = draft->input_count;
    for (const placement *place = first; place != NULL; place = place->next) {
        rn_graph_move_node(graph, place->node, body, body->sink);
    }
    for (int i = 0; i < draft->output_count; i++) {
        rn_node_set_input(body->sink, i, draft->inner_outputs[i]);
    }

    *made = body;
    return rn_graph_number(body);
}

static rn_status prepare(const rn_delegation *job, const placement *first, rn_region_params *params)
{
    bool *is_work = RN_ARENA_NEW(job->work, bool, (size_t)params->body->node_count);
    if (is_work == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (const placement *place = first; place != NULL; place = place->next) {
        is_work[place->node->id] = place->side == SHAPE_WORK;
    }

    rn_region_spec spec = {params->body, job->machine, &job->executable->arena.allocator, is_work};
    RN_TRY(job->device->functions->prepare(job->device, &spec, &params->prepared));

    params->next = job->executable->regions;
    job->executable->regions = params;
    return rn_workers_check(job->machine->workers);
}

static rn_status add_region(const splitting *state, const placement *first)
{
    int id = first->node->id;
    region_draft draft = {.state = state, .turn = first->turn};
    rn_region_params params = {.device = state->job->device};
    RN_TRY(draft_region(&draft, first));
    RN_TRY(make_body(&draft, first, &params.body));
    if (draft.output_count == 0) {
        return RN_OK;
    }

    params.is_host_input = draft.is_host_input;
    rn_node_spec spec = {&rn_region_op,
                         &params,
                         draft.outer_inputs,
                         draft.input_count,
                         .output_count = draft.output_count,
                         .outputs = draft.outer_outputs};
    rn_node *node = rn_graph_add_node(state->graph, state->graph->sink, &spec);
    if (node == NULL) {
        return RN_FAIL_MEMORY();
    }

    node->id = id;
    node->name = state->job->device->name;
    return prepare(state->job, first, node->params);
}

static rn_status keep_on_cpu(const splitting *state, const placement *first)
{
    rn_graph *graph = state->graph;

    for (const placement *place = first; place != NULL; place = place->next) {
        rn_node *node = place->node;
        rn_note_data reason = {.pointer = (void *)place->reason};
        rn_graph_move_node(graph, node, graph, graph->sink);
        RN_TRY(rn_note_set(&node->notes, &rn_note_stays_on_cpu, reason, graph->arena));

        /* The body of a loop would have the CPU wait for the device in every round. */
        for (int i = 0; node->op->id == RN_ID(if) && i < node->body_count; i++) {
            RN_TRY(rn_graph_make_regions(node->bodies[i], state->job));
        }
    }
    return RN_OK;
}

static rn_status rebuild(const splitting *state)
{
    /* A node is at most two turns later than its inputs. */
    size_t turn_count = 2 * (size_t)state->count + 1;
    placement **turns = RN_ARENA_NEW(state->job->work, placement *, turn_count);
    if (turns == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = state->count - 1; i >= 0; i--) {
        placement *place = &state->placements[i];
        place->next = turns[place->turn];
        turns[place->turn] = place;
    }

    for (size_t turn = 0; turn < turn_count; turn++) {
        if (turns[turn] != NULL) {
            RN_TRY((is_devices((int)turn) ? add_region : keep_on_cpu)(state, turns[turn]));
        }
    }
    return RN_OK;
}

rn_status rn_graph_make_regions(rn_graph *graph, const rn_delegation *job)
{
    splitting state = {.job = job, .graph = graph};
    for (rn_node *node = graph->first; node != NULL; node = node->next) {
        node->id = state.count;
        state.count += node != graph->sink;
    }

    /* The sink's is the last, and is in no turn of the device. */
    state.placements = RN_ARENA_NEW(job->work, placement, (size_t)state.count + 1);
    if (state.placements == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (rn_node *node = graph->first; node != NULL; node = node->next) {
        state.placements[node->id].node = node;
    }

    RN_TRY(give_turns(&state));
    return rebuild(&state);
}
