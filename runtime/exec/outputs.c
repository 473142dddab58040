/* A session's outputs: handing the executor's results to the caller. */
#include "runtime/exec/session.h"

#include "runtime/tensor/indirect.h"

#include <string.h>

rn_status rn_session_bind_output(rn_session *session, size_t index, void *buffer, size_t capacity)
{
    RN_TRY(rn_check_port_index(index, session->model->output_count, "output"));
    RN_TRY(rn_check_alignment(buffer, session->model->outputs[index].fact.dtype));

    session->outputs[index].callers = (rn_buffer){buffer, capacity};
    return rn_session_leave_on_device(session, index, false);
}

rn_status rn_session_share_outputs(rn_session *session)
{
    if (session->output_blocks == NULL) {
        session->output_blocks =
            RN_ARENA_NEW(&session->arena, rn_output_blocks, session->model->output_count);
    }
    return session->output_blocks != NULL ? RN_OK : RN_FAIL_MEMORY();
}

void rn_session_drop_outputs(rn_session *session)
{
    session->finished = NULL;
    for (size_t i = 0; session->outputs != NULL && i < session->model->output_count; i++) {
        rn_cache_let_go(session->outputs[i].value.cache);
        session->outputs[i].value.cache = NULL;
        rn_device_memory_hold(&session->outputs[i].value.memory, NULL);
    }
}

/* Reading an output cannot fail, so it gets its memory now. The pages stay untouched until then. */
rn_status rn_output_reserve_dense(rn_output_binding *output, const rn_allocator *allocator,
                                  size_t size)
{
    rn_buffer *dense = &output->value.dense;
    if (dense->capacity < size) {
        rn_buffer_release(dense, allocator);
        dense->data = rn_allocate(allocator, size);
        RN_TRY(dense->data != NULL ? RN_OK : RN_FAIL_MEMORY());
        dense->capacity = size;
    }
    return RN_OK;
}

static rn_status deliver_cache(rn_output_binding *output, const rn_allocator *allocator,
                               rn_cache *cache)
{
    rn_tensor *tensor = &output->value.tensor;
    output->value.cache = rn_cache_hold(cache);
    if (cache->room == tensor->shape[RN_TOKEN_AXIS] || output->callers.data != NULL) {
        return RN_OK;
    }

    tensor->data = RN_IN_CACHE;
    return rn_output_reserve_dense(output, allocator, cache->capacity);
}

static rn_status check_buffer(const rn_session *session, size_t index)
{
    const rn_buffer *callers = &session->outputs[index].callers;
    size_t size = callers->data != NULL ? rn_tensor_bytes(session->executor->outputs[index]) : 0;
    if (size > callers->capacity) {
        return RN_FAIL(RN_BAD_INPUT, "output \"%s\" needs %zu bytes, but its buffer has %zu",
                       session->model->outputs[index].name, size, callers->capacity);
    }
    return RN_OK;
}

rn_status rn_session_check_buffers(const rn_session *session)
{
    for (size_t i = 0; i < session->model->output_count; i++) {
        bool is_planned = rn_executor_output_slot(session->executor, i)->kind != RN_SLOT_DYNAMIC;
        RN_TRY(is_planned ? check_buffer(session, i) : RN_OK);
    }
    return RN_OK;
}

/* Inputs, weights and views of other outputs are not computed there. */
static rn_status move_to_blocks(rn_tensor *tensor, rn_output_blocks *blocks,
                                const rn_allocator *allocator)
{
    if (!rn_output_blocks_contain(blocks, tensor->data)) {
        RN_TRY(rn_output_blocks_take(blocks, allocator, rn_tensor_bytes(tensor)));
        rn_tensor_move_deep(tensor, blocks->current->bytes);
    }
    return RN_OK;
}

static rn_status deliver(rn_session *session, size_t index)
{
    const rn_model *model = session->model;
    rn_output_binding *output = &session->outputs[index];
    rn_tensor *tensor = &output->value.tensor;
    *tensor = *session->executor->outputs[index];
    RN_TRY(check_buffer(session, index));
    if (rn_session_output_memory(session, index) != NULL) {
        return RN_OK;
    }

    const rn_cache_keeper *keeper = rn_executor_output_slot(session->executor, index)->keeper;
    if (keeper != NULL && keeper->is_extended) {
        return deliver_cache(output, &model->allocator, keeper->present);
    }

    bool is_direct = !rn_dtype_is_indirect(tensor->dtype);
    if (is_direct && output->callers.data != NULL && tensor->data == output->callers.data) {
        return RN_OK;
    }
    if (is_direct && session->output_blocks != NULL) {
        return move_to_blocks(tensor, &session->output_blocks[index], &model->allocator);
    }

    /* The caller may free its inputs after the run. */
    if (!is_direct || rn_executor_output_is_borrowed(session->executor, index)) {
        RN_TRY(rn_tensor_move_to_buffer(tensor, &output->copy, &model->allocator));
    }
    return RN_OK;
}

static void write_to_caller(rn_output_binding *output)
{
    rn_tensor *tensor = &output->value.tensor;
    rn_cache *cache = output->value.cache;

    if (cache != NULL) {
        rn_cache_move(tensor, output->callers.data, tensor->shape[RN_TOKEN_AXIS], cache->bytes,
                      cache->room);
        rn_cache_let_go(cache);
        output->value.cache = NULL;
    } else if (tensor->data != output->callers.data) {
        memcpy(output->callers.data, tensor->data, rn_tensor_bytes(tensor));
    }
    tensor->data = output->callers.data;
}

/* Callers' buffers are written last, and only if all fit, as one may also be bound as an input. */
rn_status rn_session_deliver_outputs(rn_session *session)
{
    for (size_t i = 0; i < session->model->output_count; i++) {
        RN_TRY(deliver(session, i));
        bool stays = RN_HAS_DEVICES && session->device_outputs[i].stays;
        RN_TRY(stays ? rn_session_deliver_to_device(session, i) : RN_OK);
    }
    for (size_t i = 0; i < session->model->output_count; i++) {
        if (session->outputs[i].callers.data != NULL) {
            write_to_caller(&session->outputs[i]);
        }
    }
    return RN_OK;
}

const rn_tensor *rn_session_output_at(const rn_session *session, size_t index)
{
    bool exists = session->finished != NULL && index < session->model->output_count;
    return exists ? &session->outputs[index].value.tensor : NULL;
}

const rn_tensor *rn_session_output(const rn_session *session, const char *name)
{
    size_t index = 0;
    bool exists = rn_model_find_output(session->model, name, &index) == RN_OK;
    return exists ? rn_session_output_at(session, index) : NULL;
}

/* NULL if the output lies elsewhere, or if it would keep a far larger block alive. */
static rn_cache *block_to_share(const rn_session *session, size_t index)
{
    const size_t most_waste = 4;
    const rn_tensor *tensor = &session->outputs[index].value.tensor;
    if (session->output_blocks == NULL) {
        return NULL;
    }

    const rn_output_blocks *blocks = &session->output_blocks[index];
    bool is_worthwhile = rn_output_blocks_contain(blocks, tensor->data) &&
                         rn_tensor_bytes(tensor) > blocks->current->capacity / most_waste;
    return is_worthwhile ? blocks->current : NULL;
}

rn_status rn_session_keep_output(const rn_session *session, size_t index, rn_tensor **kept)
{
    *kept = NULL;
    RN_TRY(rn_check_port_index(index, session->model->output_count, "output"));
    if (session->finished == NULL) {
        return RN_FAIL(RN_BAD_INPUT, "the session has no outputs: run it first");
    }

    const rn_cached_tensor *value = &session->outputs[index].value;
    if (value->memory != NULL) {
        /* The next run writes to the caller's own tensor again. */
        return session->device_outputs[index].bound == value->memory
                   ? rn_tensor_clone(&value->tensor, kept)
                   : rn_tensor_create_in_memory(&value->tensor, value->memory, kept);
    }
    if (value->cache != NULL) {
        return rn_tensor_create_in_cache(&value->tensor, value->cache, kept);
    }

    rn_cache *block = block_to_share(session, index);
    if (block == NULL) {
        return rn_tensor_clone(&value->tensor, kept);
    }

    RN_TRY(rn_tensor_create_in_cache(&value->tensor, block, kept));
    (*kept)->data = value->tensor.data;
    return RN_OK;
}
