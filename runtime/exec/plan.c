/* Planning a graph for the shapes of its inputs. */
#include "runtime/exec/executor.h"
#include "runtime/graph/propagate.h"

/* Until the plan is made, a tensor has data only if its contents are known. */
static rn_status reset_slot(rn_executor *executor, const rn_value *value)
{
    rn_slot *slot = rn_executor_slot(executor, value);
    slot->parent = NULL;
    slot->is_listed = false;
    slot->output_blocks = NULL;
    slot->filled = 0;
    slot->kind = RN_SLOT_KNOWN;

    if (value->fact.data != NULL) {
        return rn_fact_to_tensor(&value->fact, &slot->tensor);
    }
    if (value->producer == NULL && rn_fact_is_symbolic(&value->fact)) {
        return rn_symbols_evaluate(&executor->environment->symbols, &value->fact,
                                   &executor->plan_arena, &slot->tensor);
    }

    slot->kind = value->is_graph_input ? RN_SLOT_BORROWED : RN_SLOT_DYNAMIC;
    slot->tensor.data = NULL;
    if (value->is_graph_input) {
        slot->region.wanted.last = slot->last_use;
        slot->filled = rn_tensor_bytes(&slot->tensor);
        slot->last_overwrite = -1;
    }
    return RN_OK;
}

/* Captures count as inputs. */
static bool has_dynamic_input(const rn_executor *executor, const rn_node *node)
{
    for (int i = 0; i < rn_node_use_count(node); i++) {
        const rn_value *input = node->inputs[i];
        if (input != NULL && rn_executor_slot(executor, input)->kind == RN_SLOT_DYNAMIC) {
            return true;
        }
    }
    return false;
}

/*
 * Only a dynamic node can lend a capture on to its body. For a small capture, a copy is cheaper
 * than planning the node in each run.
 */
static bool takes_large_loan(const rn_executor *executor, const rn_node *node)
{
    const size_t least_bytes = 16 * 1024;

    for (int i = node->input_count; i < rn_node_use_count(node); i++) {
        rn_slot *slot =
            node->inputs[i] != NULL ? rn_executor_slot(executor, node->inputs[i]) : NULL;
        size_t offset = 0;
        if (slot != NULL && rn_slot_root(slot, &offset)->is_lent &&
            rn_tensor_bytes(&slot->tensor) >= least_bytes) {
            return true;
        }
    }
    return false;
}

typedef struct {
    rn_body_planner planner; /* first, so that its callback can find the rest */
    rn_executor *executor;
} body_planning;

static rn_status plan_chosen_body(rn_infer *ctx, int index, rn_fact *outputs)
{
    rn_executor *parent = ((body_planning *)ctx->body_planner)->executor;
    const rn_task *task = &parent->tasks[ctx->node->id];
    const rn_graph *graph = ctx->node->bodies[index];
    const rn_tensor *const *captures = task->inputs + ctx->input_count + graph->first_capture;
    RN_TRY(rn_executor_bind_body(&task->bodies[index], parent->environment, graph, NULL, captures));

    /* A body that does not fit these shapes is left for a run to report. */
    rn_executor *body = task->bodies[index];
    rn_status status = rn_executor_plan(body);
    if (status != RN_OK || has_dynamic_input(body, graph->sink)) {
        return status == RN_OUT_OF_MEMORY ? status : RN_OK;
    }

    for (int i = 0; i < graph->sink->input_count; i++) {
        rn_fact_from_tensor(&outputs[i], body->outputs[i]);
        outputs[i].data = NULL;
    }
    ctx->body_planner->has_settled_outputs = true;
    return RN_OK;
}

bool rn_plan_depends_on_data(const rn_infer *ctx)
{
    for (int i = 0; i < ctx->output_count; i++) {
        if (!rn_fact_is_fixed(&ctx->outputs[i])) {
            return true;
        }
    }
    bool has_settled_body = ctx->body_planner != NULL && ctx->body_planner->has_settled_outputs;
    return ctx->awaited_inputs != 0 || (ctx->node->body_count > 0 && !has_settled_body);
}

static void schedule(rn_executor *executor, rn_task *task)
{
    executor->schedule[executor->schedule_length++] = task;
    executor->has_dynamic_tasks |= task->is_dynamic;
}

static rn_status plan_task(rn_executor *executor, rn_task *task, rn_infer *ctx)
{
    const rn_node *node = task->node;

    RN_TRY(rn_infer_shapes(ctx));
    task->is_dynamic = rn_plan_depends_on_data(ctx);
    if (task->is_dynamic) {
        schedule(executor, task);
        return RN_OK;
    }

    RN_TRY(rn_infer_contents(ctx));
    RN_TRY(rn_task_plan(executor, task, ctx));
    for (int i = 0; i < node->output_count; i++) {
        if (task->outputs[i] != NULL) {
            rn_executor_slot(executor, node->outputs[i])->kind = RN_SLOT_KNOWN;
        }
    }
    if (task->step.kind == RN_STEP_SETTLED) {
        return RN_OK;
    }

    bool has_work = rn_executor_place(executor, task);
    if (has_work || executor->environment->observer != NULL) {
        schedule(executor, task);
    }
    return RN_OK;
}

static rn_status plan_tasks(rn_executor *executor)
{
    for (int i = 0; i < executor->graph->node_count; i++) {
        rn_task *task = &executor->tasks[i];
        if (rn_node_is_settled(task->node)) {
            continue;
        }

        task->plan_reads_data = false;
        task->is_dynamic =
            has_dynamic_input(executor, task->node) || takes_large_loan(executor, task->node);
        if (task->is_dynamic) {
            schedule(executor, task);
            continue;
        }

        rn_infer ctx;
        rn_planner_begin(&executor->planner, task->node, task->inputs, &executor->plan_arena, &ctx);
        body_planning bodies = {{.plan = plan_chosen_body}, executor};
        ctx.body_planner = &bodies.planner;

        rn_status status = plan_task(executor, task, &ctx);
        if (status != RN_OK) {
            return rn_infer_explain(&ctx, status);
        }
    }
    return RN_OK;
}

/* Of outputs that lie in the same memory, the first gets it. The others are left to be copied. */
static void set_outputs_apart(rn_executor *executor)
{
    for (int i = 0; i < executor->graph->sink->input_count; i++) {
        size_t offset = 0;
        rn_slot *root = rn_slot_root(rn_executor_output_slot(executor, (size_t)i), &offset);
        bool is_computed = root->kind == RN_SLOT_PLANNED || root->kind == RN_SLOT_DYNAMIC;
        if (is_computed && root->output_blocks == NULL) {
            root->output_blocks = &executor->output_blocks[i];
        }
    }
}

static void point_at_output_blocks(rn_executor *executor)
{
    for (int i = 0; i < executor->graph->value_count; i++) {
        rn_slot *slot = &executor->slots[i];
        size_t offset = 0;
        const rn_slot *root = rn_slot_root(slot, &offset);
        if (slot->kind == RN_SLOT_PLANNED && root->output_blocks != NULL) {
            slot->tensor.data = root->output_blocks->current->bytes + offset;
        }
    }
}

rn_status rn_executor_take_output_blocks(rn_executor *executor)
{
    bool has_moved = false;

    for (int i = 0; i < executor->graph->sink->input_count; i++) {
        rn_output_blocks *blocks = &executor->output_blocks[i];
        size_t offset = 0;
        const rn_slot *root = rn_slot_root(rn_executor_output_slot(executor, (size_t)i), &offset);

        blocks->is_taken = false;
        if (root->kind == RN_SLOT_PLANNED && root->output_blocks == blocks) {
            RN_TRY(rn_output_blocks_take(blocks, &executor->environment->allocator,
                                         root->region.wanted.size));
            has_moved |= root->tensor.data != blocks->current->bytes;
        }
    }

    if (has_moved) {
        point_at_output_blocks(executor);
    }
    return RN_OK;
}

/* Values are numbered in the order that they are computed, so the roots come out by start time. */
static size_t list_regions(rn_executor *executor)
{
    size_t count = 0;

    for (int i = 0; i < executor->graph->value_count; i++) {
        rn_slot *slot = &executor->slots[i];
        size_t offset = 0;
        rn_slot *root = rn_slot_root(slot, &offset);

        if (slot->kind == RN_SLOT_PLANNED && !root->is_listed && root->output_blocks == NULL) {
            root->is_listed = true;
            executor->regions[count++] = &root->region;
        }
    }
    return count;
}

static rn_status lay_out_memory(rn_executor *executor)
{
    const rn_allocator *allocator = &executor->environment->allocator;

    /* The first layout becomes the reserved one, even in a block that was got beforehand. */
    size_t capacity = executor->has_layout ? executor->block.capacity : 0;
    executor->has_layout = true;

    size_t size = rn_lay_out(executor->regions, list_regions(executor), capacity);
    rn_status status = rn_buffer_reserve(&executor->block, allocator, size);

    for (int i = 0; i < executor->graph->value_count; i++) {
        rn_slot *slot = &executor->slots[i];
        size_t offset = 0;
        const rn_slot *root = rn_slot_root(slot, &offset);

        if (root->is_listed && status == RN_OK) {
            slot->tensor.data = (char *)executor->block.data + root->region.wanted.offset + offset;
        }
        if (size > capacity && !slot->is_listed) {
            slot->region.reserved = (rn_extent){0};
        }
    }
    RN_TRY(status);

    size_t scratch_size = 0;
    for (size_t i = 0; i < executor->schedule_length; i++) {
        const rn_task *task = executor->schedule[i];
        scratch_size = RN_MAX(scratch_size, task->is_dynamic ? 0 : task->step.scratch_size);
    }
    return rn_buffer_reserve(&executor->scratch, allocator, scratch_size);
}

static rn_status make_schedule(rn_executor *executor)
{
    executor->schedule_length = 0;
    executor->borrower_count = 0;
    executor->has_dynamic_tasks = false;
    executor->first_unkept_task = 0;
    rn_arena_reset(&executor->kept_plans);
    rn_arena_reset(&executor->plan_arena);

    for (int i = 0; i < executor->graph->value_count; i++) {
        RN_TRY(reset_slot(executor, executor->graph->values[i]));
    }
    return plan_tasks(executor);
}

rn_status rn_executor_plan(rn_executor *executor)
{
    uint64_t generation = executor->environment->symbols.generation;
    if (executor->is_planned && executor->generation == generation) {
        return RN_OK;
    }

    executor->is_planned = false;
    RN_TRY(make_schedule(executor));

    /* Plans for other shapes would cut several blocks up differently, and might not fit them. */
    if (rn_arena_is_scattered(&executor->plan_arena)) {
        RN_TRY(rn_arena_consolidate(&executor->plan_arena));
        RN_TRY(make_schedule(executor));
    }
    if (executor->output_blocks != NULL) {
        set_outputs_apart(executor);
    }
    RN_TRY(lay_out_memory(executor));

    executor->gains_from_threads = rn_workers_count(executor->environment->machine.workers) > 1 &&
                                   rn_executor_gains_from_threads(executor);
    executor->is_planned = true;
    executor->generation = generation;
    return RN_OK;
}
