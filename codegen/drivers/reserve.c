/* Reserving the memory of executors. */
#include "codegen/drivers/reserve.h"

static rn_status reserve_dynamic_blocks(rn_executor *executor, const rn_executor_needs *needs,
                                        rn_pools *pools)
{
    for (int i = 0; i < needs->dynamic_block_count; i++) {
        rn_dynamic_block *block = RN_ARENA_NEW(&executor->arena, rn_dynamic_block, 1);
        RN_TRY(block != NULL ? RN_OK : RN_OUT_OF_MEMORY);
        RN_TRY(rn_pool_fill_buffer(&pools->scratch, &block->buffer, needs->dynamic_block));

        block->next = executor->dynamic_blocks;
        executor->dynamic_blocks = block;
    }
    return RN_OK;
}

rn_status rn_reserve_executor(rn_executor *executor, const rn_executor_needs *needs)
{
    rn_pools *pools = rn_environment_pools(executor->environment);
    RN_TRY(rn_pool_fill_arena(&pools->state, &executor->plan_arena, needs->plan));
    RN_TRY(rn_pool_fill_arena(&pools->state, &executor->kept_plans, needs->kept_plans));
    RN_TRY(rn_pool_fill_arena(&pools->state, &executor->run_arena, needs->work));
    RN_TRY(rn_pool_fill_buffer(&pools->scratch, &executor->block, needs->block));
    RN_TRY(rn_pool_fill_buffer(&pools->scratch, &executor->scratch, needs->scratch));
    RN_TRY(reserve_dynamic_blocks(executor, needs, pools));

    const rn_executor_needs *next = needs->bodies;
    for (int i = 0; i < executor->graph->node_count; i++) {
        const rn_task *task = &executor->tasks[i];
        RN_TRY(rn_reserve_bodies(task->node, executor->environment, &next, task->bodies));
    }
    return RN_OK;
}

rn_status rn_reserve_bodies(const rn_node *node, const rn_environment *environment,
                            const rn_executor_needs **needs, rn_executor **bodies)
{
    for (int i = 0; i < node->body_count; i++) {
        RN_TRY(rn_executor_create(node->bodies[i], environment, &bodies[i]));
        RN_TRY(rn_reserve_executor(bodies[i], (*needs)++));
    }
    return RN_OK;
}
