/* Sessions: their settings, and planning and running an executor. */
#include "runtime/exec/session.h"

#include "runtime/exec/report.h"
#include "runtime/os/float_mode.h"

static rn_status set_up(rn_session *session)
{
    const rn_model *model = session->model;
    size_t input_count = rn_model_feedable_count(model);
    rn_arena *arena = &session->arena;

    session->environment.store = &session->store;
    session->inputs = RN_ARENA_NEW(arena, rn_input_binding, input_count);
    session->outputs = RN_ARENA_NEW(arena, rn_output_binding, model->output_count);
    session->device_outputs = RN_ARENA_NEW(arena, rn_device_output, model->output_count);
    session->feed = rn_arena_allocate(arena, 1, sizeof(rn_feed) + 2 * input_count * sizeof(size_t));
    session->fed_shapes = RN_ARENA_NEW(arena, rn_tensor, input_count);
    if (session->inputs == NULL || session->outputs == NULL || session->feed == NULL ||
        session->fed_shapes == NULL || session->device_outputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = model->input_count; i < input_count; i++) {
        session->inputs[i].state = RN_INPUT_DEFAULT;
    }

    rn_environment_start_draws(&session->environment);
    RN_TRY(rn_symbols_init(&session->environment.symbols, input_count, arena));
    return rn_session_set_threads(session, model->threads);
}

rn_status rn_session_create(const rn_model *model, rn_session **session)
{
    *session = rn_allocate(&model->allocator, sizeof **session);
    if (*session == NULL) {
        return RN_FAIL_MEMORY();
    }

    **session = (rn_session){
        .model = model,
        .graphs.executable = model->main,
        .arena.allocator = model->allocator,
        .store.allocator = model->allocator,
        .environment = {.allocator = model->allocator, .machine = model->machine},
    };

    rn_status status = set_up(*session);
    if (status != RN_OK) {
        rn_session_free(*session);
        *session = NULL;
    }
    return status;
}

void rn_session_free(rn_session *session)
{
    if (session == NULL) {
        return;
    }

    const rn_model *model = session->model;
    rn_session_drop_outputs(session);
    for (size_t i = 0; session->inputs != NULL && i < rn_model_feedable_count(model); i++) {
        rn_device_memory_hold(&session->inputs[i].memory, NULL);
        rn_keeper_release(&session->inputs[i].keeper);
        rn_buffer_release(&session->inputs[i].copy, &model->allocator);
    }
    for (size_t i = 0; session->outputs != NULL && i < model->output_count; i++) {
        rn_buffer_release(&session->outputs[i].value.dense, &model->allocator);
        rn_buffer_release(&session->outputs[i].copy, &model->allocator);
    }
    for (size_t i = 0; session->output_blocks != NULL && i < model->output_count; i++) {
        rn_output_blocks_release(&session->output_blocks[i], &model->allocator);
    }
    for (size_t i = 0; session->device_outputs != NULL && i < model->output_count; i++) {
        rn_device_memory_hold(&session->device_outputs[i].bound, NULL);
    }
    rn_executor_free(session->graphs.executor);
    for (const rn_session_graph *graph = session->graphs.next; graph != NULL; graph = graph->next) {
        rn_executor_free(graph->executor);
        rn_executable_let_go(graph->executable);
    }

    rn_workers_free(session->environment.machine.workers);
    rn_arena_release(&session->store);
    rn_arena_release(&session->arena);
    rn_release(&model->allocator, session);
}

rn_status rn_session_set_threads(rn_session *session, int threads)
{
    RN_TRY(rn_environment_set_threads(&session->environment, threads));
    session->executor = NULL;
    return RN_OK;
}

void rn_session_set_seed(rn_session *session, uint64_t seed)
{
    rn_generator_set_seed(&session->environment.draws, seed);
    rn_session_set_generator(session, NULL);
}

void rn_session_set_generator(rn_session *session, rn_generator *generator)
{
    rn_environment *environment = &session->environment;
    environment->machine.draws = generator != NULL ? generator : &environment->draws;
}

void rn_session_set_cancelled(rn_session *session, bool cancelled)
{
    atomic_store(&session->environment.interrupt.is_cancelled, cancelled);
}

rn_status rn_session_set_time_limit(rn_session *session, double seconds)
{
    return rn_time_limit_from_seconds(seconds, &session->environment.interrupt.time_limit_ns);
}

static rn_status plan(rn_session *session)
{
    rn_interrupt_begin_call(&session->environment.interrupt);
    rn_session_drop_outputs(session);
    if (session->executor == NULL) {
        RN_TRY(rn_session_choose_executor(session));
    }

    RN_TRY(rn_session_pass_inputs(session));

    rn_executor *executor = session->executor;
    executor->is_planned &= executor->output_blocks == session->output_blocks;
    executor->output_blocks = session->output_blocks;
    executor->device_outputs = session->device_outputs;
    RN_TRY(rn_executor_plan(executor));
    return executor->output_blocks != NULL ? rn_executor_take_output_blocks(executor) : RN_OK;
}

static rn_status reserve_output(rn_session *session, size_t index)
{
    const rn_allocator *allocator = &session->model->allocator;
    rn_output_binding *output = &session->outputs[index];
    const rn_slot *slot = rn_executor_output_slot(session->executor, index);

    bool is_planned = slot->kind != RN_SLOT_DYNAMIC && slot->kind != RN_SLOT_CACHED;
    if (is_planned && session->output_blocks != NULL) {
        RN_TRY(rn_output_blocks_take(&session->output_blocks[index], allocator,
                                     rn_tensor_bytes(&slot->tensor)));
    } else if (slot->kind == RN_SLOT_BORROWED) {
        return rn_buffer_reserve(&output->copy, allocator, rn_tensor_bytes(&slot->tensor));
    }
    if (slot->kind != RN_SLOT_CACHED) {
        return RN_OK;
    }

    rn_cache_keeper *keeper = slot->keeper;
    RN_TRY(rn_keeper_reserve(keeper, allocator, &slot->tensor));
    return keeper->owns_past ? rn_output_reserve_dense(output, allocator, keeper->present->capacity)
                             : RN_OK;
}

rn_status rn_session_reserve(rn_session *session)
{
    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_status status = plan(session);
    rn_float_mode_leave(hosts_mode);
    RN_TRY(status);

    for (size_t i = 0; i < session->model->output_count; i++) {
        RN_TRY(reserve_output(session, i));
    }
    return RN_OK;
}

static rn_status run(rn_session *session)
{
    RN_TRY(plan(session));
    RN_TRY(rn_session_check_inputs(session));
    RN_TRY(rn_session_check_buffers(session));
    RN_TRY(RN_HAS_DEVICES ? rn_session_check_device_outputs(session) : RN_OK);

    rn_arena_reset(&session->store);
    rn_workers_set_resting(session->environment.machine.workers,
                           !session->executor->gains_from_threads);
    RN_TRY(rn_executor_run(session->executor));
    RN_TRY(rn_session_deliver_outputs(session));

    session->finished = session->executor;
    session->was_profiled = session->environment.is_profiling;

    rn_status status = rn_session_feed_state_back(session);
    session->finished = status == RN_OK ? session->finished : NULL;
    return status;
}

rn_status rn_session_run(rn_session *session)
{
    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_status status = run(session);
    rn_float_mode_leave(hosts_mode);
    return status;
}

void rn_session_set_observer(rn_session *session, rn_observer_fn *observer, void *user)
{
    session->environment.observer = observer;
    session->environment.observer_user = user;
    session->executor = NULL;
}

void rn_session_set_profiling(rn_session *session, bool profiling)
{
    session->environment.is_profiling = profiling;
}

size_t rn_session_report(const rn_session *session, char *buffer, size_t capacity)
{
    rn_text text = rn_text_over(buffer, capacity);
    rn_text_append_profile(&text, session->was_profiled ? session->finished : NULL);
    return text.length;
}
