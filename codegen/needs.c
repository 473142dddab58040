/* Rehearsing executors, and measuring what they took. */
#include "codegen/needs.h"

#include "ops/shared/operators.h"

static void list_needs(rn_members *members, const void *object)
{
    const rn_executor_needs *needs = object;
    RN_LIST_NUMBER(members, needs, plan);
    RN_LIST_NUMBER(members, needs, kept_plans);
    RN_LIST_NUMBER(members, needs, work);
    RN_LIST_NUMBER(members, needs, block);
    RN_LIST_NUMBER(members, needs, scratch);
    RN_LIST_NUMBER(members, needs, dynamic_block);
    RN_LIST_NUMBER(members, needs, dynamic_block_count);
    RN_LIST_POINTER(members, needs, bodies, &rn_executor_needs_type, needs->body_count);
    RN_LIST_NUMBER(members, needs, body_count);
}

const rn_type rn_executor_needs_type = RN_STRUCT_TYPE(rn_executor_needs, list_needs);

static rn_status run_one_body(const rn_run *ctx, int index, const rn_tensor *const *inputs,
                              const rn_tensor *const **outputs)
{
    rn_executor *parent = (rn_executor *)ctx->services;
    rn_executor **body = &parent->tasks[ctx->node->id].bodies[index];

    rn_status status = rn_executor_run_body(body, parent->environment, ctx, index, inputs, outputs);
    (*body)->is_planned &= status == RN_OK;
    return status;
}

rn_status rn_run_every_branch(const rn_run *ctx, int chosen, const rn_tensor *const *inputs,
                              const rn_tensor *const **outputs)
{
    const rn_executor *parent = (const rn_executor *)ctx->services;
    if (ctx->op->id != RN_ID(if) || !parent->tasks[ctx->node->id].is_dynamic) {
        return run_one_body(ctx, chosen, inputs, outputs);
    }

    rn_status other = run_one_body(ctx, 1 - chosen, inputs, outputs);
    RN_TRY(other == RN_BAD_INPUT ? RN_OK : other);

    rn_status status = run_one_body(ctx, chosen, inputs, outputs);
    return status == RN_BAD_INPUT && other == RN_OK ? run_one_body(ctx, 1 - chosen, inputs, outputs)
                                                    : status;
}

rn_status rn_rehearse_every_branch(rn_executor *executor)
{
    executor->services.run_body = rn_run_every_branch;

    for (int i = 0; i < executor->graph->node_count; i++) {
        const rn_task *task = &executor->tasks[i];
        for (int j = 0; j < task->node->body_count; j++) {
            if (task->bodies[j] == NULL) {
                RN_TRY(rn_executor_create(task->node->bodies[j], executor->environment,
                                          &task->bodies[j]));
            }
            RN_TRY(rn_rehearse_every_branch(task->bodies[j]));
        }
    }
    return RN_OK;
}

/*
 * Padding falls differently in one block than in several. And plans differ a little with shapes: a
 * segment of a Pad that has both of its borders takes two more copies than one that has none.
 */
size_t rn_measure_plans(const rn_measuring *job, const rn_arena *arena)
{
    const size_t two_copies = 1280;
    size_t spare = job->shapes_vary ? RN_MAX(arena->most / 2, two_copies) : arena->most / 8;
    return rn_count_block(&job->memory->state,
                          arena->most > 0 ? arena->most + spare + RN_ALIGNMENT : 0);
}

static bool is_dynamic_output(const rn_executor *executor, const rn_value *value)
{
    return value->producer != NULL && executor->tasks[value->producer->id].is_dynamic;
}

/*
 * Which block a dynamic value gets can depend on the branch that made it. But each block in use
 * holds a value that is still alive, so it is enough to have the largest size for each of those.
 */
static rn_status bound_dynamic_blocks(const rn_executor *executor, rn_arena *arena,
                                      rn_executor_needs *needs)
{
    const rn_graph *graph = executor->graph;
    int *changes = RN_ARENA_NEW(arena, int, (size_t)graph->node_count + 2);
    if (changes == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < graph->value_count; i++) {
        const rn_slot *slot = &executor->slots[i];
        if (is_dynamic_output(executor, graph->values[i])) {
            changes[graph->values[i]->producer->id]++;
            changes[slot->last_use + 1]--;
            needs->dynamic_block = RN_MAX(needs->dynamic_block, rn_tensor_bytes(&slot->tensor));
        }
    }
    for (int time = 0, alive = 0; time < graph->node_count; time++) {
        alive += changes[time];
        needs->dynamic_block_count = RN_MAX(needs->dynamic_block_count, alive);
    }

    int count = 0;
    for (const rn_dynamic_block *each = executor->dynamic_blocks; each != NULL; each = each->next) {
        needs->dynamic_block = RN_MAX(needs->dynamic_block, each->buffer.capacity);
        count++;
    }
    needs->dynamic_block_count = RN_MAX(needs->dynamic_block_count, count);
    return RN_OK;
}

/* A Loop copies what it carries between two buffers, which a short rehearsal may not have got. */
static size_t spare_work(const rn_executor *executor)
{
    size_t spare = 0;
    for (int i = 0; i < executor->graph->node_count; i++) {
        const rn_task *task = &executor->tasks[i];
        if (task->node->op->id == RN_ID(loop)) {
            size_t padding = (size_t)task->node->output_count * RN_POOL_OVERHEAD;
            spare += 2 * (rn_task_output_bytes(task) + padding);
        }
    }
    return spare;
}

static rn_status measure_bodies(const rn_measuring *job, const rn_executor *executor,
                                rn_executor_needs *needs)
{
    for (int i = 0; i < executor->graph->node_count; i++) {
        needs->body_count += executor->tasks[i].node->body_count;
    }

    rn_executor_needs *next =
        RN_ARENA_NEW(job->arena, rn_executor_needs, (size_t)needs->body_count);
    if (next == NULL) {
        return RN_FAIL_MEMORY();
    }
    needs->bodies = next;

    for (int i = 0; i < executor->graph->node_count; i++) {
        const rn_task *task = &executor->tasks[i];
        for (int j = 0; j < task->node->body_count; j++) {
            RN_TRY(rn_measure_executor(job, task->bodies[j], next++));
        }
    }
    return RN_OK;
}

rn_status rn_measure_executor(const rn_measuring *job, const rn_executor *executor,
                              rn_executor_needs *needs)
{
    rn_memory_needs *memory = job->memory;
    *needs = (rn_executor_needs){0};
    RN_TRY(bound_dynamic_blocks(executor, job->arena, needs));

    /* Smaller values can leave worse gaps, and a body is laid out for whichever come first. */
    size_t block = executor->block.capacity;
    block += job->shapes_vary && executor->graph->is_body ? block / 4 : 0;

    rn_count_block(&memory->state, sizeof *executor + executor->arena.most);
    needs->plan = rn_measure_plans(job, &executor->plan_arena);
    needs->kept_plans = rn_measure_plans(job, &executor->kept_plans);
    needs->work = rn_measure_plans(job, &executor->run_arena) +
                  rn_count_block(&memory->state, spare_work(executor));
    needs->block = rn_count_block(&memory->scratch, block);
    needs->scratch = rn_count_block(&memory->scratch, executor->scratch.capacity);

    for (int i = 0; i < needs->dynamic_block_count; i++) {
        rn_count_block(&memory->state, sizeof(rn_dynamic_block));
        rn_count_block(&memory->scratch, needs->dynamic_block);
    }
    return measure_bodies(job, executor, needs);
}
