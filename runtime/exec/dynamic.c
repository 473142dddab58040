/* Nodes whose shapes depend on data: each is planned as a run reaches it. */
#include "runtime/exec/executor.h"
#include "runtime/graph/propagate.h"

static rn_status plan_and_run(rn_executor *executor, rn_task *task, rn_infer *ctx)
{
    for (int i = 0; i < ctx->output_count; i++) {
        if (task->outputs[i] != NULL) {
            rn_executor_slot(executor, task->node->outputs[i])->block = NULL;
        }
    }

    RN_TRY(rn_infer_shapes(ctx));
    RN_TRY(rn_task_plan(executor, task, ctx));
    if (task->step.kind == RN_STEP_SETTLED) {
        return RN_OK;
    }

    rn_executor_place_in_input(executor, task, ctx);
    return rn_step_run_once(&task->step, ctx);
}

rn_status rn_executor_run_dynamic(rn_executor *executor, rn_task *task)
{
    rn_infer ctx;
    rn_planner_begin(&executor->planner, task->node, task->inputs, &executor->run_arena, &ctx);

    rn_status status = plan_and_run(executor, task, &ctx);
    return status == RN_OK ? RN_OK : rn_infer_explain(&ctx, status);
}
