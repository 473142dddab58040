/* Running the front as a session would, and keeping its results until the back has taken them. */
#include "runtime/stream/cut/front.h"

#include "runtime/os/float_mode.h"
#include "runtime/tensor/indirect.h"

#include <math.h>
#include <string.h>

rn_status rn_front_open(rn_stream *stream, const rn_executable *executable)
{
    const rn_model *model = stream->plan->model;
    rn_front *front = RN_ARENA_NEW(&stream->arena, rn_front, 1);
    if (front == NULL) {
        return RN_FAIL_MEMORY();
    }

    *front = (rn_front){
        .executable = executable,
        .request = executable->key,
        .cut = executable->extension,
        .store.allocator = model->allocator,
        .environment = {model->allocator, model->machine, .store = &front->store},
    };
    front->environment.machine.workers = stream->environment.machine.workers;
    front->environment.machine.draws = &front->environment.draws;

    size_t input_count = front->request->input_count;
    front->inputs = RN_ARENA_NEW(&stream->arena, rn_tensor, input_count);
    front->input_data = RN_ARENA_NEW(&stream->arena, rn_buffer, input_count);
    front->signals = RN_ARENA_NEW(&stream->arena, rn_buffer, stream->plan->setup->input_count);
    if (front->inputs == NULL || front->input_data == NULL || front->signals == NULL) {
        return RN_FAIL_MEMORY();
    }

    stream->front = front;
    rn_executable_hold(executable);
    RN_TRY(rn_symbols_init(&front->environment.symbols, input_count, &stream->arena));
    return rn_executor_create(executable->graph, &front->environment, &front->executor);
}

void rn_front_close(rn_stream *stream)
{
    rn_front *front = stream->front;
    if (front == NULL) {
        return;
    }

    for (size_t i = 0; i < front->request->input_count; i++) {
        rn_buffer_release(&front->input_data[i], &front->environment.allocator);
    }
    for (size_t i = 0; i < stream->plan->setup->input_count; i++) {
        rn_buffer_release(&front->signals[i], &front->environment.allocator);
    }
    rn_executor_free(front->executor);
    rn_arena_release(&front->store);
    rn_executable_let_go(front->executable);
}

static const rn_port *port_of(const rn_stream *stream, size_t input)
{
    return &stream->plan->model->inputs[stream->front->request->ports[input].index];
}

static rn_status store_input(rn_front *front, size_t input, rn_tensor value)
{
    rn_buffer *data = &front->input_data[input];
    RN_TRY(rn_buffer_reserve(data, &front->environment.allocator,
                             RN_MAX(rn_tensor_deep_bytes(&value), 1)));
    rn_tensor_move_deep(&value, data->data);
    front->inputs[input] = value;
    return RN_OK;
}

static rn_status check_input(const rn_stream *stream, size_t input, rn_tensor *value)
{
    const rn_port *port = port_of(stream, input);
    RN_TRY(rn_port_fit(port, value));

    for (int axis = 0; axis < port->fact.rank; axis++) {
        int64_t fixed = stream->front->request->ports[input].sizes[axis];
        if (fixed >= 0 && value->shape[axis] != fixed) {
            return RN_FAIL(RN_BAD_INPUT,
                           "input \"%s\": axis %d has %" PRId64 " elements, but the stream was "
                           "opened for %" PRId64 ": open another with this value",
                           port->name, axis, value->shape[axis], fixed);
        }
    }
    return rn_port_check_contents(port, value);
}

rn_status rn_front_set_input(rn_stream *stream, const char *name, const rn_tensor *value)
{
    rn_front *front = stream->front;
    size_t index = 0;
    RN_TRY(rn_model_find_feedable(stream->plan->model, name, &index));

    for (size_t i = 0; i < front->request->input_count; i++) {
        if (front->request->ports[i].index == index) {
            /* After a failure, a signal must not be made of what was given before. */
            rn_tensor fitted = *value;
            front->inputs[i].dtype = RN_DTYPE_UNKNOWN;
            RN_TRY(check_input(stream, i, &fitted));
            return store_input(front, i, fitted);
        }
    }
    return RN_FAIL(RN_BAD_INPUT,
                   "input \"%s\" keeps its default: give it a value in the stream's options", name);
}

rn_status rn_front_set_inputs(rn_stream *stream, const rn_stream_options *options)
{
    for (size_t i = 0; i < stream->front->request->input_count; i++) {
        const char *name = port_of(stream, i)->name;
        const rn_choice *given = rn_choice_find(options, RN_CHOICE_INPUT, name);
        RN_TRY(given != NULL ? rn_front_set_input(stream, name, &given->tensor) : RN_OK);
    }
    return RN_OK;
}

/* Makes room for all frames of an input of the back, of which a static one has none. */
static rn_status reserve_signal(rn_stream *stream, size_t input, int64_t length, size_t *size)
{
    rn_front *front = stream->front;
    size_t frames = (size_t)(length * stream->plan->setup->inputs[input].hop);
    *size = frames * stream->plan->inputs[input].view.buffer->frame_size;
    return rn_buffer_reserve(&front->signals[input], &front->environment.allocator,
                             RN_MAX(*size, 1));
}

rn_status rn_front_copy(rn_stream *target, const rn_stream *source)
{
    rn_front *to = target->front;
    const rn_front *from = source->front;
    if (to == from) {
        return RN_OK;
    }

    /* What a failure leaves is of no use. */
    target->position->failure = RN_OUT_OF_MEMORY;
    to->has_run = false;
    for (size_t i = 0; i < from->request->input_count; i++) {
        to->inputs[i].dtype = RN_DTYPE_UNKNOWN;
        RN_TRY(from->inputs[i].dtype != RN_DTYPE_UNKNOWN ? store_input(to, i, from->inputs[i])
                                                         : RN_OK);
    }
    for (size_t i = 0; i < source->plan->setup->input_count && from->has_run; i++) {
        size_t size = 0;
        RN_TRY(reserve_signal(target, i, from->length, &size));
        memcpy(to->signals[i].data, from->signals[i].data, size);
    }

    to->length = from->length;
    to->has_run = from->has_run;
    return RN_OK;
}

static rn_status bind_inputs(rn_stream *stream)
{
    rn_front *front = stream->front;

    for (size_t i = 0; i < front->request->input_count; i++) {
        const rn_port *port = port_of(stream, i);
        if (front->inputs[i].dtype == RN_DTYPE_UNKNOWN) {
            return RN_FAIL(RN_BAD_INPUT, "input \"%s\" is missing: the model needs %s %s",
                           port->name, rn_dtype_name(port->fact.dtype), port->shape_text);
        }
        rn_executor_bind(front->executor, (int)i, &front->inputs[i]);
    }

    if (!rn_symbols_read(&front->environment.symbols, front->executable->graph, front->inputs)) {
        return RN_FAIL(RN_BAD_INPUT,
                       "axes of the inputs that have one name differ in size: if they "
                       "are meant to, open a stream with these values");
    }
    return RN_OK;
}

/* Whether a result of the front is what the back was compiled for. */
static bool is_as_planned(const rn_crossing *crossing, const rn_tensor *result, int64_t length)
{
    rn_tensor planned = crossing->shape;
    if (crossing->kind == RN_CROSSES_AS_SIGNAL) {
        planned.shape[crossing->time_axis] = crossing->rate * length;
    }
    if (result->dtype != planned.dtype || !rn_tensor_same_shape(result, &planned)) {
        return false;
    }
    if (rn_crossing_is_input(crossing)) {
        return true;
    }

    int64_t contents[RN_CUT_LIST_COUNT];
    memcpy(contents, crossing->contents, sizeof contents);
    if (crossing->kind == RN_CROSSES_AS_FORMULAS) {
        int64_t integers[RN_CUT_LIST_COUNT];
        for (int i = 0; i < RN_CUT_LIST_COUNT; i++) {
            integers[i] = rn_at_length(crossing->formulas[i], length);
        }
        rn_convert(contents, planned.dtype, integers, RN_I64, rn_tensor_count(&planned));
    }
    return rn_tensor_count(result) == 0 ||
           memcmp(result->data, contents, rn_tensor_bytes(result)) == 0;
}

static rn_status find_length(rn_front *front)
{
    const rn_tensor *const *results = front->executor->outputs;
    const rn_cut *cut = front->cut;

    for (size_t i = 0; i < cut->count; i++) {
        const rn_crossing *crossing = &cut->crossings[i];
        if (crossing->kind == RN_CROSSES_AS_SIGNAL && crossing->time_axis < results[i]->rank) {
            front->length = results[i]->shape[crossing->time_axis] / crossing->rate;
        }
    }

    for (size_t i = 0; i < cut->count; i++) {
        if (!is_as_planned(&cut->crossings[i], results[i], front->length)) {
            const char *name = front->executable->graph->sink->inputs[i]->name;
            return RN_FAIL(RN_UNSUPPORTED,
                           "with these inputs, the value \"%s\" does not follow from the signal's "
                           "length as the stream needs: run the model whole",
                           name != NULL ? name : "");
        }
    }
    return RN_OK;
}

static rn_status keep_results(rn_stream *stream)
{
    rn_front *front = stream->front;
    size_t input = 0;

    for (size_t i = 0; i < front->cut->count; i++) {
        if (!rn_crossing_is_input(&front->cut->crossings[i])) {
            continue;
        }

        size_t size = 0;
        RN_TRY(reserve_signal(stream, input, front->length, &size));

        const rn_tensor *result = front->executor->outputs[i];
        const rn_stream_input *to = &stream->plan->inputs[input];
        if (size > 0) {
            int64_t frames = result->shape[to->view.axis];
            rn_tensor_to_frames(&to->view, front->signals[input].data, result->data, frames,
                                frames);
        } else if (rn_tensor_count(result) > 0) {
            memcpy((char *)stream->position + to->first_value, result->data,
                   rn_tensor_bytes(result));
        }
        input++;
    }
    return RN_OK;
}

rn_status rn_front_run(rn_stream *stream)
{
    rn_front *front = stream->front;
    if (front->has_run) {
        return RN_OK;
    }

    RN_TRY(bind_inputs(stream));
    rn_arena_reset(&front->store);

    /* The stream's seed decides the front's noise too, which must not repeat the back's. */
    const uint64_t *seed = &stream->environment.draws.seed;
    rn_generator_set_seed(&front->environment.draws, rn_hash(1, seed, sizeof *seed));

    rn_float_mode hosts_mode = rn_float_mode_enter(RN_FLOAT_STANDARD);
    rn_status status = rn_executor_run(front->executor);
    rn_float_mode_leave(hosts_mode);

    status = status == RN_OK ? find_length(front) : status;
    status = status == RN_OK ? keep_results(stream) : status;
    front->has_run = status == RN_OK;
    stream->position->failure = status;
    return status;
}

/* How much of the signal all of the back's inputs have had. */
static int64_t length_so_far(const rn_stream *stream, int64_t *first_rate)
{
    const rn_stream_plan *plan = stream->plan;
    int64_t length = stream->front->length;

    for (size_t i = plan->setup->input_count; i-- > 0;) {
        int64_t rate = plan->setup->inputs[i].hop;
        if (rate > 0) {
            const rn_frame_buffer *buffer = plan->inputs[i].view.buffer;
            length =
                RN_MIN(length, rn_frame_buffer_counter(stream->position, buffer)->count / rate);
            *first_rate = rate;
        }
    }
    return length;
}

int64_t rn_front_next_end(const rn_stream *stream, size_t output, size_t wanted)
{
    const rn_stream_output *port = &stream->plan->outputs[output];
    int64_t first_rate = 1;
    int64_t so_far = length_so_far(stream, &first_rate);
    if (port->rate.frames == 0) {
        return stream->front->length;
    }

    /* Small pieces are slow. So they grow with what the caller has in hand, and may be playing. */
    double per_frame = (double)port->rate.per / (double)(port->rate.frames * first_rate);
    double in_hand = (double)rn_output_counter(stream->plan, stream->position, output)->count;
    double needed = (in_hand + (double)wanted) * per_frame +
                    (double)port->steady_lookahead / (double)first_rate;
    double end = fmax(ceil(needed), (double)so_far + fmax(in_hand * per_frame, 1));
    return (int64_t)fmin(end, (double)stream->front->length);
}
