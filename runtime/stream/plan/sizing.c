/*
 * Sizing a derived plan by counting, with no data: how far each stage would have got at some
 * point of a signal, if nothing held it back. Counts only grow, and repeat their pattern every
 * *period*, so one look on each side of a period bounds what a buffer ever has to hold.
 */
#include "runtime/stream/plan/make_plan.h"
#include "runtime/stream/plan/rates.h"

enum {
    /* So many rows fill the tiles of the model's slowest products. */
    USUAL_PERIODS = 32,

    /* Where frames are small, the quantum grows until a stage's own cost no longer shows. */
    LARGEST_QUANTUM = 512,
    QUANTUM_BYTES_PER_BUFFER = 32 * 1024,
};

typedef struct {
    rn_stream_plan *plan;
    int64_t period;
    int64_t far;
    rn_position *before;
    rn_position *after;
    int64_t
        *held_at_start; /* for each buffer, the most frames that it keeps while a reader waits */
} sizing;

void rn_stream_plan_count(const rn_stream_plan *plan, rn_position *position, int64_t frames)
{
    int64_t first_hop = rn_stream_plan_first_hop(plan);
    rn_position_start(plan, position);
    rn_position_extend(plan, position, rn_ceil_div(frames, first_hop));

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        const rn_input_setup *input = &plan->setup->inputs[i];
        if (input->role == RN_ROLE_STREAMED) {
            rn_frame_buffer_counter(position, plan->inputs[i].view.buffer)->count =
                rn_ceil_div(frames * input->hop, first_hop);
        }
    }
    for (int i = 0; i < plan->stage_count; i++) {
        const rn_stage *stage = &plan->stages[i];
        rn_stage_set_count(plan, position, stage, rn_stage_final(plan, position, stage));
    }
    for (size_t i = 0; i < plan->model->output_count; i++) {
        const rn_frame_view *view = &plan->outputs[i].operand.view;
        rn_output_counter(plan, position, i)->count =
            view->buffer != NULL ? rn_view_count(position, view) : 0;
    }
}

static void count_until(const rn_stream_plan *plan, rn_position *position, int64_t frames)
{
    rn_stream_plan_count(plan, position, frames * rn_stream_plan_first_hop(plan));
}

/* The frames that a reader's one segment of the least size takes. */
static int64_t least_window(const rn_operand *reader)
{
    return rn_receptive_width(&reader->field, reader->stage->timing.multiple) + 1;
}

static int64_t count_of(rn_position *position, const rn_frame_buffer *buffer)
{
    return rn_frame_buffer_counter(position, buffer)->count;
}

/* A reader that falls ever further behind would need all of the signal to be kept. */
static const rn_operand *falling_reader(const sizing *state, rn_frame_buffer *buffer)
{
    rn_operand *readers = buffer->readers;
    const rn_operand *falling = NULL;

    for (const rn_operand *reader = readers; reader != NULL; reader = reader->next_reader) {
        rn_operand alone = *reader;
        alone.next_reader = NULL;
        rn_frame_buffer single = *buffer;
        single.readers = &alone;

        int64_t near = count_of(state->before, buffer) -
                       rn_frame_buffer_oldest(state->plan, state->before, &single);
        int64_t far = count_of(state->after, buffer) -
                      rn_frame_buffer_oldest(state->plan, state->after, &single);
        if (reader->stage != NULL && !reader->field.from_start &&
            far > near + least_window(reader)) {
            falling = reader;
        }
    }
    return falling;
}

static rn_status check_readers_keep_up(const sizing *state)
{
    rn_stream_plan *plan = state->plan;
    count_until(plan, state->before, state->far);
    count_until(plan, state->after, 2 * state->far);

    for (int i = 0; i < plan->buffer_count; i++) {
        rn_frame_buffer *buffer = &plan->buffers[i];
        bool is_finite = buffer->is_whole || rn_stage_is_short(buffer->writer);
        const rn_operand *reader = is_finite ? NULL : falling_reader(state, buffer);
        if (reader != NULL) {
            rn_set_message(RN_NEEDS_ALL_OF_TIME(
                "it would have to keep all of one input while it waits for another, or for the end "
                "of the signal",
                "check that nothing in it depends on the total length. If only the remainder of "
                "that length matters, as to a centred crop behind a stride, promise it"));
            return rn_stream_plan_obstruct(plan, reader->stage->node, NULL);
        }
    }
    return RN_OK;
}

static int64_t capacity_of(const sizing *state, const rn_frame_buffer *buffer)
{
    if (rn_stage_is_short(buffer->writer)) {
        return RN_MAX(buffer->writer->limit, 1);
    }

    int64_t fresh = count_of(state->after, buffer) - count_of(state->before, buffer);
    int64_t history = count_of(state->before, buffer) -
                      rn_frame_buffer_oldest(state->plan, state->before, buffer);
    int64_t least = buffer->writer != NULL ? buffer->writer->timing.multiple : 1;

    int64_t cached = 0;
    for (const rn_operand *reader = buffer->readers; reader != NULL; reader = reader->next_reader) {
        if (reader->stage != NULL) {
            cached = RN_MAX(cached, reader->field.from_start ? reader->stage->cache_limit : 0);
            least = RN_MAX(least, least_window(reader));
        }
    }
    if (cached > 0) {
        return cached + fresh + least;
    }

    /* With room for the history twice over, compacting moves about one frame for each new one. */
    return RN_MAX(2 * RN_MAX(history, least), state->held_at_start[buffer->id] + least) + fresh;
}

static int64_t choose_quantum(const sizing *state)
{
    const rn_stream_plan *plan = state->plan;
    int64_t quantum = USUAL_PERIODS * state->period;
    count_until(plan, state->before, state->far);
    count_until(plan, state->after, state->far + quantum);

    size_t size = 0;
    for (int i = 0; i < plan->buffer_count; i++) {
        const rn_frame_buffer *buffer = &plan->buffers[i];
        int64_t fresh = count_of(state->after, buffer) - count_of(state->before, buffer);
        size = rn_size_add(size, rn_size_mul(rn_size_of(fresh), buffer->frame_size));
    }

    size /= (size_t)plan->buffer_count;
    for (; 2 * quantum <= LARGEST_QUANTUM && size <= QUANTUM_BYTES_PER_BUFFER / 2; size *= 2) {
        quantum *= 2;
    }
    return quantum;
}

static void fit_buffers(const sizing *state, int64_t quantum)
{
    rn_stream_plan *plan = state->plan;
    count_until(plan, state->before, state->far);
    count_until(plan, state->after, state->far + state->period + quantum);

    for (int i = 0; i < plan->buffer_count; i++) {
        rn_frame_buffer *buffer = &plan->buffers[i];
        int64_t capacity = buffer->is_whole ? 1 : capacity_of(state, buffer);
        buffer->reserve = capacity - buffer->capacity;
        buffer->capacity = capacity;
    }
}

static void find_capacities(const sizing *state)
{
    rn_stream_plan *plan = state->plan;

    /* What the second call adds to a buffer is its reserve. */
    fit_buffers(state, RN_MIN(plan->quantum, USUAL_PERIODS * state->period));
    fit_buffers(state, plan->quantum);

    for (int i = 0; i < plan->stage_count; i++) {
        rn_stage *stage = &plan->stages[i];
        int64_t before = rn_stage_counter(plan, state->before, stage)->count;
        int64_t after = rn_stage_counter(plan, state->after, stage)->count;
        int64_t most =
            rn_stage_is_short(stage) ? RN_MIN(stage->limit, plan->quantum) : after - before;

        int64_t multiple = stage->timing.multiple;
        stage->most_frames = rn_ceil_div(RN_MAX(most, 1), multiple) * multiple;
        stage->sample_start = rn_stage_is_short(stage) ? 0 : before;
    }
}

static void find_output_rates(const sizing *state)
{
    rn_stream_plan *plan = state->plan;
    count_until(plan, state->before, state->far);
    count_until(plan, state->after, 2 * state->far);

    for (size_t i = 0; i < plan->model->output_count; i++) {
        rn_stream_output *stream_output = &plan->outputs[i];
        const rn_frame_buffer *buffer = stream_output->operand.view.buffer;
        if (buffer == NULL) {
            continue;
        }

        int64_t made = count_of(state->after, buffer) - count_of(state->before, buffer);
        rn_rate rate =
            buffer->rate.frames > 0 && made > 0 ? buffer->rate : rn_rate_reduced(made, state->far);
        stream_output->rate =
            rn_rate_reduced(rate.frames, rate.per * rn_stream_plan_first_hop(plan));
        stream_output->lookahead = count_of(state->before, buffer) == 0 ? -1 : 0;
    }
}

/*
 * After n input frames the next output frame needs at least n + 1: compare with where it ends.
 * Returns whether any waits longer than it does once the signal is under way.
 */
static bool raise_lookaheads(const sizing *state, int64_t frames)
{
    rn_stream_plan *plan = state->plan;
    rn_stream_plan_count(plan, state->before, frames);

    bool waits_longer = false;
    for (size_t i = 0; i < plan->model->output_count; i++) {
        rn_stream_output *stream_output = &plan->outputs[i];
        if (stream_output->rate.frames > 0) {
            int64_t next = rn_view_count(state->before, &stream_output->operand.view);
            int64_t end =
                rn_ceil_div((next + 1) * stream_output->rate.per, stream_output->rate.frames);
            waits_longer |= frames + 1 - end > stream_output->steady_lookahead;
            stream_output->lookahead = RN_MAX(stream_output->lookahead, frames + 1 - end);
        }
    }
    return waits_longer;
}

static void note_held_frames(const sizing *state)
{
    for (int i = 0; i < state->plan->buffer_count; i++) {
        const rn_frame_buffer *buffer = &state->plan->buffers[i];
        if (buffer->is_whole) {
            continue;
        }

        int64_t held = count_of(state->before, buffer) -
                       rn_frame_buffer_oldest(state->plan, state->before, buffer);
        state->held_at_start[i] = RN_MAX(state->held_at_start[i], held);
    }
}

/* A point of the signal, and how many operands still hold back all frames there. */
typedef struct {
    int64_t frames;
    int blocking;
} probe;

/* An operand whose receptive field only slides along with the frames waits no longer at the start.
 */
static probe probe_at(const sizing *state, int64_t frames)
{
    const rn_stream_plan *plan = state->plan;
    rn_stream_plan_count(plan, state->before, frames);

    probe result = {frames, 0};
    for (int i = 0; i < plan->stage_count; i++) {
        for (int j = 0; j < plan->stages[i].operand_count; j++) {
            const rn_operand *operand = &plan->stages[i].operands[j];
            bool slides = operand->field.scale != 0 && operand->field.wait_for == 0;
            result.blocking += !slides && rn_operand_blocks(state->before, operand);
        }
    }
    return result;
}

/*
 * A reflected border, for one, holds back every frame until its first window is full. The wait is
 * longest, and most frames are held, just before such an operand lets go, and bisection finds each
 * of those points.
 */
static void measure_waits(const sizing *state, probe early, probe late)
{
    if (early.blocking == late.blocking) {
        return;
    }
    if (early.frames + 1 == late.frames) {
        raise_lookaheads(state, early.frames);
        note_held_frames(state);
        state->plan->start_up = late.frames;
        return;
    }

    probe middle = probe_at(state, early.frames + (late.frames - early.frames) / 2);
    measure_waits(state, early, middle);
    measure_waits(state, middle, late);
}

/* The most input frames that leave an output without any. */
static int64_t longest_silence(const sizing *state, size_t output)
{
    int64_t silent = 0;
    for (int64_t enough = state->far; enough - silent > 1;) {
        int64_t middle = silent + (enough - silent) / 2;
        rn_stream_plan_count(state->plan, state->before, middle);
        *(rn_output_counter(state->plan, state->before, output)->count > 0 ? &enough : &silent) =
            middle;
    }
    return silent;
}

/*
 * A formula of the length can hold frames back too, as long as the signal is short. Where that
 * shows at one of ever sparser samples, or before an output's first frame, each frame is looked at
 * up to twice as far.
 */
static void measure_short_signals(const sizing *state)
{
    const int64_t longest = 1 << 16;
    rn_stream_plan *plan = state->plan;

    int64_t end = 0;
    for (int64_t frames = 1; frames < longest; frames += 1 + frames / 32) {
        end = raise_lookaheads(state, frames) ? RN_MIN(2 * frames, longest) : end;
    }
    for (size_t i = 0; i < plan->model->output_count; i++) {
        int64_t frames = plan->outputs[i].rate.frames > 0 ? longest_silence(state, i) : 0;
        end = raise_lookaheads(state, frames) ? RN_MAX(end, RN_MIN(2 * frames + 1, longest)) : end;
    }

    for (int64_t frames = 0; frames < end; frames++) {
        raise_lookaheads(state, frames);
    }
    plan->start_up = RN_MAX(plan->start_up, end);
}

static void find_steady_lookaheads(const sizing *state)
{
    rn_stream_plan *plan = state->plan;
    int64_t far = state->far * rn_stream_plan_first_hop(plan);

    for (int64_t frames = far; frames < far + state->period * rn_stream_plan_first_hop(plan);
         frames++) {
        raise_lookaheads(state, frames);
    }
    for (size_t i = 0; i < plan->model->output_count; i++) {
        plan->outputs[i].steady_lookahead = plan->outputs[i].lookahead;
    }
}

rn_status rn_stream_plan_size(rn_stream_plan *plan)
{
    const rn_stream_sizes *sizes = &plan->setup->sizes;
    sizing state = {
        .plan = plan,
        .before = rn_arena_allocate(plan->graph->arena, 1, rn_position_size(plan)),
        .after = rn_arena_allocate(plan->graph->arena, 1, rn_position_size(plan)),
        .held_at_start = RN_ARENA_NEW(plan->graph->arena, int64_t, (size_t)plan->buffer_count),
    };
    if (state.before == NULL || state.after == NULL || state.held_at_start == NULL) {
        return RN_FAIL_MEMORY();
    }

    RN_TRY(rn_stream_plan_find_rates(plan, &state.period));
    if (plan->obstacles != NULL) {
        return RN_OK;
    }

    plan->period = state.period;
    state.far = rn_ceil_div(RN_FAR, state.period) * state.period;
    plan->quantum = sizes->quantum > 0 ? sizes->quantum : choose_quantum(&state);

    RN_TRY(check_readers_keep_up(&state));
    if (plan->obstacles == NULL) {
        find_output_rates(&state);
        find_steady_lookaheads(&state);
        measure_waits(&state, probe_at(&state, 0),
                      probe_at(&state, state.far * rn_stream_plan_first_hop(plan)));
        measure_short_signals(&state);
        find_capacities(&state);
    }
    return RN_OK;
}
