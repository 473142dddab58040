/* Sessions: a caller's bindings, threads and executors. */
#include "runnel/session.h"

#include "runtime/exec/executor.h"
#include "runtime/exec/model.h"
#include "runtime/exec/report.h"
#include "runtime/tensor/indirect.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    bool is_bound;
    rn_buffer copy; /* for data that the next run could overwrite */
} session_input;

typedef struct {
    rn_tensor tensor;
    rn_buffer callers; /* never released here */
    rn_buffer copy;    /* for a result that may lie in, or point into, the caller's inputs */
} session_output;

struct rn_session {
    const rn_model *model;
    rn_arena arena;
    rn_arena store;
    rn_environment environment;
    session_input *inputs;
    rn_tensor *bound; /* for each input */
    session_output *outputs;

    rn_executor *main;
    rn_executor *unrelated; /* for when axes with one name differ in size */
    rn_executor *executor;  /* the one for the bound shapes; NULL once they change */
    rn_executor *finished;  /* the one whose run gave `outputs`; NULL when there are none */
    bool was_profiled;
};

static rn_status set_up(rn_session *session)
{
    const rn_model *model = session->model;

    session->environment.store = &session->store;
    session->inputs = RN_ARENA_NEW(&session->arena, session_input, model->input_count);
    session->outputs = RN_ARENA_NEW(&session->arena, session_output, model->output_count);
    session->bound = RN_ARENA_NEW(&session->arena, rn_tensor, model->input_count);
    if (session->inputs == NULL || session->bound == NULL || session->outputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    rn_environment_start_draws(&session->environment);
    RN_TRY(rn_symbols_init(&session->environment.symbols, model->input_count, &session->arena));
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
    for (size_t i = 0; session->inputs != NULL && i < model->input_count; i++) {
        rn_buffer_release(&session->inputs[i].copy, &model->allocator);
    }
    for (size_t i = 0; session->outputs != NULL && i < model->output_count; i++) {
        rn_buffer_release(&session->outputs[i].copy, &model->allocator);
    }
    rn_executor_free(session->main);
    rn_executor_free(session->unrelated);

    rn_pool_free(session->environment.machine.pool);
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
    return rn_interrupt_set_time_limit(&session->environment.interrupt, seconds);
}

static bool lies_in(const void *data, const void *start, size_t size)
{
    return (uintptr_t)data - (uintptr_t)start < size;
}

static bool lies_in_own_output(const rn_session *session, const void *data)
{
    for (size_t i = 0; session->finished != NULL && i < session->model->output_count; i++) {
        const session_output *output = &session->outputs[i];
        const rn_tensor *tensor = &output->tensor;
        if (lies_in(data, output->copy.data, output->copy.capacity) ||
            (tensor->data != output->callers.data &&
             lies_in(data, tensor->data, rn_tensor_bytes(tensor)))) {
            return true;
        }
    }
    return false;
}

static rn_status move_to_buffer(rn_tensor *tensor, rn_buffer *buffer, const rn_allocator *allocator)
{
    RN_TRY(rn_buffer_reserve(buffer, allocator, rn_tensor_deep_bytes(tensor)));
    rn_tensor_move_deep(tensor, buffer->data);
    return RN_OK;
}

rn_status rn_session_bind_at(rn_session *session, size_t index, rn_dtype dtype,
                             const int64_t *shape, int rank, const void *data)
{
    const rn_model *model = session->model;
    RN_TRY(rn_check_port_index(index, model->input_count, "input"));

    /* After a failure, a run must not go on with what was bound before. */
    session_input *input = &session->inputs[index];
    bool was_bound = input->is_bound;
    rn_executor *executor = session->executor;
    input->is_bound = false;
    session->executor = NULL;

    rn_tensor tensor;
    rn_status status = rn_tensor_describe(&tensor, dtype, shape, rank);
    status = status == RN_OK ? rn_check_alignment(data, dtype) : status;
    if (status != RN_OK) {
        return RN_FAIL_WITHIN(status, "input \"%s\"", model->inputs[index].name);
    }
    RN_TRY(rn_port_check(&model->inputs[index], &tensor));

    /* An empty tensor needs no data from the caller, but has an address like any other. */
    tensor.data = rn_tensor_count(&tensor) == 0 ? input : (void *)data;
    if (lies_in_own_output(session, data)) {
        RN_TRY(move_to_buffer(&tensor, &input->copy, &model->allocator));
    }

    if (was_bound && session->bound[index].dtype == dtype &&
        rn_tensor_same_shape(&session->bound[index], &tensor)) {
        session->executor = executor;
    }
    session->bound[index] = tensor;
    input->is_bound = true;
    return RN_OK;
}

rn_status rn_session_bind(rn_session *session, const char *name, rn_dtype dtype,
                          const int64_t *shape, int rank, const void *data)
{
    size_t index = 0;
    RN_TRY(rn_model_find_input(session->model, name, &index));
    return rn_session_bind_at(session, index, dtype, shape, rank, data);
}

rn_status rn_session_bind_tensor(rn_session *session, size_t index, const rn_tensor *tensor)
{
    /* It may be the result of a scope that has failed. */
    if (tensor == NULL) {
        RN_TRY(rn_check_port_index(index, session->model->input_count, "input"));
        session->inputs[index].is_bound = false;
        session->executor = NULL;
        return RN_FAIL(RN_BAD_INPUT, "input \"%s\": the tensor is NULL",
                       session->model->inputs[index].name);
    }
    return rn_session_bind_at(session, index, tensor->dtype, tensor->shape, tensor->rank,
                              tensor->data);
}

rn_status rn_session_bind_output(rn_session *session, size_t index, void *buffer, size_t capacity)
{
    RN_TRY(rn_check_port_index(index, session->model->output_count, "output"));
    RN_TRY(rn_check_alignment(buffer, session->model->outputs[index].fact.dtype));

    session->outputs[index].callers = (rn_buffer){buffer, capacity};
    return RN_OK;
}

/* Files put one name on axes of different sizes. This gives each axis a symbol of its own. */
static void unrelate_axes(void *user, size_t index, rn_program *program, rn_fact *fact)
{
    (void)user;
    for (int axis = 0; axis < fact->rank; axis++) {
        if (!rn_dim_is_int(fact->shape[axis])) {
            char name[64];
            snprintf(name, sizeof name, "%zu:%d", index, axis);
            fact->shape[axis] = rn_dim_symbol(&program->dims, name);
        }
    }
}

static const char unrelated_key[] = "unrelated axes";

static const rn_variant unrelated_axes = {
    .key = unrelated_key,
    .key_size = sizeof unrelated_key,
    .describe_input = unrelate_axes,
};

static rn_status choose_executor(rn_session *session)
{
    const rn_model *model = session->model;
    for (size_t i = 0; i < model->input_count; i++) {
        const rn_port *port = &model->inputs[i];
        if (!session->inputs[i].is_bound) {
            return RN_FAIL(RN_BAD_INPUT, "input \"%s\" is missing: the model needs %s %s",
                           port->name, rn_dtype_name(port->fact.dtype), port->shape_text);
        }
    }

    rn_symbols *symbols = &session->environment.symbols;
    const rn_program *program = model->main;
    rn_executor **executor = &session->main;

    if (!rn_symbols_read(symbols, program->graph, session->bound)) {
        executor = &session->unrelated;
        if (*executor == NULL) {
            RN_TRY(rn_model_variant(model, &unrelated_axes, &program));
        }
        rn_symbols_read(symbols, *executor != NULL ? (*executor)->graph : program->graph,
                        session->bound);
    }

    if (*executor == NULL) {
        RN_TRY(rn_executor_create(program->graph, &session->environment, executor));
    }
    session->executor = *executor;
    return RN_OK;
}

static rn_status plan(rn_session *session)
{
    rn_interrupt_begin_call(&session->environment.interrupt);
    session->finished = NULL;
    if (session->executor == NULL) {
        RN_TRY(choose_executor(session));
    }

    for (size_t i = 0; i < session->model->input_count; i++) {
        rn_executor_bind(session->executor, (int)i, &session->bound[i]);
    }
    return rn_executor_plan(session->executor);
}

rn_status rn_session_reserve(rn_session *session)
{
    RN_TRY(plan(session));

    for (size_t i = 0; i < session->model->output_count; i++) {
        if (rn_executor_output_is_borrowed(session->executor, i)) {
            size_t size = rn_tensor_bytes(session->executor->outputs[i]);
            RN_TRY(rn_buffer_reserve(&session->outputs[i].copy, &session->model->allocator, size));
        }
    }
    return RN_OK;
}

/* Callers' buffers are written last, and only if all fit, as one may also be bound as an input. */
static rn_status deliver_outputs(rn_session *session)
{
    const rn_model *model = session->model;

    for (size_t i = 0; i < model->output_count; i++) {
        session_output *output = &session->outputs[i];
        output->tensor = *session->executor->outputs[i];

        if (output->callers.data != NULL &&
            rn_tensor_bytes(&output->tensor) > output->callers.capacity) {
            return RN_FAIL(RN_BAD_INPUT, "output \"%s\" needs %zu bytes, but its buffer has %zu",
                           model->outputs[i].name, rn_tensor_bytes(&output->tensor),
                           output->callers.capacity);
        }

        /* The caller may free its inputs after the run. */
        if (rn_executor_output_is_borrowed(session->executor, i) ||
            rn_dtype_is_indirect(output->tensor.dtype)) {
            RN_TRY(move_to_buffer(&output->tensor, &output->copy, &model->allocator));
        }
    }

    for (size_t i = 0; i < model->output_count; i++) {
        session_output *output = &session->outputs[i];
        if (output->callers.data != NULL) {
            size_t size = rn_tensor_bytes(&output->tensor);
            output->tensor.data = memcpy(output->callers.data, output->tensor.data, size);
        }
    }
    return RN_OK;
}

rn_status rn_session_run(rn_session *session)
{
    RN_TRY(plan(session));
    for (size_t i = 0; i < session->model->input_count; i++) {
        if (session->bound[i].data == NULL) {
            return RN_FAIL(RN_BAD_INPUT, "input \"%s\" is bound to NULL data",
                           session->model->inputs[i].name);
        }
        RN_TRY(rn_port_check_contents(&session->model->inputs[i], &session->bound[i]));
    }

    rn_arena_reset(&session->store);
    RN_TRY(rn_executor_run(session->executor));
    RN_TRY(deliver_outputs(session));

    session->finished = session->executor;
    session->was_profiled = session->environment.is_profiling;
    return RN_OK;
}

const rn_tensor *rn_session_output_at(const rn_session *session, size_t index)
{
    bool exists = session->finished != NULL && index < session->model->output_count;
    return exists ? &session->outputs[index].tensor : NULL;
}

const rn_tensor *rn_session_output(const rn_session *session, const char *name)
{
    size_t index = 0;
    bool exists = rn_model_find_output(session->model, name, &index) == RN_OK;
    return exists ? rn_session_output_at(session, index) : NULL;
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
