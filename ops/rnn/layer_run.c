/* Cuts a run of a recurrent layer into tasks, and brings their states in and out. */
#include "ops/rnn/layer_run.h"

#include "ops/rnn/quantized.h"
#include "ops/rnn/steps.h"
#include "ops/shared/running.h"
#include "runtime/os/float_mode.h"

#include <string.h>

/* ONNX does not say what state a length of 0 ends in. Files expect ONNX Runtime's zeros. */
static void load_states(const rn_layer_task *task)
{
    const rn_layer_plan *plan = task->plan;

    for (int state = 0; state < 2; state++) {
        const char *initial = rn_optional_data(task->ctx, RN_RECURRENT_INITIAL_HIDDEN + state);
        memset(task->states[state], 0, task->count * plan->state_stride);

        for (size_t i = 0; initial != NULL && i < task->count; i++) {
            if (rn_task_reaches(task, i, 0)) {
                memcpy(task->states[state] + i * plan->state_stride,
                       initial + rn_task_offset(task, &plan->state, i, 0), plan->row_size);
            }
        }
    }
}

static void store_states(const rn_layer_task *task)
{
    const rn_layer_plan *plan = task->plan;

    for (int index = RN_RECURRENT_FINAL_HIDDEN; index < task->ctx->output_count; index++) {
        const rn_tensor *output = task->ctx->outputs[index];
        const char *state = task->states[index - RN_RECURRENT_FINAL_HIDDEN];

        for (size_t i = 0; output != NULL && i < task->count; i++) {
            memcpy((char *)output->data + rn_task_offset(task, &plan->state, i, 0),
                   state + i * plan->state_stride, plan->row_size);
        }
    }
}

typedef struct {
    const rn_run *ctx;
    const rn_recurrent_weights *weights;
    rn_interval input_range;
} layer;

static rn_layer_task make_task(const layer *job, size_t index, int thread)
{
    const rn_run *ctx = job->ctx;
    const rn_layer_plan *plan = ctx->plan;
    size_t direction = index / plan->group_count;
    size_t first = index % plan->group_count * plan->group_size;
    const char *peepholes = rn_optional_data(ctx, RN_RECURRENT_PEEPHOLES);

    rn_layer_task task = {
        .ctx = ctx,
        .plan = plan,
        .workers = plan->shares_products ? ctx->machine->workers : NULL,
        .direction = direction,
        .first = first,
        .count = RN_MIN(plan->group_size, plan->batch - first),
        .matrices = job->weights->at[direction],
        .bias = rn_optional_data(ctx, RN_RECURRENT_BIAS),
        .lengths = ctx->inputs[RN_RECURRENT_LENGTHS],
        .input_range = job->input_range,
        .cell.params = ctx->params,
        .cell.functions = &plan->functions[direction],
        .cell.is_double = ctx->inputs[RN_RECURRENT_INPUT]->dtype == RN_F64,
        .cell.peepholes = peepholes != NULL ? peepholes + direction * 3 * plan->row_size : NULL,
    };
    task.is_usual = rn_plain_cell_is_usual(&task.cell);
    task.states[0] = ctx->scratch + plan->thread_offset + (size_t)thread * plan->thread_size;
    task.states[1] = task.states[0] + task.count * plan->state_stride;
    task.from_state = task.states[1] + task.count * plan->state_stride;
    task.from_input = task.from_state + task.count * plan->gates_stride;
    return task;
}

static void run_convoy(rn_convoy all)
{
    for (size_t i = 0; i < all.count; i++) {
        load_states(&all.tasks[i]);
    }

    /* A state that dies away in silence would stay among the denormals, which are slow. */
    rn_float_mode outer_mode = rn_float_mode_enter(RN_FLOAT_FLUSHING);
    rn_convoy_take_steps(all);
    rn_float_mode_leave(outer_mode);

    for (size_t i = 0; i < all.count; i++) {
        store_states(&all.tasks[i]);
    }
}

static void run_task(void *context, size_t index, int thread)
{
    rn_layer_task task = make_task(context, index, thread);
    run_convoy((rn_convoy){&task, 1});
}

static rn_status check_lengths(const rn_layer_plan *plan, const rn_tensor *lengths)
{
    for (size_t i = 0; lengths != NULL && i < plan->batch; i++) {
        int64_t length = rn_tensor_int(lengths, i);
        if (rn_size_of(length) > plan->steps) {
            return RN_FAIL(RN_BAD_INPUT,
                           "sequence %zu has the length %" PRId64 ", but the input has %zu steps",
                           i, length, plan->steps);
        }
    }
    return RN_OK;
}

/* Packs weights that were not prepared, in the scratch. */
static void bind_weights(const rn_run *ctx, rn_recurrent_weights *weights)
{
    const rn_layer_plan *plan = ctx->plan;
    char *memory = ctx->scratch + plan->packed_offset;
    *weights = plan->weights;

    if (rn_cell_is_quantized(ctx->op->data)) {
        rn_quantized_bind(weights, ctx->machine, ctx->inputs, memory);
        return;
    }

    const void *sources[] = {ctx->inputs[RN_RECURRENT_INPUT_WEIGHTS]->data,
                             ctx->inputs[RN_RECURRENT_STATE_WEIGHTS]->data};
    rn_recurrent_bind(weights, ctx->machine, ctx->inputs[RN_RECURRENT_INPUT]->dtype, sources,
                      memory);
}

rn_status rn_recurrent_run(const rn_run *ctx)
{
    const rn_layer_plan *plan = ctx->plan;
    RN_TRY(check_lengths(plan, ctx->inputs[RN_RECURRENT_LENGTHS]));

    layer job = {ctx, .weights = ctx->prepared};
    if (rn_cell_is_quantized(ctx->op->data)) {
        const rn_tensor *input = ctx->inputs[RN_RECURRENT_INPUT];
        ctx->machine->kernels->quantization->measure(input->data, rn_tensor_count(input),
                                                     &job.input_range);
    }

    rn_recurrent_weights weights;
    if (ctx->prepared == NULL) {
        bind_weights(ctx, &weights);
        job.weights = &weights;
    }

    size_t tasks = plan->group_count * (size_t)rn_direction_count(ctx->params);
    rn_workers_run(plan->shares_tasks ? ctx->machine->workers : NULL, tasks, run_task, &job);
    return RN_OK;
}

rn_status rn_recurrent_run_group(const rn_run *const *calls, size_t count)
{
    const rn_recurrent_params *params = calls[0]->params;
    rn_layer_task tasks[RN_MAX_GROUP];
    rn_convoy all = {tasks, 0};

    for (size_t i = 0; i < count; i++) {
        const rn_run *call = calls[i];
        const rn_layer_plan *plan = call->plan;

        /* Where time is the batch, calls differ in more than their number of steps. */
        if (params->direction == RN_DIRECTION_FORWARD && plan->group_count == 1 &&
            plan->batch == ((const rn_layer_plan *)calls[0]->plan)->batch &&
            call->inputs[RN_RECURRENT_LENGTHS] == NULL) {
            tasks[all.count++] = make_task(&(layer){call, .weights = call->prepared}, 0, 0);
        } else {
            RN_TRY(rn_recurrent_run(call));
        }
    }

    if (all.count > 0) {
        run_convoy(all);
    }
    return RN_OK;
}
