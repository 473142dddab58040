/* Nodes whose shapes depend on data: each is planned as a run reaches it. */
#include "runtime/exec/executor.h"
#include "runtime/graph/propagate.h"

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
    task->step.run.services = &executor->services;
    RN_TRY(rn_executor_place_dynamic(executor, task, ctx));
    RN_TRY(rn_buffer_reserve(&executor->scratch, &executor->environment->allocator,
                             task->step.scratch_size));

    task->step.run.scratch = executor->scratch.data;
    return rn_step_run(&task->step);
}

rn_status rn_executor_run_dynamic(rn_executor *executor, rn_task *task)
{
    rn_infer ctx;
    rn_planner_begin(&executor->planner, task->node, task->inputs, &executor->run_arena, &ctx);

    rn_status status = plan_and_run(executor, task, &ctx);
    return status == RN_OK ? RN_OK : rn_infer_explain(&ctx, status);
}
