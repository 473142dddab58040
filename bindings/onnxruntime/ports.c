/* The names and types of a session's inputs and outputs. An input with a default is overridable. */
#include "bindings/onnxruntime/session.h"
#include "bindings/onnxruntime/type_info.h"

static OrtStatus *refuse_index(size_t index)
{
    return ort_fail(ORT_FAIL, "index %zu is past the last of the model's inputs or outputs", index);
}

static OrtStatus *give_name(const rn_port *port, size_t index, OrtAllocator *allocator, char **name)
{
    return port != NULL ? ort_give_text(allocator, rn_port_name(port), name) : refuse_index(index);
}

static OrtStatus *give_type(const rn_port *port, size_t index, OrtTypeInfo **type)
{
    return port != NULL ? ort_type_of_port(port, type) : refuse_index(index);
}

OrtStatus *SessionGetInputCount(const OrtSession *session, size_t *count)
{
    *count = rn_model_input_count(session->model);
    return NULL;
}

OrtStatus *SessionGetOutputCount(const OrtSession *session, size_t *count)
{
    *count = rn_model_output_count(session->model);
    return NULL;
}

OrtStatus *SessionGetOverridableInitializerCount(const OrtSession *session, size_t *count)
{
    *count = rn_model_default_input_count(session->model);
    return NULL;
}

OrtStatus *SessionGetInputName(const OrtSession *session, size_t index, OrtAllocator *allocator,
                               char **name)
{
    return give_name(rn_model_input(session->model, index), index, allocator, name);
}

OrtStatus *SessionGetOutputName(const OrtSession *session, size_t index, OrtAllocator *allocator,
                                char **name)
{
    return give_name(rn_model_output(session->model, index), index, allocator, name);
}

OrtStatus *SessionGetOverridableInitializerName(const OrtSession *session, size_t index,
                                                OrtAllocator *allocator, char **name)
{
    return give_name(rn_model_default_input_at(session->model, index), index, allocator, name);
}

OrtStatus *SessionGetInputTypeInfo(const OrtSession *session, size_t index, OrtTypeInfo **type)
{
    return give_type(rn_model_input(session->model, index), index, type);
}

OrtStatus *SessionGetOutputTypeInfo(const OrtSession *session, size_t index, OrtTypeInfo **type)
{
    return give_type(rn_model_output(session->model, index), index, type);
}

OrtStatus *SessionGetOverridableInitializerTypeInfo(const OrtSession *session, size_t index,
                                                    OrtTypeInfo **type)
{
    return give_type(rn_model_default_input_at(session->model, index), index, type);
}
