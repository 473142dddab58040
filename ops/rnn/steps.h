/* Carrying the states of a recurrent layer through time, for a group of sequences at once. */
#ifndef RN_RNN_STEPS_H
#define RN_RNN_STEPS_H

#include "ops/kernels/quantization.h"
#include "ops/rnn/layer_plan.h"

/* `count` sequences from `first` on, in one direction. */
typedef struct {
    const rn_run *ctx;
    const rn_layer_plan *plan;
    rn_workers *workers; /* for its products */
    size_t direction;
    size_t first;
    size_t count;

    const rn_recurrent_matrix *matrices;
    const void *bias;
    const rn_tensor *lengths; /* may be NULL */
    rn_plain_cell cell;
    bool is_usual;
    rn_interval input_range; /* for a quantized layer */

    /* In its thread's scratch. */
    char *states[2];
    char *from_state;
    char *from_input;
} rn_layer_task;

/* Whether one of the task's sequences is long enough to have a step. */
static inline bool rn_task_reaches(const rn_layer_task *task, size_t sequence, size_t step)
{
    return task->lengths == NULL ||
           step < (size_t)rn_tensor_int(task->lengths, task->first + sequence);
}

/* Where that step's row lies in an operand, in bytes. */
static inline size_t rn_task_offset(const rn_layer_task *task, const rn_layer_strides *in,
                                    size_t sequence, size_t step)
{
    return step * in->step + task->direction * in->direction +
           (task->first + sequence) * in->sequence;
}

/* The tasks that take their steps together: one, or one for each stream of a group. */
typedef struct {
    const rn_layer_task *tasks;
    size_t count;
} rn_convoy;

/* From the states that the tasks hold to their final ones. Writes the output of every step. */
void rn_convoy_take_steps(rn_convoy all);

#endif
