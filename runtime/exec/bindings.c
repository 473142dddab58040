/* A session's inputs and outputs: where the caller's memory meets the executor's. */
#include "runtime/exec/session.h"

#include "runtime/tensor/indirect.h"

#include <string.h>

static bool lies_in(const void *data, const void *start, size_t size)
{
    return (uintptr_t)data - (uintptr_t)start < size;
}

static bool lies_in_own_output(const rn_session *session, const void *data)
{
    for (size_t i = 0; session->finished != NULL && i < session->model->output_count; i++) {
        const rn_output_binding *output = &session->outputs[i];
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

static void unbind(rn_session *session, size_t index, rn_input_state state)
{
    session->inputs[index].state = state;
    session->executor = NULL;
}

rn_status rn_session_bind_at(rn_session *session, size_t index, rn_dtype dtype,
                             const int64_t *shape, int rank, const void *data)
{
    const rn_model *model = session->model;
    RN_TRY(rn_check_port_index(index, rn_model_feedable_count(model), "input"));

    /* After a failure, a run must not go on with what was bound before. */
    rn_input_binding *input = &session->inputs[index];
    rn_executor *executor = input->state == RN_INPUT_BOUND ? session->executor : NULL;
    unbind(session, index, RN_INPUT_MISSING);

    rn_tensor tensor;
    rn_status status = rn_tensor_describe(&tensor, dtype, shape, rank);
    status = status == RN_OK ? rn_check_alignment(data, dtype) : status;
    if (status != RN_OK) {
        return RN_FAIL_WITHIN(status, "input \"%s\"", model->inputs[index].name);
    }
    RN_TRY(rn_port_fit(&model->inputs[index], &tensor));

    /* An empty tensor needs no data from the caller, but has an address like any other. */
    tensor.data = rn_tensor_count(&tensor) == 0 ? input : (void *)data;
    if (lies_in_own_output(session, data)) {
        RN_TRY(move_to_buffer(&tensor, &input->copy, &model->allocator));
    }

    if (input->tensor.dtype == dtype && rn_tensor_same_shape(&input->tensor, &tensor)) {
        session->executor = executor;
    }
    input->tensor = tensor;
    input->state = RN_INPUT_BOUND;
    return RN_OK;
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
    return rn_session_bind_at(session, index, tensor->dtype, tensor->shape, tensor->rank,
                              tensor->data);
}

rn_status rn_session_unbind(rn_session *session, const char *name)
{
    size_t index = 0;
    RN_TRY(rn_model_find_feedable(session->model, name, &index));

    bool has_default = index >= session->model->input_count;
    unbind(session, index, has_default ? RN_INPUT_DEFAULT : RN_INPUT_MISSING);
    return RN_OK;
}

rn_status rn_session_bind_output(rn_session *session, size_t index, void *buffer, size_t capacity)
{
    RN_TRY(rn_check_port_index(index, session->model->output_count, "output"));
    RN_TRY(rn_check_alignment(buffer, session->model->outputs[index].fact.dtype));

    session->outputs[index].callers = (rn_buffer){buffer, capacity};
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

/* Callers' buffers are written last, and only if all fit, as one may also be bound as an input. */
rn_status rn_session_deliver_outputs(rn_session *session)
{
    const rn_model *model = session->model;

    for (size_t i = 0; i < model->output_count; i++) {
        rn_output_binding *output = &session->outputs[i];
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
        rn_output_binding *output = &session->outputs[i];
        if (output->callers.data != NULL) {
            size_t size = rn_tensor_bytes(&output->tensor);
            output->tensor.data = memcpy(output->callers.data, output->tensor.data, size);
        }
    }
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
