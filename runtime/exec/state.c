/* State: the inputs that a session feeds from its own outputs, a decoder's caches among them. */
#include "runtime/exec/session.h"

#include <string.h>

static void start_from_zeros(rn_session *session, size_t index)
{
    rn_input_binding *input = &session->inputs[index];
    rn_keeper_set_past(&input->keeper, NULL);
    rn_device_memory_hold(&input->memory, NULL);
    input->state = RN_INPUT_ZEROS;
    session->executor = NULL;
}

static void bind_state(rn_session *session, size_t index, size_t output)
{
    rn_input_binding *input = &session->inputs[index];
    input->feedback = &session->outputs[output];
    if (input->state == RN_INPUT_MISSING) {
        start_from_zeros(session, index);
    }
}

rn_status rn_session_bind_state(rn_session *session, const char *output, const char *input)
{
    size_t input_index = 0;
    size_t output_index = 0;
    RN_TRY(rn_model_find_input(session->model, input, &input_index));
    RN_TRY(rn_model_find_output(session->model, output, &output_index));

    bind_state(session, input_index, output_index);
    return RN_OK;
}

rn_status rn_session_keep_caches(rn_session *session)
{
    bool has_cache = false;
    for (size_t i = 0; i < session->model->input_count; i++) {
        size_t output = 0;
        if (rn_model_find_cache(session->model, i, &output)) {
            bind_state(session, i, output);
            has_cache = true;
        }
    }

    if (!has_cache) {
        return RN_FAIL(RN_UNSUPPORTED, "the model has no input that Runnel knows as a decoder's "
                                       "cache: bind each input to its output as state");
    }
    return RN_OK;
}

void rn_session_reset_state(rn_session *session)
{
    for (size_t i = 0; i < session->model->input_count; i++) {
        if (session->inputs[i].feedback != NULL) {
            start_from_zeros(session, i);
        }
    }
}

static bool is_cache(const rn_session *session, size_t index)
{
    size_t output = 0;
    return rn_model_find_cache(session->model, index, &output);
}

static rn_status check_cut(const rn_session *session, size_t index, int64_t length)
{
    const rn_input_binding *input = &session->inputs[index];
    const rn_port *port = &session->model->inputs[index];

    if (!is_cache(session, index)) {
        return input->feedback == NULL
                   ? RN_OK
                   : RN_FAIL(RN_UNSUPPORTED,
                             "the state \"%s\" is not a cache of tokens, so it cannot be cut back: "
                             "reset the state, and run the tokens again",
                             port->name);
    }

    if (rn_past_slides(session->model->main->graph->inputs[index])) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "the cache \"%s\" keeps only a window of tokens, so it cannot be cut back: "
                       "reset the state, and run the tokens again",
                       port->name);
    }

    if (input->memory != NULL) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "the cache \"%s\" lies on a device, so it cannot be cut back", port->name);
    }

    bool has_tokens = input->state == RN_INPUT_BOUND && input->tensor.data != NULL;
    int64_t tokens = has_tokens ? input->tensor.shape[RN_TOKEN_AXIS] : 0;
    if (length < 0 || length > tokens) {
        return RN_FAIL(RN_BAD_INPUT,
                       "the cache \"%s\" has %" PRId64 " tokens, so it cannot be cut to %" PRId64,
                       port->name, tokens, length);
    }
    if (length < tokens && rn_port_size(port, RN_TOKEN_AXIS) >= 0) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "the cache \"%s\" has a fixed size: give the model a shorter length instead",
                       port->name);
    }
    return RN_OK;
}

/* Only a cache can be shorter than its memory, so the caller's own data is first copied to one. */
static rn_status move_to_cache(rn_session *session, rn_input_binding *input)
{
    if (input->keeper.past != NULL || input->tensor.data == NULL) {
        return RN_OK;
    }

    size_t size = rn_tensor_bytes(&input->tensor);
    rn_cache *cache = rn_cache_create(&session->model->allocator, size);
    if (cache == NULL) {
        return RN_FAIL_MEMORY();
    }

    cache->room = input->tensor.shape[RN_TOKEN_AXIS];
    input->keeper.past = cache;
    input->tensor.data = memcpy(cache->bytes, input->tensor.data, size);
    return RN_OK;
}

rn_status rn_session_cut_caches(rn_session *session, int64_t length)
{
    size_t count = session->model->input_count;
    for (size_t i = 0; i < count; i++) {
        RN_TRY(check_cut(session, i, length));
    }

    /* All that can fail comes first, so that the caches never differ in length. */
    for (size_t i = 0; i < count; i++) {
        if (is_cache(session, i) && session->inputs[i].state == RN_INPUT_BOUND) {
            RN_TRY(move_to_cache(session, &session->inputs[i]));
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (is_cache(session, i) && session->inputs[i].state == RN_INPUT_BOUND) {
            session->inputs[i].tensor.shape[RN_TOKEN_AXIS] = length;
        }
    }

    session->executor = NULL;
    return RN_OK;
}

/* The size that a bound input gives a named axis, or else -1. */
static int64_t size_by_name(const rn_session *session, rn_dim size)
{
    for (size_t i = 0; i < session->model->input_count; i++) {
        const rn_input_binding *input = &session->inputs[i];
        const rn_fact *fact = &session->model->inputs[i].fact;

        for (int axis = 0; input->state == RN_INPUT_BOUND && axis < fact->rank; axis++) {
            if (rn_dim_same(fact->shape[axis], size) && input->feedback == NULL) {
                return input->tensor.shape[axis];
            }
        }
    }
    return -1;
}

/* Files leave open even sizes that their graph fixes, which the next value then shows. */
static int64_t starting_size(const rn_session *session, size_t index, int axis)
{
    const rn_port *port = &session->model->inputs[index];
    const rn_port *next =
        &session->model->outputs[session->inputs[index].feedback - session->outputs];

    int64_t size = rn_port_size(port, axis);
    if (size >= 0 || (axis == RN_TOKEN_AXIS && is_cache(session, index))) {
        return RN_MAX(size, 0);
    }

    size = size_by_name(session, port->fact.shape[axis]);
    if (size < 0 && next->fact.rank == port->fact.rank) {
        size = RN_MAX(rn_port_size(next, axis), size_by_name(session, next->fact.shape[axis]));
    }
    return RN_MAX(size, 0);
}

static rn_status fill_with_zeros(rn_session *session, size_t index)
{
    const rn_port *port = &session->model->inputs[index];
    rn_input_binding *input = &session->inputs[index];
    if (port->fact.rank == RN_RANK_UNKNOWN || rn_dtype_wide(port->fact.dtype) == RN_DTYPE_UNKNOWN) {
        return RN_FAIL(RN_BAD_INPUT,
                       "the state \"%s\" cannot start from zeros: bind its first value",
                       port->name);
    }

    int64_t shape[RN_MAX_RANK];
    for (int axis = 0; axis < port->fact.rank; axis++) {
        shape[axis] = starting_size(session, index, axis);
    }
    RN_TRY(rn_tensor_describe(&input->tensor, port->fact.dtype, shape, port->fact.rank));

    size_t size = rn_tensor_bytes(&input->tensor);
    RN_TRY(rn_buffer_reserve(&input->copy, &session->model->allocator, size));
    input->tensor.data = memset(input->copy.data, 0, size);
    return RN_OK;
}

rn_status rn_session_start_state(rn_session *session)
{
    for (size_t i = 0; i < session->model->input_count; i++) {
        if (session->inputs[i].state == RN_INPUT_ZEROS) {
            RN_TRY(fill_with_zeros(session, i));
        }
    }
    return RN_OK;
}

rn_status rn_session_feed_state_back(rn_session *session)
{
    rn_status status = RN_OK;
    for (size_t i = 0; i < session->model->input_count && status == RN_OK; i++) {
        if (session->inputs[i].feedback != NULL) {
            status = rn_session_bind_tensor(session, i, &session->inputs[i].feedback->value.tensor);
        }
    }

    /* No run may go on from state that has only partly moved on. */
    for (size_t i = 0; i < session->model->input_count && status != RN_OK; i++) {
        if (session->inputs[i].feedback != NULL) {
            session->inputs[i].state = RN_INPUT_MISSING;
        }
    }
    return status;
}
