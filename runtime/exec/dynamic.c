/*
 * Nodes whose shapes depend on data: each is planned as a run reaches it. A plan that follows from
 * the shapes of the inputs alone is kept for as long as those stay the same.
 *
 * Kept plans lie in one arena, in the order of their nodes. So when a node is planned again, all
 * after it are too, and the arena never holds more than one run's plans.
 */
#include "runtime/exec/executor.h"
#include "runtime/graph/propagate.h"

static bool has_kept_plan(const rn_executor *executor, const rn_task *task)
{
    if (task->node->id >= executor->first_unkept_task) {
        return false;
    }

    for (int i = 0; i < task->node->input_count; i++) {
        const rn_tensor *input = task->inputs[i];
        const rn_tensor *planned = &task->planned_inputs[i];
        if (input != NULL &&
            (input->dtype != planned->dtype || !rn_tensor_same_shape(input, planned))) {
            return false;
        }
    }
    return true;
}

static rn_slot *input_slot(const rn_executor *executor, const rn_task *task, int index)
{
    const rn_value *value = task->node->inputs[index];
    return value != NULL ? rn_executor_slot(executor, value) : NULL;
}

/* As in the plan of the whole graph, only what no run can change is left with its data. */
static void hide_data(const rn_executor *executor, rn_task *task)
{
    for (int i = 0; i < task->node->input_count; i++) {
        if (task->inputs[i] != NULL) {
            task->planned_inputs[i] = *task->inputs[i];
        }
    }
    for (int i = 0; i < task->node->input_count; i++) {
        rn_slot *slot = input_slot(executor, task, i);
        if (slot != NULL && slot->kind != RN_SLOT_KNOWN) {
            slot->tensor.data = NULL;
        }
    }
}

static void show_data(const rn_executor *executor, const rn_task *task)
{
    for (int i = 0; i < task->node->input_count; i++) {
        if (task->inputs[i] != NULL) {
            input_slot(executor, task, i)->tensor.data = task->planned_inputs[i].data;
        }
    }
}

static rn_status plan_from_shapes(rn_executor *executor, rn_task *task)
{
    rn_infer ctx;
    rn_planner_begin(&executor->planner, task->node, task->inputs, &executor->kept_plans, &ctx);
    RN_TRY(rn_infer_shapes(&ctx));

    task->plan_reads_data = rn_plan_depends_on_data(&ctx);
    return task->plan_reads_data ? RN_OK : rn_task_plan(executor, task, &ctx);
}

/* False if the node must be planned with its data, which also puts any fault into words. */
static bool keep_plan(rn_executor *executor, rn_task *task)
{
    rn_arena *arena = &executor->kept_plans;
    if (task->node->id < executor->first_unkept_task) {
        rn_arena_rewind(arena, task->before_plan);
    }
    task->before_plan = rn_arena_get_mark(arena);
    executor->first_unkept_task = task->node->id;

    task->planned_inputs = RN_ARENA_NEW(arena, rn_tensor, (size_t)task->node->input_count);
    rn_status status = task->planned_inputs != NULL ? RN_OK : RN_FAIL_MEMORY();
    if (status == RN_OK) {
        hide_data(executor, task);
        status = plan_from_shapes(executor, task);
        show_data(executor, task);
    }

    if (status != RN_OK || task->plan_reads_data) {
        task->plan_reads_data = true;
        rn_arena_rewind(arena, task->before_plan);
        return false;
    }
    executor->first_unkept_task++;
    return true;
}

static rn_status run_planned(rn_executor *executor, rn_task *task, const rn_fact *facts)
{
    bool is_settled = task->step.kind == RN_STEP_SETTLED;
    for (int i = 0; i < task->node->output_count; i++) {
        if (task->outputs[i] != NULL) {
            rn_slot *slot = rn_executor_slot(executor, task->node->outputs[i]);
            slot->block = NULL;
            slot->tensor.data = is_settled ? slot->tensor.data : NULL;
        }
    }
    if (is_settled) {
        return RN_OK;
    }

    rn_executor_place_in_input(executor, task, facts);
    return rn_step_run_once(&task->step, facts);
}

static rn_status plan_from_data_and_run(rn_executor *executor, rn_task *task, rn_infer *ctx)
{
    RN_TRY(rn_infer_shapes(ctx));
    RN_TRY(rn_task_plan(executor, task, ctx));
    return run_planned(executor, task, ctx->outputs);
}

rn_status rn_executor_run_dynamic(rn_executor *executor, rn_task *task)
{
    if (!task->plan_reads_data && (has_kept_plan(executor, task) || keep_plan(executor, task))) {
        rn_status status = run_planned(executor, task, NULL);
        return status == RN_OK ? RN_OK : rn_step_explain(&task->step, status);
    }

    rn_infer ctx;
    rn_planner_begin(&executor->planner, task->node, task->inputs, &executor->run_arena, &ctx);

    rn_status status = plan_from_data_and_run(executor, task, &ctx);
    return status == RN_OK ? RN_OK : rn_infer_explain(&ctx, status);
}
