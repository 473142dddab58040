/* Loop: runs a body until a count or a condition ends it. What it carries may change its shape. */
#include "ops/control/body.h"
#include "ops/control/widen.h"
#include "ops/operators.h"
#include "runtime/graph/graph.h"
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
    tensor.rank = RN_MIN(node->bodies[0]->inputs[index]->declared_rank, RN_MAX_RANK);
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

/* What the loop has of one of the body's results. */
typedef struct {
    rn_tensor tensor; /* the latest, for a state; otherwise the first */

    /* A state goes to each in turn, as a result may lie in any of the turn's inputs. */
    rn_buffer buffers[2];
} kept_result;

typedef struct {
    const rn_run *ctx;
    int state_count;
    int result_count;
    kept_result *kept;
    const rn_tensor **body_inputs;
    int64_t turn;
} loop;

/* Makes room for `size` bytes after the first `used`. Doubling keeps the total linear. */
static rn_status grow(const rn_run *ctx, rn_buffer *buffer, size_t used, size_t size)
{
    size_t needed = rn_size_add(used, size);
    if (buffer->data != NULL && needed <= buffer->capacity) {
        return RN_OK;
    }

    size_t capacity = RN_MAX(needed, rn_size_mul(buffer->capacity, 2));
    void *data = rn_arena_allocate_bulk(ctx->host->work, capacity);
    if (data == NULL) {
        return RN_FAIL_MEMORY();
    }
    if (buffer->data != NULL) {
        memcpy(data, buffer->data, used);
    }
    *buffer = (rn_buffer){data, capacity};
    return RN_OK;
}

static rn_status keep_state(const loop *state, kept_result *kept, const rn_tensor *result)
{
    rn_buffer *buffer = &kept->buffers[state->turn % 2];
    size_t size = rn_tensor_bytes(result);
    RN_TRY(grow(state->ctx, buffer, 0, size));

    kept->tensor = *result;
    kept->tensor.data = memcpy(buffer->data, result->data, size);
    return RN_OK;
}

static rn_status stack_result(const loop *state, int index, const rn_tensor *result)
{
    kept_result *kept = &state->kept[index];
    if (state->turn == 0) {
        kept->tensor = *result;
    }
    RN_TRY(rn_check_same_form(index, &kept->tensor, result));

    size_t size = rn_tensor_bytes(result);
    size_t used = size * (size_t)state->turn;
    RN_TRY(grow(state->ctx, &kept->buffers[0], used, size));
    memcpy((char *)kept->buffers[0].data + used, result->data, size);
    return RN_OK;
}

static rn_status take_turn(const loop *state, bool *goes_on)
{
    const rn_tensor *const *results = NULL;
    RN_TRY(rn_run_body(state->ctx, 0, state->body_inputs, &results));

    const rn_tensor *condition = results[NEXT_CONDITION];
    if (condition->dtype != RN_BOOL || rn_tensor_count(condition) != 1) {
        return RN_FAIL(RN_BAD_INPUT, "the body's first output must be one bool");
    }
    *goes_on = *(const bool *)condition->data;

    for (int i = 0; i < state->result_count; i++) {
        const rn_tensor *result = results[FIRST_RESULT + i];
        RN_TRY(i < state->state_count ? keep_state(state, &state->kept[i], result)
                                      : stack_result(state, i, result));
    }
    return RN_OK;
}

static rn_status deliver_stack(const loop *state, int index)
{
    const kept_result *kept = &state->kept[index];
    rn_tensor stack;

    if (state->turn == 0) {
        RN_TRY(rn_run_expected_output(state->ctx, index, &stack));
        return rn_run_allocate_output(state->ctx, index, stack.dtype, stack.shape, stack.rank);
    }

    int64_t shape[RN_MAX_RANK + 1] = {state->turn};
    memcpy(shape + 1, kept->tensor.shape, sizeof kept->tensor.shape);
    RN_TRY(rn_tensor_describe(&stack, kept->tensor.dtype, shape, kept->tensor.rank + 1));
    stack.data = kept->buffers[0].data;
    return rn_run_copy_to_output(state->ctx, index, &stack);
}

static rn_status take_turns(loop *state)
{
    const rn_tensor *const *inputs = state->ctx->inputs;
    rn_tensor turn = control_input(state->ctx->node, TRIP_COUNT, RN_I64, &state->turn);
    rn_tensor condition = control_input(state->ctx->node, CONDITION, RN_BOOL, &holds);

    state->body_inputs[TRIP_COUNT] = &turn;
    state->body_inputs[CONDITION] = &condition;
    for (int i = 0; i < state->state_count; i++) {
        state->kept[i].tensor = *inputs[FIRST_STATE + i];
        state->body_inputs[FIRST_STATE + i] = &state->kept[i].tensor;
    }

    int64_t limit = inputs[TRIP_COUNT] != NULL ? rn_tensor_int(inputs[TRIP_COUNT], 0) : INT64_MAX;
    bool goes_on = inputs[CONDITION] == NULL || rn_tensor_int(inputs[CONDITION], 0) != 0;
    for (; goes_on && state->turn < limit; state->turn++) {
        rn_status status = take_turn(state, &goes_on);
        if (status != RN_OK) {
            return RN_FAIL_WITHIN(status, "turn %" PRId64, state->turn);
        }
    }
    return RN_OK;
}

static rn_status loop_run(const rn_run *ctx)
{
    loop state = {.ctx = ctx, .state_count = ctx->input_count - FIRST_STATE};
    state.result_count = RN_MAX(state.state_count, ctx->output_count);
    state.kept = RN_ARENA_NEW(ctx->host->work, kept_result, (size_t)state.result_count);
    state.body_inputs = RN_ARENA_NEW(ctx->host->work, const rn_tensor *, (size_t)ctx->input_count);
    if (state.kept == NULL || state.body_inputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    RN_TRY(take_turns(&state));
    for (int i = 0; i < ctx->output_count; i++) {
        RN_TRY(i < state.state_count ? rn_run_copy_to_output(ctx, i, &state.kept[i].tensor)
                                     : deliver_stack(&state, i));
    }
    return RN_OK;
}

const rn_op rn_op_loop = {
    .name = "Loop",
    .flags = RN_OP_ANY_RANK,
    RN_OP_INPUTS({RN_SET(RN_I64), RN_OPTIONAL}, {RN_SET(RN_BOOL), RN_OPTIONAL},
                 {RN_ANY_VALUE, RN_OPTIONAL | RN_VARIADIC}),
    .max_outputs = RN_ANY_COUNT,
    .attrs = loop_attrs,
    .infer = loop_infer,
    .run = loop_run,
};
