/* A session's inputs and outputs that lie on its model's device. */
#include "runtime/exec/session.h"

#include "runtime/tensor/indirect.h"

static rn_status set_output(rn_session *session, size_t index, bool stays, rn_device_memory *bound)
{
    const rn_model *model = session->model;
    if (stays && (!RN_HAS_DEVICES || model->device == NULL)) {
        return RN_FAIL(RN_BAD_INPUT, "the model runs on the CPU: load it with a device");
    }
    if (stays && rn_dtype_is_indirect(model->outputs[index].fact.dtype)) {
        return RN_FAIL(RN_UNSUPPORTED, "output \"%s\" is %s, but a device holds only numbers",
                       model->outputs[index].name, model->outputs[index].type_text);
    }

    if (stays) {
        session->outputs[index].callers = (rn_buffer){0};
    }
    session->device_outputs[index].stays = stays;
    rn_device_memory_hold(&session->device_outputs[index].bound, bound);
    return RN_OK;
}

rn_status rn_session_leave_on_device(rn_session *session, size_t index, bool leaves)
{
    RN_TRY(rn_check_port_index(index, session->model->output_count, "output"));
    return set_output(session, index, leaves, NULL);
}

rn_status rn_session_check_device(const rn_session *session, const rn_port *port,
                                  const rn_device_memory *memory)
{
    const rn_device *own = session->model->device;
    if (RN_HAS_DEVICES && memory != NULL && memory->device != own) {
        return RN_FAIL(RN_BAD_INPUT,
                       "the tensor for \"%s\" lies on %s, but the model runs on %s: move the "
                       "tensor there, or load the model on that device",
                       port->name, memory->device->name, own != NULL ? own->name : "the CPU");
    }
    return RN_OK;
}

rn_status rn_session_bind_output_tensor(rn_session *session, size_t index, rn_tensor *tensor)
{
    RN_TRY(rn_check_port_index(index, session->model->output_count, "output"));
    const rn_port *port = &session->model->outputs[index];
    if (tensor == NULL ||
        (port->fact.dtype != RN_DTYPE_UNKNOWN && tensor->dtype != port->fact.dtype)) {
        return RN_FAIL(RN_BAD_INPUT, "output \"%s\" needs a tensor of %s", port->name,
                       port->type_text);
    }

    rn_device_memory *memory = rn_tensor_memory(tensor);
    if (memory != NULL) {
        RN_TRY(rn_session_check_device(session, port, memory));
        return set_output(session, index, true, memory);
    }

    RN_TRY(rn_tensor_gather(tensor));
    session->outputs[index].callers = (rn_buffer){tensor->data, rn_tensor_bytes(tensor)};
    return set_output(session, index, false, NULL);
}

rn_status rn_session_pass_device_input(rn_session *session, int position, rn_input_binding *input)
{
    const rn_executor *executor = session->executor;
    rn_device_memory_hold(&executor->slots[position].memory, input->memory);
    if (!RN_HAS_DEVICES || input->memory == NULL) {
        return RN_OK;
    }

    const rn_use *use = executor->graph->inputs[position]->uses;
    while (use != NULL && !rn_use_needs_host(use)) {
        use = use->next;
    }
    if (use == NULL) {
        return RN_OK;
    }

    size_t size = rn_tensor_bytes(&input->tensor);
    RN_TRY(rn_buffer_reserve(&input->copy, &session->model->allocator, size));
    input->tensor.data = input->copy.data;
    return rn_device_copy((rn_copy_end){.host = input->copy.data},
                          (rn_copy_end){.memory = input->memory}, size);
}

rn_status rn_session_check_device_outputs(const rn_session *session)
{
    const rn_model *model = session->model;

    for (size_t i = 0; i < model->output_count; i++) {
        const rn_device_memory *bound = session->device_outputs[i].bound;
        bool is_shared = false;
        for (size_t j = 0; bound != NULL && j < session->feed->count; j++) {
            is_shared |= session->inputs[session->feed->inputs[j]].memory == bound;
        }
        for (size_t j = 0; bound != NULL && j < i; j++) {
            is_shared |= session->device_outputs[j].bound == bound;
        }

        if (is_shared) {
            return RN_FAIL(RN_BAD_INPUT,
                           "the tensor of output \"%s\" is also bound to an input or to another "
                           "output: give it one of its own",
                           model->outputs[i].name);
        }
    }
    return RN_OK;
}

rn_device_memory *rn_session_output_memory(const rn_session *session, size_t index)
{
    bool is_computed = session->executor->graph->sink->inputs[index]->producer != NULL;
    return session->device_outputs[index].stays && is_computed
               ? rn_executor_output_slot(session->executor, index)->memory
               : NULL;
}

rn_status rn_session_deliver_to_device(rn_session *session, size_t index)
{
    rn_cached_tensor *value = &session->outputs[index].value;
    rn_device_memory *bound = session->device_outputs[index].bound;
    rn_device_memory *computed = rn_session_output_memory(session, index);

    size_t size = rn_tensor_bytes(&value->tensor);
    if (bound != NULL && bound->size < size) {
        return RN_FAIL(RN_BAD_INPUT, "output \"%s\" needs %zu bytes, but its tensor has %zu",
                       session->model->outputs[index].name, size, bound->size);
    }
    if (rn_dtype_is_indirect(value->tensor.dtype)) {
        return RN_FAIL(RN_UNSUPPORTED, "a device holds only numbers, and so not output \"%s\"",
                       session->model->outputs[index].name);
    }

    rn_device_memory_hold(&value->memory, bound != NULL ? bound : computed);
    RN_TRY(value->memory == NULL
               ? rn_device_memory_create(session->model->device, size, &value->memory)
               : RN_OK);
    if (value->memory != computed) {
        RN_TRY(rn_tensor_gather(&value->tensor));
        RN_TRY(rn_device_copy((rn_copy_end){.memory = value->memory},
                              (rn_copy_end){computed, .host = value->tensor.data}, size));
    }

    value->tensor.data = RN_ON_DEVICE;
    return RN_OK;
}
