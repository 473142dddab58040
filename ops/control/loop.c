/* Loop: runs a body until a count or a condition ends it. What it carries may change its shape. */
#include "ops/control/body.h"
#include "ops/control/carry.h"
#include "ops/control/collect.h"
#include "ops/control/widen.h"
#include "ops/shared/operators.h"
#include "runtime/tensor/indirect.h"

#include <string.h>

/* The node's inputs, which are also the body's if the first stands for the turn's number. */
enum {
    TRIP_COUNT,
    CONDITION,
    FIRST_STATE,
};

/* The body's outputs: the next condition, then one for each of the node's. */
enum {
    NEXT_CONDITION,
    FIRST_RESULT,
};

static const rn_attr_spec loop_attrs[] = {
    RN_ATTR_BODY("body"),
    {0},
};

/* The body runs only while the condition holds, so this is all that it ever sees of it. */
static const bool holds = true;

/* The turn's number or the condition: a scalar, unless the body declares axes for it. */
static rn_tensor control_input(const rn_node *node, int index, rn_dtype dtype, const void *data)
{
    rn_tensor tensor = {.dtype = dtype, .data = (void *)data};
    tensor.rank = node->bodies[0]->inputs[index]->declared->rank;
    for (int axis = 0; axis < tensor.rank; axis++) {
        tensor.shape[axis] = 1;
    }
    return tensor;
}

static rn_status check_signature(rn_infer *ctx)
{
    for (int i = 0; i < FIRST_STATE; i++) {
        int64_t count = ctx->inputs[i] != NULL ? rn_fact_count(ctx->inputs[i]) : 1;
        RN_REQUIRE(ctx, count < 0 || count == 1, "input %d must be one element", i);
    }
    for (int i = FIRST_STATE; i < ctx->input_count; i++) {
        RN_REQUIRE(ctx, ctx->inputs[i] != NULL, "input %d is missing", i);
    }

    int result_count = rn_infer_body_output_count(ctx, 0) - FIRST_RESULT;
    RN_REQUIRE(ctx, rn_infer_body_input_count(ctx, 0) == ctx->input_count,
               "the body must have %d inputs", ctx->input_count);
    RN_REQUIRE(ctx, result_count >= RN_MAX(ctx->output_count, ctx->input_count - FIRST_STATE),
               "the body must give a condition, each value that is carried, and each output");
    return RN_OK;
}

static void forget_shapes(rn_fact *states, int count)
{
    for (int i = 0; i < count; i++) {
        bool keeps_dtype = !rn_dtype_is_container(states[i].dtype);
        rn_dtype dtype = keeps_dtype ? states[i].dtype : RN_DTYPE_UNKNOWN;
        states[i] = (rn_fact){.dtype = dtype, .rank = RN_RANK_UNKNOWN};
    }
}

/*
 * Widens the facts of the states until the body's results fit them too. Each round takes all the
 * rounds of the loops within, so in a hurry only the dtypes are kept, and a run gives the shapes.
 */
static rn_status infer_every_turn(rn_infer *ctx, rn_fact *inputs, rn_fact *results)
{
    rn_tensor turn = control_input(ctx->node, TRIP_COUNT, RN_I64, NULL);
    rn_tensor condition = control_input(ctx->node, CONDITION, RN_BOOL, &holds);
    rn_fact_from_tensor(&inputs[TRIP_COUNT], &turn);
    rn_fact_from_tensor(&inputs[CONDITION], &condition);
    for (int i = FIRST_STATE; i < ctx->input_count; i++) {
        inputs[i] = rn_fact_loosen(ctx, ctx->inputs[i]);
    }

    bool has_forgotten = false;
    for (bool has_changed = true; has_changed;) {
        if (has_forgotten) {
            return RN_FAIL(RN_LIMIT,
                           "the model's loops nest too deeply for a state to become an optional");
        }
        if (rn_infer_must_hurry(ctx)) {
            forget_shapes(inputs + FIRST_STATE, ctx->input_count - FIRST_STATE);
            has_forgotten = true;
        }

        has_changed = false;
        RN_TRY(rn_infer_body(ctx, 0, inputs, results));

        for (int i = FIRST_STATE; i < ctx->input_count; i++) {
            const rn_fact *next = &results[FIRST_RESULT + i - FIRST_STATE];
            rn_status status = rn_fact_widen(ctx, &inputs[i], next, &has_changed);
            if (status != RN_OK) {
                return RN_FAIL_WITHIN(status, "input %d", i);
            }
        }
    }
    return RN_OK;
}

static bool always_holds(const rn_fact *condition)
{
    return condition == NULL || (condition->data != NULL && rn_fact_count(condition) == 1 &&
                                 rn_fact_int(condition, 0) != 0);
}

static rn_dim count_turns(rn_infer *ctx, const rn_fact *next_condition)
{
    rn_dim limit;
    if (ctx->inputs[TRIP_COUNT] != NULL && rn_fact_value(ctx->inputs[TRIP_COUNT], 0, &limit) &&
        always_holds(ctx->inputs[CONDITION]) && always_holds(next_condition)) {
        return rn_dim_max(ctx->dims, limit, rn_dim_int(0));
    }
    return rn_dim_opaque_size(ctx->dims);
}

static rn_status loop_infer(rn_infer *ctx)
{
    RN_TRY(check_signature(ctx));
    if (!ctx->is_loading) {
        return RN_OK;
    }

    rn_fact *inputs = RN_ARENA_NEW(ctx->arena, rn_fact, (size_t)ctx->input_count);
    rn_fact *results =
        RN_ARENA_NEW(ctx->arena, rn_fact, (size_t)rn_infer_body_output_count(ctx, 0));
    if (inputs == NULL || results == NULL) {
        return RN_FAIL_MEMORY();
    }
    RN_TRY(infer_every_turn(ctx, inputs, results));

    rn_dim turns = count_turns(ctx, &results[NEXT_CONDITION]);
    for (int i = 0; i < ctx->output_count; i++) {
        if (FIRST_STATE + i < ctx->input_count) {
            ctx->outputs[i] = inputs[FIRST_STATE + i];
        } else {
            RN_TRY(rn_infer_stacked(ctx, i, &results[FIRST_RESULT + i], 0, turns));
        }
    }
    return RN_OK;
}

/* The results of all turns so far, for an output that is not carried. */
typedef struct {
    rn_tensor first; /* only its dtype and shape */
    rn_buffer buffer;
} stack;

typedef struct {
    const rn_run *ctx;
    int state_count;
    int result_count;
    rn_carried *carried;
    stack *stacks; /* by output */
    const rn_tensor **body_inputs;
    size_t *rooms; /* by input */
    int64_t turn;
} loop;

static rn_status stack_result(const loop *state, int index, const rn_tensor *result)
{
    stack *results = &state->stacks[index];
    if (state->turn == 0) {
        results->first = *result;
    }
    RN_TRY(rn_check_same_form(index, &results->first, result));

    size_t size = rn_tensor_bytes(result);
    size_t used = size * (size_t)state->turn;
    RN_TRY(rn_run_grow(state->ctx, &results->buffer, used, size));
    memcpy((char *)results->buffer.data + used, result->data, size);
    return RN_OK;
}

static rn_status take_turn(const loop *state, bool *goes_on)
{
    for (int i = 0; i < state->state_count; i++) {
        state->rooms[FIRST_STATE + i] = rn_carried_room(&state->carried[i]);
    }

    const rn_tensor *const *results = NULL;
    rn_loans loans = {.rooms = state->rooms};
    RN_TRY(rn_run_body_lending(state->ctx, 0, state->body_inputs, loans, &results));

    const rn_tensor *condition = results[NEXT_CONDITION];
    if (condition->dtype != RN_BOOL || rn_tensor_count(condition) != 1) {
        return RN_FAIL(RN_BAD_INPUT, "the body's first output must be one bool");
    }
    *goes_on = *(const bool *)condition->data;

    for (int i = 0; i < state->result_count; i++) {
        const rn_tensor *result = results[FIRST_RESULT + i];
        RN_TRY(i < state->state_count ? rn_carried_update(state->ctx, &state->carried[i], result)
                                      : stack_result(state, i, result));
    }
    return RN_OK;
}

/* All that the loop has for an output at the end of a turn. */
static rn_tensor root_of(const void *owner, int index)
{
    const loop *state = owner;
    if (index < state->state_count) {
        const rn_carried *carried = &state->carried[index];
        return carried->is_invariant ? (rn_tensor){0} : carried->tensor;
    }

    const stack *results = &state->stacks[index];
    rn_tensor root = {.dtype = results->first.dtype, .rank = 1, .data = results->buffer.data};
    root.shape[0] = (state->turn + 1) * (int64_t)rn_tensor_count(&results->first);
    return root;
}

static rn_status deliver_stack(const loop *state, int index)
{
    const stack *results = &state->stacks[index];
    rn_tensor whole;

    if (state->turn == 0) {
        RN_TRY(rn_run_expected_output(state->ctx, index, &whole));
        return rn_run_allocate_output(state->ctx, index, whole.dtype, whole.shape, whole.rank);
    }

    int64_t shape[RN_MAX_RANK + 1] = {state->turn};
    memcpy(shape + 1, results->first.shape, sizeof results->first.shape);
    RN_TRY(rn_tensor_describe(&whole, results->first.dtype, shape, results->first.rank + 1));
    whole.data = results->buffer.data;
    return rn_run_deliver_output(state->ctx, index, &whole);
}

static rn_status start_states(const loop *state, bool takes_a_turn)
{
    const rn_run *ctx = state->ctx;

    for (int i = 0; i < state->state_count; i++) {
        int input = FIRST_STATE + i;
        rn_carried *carried = &state->carried[i];
        carried->is_invariant =
            !takes_a_turn || rn_body_passes_on(ctx->node, input, FIRST_RESULT + i);

        RN_TRY(rn_carried_start(ctx, carried, ctx->inputs[input], rn_run_claim_input(ctx, input)));
        state->body_inputs[input] = &carried->tensor;
    }
    return RN_OK;
}

static rn_status take_turns(loop *state)
{
    const rn_run *ctx = state->ctx;
    rn_tensor turn = control_input(ctx->node, TRIP_COUNT, RN_I64, &state->turn);
    rn_tensor condition = control_input(ctx->node, CONDITION, RN_BOOL, &holds);
    state->body_inputs[TRIP_COUNT] = &turn;
    state->body_inputs[CONDITION] = &condition;

    const rn_tensor *const *inputs = ctx->inputs;
    int64_t limit = inputs[TRIP_COUNT] != NULL ? rn_tensor_int(inputs[TRIP_COUNT], 0) : INT64_MAX;
    bool goes_on = inputs[CONDITION] == NULL || rn_tensor_int(inputs[CONDITION], 0) != 0;
    RN_TRY(start_states(state, goes_on && limit > 0));

    rn_collector collector = rn_collector_start(ctx, root_of, state, state->result_count);
    for (; goes_on && state->turn < limit; state->turn++) {
        rn_status status = take_turn(state, &goes_on);
        if (status != RN_OK) {
            return RN_FAIL_WITHIN(status, "turn %" PRId64, state->turn);
        }
        RN_TRY(rn_collect(ctx, &collector));
    }
    return RN_OK;
}

static rn_status loop_run(const rn_run *ctx)
{
    rn_arena *work = ctx->services->work;
    loop state = {.ctx = ctx, .state_count = ctx->input_count - FIRST_STATE};
    state.result_count = RN_MAX(state.state_count, ctx->output_count);
    state.carried = RN_ARENA_NEW(work, rn_carried, (size_t)state.state_count);
    state.stacks = RN_ARENA_NEW(work, stack, (size_t)state.result_count);
    state.body_inputs = RN_ARENA_NEW(work, const rn_tensor *, (size_t)ctx->input_count);
    state.rooms = RN_ARENA_NEW(work, size_t, (size_t)ctx->input_count);
    if (state.carried == NULL || state.stacks == NULL || state.body_inputs == NULL ||
        state.rooms == NULL) {
        return RN_FAIL_MEMORY();
    }

    RN_TRY(take_turns(&state));
    for (int i = 0; i < ctx->output_count; i++) {
        RN_TRY(i < state.state_count ? rn_run_deliver_output(ctx, i, &state.carried[i].tensor)
                                     : deliver_stack(&state, i));
    }
    return RN_OK;
}

const rn_op rn_op_loop = {
    .id = RN_ID(loop),
    .name = "Loop",
    .flags = RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_SET(RN_I64), RN_OPTIONAL}, {RN_SET(RN_BOOL), RN_OPTIONAL},
                 {RN_ANY_VALUE, RN_OPTIONAL | RN_VARIADIC}),
    .max_outputs = RN_ANY_COUNT,
    .attrs = loop_attrs,
    .infer = loop_infer,
    .run = loop_run,
};
