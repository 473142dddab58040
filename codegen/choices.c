/* Taking the branches that a rehearsal asks for, whatever the data says. */
#include "codegen/choices.h"

#include "codegen/bounds.h"
#include "codegen/needs.h"
#include "ops/shared/operators.h"

static rn_status run_chosen_branch(const rn_run *ctx, int by_data, const rn_tensor *const *inputs,
                                   const rn_tensor *const **outputs)
{
    const rn_executor *parent = (const rn_executor *)ctx->services;
    const rn_choosing *choosing = (const rn_choosing *)parent->environment;

    int place = rn_choosing_find(choosing, ctx->node);
    int branch = place < 0 ? by_data : (int)(choosing->branches >> place & 1);
    return rn_run_every_branch(ctx, branch, inputs, outputs);
}

void rn_choosing_start(rn_choosing *choosing, rn_executor *executor)
{
    executor->services.run_body = run_chosen_branch;

    for (int i = 0; i < executor->graph->node_count && choosing->count < RN_MOST_CHOICES; i++) {
        const rn_task *task = &executor->tasks[i];
        if (task->node->op->id == RN_ID(if) && task->is_dynamic &&
            !rn_has_known_sizes(task->node)) {
            choosing->choices[choosing->count++] = task->node;
        }
    }
}
