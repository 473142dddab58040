/*
 * Models that bring their own state. The route has one station, which runs the whole graph once a
 * step. Each piece of state is the line of its input; one that grows holds a frame per index of its
 * growing axis, and the graph is built to take it in that layout and append to it where it lies.
 */
#include "runtime/stream/stream.h"

#include <string.h>

enum {
    DEFAULT_QUANTUM_STEPS = 16
};

static bool grows(const rn_input_setup *input)
{
    return input->role == RN_ROLE_STATE ? input->axis != RN_NO_AXIS
                                        : input->role == RN_ROLE_STREAMED && input->window == 0;
}

static bool is_state(const rn_route *route, size_t output)
{
    for (size_t i = 0; i < route->setup->input_count; i++) {
        if (route->setup->inputs[i].role == RN_ROLE_STATE &&
            route->setup->inputs[i].output == output) {
            return true;
        }
    }
    return false;
}

static rn_status add_operand(rn_route *route, rn_station *station, size_t index)
{
    const rn_input_setup *input = &route->setup->inputs[index];
    rn_line *line = route->inlets[index].track.line;

    if (grows(input)) {
        route->has_cache = true;
        line->capacity = route->setup->sizes.capacity;
        if (line->capacity < RN_MAX(input->shape.shape[input->axis], 1)) {
            return RN_FAIL(RN_BAD_INPUT,
                           "input \"%s\" grows with each step, so the stream needs a "
                           "capacity: the most frames that it will keep",
                           rn_route_port(route, index)->name);
        }
    }
    if (input->role != RN_ROLE_STREAMED) {
        return RN_OK;
    }

    rn_operand *operand = &station->operands[station->operand_count++];
    *operand = (rn_operand){.track = route->inlets[index].track, .station = station};
    operand->reach = (rn_reach){
        .scale = input->hop,
        .divisor = 1,
        .low = input->hop - input->window,
        .high = input->hop - 1,
        .from_start = grows(input),
    };
    rn_route_add_reader(operand);

    if (station->operand_count == 1) {
        int64_t quantum = route->setup->sizes.quantum;
        station->most_frames =
            quantum > 0 ? rn_ceil_div(quantum, input->hop) : DEFAULT_QUANTUM_STEPS;
        station->rate = (rn_rate){1, input->hop};
    }
    if (grows(input)) {
        station->cache_limit = RN_MIN(station->cache_limit, line->capacity / input->hop);
    }
    line->capacity += input->window + station->most_frames * input->hop;
    return RN_OK;
}

static rn_status add_output(rn_route *route, rn_station *station, size_t index)
{
    const rn_fact *fact = &route->graph->sink->inputs[index]->fact;
    if (!rn_fact_is_fixed(fact)) {
        rn_set_message("its shape may differ from step to step: bind it as state, or pin what it "
                       "depends on");
        return rn_route_obstruct(route, NULL, route->model->outputs[index].name);
    }

    rn_track *track = &station->outputs[index];
    RN_TRY(rn_fact_to_tensor(fact, &track->shape));
    rn_track_cut(track, RN_NO_AXIS, 1);
    rn_route_add_line(route, track, station);
    track->line->is_whole = false;
    track->line->capacity = station->most_frames;

    rn_route_add_outlet(route, index, track);
    route->outlets[index].rate = station->rate;
    return RN_OK;
}

rn_status rn_route_add_stepper(rn_route *route)
{
    const rn_model *model = route->model;
    rn_station *station = &route->stations[route->station_count++];

    *station = (rn_station){
        .timing.multiple = 1,
        .operands = RN_ARENA_NEW(route->graph->arena, rn_operand, route->setup->input_count),
        .outputs = RN_ARENA_NEW(route->graph->arena, rn_track, model->output_count),
        .output_count = (int)model->output_count,
        .limit = RN_UNBOUNDED,
        .cache_limit = RN_UNBOUNDED,
    };
    if (station->operands == NULL || station->outputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < route->setup->input_count; i++) {
        RN_TRY(add_operand(route, station, i));
    }
    for (size_t i = 0; i < model->output_count; i++) {
        if (!is_state(route, i)) {
            RN_TRY(add_output(route, station, i));
        }
    }
    return RN_OK;
}

/* Describes an input, with `frames` along the axis of the graph's own input that varies, if any. */
static void shape_input(rn_stream *stream, size_t index, int64_t frames)
{
    const rn_fact *fact = &stream->route->graph->inputs[index]->fact;
    rn_tensor *tensor = &stream->step_inputs[index];

    *tensor = (rn_tensor){.dtype = fact->dtype, .rank = fact->rank};
    for (int axis = 0; axis < fact->rank; axis++) {
        tensor->shape[axis] =
            rn_dim_is_int(fact->shape[axis]) ? fact->shape[axis].constant : frames;
    }
}

static rn_status plan_step(rn_stream *stream)
{
    const rn_route *route = stream->route;

    for (size_t i = 0; i < route->setup->input_count; i++) {
        rn_executor_bind(stream->stepper, (int)i, &stream->step_inputs[i]);
    }
    if (!stream->stepper->is_planned &&
        !rn_symbols_read(&stream->environment.symbols, route->graph, stream->step_inputs)) {
        return RN_FAIL(RN_BAD_INPUT, "pieces of state whose axes have one name differ in size");
    }
    return rn_executor_plan(stream->stepper);
}

/* Gathers a streamed input's window, with zeros for what lies outside the signal. */
static void gather_window(rn_stream *stream, size_t index, const rn_operand *operand, int64_t step)
{
    const rn_track *track = &operand->track;
    int64_t supply = rn_line_counter(stream->position, track->line)->count;
    rn_span span = rn_reach_span(&operand->reach, (rn_span){step, step + 1}, supply, 0);
    rn_span inside = {rn_clamp(span.begin, 0, supply), rn_clamp(span.end, 0, supply)};

    shape_input(stream, index, span.end - span.begin);
    rn_tensor *tensor = &stream->step_inputs[index];
    tensor->data = rn_line_frame(stream, track->line, inside.begin);

    if (track->runs > 1 || inside.begin != span.begin || inside.end != span.end) {
        char *window = memset(stream->step_buffers[index].data, 0, rn_tensor_bytes(tensor));
        size_t skipped = (size_t)RN_MAX(inside.begin - span.begin, 0) * track->run_size;
        rn_frames_to_tensor(track, window + skipped, span.end - span.begin, tensor->data,
                            inside.end - inside.begin);
        tensor->data = window;
    }
}

static void gather_inputs(rn_stream *stream, int64_t step)
{
    const rn_route *route = stream->route;
    const rn_operand *operand = route->stations[0].operands;

    for (size_t i = 0; i < route->setup->input_count; i++) {
        const rn_line *line = route->inlets[i].track.line;
        if (route->setup->inputs[i].role == RN_ROLE_STREAMED) {
            gather_window(stream, i, operand++, step);
        } else {
            shape_input(stream, i, rn_line_counter(stream->position, line)->count);
            stream->step_inputs[i].data = rn_line_frame(stream, line, 0);
        }
    }
}

static rn_status check_state(const rn_stream *stream, size_t index, const rn_tensor *next)
{
    const rn_line *line = stream->route->inlets[index].track.line;
    const char *name = rn_route_port(stream->route, index)->name;
    const rn_fact *wanted = &stream->route->graph->inputs[index]->fact;

    bool fits = next->dtype == wanted->dtype && next->rank == wanted->rank;
    for (int axis = 0; fits && axis < next->rank; axis++) {
        fits = !rn_dim_is_int(wanted->shape[axis]) ||
               wanted->shape[axis].constant == next->shape[axis];
    }
    if (!fits) {
        return RN_FAIL(RN_BAD_INPUT, "the output that is bound to \"%s\" has another type or shape",
                       name);
    }

    if (rn_tensor_bytes(next) > (size_t)line->capacity * line->frame_size) {
        return RN_FAIL(RN_LIMIT,
                       "the cache \"%s\" is full at its capacity of %" PRId64 " frames: "
                       "reset the stream, or open it with a larger capacity",
                       name, line->capacity);
    }
    return RN_OK;
}

/* One piece of state may be a view of another, so all are put aside before any is overwritten. */
static rn_status feed_state_back(rn_stream *stream)
{
    const rn_route *route = stream->route;

    for (size_t i = 0; i < route->setup->input_count; i++) {
        const rn_input_setup *input = &route->setup->inputs[i];
        if (input->role == RN_ROLE_STATE) {
            const rn_tensor *next = stream->stepper->outputs[input->output];
            RN_TRY(check_state(stream, i, next));

            stream->step_inputs[i] = *next;
            if (!grows(input) && rn_executor_output_is_borrowed(stream->stepper, input->output)) {
                stream->step_inputs[i].data =
                    memcpy(stream->step_buffers[i].data, next->data, rn_tensor_bytes(next));
            }
        }
    }

    for (size_t i = 0; i < route->setup->input_count; i++) {
        const rn_line *line = route->inlets[i].track.line;
        const rn_tensor *next = &stream->step_inputs[i];
        if (route->setup->inputs[i].role != RN_ROLE_STATE || line->frame_size == 0) {
            continue;
        }

        if (next->data != rn_line_frame(stream, line, 0)) {
            memmove(rn_line_frame(stream, line, 0), next->data, rn_tensor_bytes(next));
        }
        rn_line_counter(stream->position, line)->count =
            (int64_t)(rn_tensor_bytes(next) / line->frame_size);
    }
    return RN_OK;
}

rn_status rn_stepper_run(rn_stream *stream, int64_t step)
{
    const rn_station *station = &stream->route->stations[0];

    gather_inputs(stream, step);
    RN_TRY(plan_step(stream));
    RN_TRY(rn_executor_run(stream->stepper));

    for (int i = 0; i < station->output_count; i++) {
        const rn_line *line = station->outputs[i].line;
        const rn_tensor *output = stream->stepper->outputs[i];
        if (line != NULL && rn_tensor_bytes(output) == line->frame_size) {
            memcpy(rn_line_frame(stream, line, step), output->data, line->frame_size);
        } else if (line != NULL) {
            return RN_FAIL(RN_BAD_INPUT, "output %d has changed its shape", i);
        }
    }
    return feed_state_back(stream);
}

/* Plans for the last step that will fit, so that the memory then does for all before it. */
static rn_status reserve_for_capacity(rn_stream *stream)
{
    const rn_route *route = stream->route;
    int64_t capacity = route->setup->sizes.capacity;

    int64_t hop = 0;
    for (size_t i = 0; i < route->setup->input_count; i++) {
        hop = hop == 0 ? route->setup->inputs[i].hop : hop;
    }
    for (size_t i = 0; i < route->setup->input_count; i++) {
        bool is_past = route->setup->inputs[i].role == RN_ROLE_STATE;
        shape_input(stream, i, is_past ? RN_MAX(capacity - hop, 0) : capacity);
    }

    /* Caches may grow at other paces than this guess. Steps then get their memory as they go. */
    rn_status status = plan_step(stream);
    return status == RN_BAD_INPUT ? RN_OK : status;
}

rn_status rn_stepper_open(rn_stream *stream)
{
    const rn_route *route = stream->route;
    size_t count = route->setup->input_count;

    stream->step_inputs = RN_ARENA_NEW(&stream->arena, rn_tensor, count);
    stream->step_buffers = RN_ARENA_NEW(&stream->arena, rn_buffer, count);
    if (stream->step_inputs == NULL || stream->step_buffers == NULL) {
        return RN_FAIL_MEMORY();
    }
    RN_TRY(rn_symbols_init(&stream->environment.symbols, count, &stream->arena));
    RN_TRY(rn_executor_create(route->graph, &stream->environment, &stream->stepper));

    for (size_t i = 0; i < count; i++) {
        const rn_input_setup *input = &route->setup->inputs[i];
        const rn_line *line = route->inlets[i].track.line;
        size_t size = (size_t)line->capacity * line->frame_size;

        if (input->role == RN_ROLE_STATE && grows(input)) {
            stream->stepper->slots[i].room_to_append = size;
        } else if (input->role != RN_ROLE_STATIC) {
            RN_TRY(
                rn_buffer_reserve(&stream->step_buffers[i], &stream->environment.allocator, size));
        }
    }
    RN_TRY(reserve_for_capacity(stream));

    /* A step on silence sets up whatever is planned only when it is reached. */
    rn_status status = rn_stepper_run(stream, 0);
    return status == RN_LIMIT || status == RN_CANCELLED ? RN_OK : status;
}

void rn_stepper_close(rn_stream *stream)
{
    for (size_t i = 0; stream->step_buffers != NULL && i < stream->route->setup->input_count; i++) {
        rn_buffer_release(&stream->step_buffers[i], &stream->environment.allocator);
    }
    rn_executor_free(stream->stepper);
}
