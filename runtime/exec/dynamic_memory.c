/*
 * Where dynamic values lie. Each is in a block, which is free again after the last use of all that
 * lie in it. A body's inputs are blocks too, so a value can pass through any depth of bodies, and
 * be changed there, without being copied.
 */
#include "runtime/exec/executor.h"

static bool is_better_block(const rn_buffer *candidate, const rn_buffer *best, size_t size)
{
    /* The smallest that is large enough; failing that the largest, which will be grown. */
    if ((candidate->capacity >= size) != (best->capacity >= size)) {
        return candidate->capacity >= size;
    }
    return (candidate->capacity < best->capacity) == (best->capacity >= size);
}

static rn_dynamic_block *free_block(rn_executor *executor, int now, size_t size)
{
    rn_dynamic_block *best = NULL;
    for (rn_dynamic_block *block = executor->dynamic_blocks; block != NULL; block = block->next) {
        if (block->last_use < now &&
            (best == NULL || is_better_block(&block->buffer, &best->buffer, size))) {
            best = block;
        }
    }

    if (best == NULL) {
        best = RN_ARENA_NEW(&executor->arena, rn_dynamic_block, 1);
        if (best != NULL) {
            best->next = executor->dynamic_blocks;
            executor->dynamic_blocks = best;
        }
    }
    return best;
}

void *rn_executor_allocate_dynamic(const rn_run *ctx, int output, size_t size)
{
    rn_executor *executor = (rn_executor *)ctx->services;
    rn_slot *slot = rn_executor_slot(executor, ctx->node->outputs[output]);
    if (slot->kind != RN_SLOT_DYNAMIC) {
        return slot->tensor.data;
    }

    /* Any address will do until rn_run_extend_cache. */
    if (slot->keeper != NULL) {
        return slot;
    }

    rn_output_blocks *own = slot->output_blocks;
    if (own != NULL && !own->is_taken) {
        rn_status status = rn_output_blocks_take(own, &executor->environment->allocator, size);
        return status == RN_OK ? own->current->bytes : NULL;
    }

    slot->block = free_block(executor, ctx->node->id, size);
    if (slot->block == NULL ||
        rn_buffer_reserve(&slot->block->buffer, &executor->environment->allocator, size) != RN_OK) {
        return NULL;
    }

    slot->block->last_use = slot->last_use;
    return slot->block->buffer.data;
}

void rn_executor_reset_blocks(rn_executor *executor)
{
    for (rn_dynamic_block *block = executor->dynamic_blocks; block != NULL; block = block->next) {
        block->last_use = -1;
    }

    for (int i = 0; executor->has_dynamic_tasks && i < executor->graph->input_count; i++) {
        const rn_slot *slot = &executor->slots[i];
        size_t capacity = slot->is_lent ? slot->room_to_append : rn_tensor_bytes(&slot->tensor);
        executor->input_blocks[i] = (rn_dynamic_block){
            .buffer = {slot->tensor.data, capacity},
            .last_use = slot->region.wanted.last,
            .input = slot,
        };
    }
}

/* NULL for other memory, whose life cannot be stretched. Captures count as inputs. */
static rn_dynamic_block *block_of_input(const rn_executor *executor, const rn_node *node, int index)
{
    if (node->inputs[index] == NULL) {
        return NULL;
    }

    rn_slot *slot = rn_executor_slot(executor, node->inputs[index]);
    if (slot->kind == RN_SLOT_BORROWED && executor->graph->is_body) {
        size_t offset = 0;
        return &executor->input_blocks[rn_slot_root(slot, &offset) - executor->slots];
    }
    return slot->kind == RN_SLOT_DYNAMIC ? slot->block : NULL;
}

static bool is_expiring(const rn_dynamic_block *block, const rn_node *node)
{
    return block != NULL && block->last_use <= node->id &&
           (block->input == NULL || block->input->is_lent);
}

static bool lies_in(const rn_buffer *buffer, const void *data, size_t size)
{
    size_t offset = (uintptr_t)data - (uintptr_t)buffer->data;
    return offset <= buffer->capacity && size <= buffer->capacity - offset;
}

/* Whether outputs that view `size` bytes of an input may stay in its block. */
static bool can_view(const rn_executor *executor, const rn_node *node, int index, size_t size)
{
    const rn_dynamic_block *block = block_of_input(executor, node, index);
    if (block == NULL || block->input == NULL) {
        return block != NULL;
    }

    const rn_tensor *whole = &rn_executor_slot(executor, node->inputs[index])->tensor;
    return block->input->last_overwrite < node->id &&
           rn_view_is_worthwhile(block->input, size, rn_tensor_bytes(whole));
}

/* Every input in the same block must be the same elements, and be read one for one. */
static bool can_overwrite(const rn_executor *executor, const rn_task *task, int index)
{
    const rn_dynamic_block *block = block_of_input(executor, task->node, index);
    bool is_free = is_expiring(block, task->node);

    for (int i = 0; is_free && i < task->node->input_count; i++) {
        is_free = block_of_input(executor, task->node, i) != block ||
                  (task->inputs[i]->data == task->inputs[index]->data &&
                   rn_task_allows_overwriting(task, i));
    }
    return is_free &&
           lies_in(&block->buffer, task->inputs[index]->data, rn_tensor_bytes(task->outputs[0]));
}

/* A join leaves its first piece where it is, if no other lies where the rest will be written. */
static bool can_append(const rn_executor *executor, const rn_task *task)
{
    const rn_dynamic_block *block = block_of_input(executor, task->node, 0);
    rn_buffer first = {task->inputs[0]->data, rn_tensor_bytes(task->inputs[0])};
    bool is_free = is_expiring(block, task->node) &&
                   lies_in(&block->buffer, first.data, rn_tensor_bytes(task->outputs[0]));

    for (int i = 1; is_free && i < task->node->input_count; i++) {
        is_free = block_of_input(executor, task->node, i) != block ||
                  lies_in(&first, task->inputs[i]->data, rn_tensor_bytes(task->inputs[i]));
    }
    return is_free;
}

/* The input whose block a view or a result in place shares, or -1. */
static int input_to_share(const rn_executor *executor, const rn_task *task, const rn_fact *facts)
{
    const rn_node *node = task->node;
    if (task->step.kind == RN_STEP_VIEW) {
        return can_view(executor, node, 0, rn_task_output_bytes(task)) ? 0 : -1;
    }
    if (task->step.kind == RN_STEP_JOIN) {
        return can_append(executor, task) ? 0 : -1;
    }

    /* An output that has blocks of its own would have to be copied there afterwards. */
    bool may_overwrite = node->output_count == 1 && rn_step_knows_size(facts, 0) &&
                         rn_executor_slot(executor, node->outputs[0])->output_blocks == NULL;
    for (int i = 0; may_overwrite && i < node->input_count; i++) {
        if (can_overwrite(executor, task, i)) {
            return i;
        }
    }
    return -1;
}

static void join_block(rn_slot *slot, rn_dynamic_block *block)
{
    slot->block = block;
    block->last_use = RN_MAX(block->last_use, slot->last_use);
}

void rn_executor_place_in_input(rn_executor *executor, const rn_task *task, const rn_fact *facts)
{
    int shared = input_to_share(executor, task, facts);
    if (shared < 0) {
        return;
    }

    size_t offset = task->step.kind == RN_STEP_VIEW ? task->step.view_offset : 0;
    for (int i = 0; i < task->node->output_count; i++) {
        rn_tensor *output = task->outputs[i];
        if (output != NULL && rn_step_knows_size(facts, i)) {
            join_block(rn_executor_slot(executor, task->node->outputs[i]),
                       block_of_input(executor, task->node, shared));
            output->data = (char *)task->inputs[shared]->data + offset;
            offset += rn_tensor_bytes(output);
        }
    }
}

/* The body that takes a node's input as a capture; NULL for an input of the node's own. */
static const rn_graph *captor_of(const rn_node *node, int index)
{
    for (int i = 0; i < node->body_count; i++) {
        int place = index - node->input_count - node->bodies[i]->first_capture;
        if (place >= 0 && place < node->bodies[i]->capture_count) {
            return node->bodies[i];
        }
    }
    return NULL;
}

size_t rn_executor_claim_input(const rn_run *ctx, int index)
{
    const rn_executor *executor = (const rn_executor *)ctx->services;
    const rn_node *node = ctx->node;
    const rn_dynamic_block *block = block_of_input(executor, node, index);
    if (!executor->tasks[node->id].is_dynamic || !is_expiring(block, node) ||
        ctx->inputs[index]->data != block->buffer.data) {
        return 0;
    }

    const rn_graph *captor = captor_of(node, index);
    for (int i = 0; i < rn_node_use_count(node); i++) {
        if (i != index && block_of_input(executor, node, i) == block) {
            const rn_graph *other = captor_of(node, i);
            if (captor == NULL || other == NULL || other == captor) {
                return 0;
            }
        }
    }
    return block->buffer.capacity;
}

static bool is_constant_input(const rn_executor *executor, const rn_value *input,
                              const rn_tensor *tensor)
{
    const rn_slot *slot = input != NULL ? rn_executor_slot(executor, input) : NULL;
    return slot != NULL && slot->kind == RN_SLOT_KNOWN && slot->tensor.data == tensor->data &&
           rn_is_aligned(tensor->data, tensor->dtype);
}

bool rn_executor_share_output(const rn_run *ctx, int output, const rn_tensor *source)
{
    const rn_executor *executor = (const rn_executor *)ctx->services;
    const rn_node *node = ctx->node;
    rn_slot *slot = rn_executor_slot(executor, node->outputs[output]);
    size_t size = rn_tensor_bytes(source);

    for (int i = 0; slot->kind == RN_SLOT_DYNAMIC && size > 0 && i < rn_node_use_count(node); i++) {
        rn_dynamic_block *block = block_of_input(executor, node, i);
        if (block != NULL && lies_in(&block->buffer, source->data, size) &&
            can_view(executor, node, i, size)) {
            join_block(slot, block);
        } else if (!is_constant_input(executor, node->inputs[i], source)) {
            continue;
        }

        slot->tensor = *source;
        return true;
    }
    return false;
}
