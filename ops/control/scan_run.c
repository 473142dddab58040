/* Running a Scan, with no memory but its scratch and its outputs. */
#include "ops/control/body.h"
#include "ops/control/carry.h"
#include "ops/control/collect.h"
#include "ops/control/scan.h"

#include <string.h>

/*
 * An operand seen as slices: in each batch entry, `runs` rows of `length` pieces of `piece` bytes.
 */
typedef struct {
    rn_tensor slice;
    size_t runs;
    size_t length;
    size_t piece;
    bool is_backward;
    size_t scratch; /* for an input: room for one slice */
    size_t spare;   /* for a state: room for another */
} lane;

typedef struct {
    int state_count;
    int input_count; /* the body's */
    lane *inputs;
    size_t batch_size;
    size_t length;

    /* Offsets of lists in scratch. */
    size_t slices;
    size_t pointers;
    size_t carried;
    size_t rooms;
    size_t outputs;
} scan_plan;

/* A state has no scanned axis, which is RN_NO_AXIS. `axis` does not count the batch axis. */
static lane lane_of(const rn_tensor *tensor, int batch_rank, int axis)
{
    int at = axis != RN_NO_AXIS ? batch_rank + axis : RN_NO_AXIS;
    lane result = {.slice.dtype = tensor->dtype, .runs = 1, .length = 1};

    for (int i = batch_rank; i < tensor->rank; i++) {
        if (i != at) {
            result.slice.shape[result.slice.rank++] = tensor->shape[i];
        }
    }
    if (at != RN_NO_AXIS) {
        result.runs = rn_tensor_extent(tensor, batch_rank, at);
        result.length = (size_t)tensor->shape[at];
    }

    size_t piece_count = rn_tensor_extent(tensor, RN_MAX(at + 1, batch_rank), tensor->rank);
    result.piece = piece_count * rn_dtype_size(tensor->dtype);
    return result;
}

rn_status rn_scan_plan(rn_plan *ctx)
{
    const rn_scan_params *params = ctx->params;
    int batch_rank = rn_scan_batch_rank(params);
    size_t count = (size_t)(ctx->input_count - batch_rank);

    scan_plan *plan = RN_PLAN_NEW(ctx, scan_plan, 1);
    lane *lanes = RN_PLAN_NEW(ctx, lane, count);
    if (plan == NULL || lanes == NULL) {
        return RN_FAIL_MEMORY();
    }

    int state_count = rn_scan_state_count(params, ctx->input_count);
    for (int i = 0; i < (int)count; i++) {
        const rn_tensor *input = ctx->inputs[batch_rank + i];
        int scanned = i - state_count;
        int axis = RN_NO_AXIS;
        if (scanned >= 0) {
            axis = rn_axis(rn_scan_entry(params->scan_input_axes, scanned), input->rank);
        }

        lanes[i] = lane_of(input, batch_rank, axis);
        lanes[i].is_backward = scanned >= 0 && rn_scan_reads_backward(params, scanned);
        size_t size = rn_tensor_bytes(&lanes[i].slice);
        lanes[i].scratch = rn_plan_scratch(ctx, size);
        lanes[i].spare = rn_plan_scratch(ctx, scanned < 0 ? size : 0);
    }

    plan->state_count = state_count;
    plan->input_count = (int)count;
    plan->inputs = lanes;
    plan->batch_size = rn_tensor_extent(ctx->inputs[batch_rank], 0, batch_rank);
    plan->length = lanes[state_count].length;
    plan->slices = rn_plan_scratch(ctx, count * sizeof(rn_tensor));
    plan->pointers = rn_plan_scratch(ctx, count * sizeof(rn_tensor *));
    plan->carried = rn_plan_scratch(ctx, (size_t)state_count * sizeof(rn_carried));
    plan->rooms = rn_plan_scratch(ctx, count * sizeof(size_t));
    plan->outputs = rn_plan_scratch(ctx, (size_t)ctx->output_count * sizeof(lane));
    ctx->plan = plan;
    return RN_OK;
}

typedef struct {
    const rn_run *ctx;
    const scan_plan *plan;
    int batch_rank;
    rn_tensor *slices;
    const rn_tensor **pointers;
    rn_carried *carried;
    size_t *rooms;
    rn_collector collector;
    lane *outputs;
    bool has_stacks; /* their shapes come from the body's first run */

    size_t entry;
    size_t entry_length;
    size_t turn;
} scan;

/* The offset of the first piece of this turn's slice. */
static size_t slice_offset(const scan *state, const lane *operand)
{
    size_t place = operand->is_backward ? state->entry_length - 1 - state->turn : state->turn;
    return (state->entry * operand->runs * operand->length + place) * operand->piece;
}

static void read_slice(const scan *state, int index)
{
    const lane *input = &state->plan->inputs[index];
    char *source = state->ctx->inputs[state->batch_rank + index]->data;
    source += input->runs > 0 ? slice_offset(state, input) : 0;
    if (input->runs == 1) {
        state->slices[index].data = source;
        return;
    }

    char *target = state->ctx->scratch + input->scratch;
    for (size_t i = 0; i < input->runs; i++) {
        memcpy(target + i * input->piece, source + i * input->length * input->piece, input->piece);
    }
    state->slices[index].data = target;
}

static void write_slice(const scan *state, int index, const char *source)
{
    const lane *output = &state->outputs[index];
    char *target = state->ctx->outputs[index]->data;
    size_t offset = slice_offset(state, output);

    for (size_t i = 0; i < output->runs; i++) {
        memcpy(target + offset + i * output->length * output->piece, source + i * output->piece,
               output->piece);
    }
}

/* Gives a stacked output its memory. `result` is NULL when the body is never run. */
static rn_status allocate_stack(const scan *state, int index, const rn_tensor *result)
{
    const rn_run *ctx = state->ctx;
    const rn_scan_params *params = ctx->params;
    int stacked = index - state->plan->state_count;

    rn_tensor expected;
    if (result == NULL) {
        RN_TRY(rn_run_expected_output(ctx, index, &expected));
    }

    int rank = result != NULL ? result->rank + 1 : RN_MAX(expected.rank - state->batch_rank, 1);
    int64_t given = rn_scan_entry(params->scan_output_axes, stacked);
    if (given < -rank || given >= rank) {
        return RN_FAIL(RN_BAD_INPUT, "axis %" PRId64 " is outside an output of rank %d", given,
                       rank);
    }

    int axis = rn_axis(given, rank);
    int64_t shape[RN_MAX_RANK + 2] = {(int64_t)state->plan->batch_size};
    for (int i = 0, at = state->batch_rank; i < rank; i++, at++) {
        if (i == axis) {
            shape[at] = (int64_t)state->plan->length;
        } else {
            shape[at] = result != NULL ? result->shape[i - (i > axis)] : expected.shape[at];
        }
    }

    rn_dtype dtype = result != NULL ? result->dtype : expected.dtype;
    RN_TRY(rn_run_allocate_output(ctx, index, dtype, shape, rank + state->batch_rank));

    /* Entries that are shorter than the rest are padded, and the collector reads every string. */
    const rn_tensor *output = ctx->outputs[index];
    if (params->batched || dtype == RN_STRING) {
        memset(output->data, 0, rn_tensor_bytes(output));
    }

    state->outputs[index] = lane_of(output, state->batch_rank, axis);
    state->outputs[index].is_backward = rn_scan_entry(params->scan_output_directions, stacked) != 0;
    return RN_OK;
}

static rn_status take_turn(scan *state)
{
    const rn_run *ctx = state->ctx;
    const scan_plan *plan = state->plan;
    for (int i = plan->state_count; i < plan->input_count; i++) {
        read_slice(state, i);
    }
    for (int i = 0; i < plan->state_count; i++) {
        state->rooms[i] = rn_carried_room(&state->carried[i]);
    }

    const rn_tensor *const *results = NULL;
    rn_loans loans = {.rooms = state->rooms};
    RN_TRY(rn_run_body_lending(ctx, 0, state->pointers, loans, &results));

    for (int i = plan->state_count; i < ctx->output_count; i++) {
        if (!state->has_stacks) {
            RN_TRY(allocate_stack(state, i, results[i]));
        }
        RN_TRY(rn_check_same_form(i, &state->outputs[i].slice, results[i]));
        write_slice(state, i, results[i]->data);
    }
    state->has_stacks = true;

    for (int i = 0; i < plan->state_count; i++) {
        RN_TRY(rn_check_same_form(i, &plan->inputs[i].slice, results[i]));
        RN_TRY(rn_carried_update(ctx, &state->carried[i], results[i]));
    }
    return rn_collect(ctx, &state->collector);
}

/* The states, and then the stacked outputs. */
static rn_tensor root_of(const void *owner, int index)
{
    const scan *state = owner;
    if (index >= state->plan->state_count) {
        return *state->ctx->outputs[index];
    }
    return state->carried[index].is_invariant ? (rn_tensor){0} : state->carried[index].tensor;
}

static rn_status start_state(const scan *state, int index)
{
    const rn_run *ctx = state->ctx;
    const lane *input = &state->plan->inputs[index];
    state->carried[index] = (rn_carried){
        .is_invariant = state->entry_length == 0 || rn_body_passes_on(ctx->node, index, index),
        .home = {ctx->scratch + input->scratch, input->piece},
        .spare = {ctx->scratch + input->spare, input->piece},
    };

    rn_tensor initial = input->slice;
    initial.data =
        (char *)ctx->inputs[state->batch_rank + index]->data + state->entry * input->piece;
    size_t room = state->batch_rank == 0 ? rn_run_claim_input(ctx, index) : 0;
    return rn_carried_start(ctx, &state->carried[index], &initial, room);
}

static rn_status finish_state(const scan *state, int index)
{
    const rn_tensor *last = &state->carried[index].tensor;
    if (state->batch_rank == 0) {
        return rn_run_deliver_output(state->ctx, index, last);
    }

    size_t size = rn_tensor_bytes(last);
    memcpy((char *)state->ctx->outputs[index]->data + state->entry * size, last->data, size);
    return RN_OK;
}

static rn_status scan_entry(scan *state)
{
    const rn_run *ctx = state->ctx;
    const scan_plan *plan = state->plan;

    int64_t length = (int64_t)plan->length;
    if (state->batch_rank > 0 && ctx->inputs[0] != NULL) {
        length = rn_tensor_int(ctx->inputs[0], state->entry);
    }
    if (length < 0 || length > (int64_t)plan->length) {
        return RN_FAIL(RN_BAD_INPUT, "the length %" PRId64 " is not between 0 and %zu", length,
                       plan->length);
    }

    state->entry_length = (size_t)length;
    for (int i = 0; i < plan->state_count; i++) {
        RN_TRY(start_state(state, i));
    }

    state->collector = rn_collector_start(ctx, root_of, state, ctx->output_count);
    for (state->turn = 0; state->turn < state->entry_length; state->turn++) {
        RN_TRY(take_turn(state));
    }

    for (int i = 0; i < plan->state_count; i++) {
        RN_TRY(finish_state(state, i));
    }
    return RN_OK;
}

rn_status rn_scan_run(const rn_run *ctx)
{
    const rn_scan_params *params = ctx->params;
    const scan_plan *plan = ctx->plan;
    scan state = {
        .ctx = ctx,
        .plan = plan,
        .batch_rank = rn_scan_batch_rank(params),
        .slices = (rn_tensor *)(ctx->scratch + plan->slices),
        .pointers = (const rn_tensor **)(ctx->scratch + plan->pointers),
        .carried = (rn_carried *)(ctx->scratch + plan->carried),
        .rooms = (size_t *)(ctx->scratch + plan->rooms),
        .outputs = (lane *)(ctx->scratch + plan->outputs),
    };

    for (int i = 0; i < plan->input_count; i++) {
        state.slices[i] = plan->inputs[i].slice;
        state.pointers[i] = i < plan->state_count ? &state.carried[i].tensor : &state.slices[i];
        state.rooms[i] = 0;
    }
    for (int i = 0; params->batched && i < plan->state_count; i++) {
        const rn_tensor *initial = ctx->inputs[state.batch_rank + i];
        RN_TRY(rn_run_allocate_output(ctx, i, initial->dtype, initial->shape, initial->rank));
    }

    for (; state.entry < plan->batch_size; state.entry++) {
        RN_TRY(scan_entry(&state));
    }
    for (int i = plan->state_count; i < ctx->output_count && !state.has_stacks; i++) {
        RN_TRY(allocate_stack(&state, i, NULL));
    }
    return RN_OK;
}
