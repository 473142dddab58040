/* Showing an observer the values that a node computed, as the file has them. */
#include "runtime/exec/observe.h"

#include "runtime/exec/executor.h"
#include "runtime/tensor/walker.h"

#include <string.h>

const rn_note_kind rn_note_transposed = {.is_inherited = true};

const rn_transposed *rn_value_transposed(const rn_value *value)
{
    const rn_note *note = rn_note_find(value->notes, &rn_note_transposed);
    return note != NULL ? note->data.pointer : NULL;
}

static void copy_permuted(const rn_tensor *source, const int *axes, rn_tensor *target)
{
    int64_t source_strides[RN_MAX_RANK];
    int64_t strides[RN_MAX_RANK];
    rn_dense_strides(source->shape, source->rank, source_strides);
    for (int axis = 0; axis < source->rank; axis++) {
        target->shape[axis] = source->shape[axes[axis]];
        strides[axis] = source_strides[axes[axis]];
    }

    rn_walk walk;
    rn_walk_init(&walk, target->shape, target->rank);
    rn_walk_add(&walk, strides);
    rn_walk_merge(&walk);

    size_t size = rn_dtype_size(source->dtype);
    rn_cursor row;
    for (rn_cursor_start(&row, &walk, 0, rn_walk_count(&walk)); row.length > 0;
         rn_cursor_next(&row)) {
        for (size_t i = 0; i < row.length; i++) {
            size_t offset = (size_t)row.offsets[0] + i * (size_t)rn_walk_row_stride(&walk, 0);
            memcpy((char *)target->data + (row.position + i) * size,
                   (const char *)source->data + offset * size, size);
        }
    }
}

/* Whether the graph goes on to make the file's value itself, which the observer then sees. */
static bool is_transposed_later(const rn_value *value, const rn_transposed *transposed)
{
    for (const rn_use *use = value->uses; use != NULL; use = use->next) {
        if (use->node->output_count > 0 && use->node->outputs[0]->name == transposed->name) {
            return true;
        }
    }
    return false;
}

static rn_status show_transposed(const rn_environment *environment, const rn_transposed *transposed,
                                 const rn_tensor *tensor)
{
    rn_tensor copy = *tensor;
    copy.data = rn_allocate(&environment->allocator, rn_tensor_bytes(tensor));
    if (copy.data == NULL) {
        return RN_FAIL_MEMORY();
    }

    copy_permuted(tensor, transposed->axes, &copy);
    environment->observer(environment->observer_user, transposed->name, &copy);
    rn_release(&environment->allocator, copy.data);
    return RN_OK;
}

rn_status rn_task_observe(const rn_task *task, const rn_environment *environment)
{
    for (int i = 0; i < task->node->output_count; i++) {
        const rn_value *value = task->node->outputs[i];
        if (value == NULL) {
            continue;
        }

        const rn_transposed *transposed = rn_value_transposed(value);
        if (value->name != NULL) {
            environment->observer(environment->observer_user, value->name, task->outputs[i]);
        } else if (transposed != NULL && !is_transposed_later(value, transposed)) {
            RN_TRY(show_transposed(environment, transposed, task->outputs[i]));
        }
    }
    return RN_OK;
}
