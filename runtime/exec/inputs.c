/* A session's inputs: where the caller's memory meets the executor's. */
#include "runtime/exec/session.h"

#include "runtime/tensor/indirect.h"

static bool lies_in(const void *data, const void *start, size_t size)
{
    return (uintptr_t)data - (uintptr_t)start < size;
}

static bool lies_in_own_output(const rn_session *session, const void *data)
{
    for (size_t i = 0; session->finished != NULL && i < session->model->output_count; i++) {
        const rn_output_binding *output = &session->outputs[i];
        const rn_tensor *tensor = &output->value.tensor;
        const rn_cache *cache = output->value.cache;

        if (lies_in(data, output->copy.data, output->copy.capacity) ||
            (cache != NULL && lies_in(data, cache->bytes, cache->capacity)) ||
            (tensor->data != output->callers.data && tensor->data != RN_IN_CACHE &&
             tensor->data != RN_ON_DEVICE &&
             lies_in(data, tensor->data, rn_tensor_bytes(tensor)))) {
            return true;
        }
    }
    return false;
}

/* The cache of an output that is dense there, if `tensor` is just that output. */
static rn_cache *cache_of_own_output(const rn_session *session, const rn_tensor *tensor)
{
    for (size_t i = 0; session->finished != NULL && i < session->model->output_count; i++) {
        const rn_cached_tensor *output = &session->outputs[i].value;
        if (output->cache != NULL && tensor->data == output->cache->bytes &&
            tensor->data == output->tensor.data && tensor->dtype == output->tensor.dtype &&
            rn_tensor_same_shape(tensor, &output->tensor)) {
            return output->cache;
        }
    }
    return NULL;
}

static void unbind(rn_session *session, size_t index, rn_input_state state)
{
    rn_device_memory_hold(&session->inputs[index].memory, NULL);
    session->inputs[index].state = state;
    session->executor = NULL;
}

typedef struct {
    rn_dtype dtype;
    const int64_t *shape;
    int rank;
    const void *data;
    rn_cache *cache;          /* if the data is that cache's */
    bool is_tensor;           /* the caller has not had to ask for dense data */
    rn_device_memory *memory; /* if it lies on a device; `data` is then any address */
} offer;

/* Tools write the shape [] where they know none, so it is believed only where there is a default.
 */
static rn_status fit(const rn_model *model, size_t index, rn_tensor *tensor)
{
    const rn_port *port = &model->inputs[index];
    if (port->fact.rank != 0 || index >= model->input_count || rn_tensor_count(tensor) == 1) {
        return rn_port_fit(port, tensor);
    }

    rn_port any_sizes = *port;
    any_sizes.fact.rank = tensor->rank;
    for (int axis = 0; axis < tensor->rank; axis++) {
        any_sizes.fact.shape[axis] = rn_dim_int(RN_MIN(tensor->shape[axis], RN_MAX_SYMBOL));
    }
    return rn_port_check(&any_sizes, tensor);
}

static rn_status bind(rn_session *session, size_t index, offer given)
{
    const rn_model *model = session->model;
    RN_TRY(rn_check_port_index(index, rn_model_feedable_count(model), "input"));

    /* After a failure, a run must not go on with what was bound before. */
    rn_input_binding *input = &session->inputs[index];
    rn_executor *executor = input->state == RN_INPUT_BOUND ? session->executor : NULL;
    unbind(session, index, RN_INPUT_MISSING);

    rn_tensor tensor;
    rn_status status = rn_tensor_describe(&tensor, given.dtype, given.shape, given.rank);
    status = status == RN_OK ? rn_check_alignment(given.data, given.dtype) : status;
    if (status != RN_OK) {
        return RN_FAIL_WITHIN(status, "input \"%s\"", model->inputs[index].name);
    }
    RN_TRY(fit(model, index, &tensor));
    RN_TRY(rn_session_check_device(session, &model->inputs[index], given.memory));

    /* An empty tensor needs no data from the caller, but has an address like any other. */
    tensor.data = rn_tensor_count(&tensor) == 0 ? input : (void *)given.data;

    rn_cache *cache = given.cache != NULL ? given.cache : cache_of_own_output(session, &tensor);
    if (cache == NULL && lies_in_own_output(session, given.data)) {
        RN_TRY(rn_tensor_move_to_buffer(&tensor, &input->copy, &model->allocator));
    }
    rn_keeper_set_past(&input->keeper, cache);
    input->keeper.wants_room = given.is_tensor;

    if (input->tensor.dtype == given.dtype && rn_tensor_same_shape(&input->tensor, &tensor)) {
        session->executor = executor;
    }
    rn_device_memory_hold(&input->memory, given.memory);
    input->tensor = tensor;
    input->state = RN_INPUT_BOUND;
    return RN_OK;
}

rn_status rn_session_bind_at(rn_session *session, size_t index, rn_dtype dtype,
                             const int64_t *shape, int rank, const void *data)
{
    return bind(session, index, (offer){dtype, shape, rank, .data = data});
}

rn_status rn_session_bind(rn_session *session, const char *name, rn_dtype dtype,
                          const int64_t *shape, int rank, const void *data)
{
    size_t index = 0;
    RN_TRY(rn_model_find_feedable(session->model, name, &index));
    return rn_session_bind_at(session, index, dtype, shape, rank, data);
}

rn_status rn_session_bind_tensor(rn_session *session, size_t index, const rn_tensor *tensor)
{
    /* It may be the result of a scope that has failed. */
    if (tensor == NULL) {
        RN_TRY(rn_check_port_index(index, rn_model_feedable_count(session->model), "input"));
        unbind(session, index, RN_INPUT_MISSING);
        return RN_FAIL(RN_BAD_INPUT, "input \"%s\": the tensor is NULL",
                       session->model->inputs[index].name);
    }

    rn_cache *cache = rn_tensor_cache(tensor);
    rn_device_memory *memory = rn_tensor_memory(tensor);
    const void *data = cache != NULL ? cache->bytes : memory != NULL ? memory : tensor->data;
    return bind(session, index,
                (offer){tensor->dtype, tensor->shape, tensor->rank, data, cache, true, memory});
}

rn_status rn_session_unbind(rn_session *session, const char *name)
{
    size_t index = 0;
    RN_TRY(rn_model_find_feedable(session->model, name, &index));

    bool has_default = index >= session->model->input_count;
    unbind(session, index, has_default ? RN_INPUT_DEFAULT : RN_INPUT_MISSING);
    rn_keeper_set_past(&session->inputs[index].keeper, NULL);
    session->inputs[index].feedback = NULL;
    return RN_OK;
}

/* For a graph that cannot step over the room in a cache. */
static rn_status leave_cache(rn_input_binding *input, const rn_allocator *allocator)
{
    const rn_cache *cache = input->keeper.past;
    RN_TRY(rn_buffer_reserve(&input->copy, allocator, rn_tensor_bytes(&input->tensor)));

    input->tensor.data = input->copy.data;
    rn_cache_move(&input->tensor, input->copy.data, input->tensor.shape[RN_TOKEN_AXIS],
                  cache->bytes, cache->room);
    rn_keeper_set_past(&input->keeper, NULL);
    return RN_OK;
}

/* Whether the caller has bound an output to an input's own memory, which no other input reads. */
static bool shares_buffer(const rn_session *session, size_t index, const rn_output_binding *output)
{
    const rn_tensor *past = &session->inputs[index].tensor;
    if (output->callers.data != past->data || output->callers.capacity < rn_tensor_bytes(past) ||
        session->inputs[index].keeper.past != NULL) {
        return false;
    }

    for (size_t i = 0; i < session->feed->count; i++) {
        const rn_tensor *other = &session->inputs[session->feed->inputs[i]].tensor;
        if (other != past && (lies_in(other->data, past->data, rn_tensor_bytes(past)) ||
                              lies_in(past->data, other->data, rn_tensor_bytes(other)))) {
            return false;
        }
    }
    return true;
}

rn_status rn_session_pass_inputs(rn_session *session)
{
    rn_executor *executor = session->executor;

    for (size_t i = 0; i < session->feed->count; i++) {
        size_t index = session->feed->inputs[i];
        rn_input_binding *input = &session->inputs[index];
        rn_cache_keeper *keeper = &input->keeper;
        RN_TRY(rn_session_pass_device_input(session, (int)i, input));

        /* An observer is shown dense tensors. */
        bool may_keep = session->environment.observer == NULL;
        const rn_use *present = rn_executor_keep_cache(executor, (int)i, may_keep ? keeper : NULL);
        if (present != NULL) {
            const rn_output_binding *output = &session->outputs[present->index];
            rn_keeper_begin_run(keeper);
            keeper->owns_past = input->feedback == output;
            keeper->wants_room |= keeper->owns_past;
            keeper->shares_buffer = shares_buffer(session, index, output);
        } else if (keeper->past != NULL) {
            RN_TRY(leave_cache(input, &session->model->allocator));
        }
        rn_executor_bind(executor, (int)i, &input->tensor);
    }
    return RN_OK;
}

rn_status rn_session_check_inputs(const rn_session *session)
{
    for (size_t i = 0; i < session->feed->count; i++) {
        size_t index = session->feed->inputs[i];
        const rn_port *port = &session->model->inputs[index];
        const rn_tensor *tensor = &session->inputs[index].tensor;

        if (tensor->data == NULL) {
            return RN_FAIL(RN_BAD_INPUT, "input \"%s\" is bound to NULL data", port->name);
        }
        RN_TRY(rn_port_check_contents(port, tensor));
    }
    return RN_OK;
}
