/* Whether a planned run is worth sharing among threads. */
#include "runtime/exec/executor.h"

enum {
    /* A few nodes hand little from core to core, so each may decide for itself. */
    FEW_TASKS = 16,

    /* What touching a byte takes, in floating-point operations. */
    BYTE_COST = 4,
};

/* About a millisecond of one core, and about 40 microseconds. */
static const double short_run = 1e8;
static const double short_task = 4e6;

static double cost_of(const rn_task *task)
{
    size_t bytes = rn_task_output_bytes(task);
    for (int i = 0; i < task->node->input_count; i++) {
        bytes = rn_size_add(bytes, task->inputs[i] != NULL ? rn_tensor_bytes(task->inputs[i]) : 0);
    }
    return task->step.flops + (double)bytes * BYTE_COST;
}

/*
 * In a chain of short nodes, each reads much of what another core has just written. Between cores
 * that share no cache, that costs more than the second core saves.
 */
bool rn_executor_gains_from_threads(const rn_executor *executor)
{
    double total = 0;
    double squares = 0;

    for (size_t i = 0; i < executor->schedule_length; i++) {
        const rn_task *task = executor->schedule[i];
        if (task->is_dynamic || task->node->body_count > 0 ||
            (task->node->op->flags & RN_OP_UNMEASURED) != 0) {
            return true;
        }

        double cost = cost_of(task);
        total += cost;
        squares += cost * cost;
    }

    /* The squares over the total are the cost of the task that a random moment falls in. */
    return executor->schedule_length <= FEW_TASKS || total > short_run ||
           squares > short_task * total;
}
