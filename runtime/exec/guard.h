/*
 * Under AddressSanitizer, a node can touch only its own part of the executor's memory, so that one
 * which overruns a tensor is caught there. In other builds all of this compiles to nothing.
 */
#ifndef RN_EXEC_GUARD_H
#define RN_EXEC_GUARD_H

#include "runtime/base/poison.h"
#include "runtime/exec/executor.h"

static inline void rn_guard_memory(const rn_executor *executor)
{
    RN_POISON(executor->block.data, executor->block.capacity);
    RN_POISON(executor->scratch.data, executor->scratch.capacity);
}

static inline void rn_unguard_memory(const rn_executor *executor)
{
    RN_UNPOISON(executor->block.data, executor->block.capacity);
    RN_UNPOISON(executor->scratch.data, executor->scratch.capacity);
}

static inline void rn_guard_range(const rn_buffer *within, const void *data, size_t size,
                                  bool is_guarded)
{
    if ((uintptr_t)data - (uintptr_t)within->data >= within->capacity) {
        return;
    }

    RN_UNPOISON(data, size);
    if (is_guarded) {
        RN_POISON(data, size);
    }
}

/* A dynamic node gets its scratch as it is reached, so it may use all of it. */
static inline void rn_guard_task(const rn_executor *executor, const rn_task *task, bool is_guarded)
{
    if (!RN_CAN_POISON) {
        return;
    }

    const rn_buffer *scratch = &executor->scratch;
    rn_guard_range(scratch, scratch->data,
                   task->is_dynamic ? scratch->capacity : task->step.scratch_size, is_guarded);

    int input_count = rn_node_use_count(task->node);
    for (int i = 0; i < input_count + task->node->output_count; i++) {
        const rn_tensor *tensor =
            i < input_count ? task->inputs[i] : task->outputs[i - input_count];
        if (tensor != NULL) {
            rn_guard_range(&executor->block, tensor->data, rn_tensor_bytes(tensor), is_guarded);
        }
    }
}

#endif
