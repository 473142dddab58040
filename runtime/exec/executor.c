/* Making an executor, and running its schedule. */
#include "runtime/exec/executor.h"

#include "runtime/exec/guard.h"
#include "runtime/os/clock.h"

/* A room of 0 lends nothing. A plan holds for any room that is as large as it needs. */
static void lend(rn_executor *executor, int index, size_t room)
{
    rn_slot *slot = &executor->slots[index];
    if (slot->is_lent != (room > 0) || (room > 0 && room < slot->filled)) {
        executor->is_planned = false;
    }
    slot->is_lent = room > 0;
    slot->room_to_append = room;
}

rn_status rn_executor_bind_body(rn_executor **body, const rn_environment *environment,
                                const rn_graph *graph, const rn_tensor *const *inputs,
                                const rn_tensor *const *captures)
{
    if (*body == NULL) {
        RN_TRY(rn_executor_create(graph, environment, body));
    }

    int own_count = graph->input_count - graph->capture_count;
    for (int i = 0; i < graph->input_count; i++) {
        rn_executor_bind(*body, i, i < own_count ? inputs[i] : captures[i - own_count]);
    }
    return RN_OK;
}

rn_status rn_executor_run_body(rn_executor **body, const rn_environment *environment,
                               const rn_run *ctx, int index, const rn_tensor *const *inputs,
                               const rn_tensor *const **outputs)
{
    const rn_graph *graph = ctx->node->bodies[index];
    int first_capture = ctx->input_count + graph->first_capture;
    RN_TRY(rn_executor_bind_body(body, environment, graph, inputs, ctx->inputs + first_capture));

    int own_count = graph->input_count - graph->capture_count;
    for (int i = 0; ctx->loans.rooms != NULL && i < own_count; i++) {
        lend(*body, i, ctx->loans.rooms[i]);
    }
    for (int i = 0; ctx->loans.lends_captures && i < graph->capture_count; i++) {
        lend(*body, own_count + i, rn_run_claim_input(ctx, first_capture + i));
    }

    *outputs = (*body)->outputs;
    return rn_executor_run(*body);
}

static rn_status run_body(const rn_run *ctx, int index, const rn_tensor *const *inputs,
                          const rn_tensor *const **outputs)
{
    rn_executor *parent = (rn_executor *)ctx->services;
    rn_executor **body = &parent->tasks[ctx->node->id].bodies[index];
    return rn_executor_run_body(body, parent->environment, ctx, index, inputs, outputs);
}

const rn_use *rn_executor_keep_cache(rn_executor *executor, int index, rn_cache_keeper *keeper)
{
    rn_slot *past = &executor->slots[index];
    if (past->present != NULL && past->keeper != keeper) {
        rn_executor_output_slot(executor, (size_t)past->present->index)->keeper = keeper;
        past->keeper = keeper;
        executor->is_planned = false;
    }
    return past->keeper != NULL ? past->present : NULL;
}

static rn_status extend_cache(const rn_run *ctx, int input, int64_t first_changed)
{
    const rn_executor *executor = (const rn_executor *)ctx->services;
    rn_cache_keeper *keeper = ((const rn_slot *)ctx->outputs[0])->keeper;
    return keeper != NULL ? rn_keeper_extend(keeper, &executor->environment->allocator,
                                             ctx->inputs[input], ctx->outputs[0], first_changed)
                          : RN_OK;
}

static int64_t room(const rn_tensor *operand)
{
    const rn_slot *slot = (const rn_slot *)operand;
    const rn_cache *cache = NULL;
    if (slot->keeper != NULL && slot->present != NULL) {
        cache = slot->keeper->past;
    } else if (slot->keeper != NULL && slot->keeper->is_extended) {
        cache = slot->keeper->present;
    }
    return cache != NULL ? cache->room : operand->shape[RN_TOKEN_AXIS];
}

static rn_status measure(const rn_run *ctx, rn_dim formula, int64_t *size)
{
    const rn_symbols *symbols = &((const rn_executor *)ctx->services)->environment->symbols;
    return rn_dim_evaluate(formula, symbols->names, symbols->values, symbols->count, size);
}

static rn_status reserve_scratch(rn_run *ctx, size_t size)
{
    rn_executor *executor = (rn_executor *)ctx->services;
    rn_status status =
        rn_buffer_reserve(&executor->scratch, &executor->environment->allocator, size);
    ctx->scratch = executor->scratch.data;

    /* A failure also takes away the scratch memory that the plan counts on. */
    executor->is_planned &= status == RN_OK;
    return status;
}

/* Points at the tensors of `values`, and notes that they are needed until `time`. */
static rn_tensor **connect(rn_executor *executor, rn_value *const *values, int count, int time)
{
    rn_tensor **tensors = RN_ARENA_NEW(&executor->arena, rn_tensor *, (size_t)count);

    for (int i = 0; i < count && tensors != NULL; i++) {
        if (values[i] != NULL) {
            rn_slot *slot = rn_executor_slot(executor, values[i]);
            slot->last_use = time;
            tensors[i] = &slot->tensor;
        }
    }
    return tensors;
}

static rn_status make_tasks(rn_executor *executor)
{
    const rn_graph *graph = executor->graph;

    for (const rn_node *node = graph->first; node != graph->sink; node = node->next) {
        rn_task *task = &executor->tasks[node->id];
        task->node = node;
        task->inputs =
            (const rn_tensor **)connect(executor, node->inputs, rn_node_use_count(node), node->id);
        task->outputs = connect(executor, node->outputs, node->output_count, node->id);
        task->bodies = RN_ARENA_NEW(&executor->arena, rn_executor *, (size_t)node->body_count);
        if (task->inputs == NULL || task->outputs == NULL || task->bodies == NULL) {
            return RN_FAIL_MEMORY();
        }
    }

    const rn_node *sink = graph->sink;
    executor->outputs =
        (const rn_tensor **)connect(executor, sink->inputs, sink->input_count, sink->id);
    return executor->outputs != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static rn_status make_tables(rn_executor *executor)
{
    const rn_graph *graph = executor->graph;
    rn_arena *arena = &executor->arena;
    size_t value_count = (size_t)graph->value_count;
    size_t node_count = (size_t)graph->node_count;

    executor->input_data = RN_ARENA_NEW(arena, void *, (size_t)graph->input_count);
    executor->input_blocks = RN_ARENA_NEW(arena, rn_dynamic_block, (size_t)graph->input_count);
    executor->slots = RN_ARENA_NEW(arena, rn_slot, value_count);
    executor->borrowers = RN_ARENA_NEW(arena, rn_slot *, value_count);
    executor->regions = RN_ARENA_NEW(arena, rn_allotment *, value_count);
    executor->tasks = RN_ARENA_NEW(arena, rn_task, node_count);
    executor->schedule = RN_ARENA_NEW(arena, rn_task *, node_count);
    if (executor->input_data == NULL || executor->input_blocks == NULL || executor->slots == NULL ||
        executor->borrowers == NULL || executor->regions == NULL || executor->tasks == NULL ||
        executor->schedule == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; !graph->is_body && i < graph->input_count; i++) {
        executor->slots[i].present = rn_find_present(graph->inputs[i]);
    }

    RN_TRY(rn_planner_init(&executor->planner, graph, &executor->environment->machine, arena));
    return make_tasks(executor);
}

rn_status rn_executor_create(const rn_graph *graph, const rn_environment *environment,
                             rn_executor **executor)
{
    rn_executor *created = rn_allocate(&environment->allocator, sizeof *created);
    if (created == NULL) {
        return RN_FAIL_MEMORY();
    }

    *created = (rn_executor){
        .services = {.allocate = rn_executor_allocate_dynamic, .run_body = run_body},
        .services.measure = measure,
        .services.claim_input = rn_executor_claim_input,
        .services.share_output = rn_executor_share_output,
        .services.extend_cache = extend_cache,
        .services.room = room,
        .services.reserve_scratch = reserve_scratch,
        .services.work = &created->run_arena,
        .services.store = environment->store,
        .graph = graph,
        .environment = environment,
        .arena.allocator = environment->allocator,
        .plan_arena.allocator = environment->allocator,
        .kept_plans.allocator = environment->allocator,
        .run_arena.allocator = environment->allocator,
    };

    rn_status status = make_tables(created);
    if (status != RN_OK) {
        rn_executor_free(created);
        return status;
    }

    *executor = created;
    return RN_OK;
}

void rn_executor_free(rn_executor *executor)
{
    if (executor == NULL) {
        return;
    }

    for (int i = 0; executor->tasks != NULL && i < executor->graph->node_count; i++) {
        const rn_task *task = &executor->tasks[i];
        for (int j = 0; task->bodies != NULL && j < task->node->body_count; j++) {
            rn_executor_free(task->bodies[j]);
        }
        if (task->runner != NULL) {
            task->runner->device->functions->free_runner(task->runner);
        }
    }
    for (int i = 0; executor->slots != NULL && i < executor->graph->value_count; i++) {
        rn_device_memory_hold(&executor->slots[i].memory, NULL);
    }

    const rn_allocator *allocator = &executor->environment->allocator;
    for (rn_dynamic_block *block = executor->dynamic_blocks; block != NULL; block = block->next) {
        rn_buffer_release(&block->buffer, allocator);
    }
    rn_buffer_release(&executor->block, allocator);
    rn_buffer_release(&executor->scratch, allocator);

    rn_arena_release(&executor->planner.dims.arena);
    rn_arena_release(&executor->run_arena);
    rn_arena_release(&executor->kept_plans);
    rn_arena_release(&executor->plan_arena);
    rn_arena_release(&executor->arena);
    rn_release(allocator, executor);
}

void rn_executor_bind(rn_executor *executor, int index, const rn_tensor *tensor)
{
    rn_tensor *planned = &executor->slots[index].tensor;

    if (planned->dtype != tensor->dtype || !rn_tensor_same_shape(planned, tensor)) {
        *planned = *tensor;
        executor->is_planned = false;
    }
    executor->input_data[index] = tensor->data;
}

static void point_at_inputs(rn_executor *executor)
{
    for (int i = 0; i < executor->graph->input_count; i++) {
        if (executor->slots[i].kind == RN_SLOT_BORROWED) {
            executor->slots[i].tensor.data = executor->input_data[i];
        }
    }
    for (size_t i = 0; i < executor->borrower_count; i++) {
        rn_slot *slot = executor->borrowers[i];
        slot->tensor.data = (char *)slot->parent->tensor.data + slot->offset;
    }
}

static rn_status run_task(rn_executor *executor, rn_task *task)
{
    if (task->is_dynamic) {
        return rn_executor_run_dynamic(executor, task);
    }

    /* A dynamic node may have moved the scratch memory. */
    task->step.run.scratch = executor->scratch.data;
    rn_status status = rn_step_run(&task->step);
    return status == RN_OK ? RN_OK : rn_step_explain(&task->step, status);
}

static rn_status run_watched_task(rn_executor *executor, rn_task *task)
{
    const rn_environment *environment = executor->environment;

    task->start_ns = rn_clock_ns();
    RN_TRY(run_task(executor, task));
    task->duration_ns = rn_clock_ns() - task->start_ns;

    return environment->observer != NULL ? rn_task_observe(task, environment) : RN_OK;
}

static rn_status run_schedule(rn_executor *executor)
{
    const rn_environment *environment = executor->environment;
    bool is_watched =
        !executor->graph->is_body && (environment->is_profiling || environment->observer != NULL);

    for (size_t i = 0; i < executor->schedule_length; i++) {
        rn_task *task = executor->schedule[i];
        RN_TRY(i > 0 ? rn_workers_check(environment->machine.workers) : RN_OK);

        rn_guard_task(executor, task, false);
        RN_TRY(is_watched ? run_watched_task(executor, task) : run_task(executor, task));
        rn_guard_task(executor, task, true);
    }
    return RN_OK;
}

rn_status rn_executor_begin_run(rn_executor *executor)
{
    /* The body of an endless Loop may have no nodes at all. */
    RN_TRY(rn_workers_check(executor->environment->machine.workers));
    RN_TRY(rn_executor_plan(executor));
    point_at_inputs(executor);

    rn_arena_reset(&executor->run_arena);
    rn_executor_reset_blocks(executor);
    return RN_OK;
}

rn_status rn_executor_run_task(rn_executor *executor, rn_task *task)
{
    RN_TRY(rn_workers_check(executor->environment->machine.workers));
    return run_task(executor, task);
}

rn_status rn_executor_run(rn_executor *executor)
{
    RN_TRY(rn_executor_begin_run(executor));

    rn_guard_memory(executor);
    rn_status status = run_schedule(executor);
    rn_unguard_memory(executor);
    return status;
}

void rn_environment_start_draws(rn_environment *environment)
{
    rn_generator_start_unseeded(&environment->draws);
    environment->machine.draws = &environment->draws;
}

rn_status rn_environment_set_threads(rn_environment *environment, int threads)
{
    rn_workers *workers = NULL;
    RN_TRY(rn_workers_create(&environment->allocator, environment->machine.thread_pool, threads,
                             &workers));
    rn_workers_set_interrupt(workers, &environment->interrupt);

    rn_workers_free(environment->machine.workers);
    environment->machine.workers = workers;
    return RN_OK;
}
