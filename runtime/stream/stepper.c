/*
 * Models that bring their own state. The plan has one stage, which runs the whole graph once for
 * each hop of the signal. Such a run is a *step* here, as in the public API; no rn_step is
 * involved.
 *
 * Each piece of state lies in the frame buffer of its input. State that grows has a frame for each
 * index of its growing axis. The graph is built to take it in that layout, and appends to it in
 * place.
 */
#include "runtime/stream/stream.h"

#include <string.h>

/* Describes an input, with `frames` along the axis of the graph's own input that varies, if any. */
static void shape_input(rn_stream *stream, size_t index, int64_t frames)
{
    const rn_fact *fact = &stream->plan->graph->inputs[index]->fact;
    rn_tensor *tensor = &stream->model_inputs[index];

    *tensor = (rn_tensor){.dtype = fact->dtype, .rank = fact->rank};
    for (int axis = 0; axis < fact->rank; axis++) {
        tensor->shape[axis] =
            rn_dim_is_int(fact->shape[axis]) ? fact->shape[axis].constant : frames;
    }
}

static rn_status plan_executor(rn_stream *stream)
{
    const rn_stream_plan *plan = stream->plan;

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        rn_executor_bind(stream->executor, (int)i, &stream->model_inputs[i]);
    }
    if (!stream->executor->is_planned &&
        !rn_symbols_read(&stream->environment.symbols, plan->graph, stream->model_inputs)) {
        return RN_FAIL(RN_BAD_INPUT, "pieces of state whose axes have one name differ in size");
    }
    return rn_executor_plan(stream->executor);
}

/* Gathers a streamed input's window, with zeros for what lies outside the signal. */
static void gather_window(rn_stream *stream, size_t index, const rn_operand *operand, int64_t step)
{
    const rn_frame_view *view = &operand->view;
    int64_t supply = rn_frame_buffer_counter(stream->position, view->buffer)->count;
    rn_span span = rn_receptive_span(&operand->field, (rn_span){step, step + 1}, supply, 0);
    rn_span inside = {rn_clamp(span.begin, 0, supply), rn_clamp(span.end, 0, supply)};

    shape_input(stream, index, span.end - span.begin);
    rn_tensor *tensor = &stream->model_inputs[index];
    tensor->data = rn_frame_at(stream, view->buffer, inside.begin);

    /* While a step is paused, pushes may move the frames of a window that slides. */
    bool may_move = stream->plan->is_spread && !operand->field.from_start;
    if (may_move || view->runs > 1 || inside.begin != span.begin || inside.end != span.end) {
        char *window = memset(stream->input_copies[index].data, 0, rn_tensor_bytes(tensor));
        size_t skipped = (size_t)RN_MAX(inside.begin - span.begin, 0) * view->run_size;
        rn_frames_to_tensor(view, window + skipped, span.end - span.begin, tensor->data,
                            inside.end - inside.begin);
        tensor->data = window;
    }
}

static void gather_inputs(rn_stream *stream, int64_t step)
{
    const rn_stream_plan *plan = stream->plan;
    const rn_operand *operand = plan->stages[0].operands;

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        const rn_frame_buffer *buffer = plan->inputs[i].view.buffer;
        if (plan->setup->inputs[i].role == RN_ROLE_STREAMED) {
            gather_window(stream, i, operand++, step);
        } else {
            shape_input(stream, i, rn_frame_buffer_counter(stream->position, buffer)->count);
            stream->model_inputs[i].data = rn_frame_at(stream, buffer, 0);
        }
    }
}

static rn_status check_state(const rn_stream *stream, size_t index, const rn_tensor *next)
{
    const rn_frame_buffer *buffer = stream->plan->inputs[index].view.buffer;
    const char *name = rn_stream_plan_port(stream->plan, index)->name;
    const rn_fact *wanted = &stream->plan->graph->inputs[index]->fact;

    bool fits = next->dtype == wanted->dtype && next->rank == wanted->rank;
    for (int axis = 0; fits && axis < next->rank; axis++) {
        fits = !rn_dim_is_int(wanted->shape[axis]) ||
               wanted->shape[axis].constant == next->shape[axis];
    }
    if (!fits) {
        return RN_FAIL(RN_BAD_INPUT, "the output that is bound to \"%s\" has another type or shape",
                       name);
    }

    if (rn_tensor_bytes(next) > (size_t)buffer->capacity * buffer->frame_size) {
        return RN_FAIL(RN_LIMIT,
                       "the cache \"%s\" is full at its capacity of %" PRId64 " frames: "
                       "reset the stream, or open it with a larger capacity",
                       name, buffer->capacity);
    }
    return RN_OK;
}

/* One piece of state may be a view of another, so all are put aside before any is overwritten. */
static rn_status feed_state_back(rn_stream *stream)
{
    const rn_stream_plan *plan = stream->plan;

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        const rn_input_setup *input = &plan->setup->inputs[i];
        if (input->role == RN_ROLE_STATE) {
            const rn_tensor *next = stream->executor->outputs[input->output];
            RN_TRY(check_state(stream, i, next));

            stream->model_inputs[i] = *next;
            if (!rn_input_grows(input) &&
                rn_executor_output_is_borrowed(stream->executor, input->output)) {
                stream->model_inputs[i].data =
                    memcpy(stream->input_copies[i].data, next->data, rn_tensor_bytes(next));
            }
        }
    }

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        const rn_frame_buffer *buffer = plan->inputs[i].view.buffer;
        const rn_tensor *next = &stream->model_inputs[i];
        if (plan->setup->inputs[i].role != RN_ROLE_STATE || buffer->frame_size == 0) {
            continue;
        }

        if (next->data != rn_frame_at(stream, buffer, 0)) {
            memmove(rn_frame_at(stream, buffer, 0), next->data, rn_tensor_bytes(next));
        }
        rn_frame_buffer_counter(stream->position, buffer)->count =
            (int64_t)(rn_tensor_bytes(next) / buffer->frame_size);
    }
    return RN_OK;
}

rn_status rn_stepper_begin(rn_stream *stream, int64_t step)
{
    gather_inputs(stream, step);
    RN_TRY(plan_executor(stream));
    return rn_executor_begin_run(stream->executor);
}

rn_status rn_stepper_end(rn_stream *stream, int64_t step)
{
    const rn_stage *stage = &stream->plan->stages[0];

    for (int i = 0; i < stage->output_count; i++) {
        const rn_frame_buffer *buffer = stage->outputs[i].buffer;
        const rn_tensor *output = stream->executor->outputs[i];
        if (buffer != NULL && rn_tensor_bytes(output) == buffer->frame_size) {
            memcpy(rn_frame_at(stream, buffer, step), output->data, buffer->frame_size);
        } else if (buffer != NULL) {
            return RN_FAIL(RN_BAD_INPUT, "output %d has changed its shape", i);
        }
    }

    RN_TRY(feed_state_back(stream));
    rn_stage_set_count(stream->plan, stream->position, stage, step + 1);
    return RN_OK;
}

static rn_status run_one_step(rn_stream *stream, int64_t step)
{
    gather_inputs(stream, step);
    RN_TRY(plan_executor(stream));
    RN_TRY(rn_executor_run(stream->executor));
    return rn_stepper_end(stream, step);
}

rn_status rn_stepper_run(rn_stream *stream, rn_span frames)
{
    for (int64_t step = frames.begin; step < frames.end; step++) {
        RN_TRY(run_one_step(stream, step));
    }
    return RN_OK;
}

/* Plans for the last step that will fit, so that the memory then does for all before it. */
static rn_status reserve_for_capacity(rn_stream *stream)
{
    const rn_stream_plan *plan = stream->plan;
    int64_t capacity = plan->setup->sizes.capacity;

    int64_t hop = 0;
    for (size_t i = 0; i < plan->setup->input_count; i++) {
        hop = hop == 0 ? plan->setup->inputs[i].hop : hop;
    }
    for (size_t i = 0; i < plan->setup->input_count; i++) {
        bool is_past = plan->setup->inputs[i].role == RN_ROLE_STATE;
        shape_input(stream, i, is_past ? RN_MAX(capacity - hop, 0) : capacity);
    }

    /* Caches may grow at other rates than this guess. Steps then get their memory as they go. */
    rn_status status = plan_executor(stream);
    return status == RN_BAD_INPUT ? RN_OK : status;
}

rn_status rn_stepper_open(rn_stream *stream)
{
    const rn_stream_plan *plan = stream->plan;
    size_t count = plan->setup->input_count;

    stream->model_inputs = RN_ARENA_NEW(&stream->arena, rn_tensor, count);
    stream->input_copies = RN_ARENA_NEW(&stream->arena, rn_buffer, count);
    if (stream->model_inputs == NULL || stream->input_copies == NULL) {
        return RN_FAIL_MEMORY();
    }
    RN_TRY(rn_symbols_init(&stream->environment.symbols, count, &stream->arena));
    RN_TRY(rn_executor_create(plan->graph, &stream->environment, &stream->executor));

    for (size_t i = 0; i < count; i++) {
        const rn_input_setup *input = &plan->setup->inputs[i];
        const rn_frame_buffer *buffer = plan->inputs[i].view.buffer;
        size_t size = (size_t)buffer->capacity * buffer->frame_size;

        if (input->role == RN_ROLE_STATE && rn_input_grows(input)) {
            stream->executor->slots[i].room_to_append = size;
        } else if (input->role != RN_ROLE_STATIC) {
            RN_TRY(
                rn_buffer_reserve(&stream->input_copies[i], &stream->environment.allocator, size));
        }
    }
    return RN_OK;
}

rn_status rn_stepper_rehearse(rn_stream *stream)
{
    RN_TRY(reserve_for_capacity(stream));

    /* A step on silence sets up whatever is planned only when it is reached. */
    rn_status status = run_one_step(stream, 0);
    return status == RN_LIMIT || status == RN_CANCELLED ? RN_OK : status;
}

void rn_stepper_close(rn_stream *stream)
{
    for (size_t i = 0; stream->input_copies != NULL && i < stream->plan->setup->input_count; i++) {
        rn_buffer_release(&stream->input_copies[i], &stream->environment.allocator);
    }
    rn_executor_free(stream->executor);
}
