/* Deciding which values share memory: views, results written in place, and joined inputs. */
#include "runtime/exec/executor.h"

rn_slot *rn_slot_root(rn_slot *slot, size_t *offset)
{
    *offset = 0;
    for (; slot->parent != NULL; slot = slot->parent) {
        *offset += slot->offset;
    }
    return slot;
}

static rn_slot *input_slot(const rn_executor *executor, const rn_task *task, int index)
{
    const rn_value *value = task->node->inputs[index];
    return value != NULL ? rn_executor_slot(executor, value) : NULL;
}

static void place_apart(rn_slot *slot, int now)
{
    slot->kind = RN_SLOT_PLANNED;
    slot->region.wanted = (rn_extent){
        .size = rn_tensor_bytes(&slot->tensor),
        .first = now,
        .last = slot->last_use,
    };
}

static void place_inside(rn_executor *executor, rn_slot *slot, rn_slot *parent, size_t offset)
{
    slot->kind = parent->kind;
    if (parent->kind == RN_SLOT_KNOWN) {
        slot->tensor.data = (char *)parent->tensor.data + offset;
        return;
    }

    slot->parent = rn_slot_root(parent, &slot->offset);
    slot->offset += offset;

    rn_extent *extent = &slot->parent->region.wanted;
    extent->last = RN_MAX(extent->last, slot->last_use);
    if (parent->kind == RN_SLOT_BORROWED) {
        executor->borrowers[executor->borrower_count++] = slot;
    }
}

size_t rn_task_output_bytes(const rn_task *task)
{
    size_t total = 0;
    for (int i = 0; i < task->node->output_count; i++) {
        total += task->outputs[i] != NULL ? rn_tensor_bytes(task->outputs[i]) : 0;
    }
    return total;
}

static bool can_view(const rn_executor *executor, const rn_task *task)
{
    /* A piece of a table that is unaligned in its file has to be copied out. */
    rn_slot *slot = input_slot(executor, task, 0);
    if (slot->kind == RN_SLOT_KNOWN) {
        return rn_is_aligned(slot->tensor.data, slot->tensor.dtype);
    }

    size_t offset = 0;
    return rn_view_is_worthwhile(rn_slot_root(slot, &offset), rn_task_output_bytes(task),
                                 rn_tensor_bytes(&slot->tensor));
}

static void place_views(rn_executor *executor, const rn_task *task)
{
    size_t offset = task->step.view_offset;

    for (int i = 0; i < task->node->output_count; i++) {
        if (task->outputs[i] != NULL) {
            rn_slot *output = rn_executor_slot(executor, task->node->outputs[i]);
            place_inside(executor, output, input_slot(executor, task, 0), offset);
            offset += rn_tensor_bytes(&output->tensor);
        }
    }
}

bool rn_task_allows_overwriting(const rn_task *task, int index)
{
    const rn_tensor *input = task->inputs[index];
    const rn_tensor *output = task->outputs[0];
    bool computes = task->step.kind == RN_STEP_COMPUTE || task->step.kind == RN_STEP_WIDEN;
    unsigned flags = rn_op_input(task->node->op, index)->flags;

    return computes && (flags & RN_IN_PLACE) != 0 &&
           ((flags & RN_RESIZED) != 0 || rn_tensor_count(input) == rn_tensor_count(output)) &&
           rn_dtype_size(input->dtype) == rn_dtype_size(output->dtype);
}

static bool can_overwrite(const rn_executor *executor, const rn_task *task, int index)
{
    rn_slot *input = input_slot(executor, task, index);
    if (input == NULL || !rn_task_allows_overwriting(task, index)) {
        return false;
    }

    size_t offset = 0;
    const rn_slot *root = rn_slot_root(input, &offset);
    bool is_lent = input->kind == RN_SLOT_BORROWED && root->is_lent;
    size_t room = is_lent ? root->room_to_append - offset : rn_tensor_bytes(&input->tensor);
    if ((input->kind != RN_SLOT_PLANNED && !is_lent) || root->region.wanted.last > task->node->id ||
        rn_tensor_bytes(task->outputs[0]) > room) {
        return false;
    }

    /* Another input in the same memory must be read element for element too. */
    for (int i = 0; i < task->node->input_count; i++) {
        rn_slot *other = input_slot(executor, task, i);
        size_t other_offset = 0;
        if (other != NULL && rn_slot_root(other, &other_offset) == root &&
            (other_offset != offset || !rn_task_allows_overwriting(task, i))) {
            return false;
        }
    }
    return true;
}

static rn_slot *input_to_overwrite(const rn_executor *executor, const rn_task *task)
{
    for (int i = 0; i < task->node->input_count; i++) {
        if (can_overwrite(executor, task, i)) {
            return input_slot(executor, task, i);
        }
    }
    return NULL;
}

static void place_over(rn_executor *executor, const rn_node *node, rn_slot *input)
{
    rn_slot *output = rn_executor_slot(executor, node->outputs[0]);
    place_inside(executor, output, input, 0);

    rn_slot *root = output->parent;
    root->filled = RN_MAX(root->filled, output->offset + rn_tensor_bytes(&output->tensor));
    root->last_overwrite = node->id;
}

/* Has each input that fills a region of its own computed straight into the output. */
static bool gather_inputs(const rn_executor *executor, const rn_task *task, rn_slot *output)
{
    rn_extent *whole = &output->region.wanted;
    bool gathered_all = true;
    size_t position = 0;

    for (int i = 0; i < task->node->input_count; i++) {
        rn_slot *input = input_slot(executor, task, i);
        size_t size = rn_tensor_bytes(&input->tensor);
        size_t offset = 0;
        rn_slot *root = rn_slot_root(input, &offset);

        if (input->kind == RN_SLOT_PLANNED && root != output && root->region.wanted.size == size) {
            whole->first = RN_MIN(whole->first, root->region.wanted.first);
            whole->last = RN_MAX(whole->last, root->region.wanted.last);
            root->parent = output;
            root->offset = position;
        } else if (size > 0) {
            gathered_all = false;
        }
        position += size;
    }
    return gathered_all;
}

/* Lets a join write only its new pieces, after a first one that stays where the caller has it. */
static bool append_in_place(rn_executor *executor, const rn_task *task)
{
    rn_slot *output = rn_executor_slot(executor, task->node->outputs[0]);
    size_t offset = 0;
    rn_slot *root = rn_slot_root(input_slot(executor, task, 0), &offset);

    if (root->kind != RN_SLOT_BORROWED || rn_tensor_bytes(&output->tensor) > root->room_to_append ||
        rn_tensor_bytes(task->inputs[0]) != root->filled) {
        return false;
    }

    root->filled = rn_tensor_bytes(&output->tensor);
    place_inside(executor, output, root, 0);
    return true;
}

bool rn_executor_place(rn_executor *executor, const rn_task *task)
{
    const rn_node *node = task->node;
    rn_step_kind kind = task->step.kind;

    if (kind == RN_STEP_VIEW && can_view(executor, task)) {
        place_views(executor, task);
        return false;
    }

    if (kind == RN_STEP_JOIN && append_in_place(executor, task)) {
        return true;
    }

    rn_slot *first = node->outputs[0] != NULL ? rn_executor_slot(executor, node->outputs[0]) : NULL;
    bool is_cached = first != NULL && first->keeper != NULL && kind != RN_STEP_EMPTY;
    rn_slot *overwritten = is_cached ? NULL : input_to_overwrite(executor, task);

    for (int i = 0; i < node->output_count; i++) {
        if (i == 0 && is_cached) {
            first->kind = RN_SLOT_CACHED;
        } else if (i == 0 && overwritten != NULL) {
            place_over(executor, node, overwritten);
        } else if (node->outputs[i] != NULL) {
            place_apart(rn_executor_slot(executor, node->outputs[i]), node->id);
        }
    }

    if (kind == RN_STEP_JOIN) {
        return !gather_inputs(executor, task, rn_executor_slot(executor, node->outputs[0]));
    }
    return kind != RN_STEP_EMPTY;
}
