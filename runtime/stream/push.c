/* Push, pull and flush. */
#include "runtime/dim/signal.h"
#include "runtime/graph/propagate.h"
#include "runtime/stream/cut/front.h"

#include <string.h>

static rn_status check_not_failed(const rn_stream *stream)
{
    rn_status failure = stream->position->failure;
    return failure == RN_OK ? RN_OK : RN_FAIL(failure, "the stream has failed before: reset it");
}

static rn_status check_push(const rn_stream *stream, const rn_stream_plan *plan, size_t input)
{
    if (stream->plan != plan) {
        return RN_FAIL(RN_BAD_INPUT, "the streams were opened with different models or options");
    }

    RN_TRY(rn_check_port_index(input, plan->model->input_count, "input"));
    if (stream->front != NULL || plan->setup->inputs[input].role != RN_ROLE_STREAMED) {
        return RN_FAIL(RN_BAD_INPUT, "input \"%s\" is not streamed",
                       plan->model->inputs[input].name);
    }
    if (stream->position->has_ended) {
        return RN_FAIL(RN_BAD_INPUT, "the stream has been flushed: reset it for a new signal");
    }
    return check_not_failed(stream);
}

/*
 * A stage is planned anew whenever its segment's length changes. So a long push goes in as pieces
 * of one length, which no stage has to cut further.
 */
static int64_t next_piece(const rn_stream_plan *plan, size_t input, size_t count)
{
    size_t most = plan->quantum > 0 ? rn_size_of(plan->quantum * plan->setup->inputs[input].hop)
                                    : (size_t)plan->inputs[input].view.buffer->capacity;
    return (int64_t)(count <= most ? count : rn_size_pieces(count, rn_size_pieces(count, most)));
}

/* Copies the next piece into the input's buffer, or as much of it as fits. */
static size_t take_frames(rn_stream *stream, size_t input, const void *frames, size_t first,
                          size_t count)
{
    const rn_frame_buffer *buffer = stream->plan->inputs[input].view.buffer;
    rn_counter *counter = rn_frame_buffer_counter(stream->position, buffer);
    if (first == count || stream->position->failure != RN_OK) {
        return 0;
    }

    int64_t wanted = next_piece(stream->plan, input, count - first);
    size_t taken = (size_t)rn_frame_buffer_make_room(stream, buffer, wanted);
    memcpy(rn_frame_at(stream, buffer, counter->count),
           (const char *)frames + first * buffer->frame_size, taken * buffer->frame_size);

    counter->count += (int64_t)taken;
    int64_t hop = stream->plan->setup->inputs[input].hop;
    rn_position_extend(stream->plan, stream->position,
                       hop == 1 ? counter->count : rn_ceil_div(counter->count, hop));
    return taken;
}

/* Frames that are offered to each stream of a group, and how many it has taken. */
typedef struct {
    rn_stream *streams[RN_MAX_GROUP];
    size_t places[RN_MAX_GROUP]; /* in the caller's arrays */
    size_t count;
} group;

static rn_status feed(const group *members, size_t input, const void *const *frames,
                      const size_t *counts, size_t *taken)
{
    rn_status failure = RN_OK;

    /* Each call leaves its streams swept, so a round in which nothing fits is the last. */
    for (bool has_more = members->count > 0; has_more;) {
        has_more = false;
        for (size_t i = 0; i < members->count; i++) {
            size_t place = members->places[i];
            size_t fitted =
                take_frames(members->streams[i], input, frames[place], taken[place], counts[place]);
            taken[place] += fitted;
            has_more |= fitted > 0 && taken[place] < counts[place];
        }

        rn_status status = rn_sweep(members->streams, members->count);
        failure = status != RN_OK ? status : failure;
    }
    return failure;
}

rn_status rn_stream_push_group(rn_stream *const *streams, size_t stream_count, size_t input,
                               const void *const *frames, const size_t *counts, size_t *taken)
{
    rn_status failure = RN_OK;
    group members;
    members.count = 0;

    for (size_t i = 0; i < stream_count; i++) {
        taken[i] = 0;
        rn_status status = check_push(streams[i], streams[0]->plan, input);
        if (status == RN_OK) {
            rn_interrupt_begin_call(&streams[i]->environment.interrupt);
            rn_stream_start(streams[i]);
        }

        /* Streams that keep their own pace share no products. */
        if (status == RN_OK && streams[i]->plan->is_spread) {
            status = rn_spread_push(streams[i], input, frames[i], counts[i], &taken[i]);
        } else if (status == RN_OK) {
            rn_static_inputs_take_up(streams[i]);
            members.streams[members.count] = streams[i];
            members.places[members.count++] = i;
        }
        failure = status != RN_OK ? status : failure;

        if (members.count == RN_MAX_GROUP || i + 1 == stream_count) {
            status = feed(&members, input, frames, counts, taken);
            failure = status != RN_OK ? status : failure;
            members.count = 0;
        }
    }
    return failure;
}

rn_status rn_stream_push(rn_stream *stream, size_t input, const void *frames, size_t count,
                         size_t *taken)
{
    return rn_stream_push_group(&stream, 1, input, &frames, &count, taken);
}

static size_t give_frames(rn_stream *stream, const rn_stream_output *stream_output, char *frames,
                          size_t capacity)
{
    const rn_frame_view *view = &stream_output->operand.view;
    rn_counter *pulled =
        rn_output_counter(stream->plan, stream->position, stream_output->operand.output);

    /* An output that is a constant is there from the start. */
    int64_t made = view->buffer != NULL ? rn_view_count(stream->position, view) : 1;
    if (view->buffer != NULL && stream->position->is_unstarted) {
        return 0;
    }

    /* One that follows from a static input is missing while it is computed again. */
    size_t count = RN_MIN((size_t)RN_MAX(made - pulled->count, 0), capacity);

    if (frames != NULL && count > 0) {
        const void *source = view->buffer != NULL
                                 ? rn_frame_at(stream, view->buffer, pulled->count + view->skipped)
                                 : view->shape.data;
        memcpy(frames, source, count * view->runs * view->run_size);
    }
    pulled->count += (int64_t)count;
    return count;
}

/* Adds to `pulled` until it reaches `capacity`, or the frames so far give no more. */
static rn_status pull_ready(rn_stream *stream, size_t output, void *frames, size_t capacity,
                            size_t *pulled)
{
    const rn_stream_output *stream_output = &stream->plan->outputs[output];
    size_t frame_size = stream_output->operand.view.runs * stream_output->operand.view.run_size;

    for (;;) {
        char *next = frames != NULL ? (char *)frames + *pulled * frame_size : NULL;
        size_t given = give_frames(stream, stream_output, next, capacity - *pulled);
        *pulled += given;
        if (given == 0 || !stream->is_held_back) {
            return RN_OK;
        }

        /* The room lets stages go on. A full cache is for the next push or flush to report. */
        rn_status status = rn_sweep(&stream, 1);
        RN_TRY(stream->position->failure != RN_OK ? status : RN_OK);
    }
}

static int64_t frames_pushed(const rn_stream *stream, size_t input)
{
    return rn_frame_buffer_counter(stream->position, stream->plan->inputs[input].view.buffer)
        ->count;
}

static rn_status check_signal_length(const rn_stream *stream, int64_t *frames)
{
    const rn_stream_plan *plan = stream->plan;
    const rn_stream_sizes *sizes = &plan->setup->sizes;
    const char *first_name = NULL;

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        const rn_input_setup *input = &plan->setup->inputs[i];
        if (input->role != RN_ROLE_STREAMED) {
            continue;
        }

        /* Only in steps do zeros fill up the last hop. */
        const char *name = rn_stream_plan_port(plan, i)->name;
        int64_t pushed = frames_pushed(stream, i);
        int64_t length = rn_ceil_div(pushed, input->hop);
        if (!plan->setup->runs_in_steps && pushed % input->hop != 0) {
            return RN_FAIL(RN_BAD_INPUT,
                           "input \"%s\" has %" PRId64
                           " frames, which is no multiple of its rate, %" PRId64,
                           name, pushed, input->hop);
        }
        if (first_name != NULL && length != *frames) {
            return RN_FAIL(RN_BAD_INPUT,
                           "the inputs differ in length: \"%s\" has %" PRId64
                           " frames, but \"%s\" calls for %" PRId64,
                           name, pushed, first_name, *frames * input->hop);
        }
        first_name = name;
        *frames = length;
    }

    if (*frames > 0 && *frames % sizes->modulus != sizes->remainder) {
        return RN_FAIL(RN_BAD_INPUT,
                       "the signal has %" PRId64 " frames, which does not leave the promised "
                       "%" PRId64 " when divided by %" PRId64,
                       *frames, sizes->remainder, sizes->modulus);
    }
    return RN_OK;
}

static int64_t total_of(const rn_stream *stream, const rn_stage *stage, int64_t frames)
{
    int64_t length = frames / stream->plan->setup->sizes.modulus;
    return stage->node == NULL ? frames : rn_at_length(stage->timing.length, length);
}

/* Such a state is written along with a frame, so there must be one. */
static bool gives_last_state(const rn_stage *stage)
{
    for (int i = 0; i < stage->timing.carry_count; i++) {
        if (stage->outputs[stage->timing.carries[i].output].buffer->readers != NULL) {
            return true;
        }
    }
    return false;
}

/* Makes the checks that a run on the whole signal would make of its shapes. */
static rn_status check_totals(const rn_stream *stream, const rn_stage *stage, int64_t frames)
{
    int64_t total = total_of(stream, stage, frames);
    if (total == RN_UNBOUNDED) {
        return RN_FAIL(RN_BAD_INPUT, "its sizes do not fit a signal of %" PRId64 " frames", frames);
    }

    int64_t made = rn_stage_counter(stream->plan, stream->position, stage)->count;
    if (total < made || (total == 0 && gives_last_state(stage))) {
        return RN_FAIL(RN_BAD_INPUT, "a signal of %" PRId64 " frames is too short for it", frames);
    }

    for (int i = 0; i < stage->operand_count && stage->node != NULL; i++) {
        const rn_operand *operand = &stage->operands[i];
        if (!rn_operand_is_streamed(operand) || operand->field.scale == 0) {
            continue;
        }

        const rn_frame_buffer *buffer = operand->view.buffer;
        int64_t supply = buffer->writer != NULL
                             ? total_of(stream, buffer->writer, frames)
                             : rn_frame_buffer_counter(stream->position, buffer)->count;
        if (!stage->timing.mixes_frames && rn_view_frames(&operand->view, supply) != total) {
            return RN_FAIL(RN_BAD_INPUT,
                           "for a signal of %" PRId64 " frames, its inputs differ in length",
                           frames);
        }
    }
    return RN_OK;
}

/* The plan's formulas hold only if these do. The earliest that fails is the cause of the others. */
static rn_status check_requirements(const rn_stream_plan *plan, int64_t frames)
{
    int64_t length = frames / plan->setup->sizes.modulus;
    const rn_requirement *broken = NULL;

    for (const rn_requirement *each = plan->dims->requirements; each != NULL; each = each->next) {
        int64_t left = rn_at_length(each->left, length);
        if (left == RN_UNBOUNDED || left != rn_at_length(each->right, length)) {
            broken = each;
        }
    }
    if (broken == NULL) {
        return RN_OK;
    }

    rn_set_message("a signal of %" PRId64 " frames is too short for it to stream, or makes its "
                   "inputs differ in length: pad the signal, or run it whole",
                   frames);
    return broken->node != NULL ? rn_node_explain(broken->node, RN_BAD_INPUT) : RN_BAD_INPUT;
}

static void work_out(rn_stream *stream, const rn_final_value *value, int64_t frames)
{
    int64_t length = frames / stream->plan->setup->sizes.modulus;
    size_t count = (size_t)rn_fact_count(value->fact);

    int64_t numbers[RN_SMALL_COUNT];
    for (size_t i = 0; i < count; i++) {
        numbers[i] = rn_at_length(value->fact->values[i], length);
    }
    rn_convert(rn_frame_at(stream, value->buffer, 0), value->fact->dtype, numbers, RN_I64, count);
    rn_frame_buffer_counter(stream->position, value->buffer)->count = 1;
}

static rn_status end_signal(rn_stream *stream)
{
    const rn_stream_plan *plan = stream->plan;
    rn_position *position = stream->position;

    int64_t frames = 0;
    RN_TRY(plan->is_spread ? rn_spread_release_all(stream) : RN_OK);
    RN_TRY(check_signal_length(stream, &frames));

    /* An empty signal has no tail, even where padding alone would make frames. */
    RN_TRY(frames > 0 ? check_requirements(plan, frames) : RN_OK);
    for (int i = 0; i < plan->stage_count && frames > 0; i++) {
        rn_status status = check_totals(stream, &plan->stages[i], frames);
        if (status != RN_OK) {
            return rn_node_explain(plan->stages[i].node, status);
        }
    }

    rn_static_inputs_take_up(stream);
    position->has_ended = true;
    if (frames == 0) {
        stream->is_held_back = false;
        return RN_OK;
    }

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        if (plan->setup->inputs[i].role == RN_ROLE_STREAMED) {
            rn_frame_buffer_counter(position, plan->inputs[i].view.buffer)->total =
                frames_pushed(stream, i);
        }
    }
    for (int i = 0; i < plan->final_value_count; i++) {
        work_out(stream, &plan->final_values[i], frames);
    }
    for (int i = 0; i < plan->stage_count; i++) {
        const rn_stage *stage = &plan->stages[i];
        rn_stage_set_total(plan, position, stage, total_of(stream, stage, frames));
    }
    return rn_sweep(&stream, 1);
}

rn_status rn_stream_flush(rn_stream *stream)
{
    rn_interrupt_begin_call(&stream->environment.interrupt);
    RN_TRY(check_not_failed(stream));
    return stream->front != NULL ? rn_front_run(stream) : end_signal(stream);
}

/* Gives the back a piece of the front's results, or else tells it that they have ended. */
static rn_status feed_back(rn_stream *stream, int64_t end, bool *has_moved)
{
    const rn_setup *setup = stream->plan->setup;
    bool is_spent = true;

    for (size_t i = 0; i < setup->input_count; i++) {
        int64_t rate = setup->inputs[i].hop;
        int64_t pushed = frames_pushed(stream, i);
        if (rate > 0 && pushed < stream->front->length * rate) {
            is_spent = false;
            *has_moved |= take_frames(stream, i, stream->front->signals[i].data, (size_t)pushed,
                                      (size_t)RN_MAX(end * rate, pushed)) > 0;
        }
    }

    *has_moved |= is_spent;
    return is_spent ? end_signal(stream) : rn_sweep(&stream, 1);
}

static rn_status pull_from_front(rn_stream *stream, size_t output, void *frames, size_t capacity,
                                 size_t *pulled)
{
    RN_TRY(check_not_failed(stream));
    RN_TRY(rn_front_run(stream));

    for (bool has_moved = true; has_moved;) {
        RN_TRY(pull_ready(stream, output, frames, capacity, pulled));

        has_moved = false;
        if (*pulled < capacity && !stream->position->has_ended) {
            int64_t end = rn_front_next_end(stream, output, capacity - *pulled);
            RN_TRY(feed_back(stream, end, &has_moved));
        }
    }
    return RN_OK;
}

rn_status rn_stream_pull(rn_stream *stream, size_t output, void *frames, size_t capacity,
                         size_t *pulled)
{
    const rn_model *model = stream->plan->model;
    *pulled = 0;

    RN_TRY(rn_check_port_index(output, model->output_count, "output"));
    if (rn_stream_output_frame(stream, output) == NULL) {
        return RN_FAIL(RN_BAD_INPUT, "output \"%s\" %s", model->outputs[output].name,
                       stream->front != NULL ? "was given no time axis" : "is bound as state");
    }

    rn_interrupt_begin_call(&stream->environment.interrupt);
    return stream->front != NULL ? pull_from_front(stream, output, frames, capacity, pulled)
                                 : pull_ready(stream, output, frames, capacity, pulled);
}
