/* Takes a recurrent layer's steps, a block of inputs at a time. */
#include "ops/rnn/steps.h"

#include "ops/kernels/summation.h"
#include "ops/rnn/quantized.h"
#include "ops/shared/running.h"

#include <string.h>

/* The steps whose inputs a thread multiplies at a time, when it looks ahead. */
enum {
    PIECE_STEPS = 24
};

static void multiply(rn_convoy all, rn_recurrent_product product, const rn_recurrent_rows *rows,
                     size_t step)
{
    const rn_layer_task *task = all.tasks;
    const rn_machine *machine = task->ctx->machine;
    const rn_recurrent_matrix *matrix = &task->matrices[product];

    if (rn_cell_is_quantized(task->ctx->op->data)) {
        rn_quantized_multiply(task->workers, matrix, task->bias, rows,
                              product == RN_FROM_INPUT ? &task->input_range : NULL,
                              task->states[0] + task->plan->integer_offset);
    } else {
        rn_recurrent_multiply(machine->kernels, task->workers, matrix, task->bias, rows, all.count,
                              step);
    }
}

/* `first` is the step at which the products with the input that the task holds begin. */
static void apply_gates(const rn_layer_task *task, rn_gates_kind kind, size_t first, size_t step)
{
    const rn_layer_plan *plan = task->plan;
    const char *from_input = task->from_input + (step - first) * task->count * plan->gates_stride;

    for (size_t i = 0; i < task->count; i++) {
        if (!rn_task_reaches(task, i, step)) {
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
static void advance(rn_convoy all, rn_gates_kind kind, size_t first, size_t step)
{
    bool is_reset = kind == RN_GATES_GRU_UPDATE;

    rn_recurrent_rows rows[RN_MAX_GROUP];
    rows[0] = (rn_recurrent_rows){0}; /* GCC cannot tell that a convoy is never empty. */
    for (size_t i = 0; i < all.count; i++) {
        const rn_layer_task *task = &all.tasks[i];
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

static void write_output(const rn_layer_task *task, size_t step)
{
    const rn_layer_plan *plan = task->plan;
    const rn_tensor *output = task->ctx->outputs[RN_RECURRENT_OUTPUT];

    for (size_t i = 0; output != NULL && step < plan->steps && i < task->count; i++) {
        char *row = (char *)output->data + rn_task_offset(task, &plan->output, i, step);
        if (rn_task_reaches(task, i, step)) {
            memcpy(row, task->states[0] + i * plan->state_stride, plan->row_size);
        } else {
            memset(row, 0, plan->row_size);
        }
    }
}

/* The gates that follow a step's first product with the state. */
static rn_gates_kind first_gates(const rn_layer_task *task)
{
    const rn_cell *cell = task->ctx->op->data;
    if (cell->kind != RN_CELL_GRU) {
        return cell->kind == RN_CELL_LSTM ? RN_GATES_LSTM : RN_GATES_RNN;
    }
    return task->cell.params->linear_before_reset ? RN_GATES_GRU : RN_GATES_GRU_RESET;
}

static void take_step(rn_convoy all, size_t first, size_t step)
{
    rn_gates_kind kind = first_gates(all.tasks);
    advance(all, kind, first, step);
    if (kind == RN_GATES_GRU_RESET) {
        advance(all, RN_GATES_GRU_UPDATE, first, step);
    }

    for (size_t i = 0; i < all.count; i++) {
        write_output(&all.tasks[i], step);
    }
}

static void multiply_inputs(rn_convoy all, size_t first, size_t count)
{
    rn_recurrent_rows rows[RN_MAX_GROUP];

    for (size_t i = 0; i < all.count; i++) {
        const rn_layer_task *task = &all.tasks[i];
        const rn_layer_plan *plan = task->plan;
        const char *input = task->ctx->inputs[RN_RECURRENT_INPUT]->data;
        size_t start = RN_MIN(first, plan->steps);

        rows[i] = (rn_recurrent_rows){
            .steps = RN_MIN(count, plan->steps - start),
            .sequences = task->count,
            .input = input + rn_task_offset(task, &plan->input, 0, start),
            .step_stride = plan->input.step,
            .sequence_stride = plan->input.sequence,
            .output = task->from_input,
            .output_stride = plan->gates_stride,
        };
    }
    multiply(all, RN_FROM_INPUT, rows, first);
}

/* The steps that one product with the input covers. */
typedef struct {
    size_t first;
    size_t count;
    bool is_reverse;
} block;

/* In reverse, a short sequence keeps its initial state until the steps come within its length. */
static block block_after(const rn_layer_task *task, const rn_layer_plan *plan, size_t done)
{
    bool is_reverse = task->direction == 1 || task->cell.params->direction == RN_DIRECTION_REVERSE;
    size_t count = RN_MIN(plan->block_steps, plan->steps - done);
    return (block){is_reverse ? plan->steps - done - count : done, count, is_reverse};
}

/* Whether one kernel can take all of a block's steps. */
static bool is_one_usual_sequence(rn_convoy all)
{
    const rn_layer_task *task = all.tasks;
    return all.count == 1 && task->count == 1 && task->is_usual && task->lengths == NULL &&
           rn_workers_count(task->workers) == 1 && task->matrices[RN_FROM_STATE].integers == NULL &&
           first_gates(task) != RN_GATES_GRU_RESET && task->plan->hidden_size <= RN_SUM_BLOCK;
}

static void take_block_in_kernel(const rn_layer_task *task, block steps)
{
    const rn_layer_plan *plan = task->plan;
    const struct rn_gates_kernels *kernels = task->ctx->machine->kernels->gates;
    const rn_recurrent_matrix *matrix = &task->matrices[RN_FROM_STATE];
    char *output = task->ctx->outputs[RN_RECURRENT_OUTPUT]->data;

    size_t start = steps.is_reverse ? steps.count - 1 : 0;
    ptrdiff_t sign = steps.is_reverse ? -1 : 1;
    kernels->take_steps(&(rn_gate_steps){
        .count = steps.count,
        .apply = kernels->apply[first_gates(task)],
        .gates = {plan->hidden_size, task->from_input + start * plan->gates_stride,
                  task->from_state, task->states[0], task->states[1]},
        .weights = matrix->packed,
        .bias = task->bias != NULL ? (const float *)task->bias + matrix->bias_offset : NULL,
        .from_state = (float *)task->from_state,
        .output = (float *)(output + rn_task_offset(task, &plan->output, 0, steps.first + start)),
        .output_stride = sign * (ptrdiff_t)(plan->output.step / sizeof(float)),
        .input_stride = sign * (ptrdiff_t)(plan->gates_stride / sizeof(float)),
    });
}

static void take_block(rn_convoy all, block steps)
{
    if (is_one_usual_sequence(all)) {
        take_block_in_kernel(all.tasks, steps);
        return;
    }

    for (size_t i = 0; i < steps.count; i++) {
        take_step(all, steps.first, steps.first + (steps.is_reverse ? steps.count - 1 - i : i));
    }
}

static void take_steps(rn_convoy all)
{
    const rn_layer_plan *longest = all.tasks->plan;
    for (size_t i = 1; i < all.count; i++) {
        longest = all.tasks[i].plan->steps > longest->steps ? all.tasks[i].plan : longest;
    }

    for (size_t done = 0; done < longest->steps; done += longest->block_steps) {
        if (!rn_run_goes_on(all.tasks->ctx)) {
            return;
        }

        block steps = block_after(all.tasks, longest, done);
        multiply_inputs(all, steps.first, steps.count);
        take_block(all, steps);
    }
}

typedef struct {
    rn_layer_task task;
    block steps;
    block upcoming;
    char *from_upcoming_input;
} look_ahead;

/* Part 0 takes the steps of one block. Each of the others multiplies some inputs of the next. */
static void run_part(void *context, size_t part, int thread)
{
    (void)thread;
    const look_ahead *job = context;
    rn_layer_task task = job->task;
    task.workers = NULL;
    if (part == 0) {
        take_block((rn_convoy){&task, 1}, job->steps);
        return;
    }

    size_t skipped = (part - 1) * PIECE_STEPS;
    task.from_input = job->from_upcoming_input + skipped * task.count * task.plan->gates_stride;
    multiply_inputs((rn_convoy){&task, 1}, job->upcoming.first + skipped,
                    RN_MIN(job->upcoming.count - skipped, PIECE_STEPS));
}

/* The products with the input go by turns to the task's own scratch and to the next thread's. */
static void take_steps_looking_ahead(const rn_layer_task *task)
{
    const rn_layer_plan *plan = task->plan;
    look_ahead job = {*task, .upcoming = block_after(task, plan, 0)};
    job.from_upcoming_input = task->from_input + plan->thread_size;
    multiply_inputs((rn_convoy){task, 1}, job.upcoming.first, job.upcoming.count);

    for (size_t done = 0; done < plan->steps;) {
        job.steps = job.upcoming;
        done += job.steps.count;
        job.upcoming = block_after(task, plan, done);
        rn_workers_run(task->workers, 1 + rn_size_pieces(job.upcoming.count, PIECE_STEPS), run_part,
                       &job);

        char *spent = job.task.from_input;
        job.task.from_input = job.from_upcoming_input;
        job.from_upcoming_input = spent;
    }
}

void rn_convoy_take_steps(rn_convoy all)
{
    if (all.count == 1 && all.tasks->plan->looks_ahead) {
        take_steps_looking_ahead(all.tasks);
    } else {
        take_steps(all);
    }
}
