/* Calling a stage's operator on windows of its inputs, through the operator's ordinary `plan`. */
#include "runtime/graph/propagate.h"
#include "runtime/stream/stream.h"

static int64_t length_of(rn_span span)
{
    return span.end - span.begin;
}

static bool is_present(const rn_frame_view *view)
{
    return view->shape.dtype != RN_DTYPE_UNKNOWN;
}

/* After the first segment, what a stage carries takes the place of an input. */
static const rn_frame_view *view_of(const rn_stage *stage, int index, bool is_first)
{
    if (index >= stage->operand_count) {
        return &stage->outputs[index - stage->operand_count];
    }

    const rn_operand *operand = &stage->operands[index];
    bool is_carried = operand->carried_from >= 0 && !is_first;
    return is_carried ? &stage->outputs[operand->carried_from] : &operand->view;
}

/*
 * The frames that an input has. A whole one that is still to come is only read where it is empty.
 */
static int64_t supply_of(const rn_stream *stream, const rn_operand *operand)
{
    const rn_frame_view *view = &operand->view;
    return rn_operand_is_streamed(operand) ? rn_view_count(stream->position, view)
                                           : view->shape.shape[view->axis];
}

static void set_span(rn_call *call, int index, rn_span span)
{
    call->is_planned &= length_of(span) == length_of(call->windows[index].span);
    call->windows[index].span = span;
}

/*
 * The largest window that a segment of this length can have anywhere, put about where this one's
 * is.
 */
static rn_span largest_window(const rn_operand *operand, rn_span segment)
{
    const rn_receptive_field *field = &operand->field;
    const rn_frame_view *view = &operand->view;

    int64_t length = rn_receptive_width(field, length_of(segment));
    if (!rn_operand_is_streamed(operand)) {
        return (rn_span){0, RN_MIN(length, view->shape.shape[view->axis])};
    }

    int64_t begin = rn_receptive_span(field, segment, RN_UNBOUNDED, 0).begin;
    begin = RN_MAX(begin, 0);
    length = field->from_start ? segment.end + field->high : length;
    return (rn_span){begin, begin + RN_MIN(length, view->buffer->capacity)};
}

static bool only_slides(const rn_receptive_field *field)
{
    return field->divisor == 1 && rn_dim_is_int(field->shift) && field->wait_for == 0 &&
           field->keep_last == 0 && !field->from_start;
}

static rn_status find_windows(rn_stream *stream, const rn_stage *stage, rn_span segment,
                              bool is_trial)
{
    rn_call *call = &stream->calls[stage->id];
    call->can_slide = !is_trial && !stage->timing.is_positional && segment.begin > 0;

    for (int place = 0; place < stage->moving_count; place++) {
        int i = stage->moving[place];
        if (i >= stage->operand_count) {
            set_span(call, i, segment);
            continue;
        }

        const rn_operand *operand = &stage->operands[i];
        if (operand->field.divisor == 0) {
            continue;
        }
        if (is_trial) {
            set_span(call, i, largest_window(operand, segment));
            continue;
        }

        int64_t supply = supply_of(stream, operand);
        rn_span span =
            rn_receptive_span(&operand->field, segment, supply, stream->position->length);
        if (operand->field.is_exact && span.end > supply) {
            return RN_FAIL(RN_BAD_INPUT, "input %d has only %" PRId64 " frames", i, supply);
        }

        call->can_slide &= span.begin >= 0 && span.end <= supply && only_slides(&operand->field);
        span.begin = rn_clamp(span.begin, 0, supply);
        span.end = rn_clamp(span.end, span.begin, supply);
        set_span(call, i, span);
    }
    return RN_OK;
}

static void locate_segment(rn_stream *stream, const rn_stage *stage, rn_span segment)
{
    rn_call *call = &stream->calls[stage->id];
    const rn_operand *first = &stage->operands[0];
    const rn_timing *timing = &stage->timing;
    bool has_window = stage->operand_count > 0 && first->field.divisor != 0;

    call->segment = (rn_segment){
        .axis = has_window ? first->view.axis : timing->output_axis,
        .output_start = segment.begin,
        .output_count = length_of(segment),
        .input_start = has_window ? call->windows[0].span.begin : 0,
        .input_total = RN_UNBOUNDED,
        .pads = {timing->pads[0], timing->pads[1]},
    };
    if (has_window && rn_operand_is_streamed(first)) {
        int64_t total = rn_frame_buffer_counter(stream->position, first->view.buffer)->total;
        call->segment.input_total = rn_view_frames(&first->view, total);
    }

    /* The step stays planned while the window has the same offset from the segment. */
    int64_t phase = 0;
    if (has_window) {
        phase =
            segment.begin * first->field.scale - call->segment.input_start * first->field.divisor;
    }
    bool is_first = segment.begin == 0 && timing->carry_count > 0;

    call->is_planned &=
        !timing->is_positional && phase == call->phase && is_first == call->was_first;
    call->phase = phase;
    call->was_first = is_first;
}

static bool needs_copy(const rn_frame_view *view, int64_t count)
{
    bool is_in_buffer = view->buffer != NULL && !view->buffer->is_whole;
    return view->axis != RN_NO_AXIS && view->runs > 1 && (count > 1 || !is_in_buffer);
}

/* Only constants have data while a step is planned. */
static void describe_tensors(rn_call *call, const rn_stage *stage)
{
    for (int i = 0; i < stage->operand_count + stage->output_count; i++) {
        const rn_frame_view *view = view_of(stage, i, call->was_first);
        rn_window_tensor *window = &call->windows[i];

        call->tensors[i] = is_present(view) ? &window->tensor : NULL;
        window->tensor = view->shape;
        window->is_copied = false;

        if (is_present(view) && view->axis != RN_NO_AXIS) {
            window->tensor.shape[view->axis] = length_of(window->span) * view->fold;
            window->tensor.data = NULL;
            window->is_copied = needs_copy(view, length_of(window->span));
        }
    }
}

static rn_status plan_step(rn_stream *stream, const rn_stage *stage)
{
    rn_call *call = &stream->calls[stage->id];
    const rn_tensor *const *inputs = (const rn_tensor *const *)call->tensors;
    rn_tensor *const *outputs = call->tensors + stage->operand_count;
    describe_tensors(call, stage);

    /* Inference has been done for every length at once, so its results are only filled in. */
    rn_infer infer;
    rn_arena_reset(&call->plan_arena);
    rn_planner_begin(&stream->planner, stage->node, inputs, &call->plan_arena, &infer);
    infer.segment = call->segment.axis != RN_NO_AXIS ? &call->segment : NULL;
    for (int i = 0; i < stage->output_count; i++) {
        rn_fact_from_tensor(&infer.outputs[i], &call->windows[stage->operand_count + i].tensor);
    }

    rn_step_operands operands = {inputs, outputs, &stream->services};
    rn_status status = rn_step_plan_described(&call->step, &infer, &operands);

    size_t size = call->step.scratch_size;
    call->copies_outputs = false;
    for (int i = 0; i < stage->operand_count + stage->output_count; i++) {
        rn_window_tensor *window = &call->windows[i];
        window->size = rn_tensor_bytes(&window->tensor);
        if (window->is_copied) {
            call->copies_outputs |= i >= stage->operand_count;
            window->copy_offset = rn_size_round_up(size, RN_ALIGNMENT);
            size = rn_size_add(window->copy_offset, window->size);
        }
    }

    /* The trials at open have made this large enough. */
    RN_TRY(rn_buffer_reserve(&stream->scratch, &stream->environment.allocator, size));
    call->is_planned = status == RN_OK;
    return status == RN_OK ? RN_OK : rn_step_explain(&call->step, status);
}

static rn_status plan_segment(rn_stream *stream, const rn_stage *stage, rn_span segment,
                              bool is_trial)
{
    rn_call *call = &stream->calls[stage->id];

    rn_status status = find_windows(stream, stage, segment, is_trial);
    if (status != RN_OK) {
        call->can_slide = false;
        return rn_node_explain(stage->node, status);
    }
    locate_segment(stream, stage, segment);
    return call->is_planned ? RN_OK : plan_step(stream, stage);
}

static inline char *first_frame(const rn_stream *stream, const rn_frame_view *view, rn_span span)
{
    if (view->buffer != NULL && !view->buffer->is_whole) {
        /* An empty window may lie among skipped frames that are still to come. */
        int64_t count = rn_frame_buffer_counter(stream->position, view->buffer)->count;
        return rn_frame_at(stream, view->buffer, RN_MIN(span.begin + view->skipped, count));
    }

    char *whole = view->buffer != NULL ? rn_frame_at(stream, view->buffer, 0) : view->shape.data;
    return view->axis != RN_NO_AXIS ? whole + (size_t)span.begin * view->run_size : whole;
}

/* The tensors that do not move have had their data since the step was planned. */
static void bind_windows(rn_stream *stream, const rn_stage *stage)
{
    rn_call *call = &stream->calls[stage->id];
    call->step.run.scratch = stream->scratch.data;
    stream->running = call;

    for (int place = 0; place < stage->moving_count; place++) {
        int i = stage->moving[place];
        rn_window_tensor *window = &call->windows[i];
        const rn_frame_view *view = view_of(stage, i, call->was_first);
        if (!is_present(view)) {
            continue;
        }

        char *frames = first_frame(stream, view, window->span);
        window->memory = window->is_copied ? call->step.run.scratch + window->copy_offset : frames;
        window->tensor.data = window->memory;

        if (window->is_copied && i < stage->operand_count) {
            int64_t count = length_of(window->span);
            rn_frames_to_tensor(view, window->tensor.data, count, frames, count);
        }
    }
}

/* The short way to a segment's windows, for a steady flow of like pushes. False if it is not one.
 */
static bool slide_windows(rn_stream *stream, const rn_stage *stage, rn_span segment)
{
    rn_call *call = &stream->calls[stage->id];
    int64_t count = call->segment.output_count;
    if (!call->can_slide || !call->is_planned || length_of(segment) != count ||
        segment.begin != call->segment.output_start + count) {
        return false;
    }

    for (int place = 0; place < stage->moving_count; place++) {
        int i = stage->moving[place];
        rn_span *span = &call->windows[i].span;
        if (i >= stage->operand_count) {
            *span = segment;
            continue;
        }

        const rn_operand *operand = &stage->operands[i];
        if (operand->field.divisor != 0) {
            span->begin += count * operand->field.scale;
            span->end += count * operand->field.scale;
            if (span->end > supply_of(stream, operand)) {
                return false;
            }
        }
    }

    call->segment.output_start = segment.begin;
    return true;
}

rn_status rn_call_begin(rn_stream *stream, const rn_stage *stage, rn_span segment)
{
    if (!slide_windows(stream, stage, segment)) {
        RN_TRY(plan_segment(stream, stage, segment, false));
    }
    bind_windows(stream, stage);
    return RN_OK;
}

void rn_call_end(rn_stream *stream, const rn_stage *stage)
{
    const rn_call *call = &stream->calls[stage->id];
    const rn_window_tensor *windows = call->windows + stage->operand_count;

    for (int i = 0; call->copies_outputs && i < stage->output_count; i++) {
        const rn_frame_view *view = &stage->outputs[i];
        if (windows[i].is_copied) {
            int64_t count = length_of(windows[i].span);
            rn_tensor_to_frames(view, first_frame(stream, view, windows[i].span),
                                windows[i].tensor.data, count, count);
        }
    }
}

/*
 * Kernels take other paths for few frames than for many, so neither need be the hungriest. An
 * operator may object to the made-up windows, and then needs no memory but theirs.
 */
static rn_status try_segments(rn_stream *stream, const rn_stage *stage, int64_t start)
{
    int64_t most = stage->most_frames;

    for (int64_t count = stage->timing.multiple;; count *= 2) {
        count = RN_MIN(count, most);
        rn_span segment = {start, start + count};
        if (start > 0 && stage->cache_limit != RN_UNBOUNDED) {
            segment = (rn_span){RN_MAX(stage->cache_limit - count, 0), stage->cache_limit};
        }

        rn_status status = plan_segment(stream, stage, segment, true);
        if (status != RN_OK && status != RN_BAD_INPUT) {
            return status;
        }
        if (count == most) {
            return RN_OK;
        }
    }
}

rn_status rn_call_try_segments(rn_stream *stream, const rn_stage *stage)
{
    rn_call *call = &stream->calls[stage->id];
    RN_TRY(try_segments(stream, stage, 0));
    RN_TRY(try_segments(stream, stage, stage->sample_start));

    call->is_planned = false;
    return rn_arena_consolidate(&call->plan_arena);
}

/* A body is planned by running it, here on zeros. A fault in those says nothing of real data. */
static rn_status rehearse_body(rn_stream *stream, const rn_stage *stage, int64_t start)
{
    rn_call *call = &stream->calls[stage->id];
    int64_t multiple = stage->timing.multiple;
    start -= start % multiple;
    RN_TRY(plan_segment(stream, stage, (rn_span){start, start + multiple}, true));

    /* The made-up windows are laid at the start of their buffers. */
    for (int place = 0; place < stage->moving_count; place++) {
        rn_span *span = &call->windows[stage->moving[place]].span;
        *span = (rn_span){0, length_of(*span)};
    }
    bind_windows(stream, stage);

    rn_status status = rn_step_run(&call->step);
    return status == RN_BAD_INPUT || status == RN_CANCELLED ? RN_OK : status;
}

/* A table of positions may run out before the cache does. */
static int64_t last_cached_frame(const rn_stage *stage)
{
    int64_t end = stage->cache_limit;
    for (int i = 0; i < stage->operand_count; i++) {
        const rn_operand *operand = &stage->operands[i];
        if (operand->field.from_start && rn_operand_is_streamed(operand)) {
            end = RN_MIN(end, operand->view.buffer->capacity - operand->field.high);
        }
    }
    return end - 1;
}

/* Windows that depend on the place in the signal are widest far into it, or with a full cache. */
rn_status rn_call_rehearse_bodies(rn_stream *stream, const rn_stage *stage)
{
    int64_t start = 0;
    if (stage->timing.is_positional) {
        start = stage->cache_limit != RN_UNBOUNDED ? last_cached_frame(stage) : stage->sample_start;
    }

    for (; start > 0; start /= 2) {
        RN_TRY(rehearse_body(stream, stage, start));
    }
    return rehearse_body(stream, stage, 0);
}

/* An output already has its shape and its place, which are all that an operator can be given. */
static void *allocate_output(const rn_run *ctx, int output, size_t size)
{
    const rn_call *call = ((rn_stream *)ctx->services)->running;
    const rn_window_tensor *window = &call->windows[rn_node_use_count(ctx->node) + output];
    return size <= window->size ? window->memory : NULL;
}

static rn_status run_body(const rn_run *ctx, int index, const rn_tensor *const *inputs,
                          const rn_tensor *const **outputs)
{
    rn_stream *stream = (rn_stream *)ctx->services;
    rn_executor **body = &stream->running->bodies[index];
    return rn_executor_run_body(body, &stream->environment, ctx, index, inputs, outputs);
}

static rn_status open_call(rn_stream *stream, const rn_stage *stage)
{
    rn_call *call = &stream->calls[stage->id];
    size_t count = (size_t)stage->operand_count + (size_t)stage->output_count;

    call->plan_arena.allocator = stream->environment.allocator;
    call->windows = RN_ARENA_NEW(&stream->arena, rn_window_tensor, count);
    call->tensors = RN_ARENA_NEW(&stream->arena, rn_tensor *, count);
    call->bodies = RN_ARENA_NEW(&stream->arena, rn_executor *, (size_t)stage->node->body_count);
    bool has_memory = call->windows != NULL && call->tensors != NULL && call->bodies != NULL;
    return has_memory ? RN_OK : RN_FAIL_MEMORY();
}

rn_status rn_calls_open(rn_stream *stream)
{
    const rn_stream_plan *plan = stream->plan;
    stream->services = (rn_services){.allocate = allocate_output, .run_body = run_body};

    stream->calls = RN_ARENA_NEW(&stream->arena, rn_call, (size_t)plan->stage_count);
    if (stream->calls == NULL) {
        return RN_FAIL_MEMORY();
    }

    size_t room = 0;
    for (int i = 0; i < plan->stage_count; i++) {
        RN_TRY(open_call(stream, &plan->stages[i]));
        room = RN_MAX(room, rn_planner_room(plan->stages[i].node));
    }
    return rn_planner_init_with_room(&stream->planner, room, &stream->environment.machine,
                                     &stream->arena);
}

void rn_call_close(rn_stream *stream, const rn_stage *stage)
{
    rn_call *call = &stream->calls[stage->id];

    for (int i = 0; call->bodies != NULL && i < stage->node->body_count; i++) {
        rn_executor_free(call->bodies[i]);
    }
    rn_arena_release(&call->plan_arena);
}
