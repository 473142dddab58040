/* Nodes whose shapes depend on data: planned as they are reached, in blocks that are reused. */
#include "runtime/exec/executor.h"
#include "runtime/graph/inference.h"

static bool is_better_block(const rn_buffer *candidate, const rn_buffer *best, size_t size)
{
    /* The smallest that is large enough; failing that the largest, which will be grown. */
    if ((candidate->capacity >= size) != (best->capacity >= size)) {
        return candidate->capacity >= size;
    }
    return (candidate->capacity < best->capacity) == (best->capacity >= size);
}

static rn_late_block *free_block(rn_executor *executor, int now, size_t size)
{
    rn_late_block *best = NULL;
    for (rn_late_block *block = executor->late_blocks; block != NULL; block = block->next) {
        if (block->last_use < now &&
            (best == NULL || is_better_block(&block->buffer, &best->buffer, size))) {
            best = block;
        }
    }

    if (best == NULL) {
        best = RN_ARENA_NEW(&executor->arena, rn_late_block, 1);
        if (best != NULL) {
            best->next = executor->late_blocks;
            executor->late_blocks = best;
        }
    }
    return best;
}

void *rn_executor_allocate_late(const rn_run *ctx, int output, size_t size)
{
    rn_executor *executor = (rn_executor *)ctx->host;
    rn_slot *slot = rn_executor_slot(executor, ctx->node->outputs[output]);
    if (slot->kind != RN_SLOT_LATE) {
        return slot->tensor.data;
    }

    slot->block = free_block(executor, ctx->node->id, size);
    if (slot->block == NULL ||
        rn_buffer_reserve(&slot->block->buffer, &executor->environment->allocator, size) != RN_OK) {
        return NULL;
    }

    slot->block->last_use = slot->last_use;
    return slot->block->buffer.data;
}

/* Returns through `is_settled` whether inference gave every output its contents. */
static rn_status describe_outputs(rn_executor *executor, rn_task *task, const rn_infer *ctx,
                                  bool *is_settled)
{
    *is_settled = true;

    for (int i = 0; i < ctx->output_count; i++) {
        const rn_fact *fact = &ctx->outputs[i];
        if (task->outputs[i] == NULL) {
            continue;
        }

        rn_executor_slot(executor, task->node->outputs[i])->block = NULL;
        *task->outputs[i] = (rn_tensor){.dtype = fact->dtype};
        if (rn_fact_is_fixed(fact)) {
            RN_TRY(rn_fact_to_tensor(fact, task->outputs[i]));
        }
        *is_settled &= fact->data != NULL;
    }
    return RN_OK;
}

static rn_late_block *block_of_input(const rn_executor *executor, const rn_task *task, int index)
{
    const rn_value *value = task->node->inputs[index];
    const rn_slot *slot = value != NULL ? rn_executor_slot(executor, value) : NULL;
    return slot != NULL && slot->kind == RN_SLOT_LATE ? slot->block : NULL;
}

/* Every input in the same block must be the same elements, and be read one for one. */
static bool can_overwrite(const rn_executor *executor, const rn_task *task, int index)
{
    const rn_late_block *block = block_of_input(executor, task, index);
    bool is_free = block != NULL && block->last_use <= task->node->id;

    for (int i = 0; is_free && i < task->node->input_count; i++) {
        is_free = block_of_input(executor, task, i) != block ||
                  (task->inputs[i]->data == task->inputs[index]->data &&
                   rn_task_allows_overwriting(task, i));
    }
    return is_free;
}

/* The input whose late block a view or a result in place shares, or NULL. */
static const rn_slot *input_to_share(const rn_executor *executor, const rn_task *task,
                                     const rn_infer *ctx)
{
    const rn_node *node = task->node;
    if (task->step.kind == RN_STEP_VIEW) {
        bool is_in_block = block_of_input(executor, task, 0) != NULL;
        return is_in_block ? rn_executor_slot(executor, node->inputs[0]) : NULL;
    }

    bool has_one_result = node->output_count == 1 && rn_fact_is_fixed(&ctx->outputs[0]);
    for (int i = 0; has_one_result && i < node->input_count; i++) {
        if (can_overwrite(executor, task, i)) {
            return rn_executor_slot(executor, node->inputs[i]);
        }
    }
    return NULL;
}

static rn_status give_memory(rn_executor *executor, rn_task *task, const rn_infer *ctx)
{
    const rn_step *step = &task->step;

    /* A late block can be shared, since its life can be stretched; other memory is planned. */
    const rn_slot *source = input_to_share(executor, task, ctx);
    rn_late_block *shared = source != NULL ? source->block : NULL;
    size_t offset = step->kind == RN_STEP_VIEW ? step->view_offset : 0;

    for (int i = 0; i < ctx->output_count; i++) {
        rn_tensor *output = task->outputs[i];
        if (output == NULL || !rn_fact_is_fixed(&ctx->outputs[i])) {
            continue;
        }

        if (shared != NULL) {
            rn_slot *slot = rn_executor_slot(executor, task->node->outputs[i]);
            slot->block = shared;
            shared->last_use = RN_MAX(shared->last_use, slot->last_use);
            output->data = (char *)source->tensor.data + offset;
            offset += rn_tensor_bytes(output);
        } else {
            output->data = rn_executor_allocate_late(&step->run, i, rn_tensor_bytes(output));
        }
        if (output->data == NULL) {
            return RN_FAIL_MEMORY();
        }
    }
    return rn_buffer_reserve(&executor->scratch, &executor->environment->allocator,
                             step->scratch_size);
}

static rn_status plan_and_run(rn_executor *executor, rn_task *task, rn_infer *ctx)
{
    bool is_settled = false;
    task->step.flops = 0;
    RN_TRY(rn_infer_shapes(ctx));
    RN_TRY(describe_outputs(executor, task, ctx, &is_settled));
    if (is_settled) {
        return RN_OK;
    }

    RN_TRY(rn_step_plan(&task->step, ctx, task->inputs, task->outputs));
    task->step.run.host = &executor->host;
    RN_TRY(give_memory(executor, task, ctx));

    task->step.run.scratch = executor->scratch.data;
    return rn_step_run(&task->step);
}

rn_status rn_executor_run_late(rn_executor *executor, rn_task *task)
{
    rn_infer ctx;
    rn_planner_begin(&executor->planner, task->node, task->inputs, &executor->run_arena, &ctx);

    rn_status status = plan_and_run(executor, task, &ctx);
    return status == RN_OK ? RN_OK : rn_infer_explain(&ctx, status);
}
