/* Carries the state of a recurrent layer through time, for a group of sequences at once. */
#include "ops/rnn/sequence.h"

#include "ops/linalg/fused.h"
#include "ops/rnn/cell.h"
#include "ops/rnn/products.h"
#include "ops/rnn/quantized.h"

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

    /*
     * A task takes a group of sequences in one direction. Threads share either tasks or products.
     */
    size_t group_size;
    size_t group_count;
    bool shares_tasks;
    bool shares_products;

    /* Scratch: weights that were not prepared, then for each thread the arrays of a `group`. */
    size_t packed_offset;
    size_t thread_offset;
    size_t thread_size;
    size_t integer_offset; /* within a thread's */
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

    /* The states of a group are quantized together, so threads must have no say in the groups. */
    shares = cell->is_quantized ? 1 : RN_MAX(shares, 1);
    size_t groups = rn_size_round_up(rn_size_pieces(plan->batch, LARGEST_GROUP), shares);
    plan->group_size = rn_size_pieces(plan->batch, groups);
    plan->group_count = rn_size_pieces(plan->batch, plan->group_size);
    plan->shares_tasks = threads > 1 && plan->group_count * directions > 1;
    plan->shares_products = threads > 1 && !plan->shares_tasks;

    plan->block_steps = RN_MIN(RN_GEMM_BLOCK_ROWS / plan->group_size, plan->steps);
    plan->state_stride = rn_size_round_up(plan->row_size, RN_ALIGNMENT);
    plan->gates_stride = (size_t)cell->gate_count * plan->state_stride;

    /* Groups get smaller where the batch calls for one more, but the scratch must not. */
    size_t sequences = RN_MIN(plan->batch, LARGEST_GROUP);
    size_t rows = RN_MIN(sequences * plan->steps, RN_GEMM_BLOCK_ROWS);
    plan->thread_size =
        sequences * 2 * plan->state_stride + (sequences + rows) * plan->gates_stride;

    /* Integer products write their rows without gaps. */
    if (cell->is_quantized) {
        plan->gates_stride = (size_t)cell->gate_count * plan->row_size;
        plan->integer_offset = plan->thread_size;
        plan->thread_size += rn_quantized_scratch_size(ctx, RN_MAX(rows, sequences));
    }
    plan->thread_offset = rn_plan_scratch(ctx, rn_size_mul(plan->thread_size, threads));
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
    plan->hidden_size = (size_t)ctx->outputs[RN_RECURRENT_OUTPUT]->shape[3];
    plan->row_size = plan->hidden_size * rn_dtype_size(input->dtype);
    size_t weights = rn_tensor_extent(from_input, 0, 3) + rn_tensor_extent(from_state, 0, 3);
    ctx->flops = 2.0 * (double)rn_tensor_extent(input, 0, 2) * (double)weights;

    if (ctx->prepared == NULL && ((const rn_cell *)ctx->op->data)->is_quantized) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "the weights, their scales and zero points must be constants");
    }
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
    rn_interval input_range; /* for a quantized layer */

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

/* The tasks that take their steps together: one, or one for each stream of a group. */
typedef struct {
    const group *tasks;
    size_t count;
} convoy;

static void multiply(convoy all, rn_recurrent_product product, const rn_recurrent_rows *rows,
                     size_t step)
{
    const group *task = all.tasks;
    const rn_machine *machine = task->ctx->machine;
    const rn_recurrent_matrix *matrix = &task->matrices[product];
    rn_pool *pool = task->plan->shares_products ? machine->pool : NULL;

    if (matrix->integers != NULL) {
        rn_quantized_multiply(pool, matrix, task->bias, rows,
                              product == RN_FROM_INPUT ? &task->input_range : NULL,
                              task->states[0] + task->plan->integer_offset);
    } else {
        rn_recurrent_multiply(machine->kernels, pool, matrix, task->bias, rows, all.count, step);
    }
}

/* `first` is the step at which the products with the input that the task holds begin. */
static void apply_gates(const group *task, rn_gates_kind kind, size_t first, size_t step)
{
    const layer_plan *plan = task->plan;
    const char *from_input = task->from_input + (step - first) * task->count * plan->gates_stride;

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

/* A product with the state, and the gates that follow it. */
static void advance(convoy all, rn_gates_kind kind, size_t first, size_t step)
{
    bool is_reset = kind == RN_GATES_GRU_UPDATE;

    rn_recurrent_rows rows[RN_MAX_GROUP];
    rows[0] = (rn_recurrent_rows){0}; /* GCC cannot tell that a convoy is never empty. */
    for (size_t i = 0; i < all.count; i++) {
        const group *task = &all.tasks[i];
        rows[i] = (rn_recurrent_rows){
            .steps = step < task->plan->steps,
            .sequences = task->count,
            .input = task->states[is_reset ? 1 : 0],
            .sequence_stride = task->plan->state_stride,
            .output = task->from_state,
            .output_stride = task->plan->gates_stride,
        };
    }
    multiply(all, is_reset ? RN_FROM_RESET_STATE : RN_FROM_STATE, rows, step);

    for (size_t i = 0; i < all.count; i++) {
        if (step < all.tasks[i].plan->steps) {
            apply_gates(&all.tasks[i], kind, first, step);
        }
    }
}

static void write_output(const group *task, size_t step)
{
    const layer_plan *plan = task->plan;
    const rn_tensor *output = task->ctx->outputs[RN_RECURRENT_OUTPUT];

    for (size_t i = 0; output != NULL && step < plan->steps && i < task->count; i++) {
        char *row = (char *)output->data + offset_of(task, &plan->output, i, step);
        if (reaches(task, i, step)) {
            memcpy(row, task->states[0] + i * plan->state_stride, plan->row_size);
        } else {
            memset(row, 0, plan->row_size);
        }
    }
}

static void take_step(convoy all, size_t first, size_t step)
{
    const rn_cell *cell = all.tasks->ctx->op->data;

    if (cell->kind != RN_CELL_GRU) {
        advance(all, cell->kind == RN_CELL_LSTM ? RN_GATES_LSTM : RN_GATES_RNN, first, step);
    } else if (all.tasks->cell.params->linear_before_reset) {
        advance(all, RN_GATES_GRU, first, step);
    } else {
        advance(all, RN_GATES_GRU_RESET, first, step);
        advance(all, RN_GATES_GRU_UPDATE, first, step);
    }

    for (size_t i = 0; i < all.count; i++) {
        write_output(&all.tasks[i], step);
    }
}

static void multiply_inputs(convoy all, size_t first, size_t count)
{
    rn_recurrent_rows rows[RN_MAX_GROUP];

    for (size_t i = 0; i < all.count; i++) {
        const group *task = &all.tasks[i];
        const layer_plan *plan = task->plan;
        const char *input = task->ctx->inputs[RN_RECURRENT_INPUT]->data;
        size_t start = RN_MIN(first, plan->steps);

        rows[i] = (rn_recurrent_rows){
            .steps = RN_MIN(count, plan->steps - start),
            .sequences = task->count,
            .input = input + offset_of(task, &plan->input, 0, start),
            .step_stride = plan->input.step,
            .sequence_stride = plan->input.sequence,
            .output = task->from_input,
            .output_stride = plan->gates_stride,
        };
    }
    multiply(all, RN_FROM_INPUT, rows, first);
}

/* In reverse, a short sequence keeps its initial state until the steps come within its length. */
static void take_steps(convoy all)
{
    const group *task = all.tasks;
    bool is_reverse = task->direction == 1 || task->cell.params->direction == RN_DIRECTION_REVERSE;

    const layer_plan *longest = task->plan;
    for (size_t i = 1; i < all.count; i++) {
        longest = all.tasks[i].plan->steps > longest->steps ? all.tasks[i].plan : longest;
    }

    for (size_t done = 0; done < longest->steps; done += longest->block_steps) {
        size_t count = RN_MIN(longest->block_steps, longest->steps - done);
        size_t first = is_reverse ? longest->steps - done - count : done;

        multiply_inputs(all, first, count);
        for (size_t i = 0; i < count; i++) {
            take_step(all, first, first + (is_reverse ? count - 1 - i : i));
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
    rn_interval input_range;
} layer;

static group make_task(const layer *job, size_t index, int thread)
{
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

static void run_convoy(convoy all)
{
    for (size_t i = 0; i < all.count; i++) {
        load_states(&all.tasks[i]);
    }
    take_steps(all);
    for (size_t i = 0; i < all.count; i++) {
        store_states(&all.tasks[i]);
    }
}

static void run_task(void *context, size_t index, int thread)
{
    group task = make_task(context, index, thread);
    run_convoy((convoy){&task, 1});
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

    layer job = {ctx, .weights = ctx->prepared};
    if (((const rn_cell *)ctx->op->data)->is_quantized) {
        const rn_tensor *input = ctx->inputs[RN_RECURRENT_INPUT];
        ctx->machine->kernels->levels->measure(input->data, rn_tensor_count(input),
                                               &job.input_range);
    }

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
    rn_pool_run(plan->shares_tasks ? ctx->machine->pool : NULL, tasks, run_task, &job);
    return RN_OK;
}

rn_status rn_recurrent_run_group(const rn_run *const *calls, size_t count)
{
    const rn_recurrent_params *params = calls[0]->params;
    group tasks[RN_MAX_GROUP];
    convoy all = {tasks, 0};

    for (size_t i = 0; i < count; i++) {
        const rn_run *call = calls[i];
        const layer_plan *plan = call->plan;

        /* Where time is the batch, calls differ in more than their number of steps. */
        if (params->direction == RN_DIRECTION_FORWARD && plan->group_count == 1 &&
            plan->batch == ((const layer_plan *)calls[0]->plan)->batch &&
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
