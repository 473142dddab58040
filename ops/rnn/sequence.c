/* Carries the state of a recurrent layer through time, for a group of sequences at once. */
#include "ops/rnn/sequence.h"

#include "ops/linalg/fused.h"
#include "ops/rnn/cell.h"
#include "ops/rnn/products.h"

#include <string.h>

enum {
    LARGEST_GROUP = 48,

    /* A smaller group is bound by reading the weights, so splitting it would gain nothing. */
    SMALLEST_SHARE = 4,

    /* Multiply-adds that are worth waking a thread for. */
    WORK_PER_THREAD = 1 << 16,
};

/* In bytes. */
typedef struct {
    size_t step;
    size_t direction;
    size_t sequence;
} strides;

typedef struct {
    size_t steps;
    size_t batch;
    size_t hidden_size;
    size_t row_size; /* of a state, in bytes */
    strides input;
    strides output;
    strides state;
    rn_cell_functions functions[2];
    rn_recurrent_weights weights; /* without data */

    /* A task takes a group of sequences in one direction. Threads share either tasks or products.
     */
    size_t group_size;
    size_t group_count;
    bool shares_tasks;
    bool shares_products;

    /* Scratch: weights that were not prepared, then for each thread the arrays of a `group`. */
    size_t packed_offset;
    size_t thread_offset;
    size_t thread_size;
    size_t state_stride;
    size_t gates_stride;
    size_t block_steps; /* that one product with the input covers */
} layer_plan;

static void plan_strides(const rn_plan *ctx, layer_plan *plan)
{
    const rn_recurrent_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[RN_RECURRENT_INPUT];
    size_t directions = (size_t)rn_direction_count(params);
    size_t frame = (size_t)input->shape[2] * rn_dtype_size(input->dtype);
    size_t row = plan->row_size;

    if (params->layout) {
        plan->input = (strides){frame, 0, plan->steps * frame};
        plan->output = (strides){directions * row, row, plan->steps * directions * row};
        plan->state = (strides){0, row, directions * row};
    } else {
        plan->input = (strides){plan->batch * frame, 0, frame};
        plan->output = (strides){directions * plan->batch * row, plan->batch * row, row};
        plan->state = (strides){0, plan->batch * row, row};
    }
}

static void plan_tasks(rn_plan *ctx, layer_plan *plan)
{
    const rn_cell *cell = ctx->op->data;
    size_t directions = (size_t)rn_direction_count(ctx->params);
    bool is_large = ctx->flops >= 4.0 * WORK_PER_THREAD;
    size_t threads = is_large ? (size_t)rn_pool_size(ctx->machine->pool) : 1;

    size_t shares = RN_MIN(rn_size_pieces(threads, directions), plan->batch / SMALLEST_SHARE);
    size_t groups = rn_size_round_up(rn_size_pieces(plan->batch, LARGEST_GROUP), RN_MAX(shares, 1));
    plan->group_size = rn_size_pieces(plan->batch, groups);
    plan->group_count = rn_size_pieces(plan->batch, plan->group_size);
    plan->shares_tasks = threads > 1 && plan->group_count * directions > 1;
    plan->shares_products = threads > 1 && !plan->shares_tasks;

    plan->block_steps = RN_MIN(RN_GEMM_BLOCK_ROWS / plan->group_size, plan->steps);
    plan->state_stride = rn_size_round_up(plan->row_size, RN_ALIGNMENT);
    plan->gates_stride = (size_t)cell->gate_count * plan->state_stride;
    plan->thread_size =
        plan->group_size * (2 * plan->state_stride + (1 + plan->block_steps) * plan->gates_stride);
    plan->thread_offset =
        rn_plan_scratch(ctx, rn_size_mul(plan->thread_size, plan->shares_tasks ? threads : 1));
}

rn_status rn_recurrent_plan(rn_plan *ctx)
{
    const rn_recurrent_params *params = ctx->params;
    const rn_tensor *input = ctx->inputs[RN_RECURRENT_INPUT];
    const rn_tensor *from_input = ctx->inputs[RN_RECURRENT_INPUT_WEIGHTS];
    const rn_tensor *from_state = ctx->inputs[RN_RECURRENT_STATE_WEIGHTS];
    layer_plan *plan = RN_PLAN_NEW(ctx, layer_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }

    plan->steps = (size_t)input->shape[params->layout ? 1 : 0];
    plan->batch = (size_t)input->shape[params->layout ? 0 : 1];
    plan->hidden_size = (size_t)from_state->shape[2];
    plan->row_size = plan->hidden_size * rn_dtype_size(input->dtype);
    size_t weights = rn_tensor_extent(from_input, 0, 3) + rn_tensor_extent(from_state, 0, 3);
    ctx->flops = 2.0 * (double)rn_tensor_extent(input, 0, 2) * (double)weights;

    if (ctx->prepared == NULL) {
        size_t size =
            rn_recurrent_describe(ctx->op->data, params, ctx->machine->kernels,
                                  (size_t)input->shape[2], plan->hidden_size, &plan->weights);
        plan->packed_offset = rn_plan_scratch(ctx, input->dtype == RN_F32 ? size : 0);
    }

    plan_strides(ctx, plan);
    plan_tasks(ctx, plan);
    ctx->plan = plan;
    return rn_cell_parse_functions(ctx->op->data, params, plan->functions);
}

/* One task. */
typedef struct {
    const rn_run *ctx;
    const layer_plan *plan;
    size_t direction;
    size_t first;
    size_t count;

    const rn_recurrent_matrix *matrices;
    const void *bias;
    const int64_t *lengths; /* may be NULL */
    rn_plain_cell cell;
    bool is_usual;

    char *states[2];
    char *from_state;
    char *from_input;
} group;

static bool reaches(const group *task, size_t sequence, size_t step)
{
    return task->lengths == NULL || step < (size_t)task->lengths[task->first + sequence];
}

static size_t offset_of(const group *task, const strides *in, size_t sequence, size_t step)
{
    return step * in->step + task->direction * in->direction +
           (task->first + sequence) * in->sequence;
}

static void multiply(const group *task, rn_recurrent_product product, const rn_recurrent_rows *rows)
{
    const rn_machine *machine = task->ctx->machine;
    rn_recurrent_multiply(machine->kernels, task->plan->shares_products ? machine->pool : NULL,
                          &task->matrices[product], task->bias, rows);
}

/* A product with the state, and the gates that follow it. */
static void advance(const group *task, rn_gates_kind kind, size_t step, const char *from_input)
{
    const layer_plan *plan = task->plan;
    bool is_reset = kind == RN_GATES_GRU_UPDATE;
    rn_recurrent_rows rows = {
        .steps = 1,
        .sequences = task->count,
        .input = task->states[is_reset ? 1 : 0],
        .sequence_stride = plan->state_stride,
        .output = task->from_state,
        .output_stride = plan->gates_stride,
    };
    multiply(task, is_reset ? RN_FROM_RESET_STATE : RN_FROM_STATE, &rows);

    for (size_t i = 0; i < task->count; i++) {
        if (!reaches(task, i, step)) {
            continue;
        }

        rn_gates gates = {
            .size = plan->hidden_size,
            .from_input = from_input + i * plan->gates_stride,
            .from_state = task->from_state + i * plan->gates_stride,
            .hidden = task->states[0] + i * plan->state_stride,
            .cell = task->states[1] + i * plan->state_stride,
        };
        if (task->is_usual) {
            task->ctx->machine->kernels->gates->apply[kind](&gates);
        } else {
            rn_plain_cell_apply(&task->cell, kind, &gates);
        }
    }
}

static void take_step(const group *task, size_t step, const char *from_input)
{
    const layer_plan *plan = task->plan;
    const rn_cell *cell = task->ctx->op->data;

    if (cell->kind != RN_CELL_GRU) {
        advance(task, cell->kind == RN_CELL_LSTM ? RN_GATES_LSTM : RN_GATES_RNN, step, from_input);
    } else if (task->cell.params->linear_before_reset) {
        advance(task, RN_GATES_GRU, step, from_input);
    } else {
        advance(task, RN_GATES_GRU_RESET, step, from_input);
        advance(task, RN_GATES_GRU_UPDATE, step, from_input);
    }

    const rn_tensor *output = task->ctx->outputs[RN_RECURRENT_OUTPUT];
    for (size_t i = 0; output != NULL && i < task->count; i++) {
        char *row = (char *)output->data + offset_of(task, &plan->output, i, step);
        if (reaches(task, i, step)) {
            memcpy(row, task->states[0] + i * plan->state_stride, plan->row_size);
        } else {
            memset(row, 0, plan->row_size);
        }
    }
}

/* In reverse, a short sequence keeps its initial state until the steps come within its length. */
static void take_steps(const group *task)
{
    const layer_plan *plan = task->plan;
    const char *input = task->ctx->inputs[RN_RECURRENT_INPUT]->data;
    bool is_reverse = task->direction == 1 || task->cell.params->direction == RN_DIRECTION_REVERSE;

    for (size_t done = 0; done < plan->steps; done += plan->block_steps) {
        size_t count = RN_MIN(plan->block_steps, plan->steps - done);
        size_t first = is_reverse ? plan->steps - done - count : done;
        rn_recurrent_rows rows = {
            .steps = count,
            .sequences = task->count,
            .input = input + offset_of(task, &plan->input, 0, first),
            .step_stride = plan->input.step,
            .sequence_stride = plan->input.sequence,
            .output = task->from_input,
            .output_stride = plan->gates_stride,
        };
        multiply(task, RN_FROM_INPUT, &rows);

        for (size_t i = 0; i < count; i++) {
            size_t step = is_reverse ? count - 1 - i : i;
            take_step(task, first + step, rows.output + step * task->count * plan->gates_stride);
        }
    }
}

/* ONNX does not say what state a length of 0 ends in. Files expect ONNX Runtime's zeros. */
static void load_states(const group *task)
{
    const layer_plan *plan = task->plan;

    for (int state = 0; state < 2; state++) {
        const char *initial = rn_optional_data(task->ctx, RN_RECURRENT_INITIAL_HIDDEN + state);
        memset(task->states[state], 0, task->count * plan->state_stride);

        for (size_t i = 0; initial != NULL && i < task->count; i++) {
            if (reaches(task, i, 0)) {
                memcpy(task->states[state] + i * plan->state_stride,
                       initial + offset_of(task, &plan->state, i, 0), plan->row_size);
            }
        }
    }
}

static void store_states(const group *task)
{
    const layer_plan *plan = task->plan;

    for (int index = RN_RECURRENT_FINAL_HIDDEN; index < task->ctx->output_count; index++) {
        const rn_tensor *output = task->ctx->outputs[index];
        const char *state = task->states[index - RN_RECURRENT_FINAL_HIDDEN];

        for (size_t i = 0; output != NULL && i < task->count; i++) {
            memcpy((char *)output->data + offset_of(task, &plan->state, i, 0),
                   state + i * plan->state_stride, plan->row_size);
        }
    }
}

typedef struct {
    const rn_run *ctx;
    const rn_recurrent_weights *weights;
} layer;

static void run_group(void *context, size_t index, int thread)
{
    const layer *job = context;
    const rn_run *ctx = job->ctx;
    const layer_plan *plan = ctx->plan;
    size_t direction = index / plan->group_count;
    size_t first = index % plan->group_count * plan->group_size;
    const char *peepholes = rn_optional_data(ctx, RN_RECURRENT_PEEPHOLES);

    group task = {
        .ctx = ctx,
        .plan = plan,
        .direction = direction,
        .first = first,
        .count = RN_MIN(plan->group_size, plan->batch - first),
        .matrices = job->weights->at[direction],
        .bias = rn_optional_data(ctx, RN_RECURRENT_BIAS),
        .lengths = rn_optional_data(ctx, RN_RECURRENT_LENGTHS),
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

    load_states(&task);
    take_steps(&task);
    store_states(&task);
}

rn_status rn_recurrent_run(const rn_run *ctx)
{
    const layer_plan *plan = ctx->plan;
    const int64_t *lengths = rn_optional_data(ctx, RN_RECURRENT_LENGTHS);
    for (size_t i = 0; lengths != NULL && i < plan->batch; i++) {
        if (lengths[i] < 0 || (size_t)lengths[i] > plan->steps) {
            return RN_FAIL(RN_BAD_INPUT,
                           "sequence %zu has the length %" PRId64 ", but the input has %zu steps",
                           i, lengths[i], plan->steps);
        }
    }

    layer job = {ctx, ctx->prepared};
    rn_recurrent_weights weights;
    if (ctx->prepared == NULL) {
        const void *sources[] = {ctx->inputs[RN_RECURRENT_INPUT_WEIGHTS]->data,
                                 ctx->inputs[RN_RECURRENT_STATE_WEIGHTS]->data};
        weights = plan->weights;
        rn_recurrent_bind(&weights, ctx->machine, ctx->inputs[RN_RECURRENT_INPUT]->dtype, sources,
                          ctx->scratch + plan->packed_offset);
        job.weights = &weights;
    }

    size_t tasks = plan->group_count * (size_t)rn_direction_count(ctx->params);
    rn_pool_run(plan->shares_tasks ? ctx->machine->pool : NULL, tasks, run_group, &job);
    return RN_OK;
}
