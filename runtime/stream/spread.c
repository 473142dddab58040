/* The push of a stream whose work is spread, and the sweep that can pause. */
#include "runtime/base/part.h"
#include "runtime/os/float_mode.h"
#include "runtime/stream/stream.h"

#include <math.h>
#include <string.h>

rn_status rn_spread_open(rn_stream *stream, const rn_stream *source)
{
    const rn_stream_plan *plan = stream->plan;
    rn_spread *spread = &stream->spread;

    int count = plan->setup->runs_in_steps ? plan->graph->node_count : plan->stage_count;
    spread->chore_count = RN_MAX(count, 1);
    spread->chores = RN_ARENA_NEW(&stream->arena, rn_chore, (size_t)spread->chore_count);
    spread->waiting = RN_ARENA_NEW(&stream->arena, int64_t, plan->setup->input_count);
    if (spread->chores == NULL || spread->waiting == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < spread->chore_count; i++) {
        spread->chores[i] = source != NULL ? source->spread.chores[i] : (rn_chore){.cost = 1};
        spread->total_cost += spread->chores[i].cost;
    }
    return RN_OK;
}

static void begin_sweep(rn_spread *spread)
{
    spread->chore = 0;
    spread->part = 0;
    spread->cost_behind = 0;
}

/* A copy goes over the hop again. Stages that have ended have nothing left to do. */
void rn_spread_restart(rn_stream *stream, const rn_stream *source)
{
    rn_spread *spread = &stream->spread;
    if (spread->waiting == NULL) {
        return;
    }

    for (size_t i = 0; i < stream->plan->setup->input_count; i++) {
        spread->waiting[i] = source != NULL ? source->spread.waiting[i] : 0;
    }

    if (source != NULL) {
        spread->released = source->spread.released;
        begin_sweep(spread);
    } else {
        spread->released = rn_spread_origin(stream->plan);
        rn_spread_abandon(spread);
    }
}

/* An operator that has not accepted its part has done all of them. */
static void settle_offer(rn_stream *stream, rn_part *part)
{
    if (rn_workers_withdraw_part(stream->environment.machine.workers)) {
        stream->spread.chores[stream->spread.chore].is_divisible = true;
    } else {
        part->end = RN_ALL_PARTS;
    }
}

static rn_status run_part_of_call(rn_stream *stream, const rn_stage *stage, rn_part *part)
{
    rn_spread *spread = &stream->spread;
    rn_workers *workers = stream->environment.machine.workers;
    const rn_step *step = &stream->calls[stage->id].step;

    RN_TRY(rn_interrupt_check(&stream->environment.interrupt));
    if (part->begin == 0 || !spread->is_bound) {
        RN_TRY(rn_call_begin(stream, stage, spread->segment));
        spread->is_bound = true;
    }

    /* Widening converts whole operands, and the operators in a body must not take the offer. */
    if (step->kind == RN_STEP_COMPUTE && stage->node->body_count == 0) {
        rn_workers_offer_part(workers, *part);
    }
    rn_status status = rn_step_run(step);
    settle_offer(stream, part);
    if (status != RN_OK) {
        return rn_step_explain(step, status);
    }

    if (part->end == RN_ALL_PARTS) {
        rn_sweep_end_segment(stream, stage);
    }
    return RN_OK;
}

/* Any operator can take the segment's frames a few at a time. */
static rn_status run_part_of_frames(rn_stream *stream, const rn_stage *stage, rn_part part)
{
    rn_span segment = stream->spread.segment;
    if (part.end < RN_ALL_PARTS) {
        int64_t count = (int64_t)rn_part_start((size_t)(segment.end - segment.begin), part.end);
        segment.end = segment.begin + count - count % stage->timing.multiple;
    }

    segment.begin = rn_stage_counter(stream->plan, stream->position, stage)->count;
    return segment.begin < segment.end ? rn_sweep_run_segment(stream, stage, segment) : RN_OK;
}

static bool takes_parts(const rn_spread *spread, rn_part part)
{
    bool is_whole = part.begin == 0 && part.end == RN_ALL_PARTS;
    return is_whole || spread->chores[spread->chore].is_divisible;
}

static rn_status run_part_of_stage(rn_stream *stream, rn_part *part)
{
    rn_spread *spread = &stream->spread;
    if (spread->chore >= stream->plan->stage_count) {
        return RN_OK;
    }

    const rn_stage *stage = &stream->plan->stages[spread->chore];
    if (part->begin == 0) {
        spread->segment = rn_sweep_next_segment(stream, stage);
    }
    if (spread->segment.begin == spread->segment.end) {
        return RN_OK;
    }
    return takes_parts(spread, *part) ? run_part_of_call(stream, stage, part)
                                      : run_part_of_frames(stream, stage, *part);
}

/* A node that cannot be divided runs when half of its time has come. */
static rn_status run_part_of_node(rn_stream *stream, rn_part *part)
{
    rn_spread *spread = &stream->spread;
    rn_executor *executor = stream->executor;
    rn_workers *workers = stream->environment.machine.workers;

    rn_task *task =
        spread->task < executor->schedule_length ? executor->schedule[spread->task] : NULL;
    if (task == NULL || task->node->id != spread->chore) {
        return RN_OK;
    }

    if (!takes_parts(spread, *part) && rn_part_start(1, part->end) == 0) {
        return RN_OK;
    }

    bool can_offer =
        !task->is_dynamic && task->step.kind == RN_STEP_COMPUTE && task->node->body_count == 0;
    if (can_offer && takes_parts(spread, *part)) {
        rn_workers_offer_part(workers, *part);
    }
    rn_status status = rn_executor_run_task(executor, task);
    settle_offer(stream, part);

    spread->task += part->end == RN_ALL_PARTS;
    return status;
}

static rn_status run_part_of_step(rn_stream *stream, rn_part *part)
{
    rn_spread *spread = &stream->spread;

    if (spread->chore == 0 && part->begin == 0) {
        spread->segment = rn_sweep_next_segment(stream, &stream->plan->stages[0]);
        spread->task = 0;
        stream->is_held_back |= spread->segment.end - spread->segment.begin > 1;
        if (spread->segment.begin < spread->segment.end) {
            RN_TRY(rn_stepper_begin(stream, spread->segment.begin));
        }
    }
    if (spread->segment.begin == spread->segment.end) {
        return RN_OK;
    }

    RN_TRY(run_part_of_node(stream, part));
    bool is_last = spread->chore + 1 == spread->chore_count && part->end == RN_ALL_PARTS;
    return is_last ? rn_stepper_end(stream, spread->segment.begin) : RN_OK;
}

/* Takes the current chore up to the place `end` among its parts, or further. */
static rn_status advance_chore(rn_stream *stream, int end)
{
    rn_spread *spread = &stream->spread;
    rn_part part = {spread->part, end};

    rn_float_mode callers_mode = rn_float_mode_enter(RN_FLOAT_FLUSHING);
    rn_status status = stream->plan->setup->runs_in_steps ? run_part_of_step(stream, &part)
                                                          : run_part_of_stage(stream, &part);
    rn_float_mode_leave(callers_mode);
    if (status != RN_OK) {
        stream->position->failure = status;
        return status;
    }

    spread->part = part.end % RN_ALL_PARTS;
    if (part.end == RN_ALL_PARTS) {
        spread->cost_behind += spread->chores[spread->chore++].cost;
    }
    return RN_OK;
}

/* Goes on until this share of the hop's cost is behind it. */
static rn_status work(rn_stream *stream, double share)
{
    rn_spread *spread = &stream->spread;
    double goal = share * (double)spread->total_cost;

    while (spread->chore < spread->chore_count) {
        double ahead =
            (goal - (double)spread->cost_behind) / (double)spread->chores[spread->chore].cost;
        int end = share >= 1 || ahead >= 1 ? RN_ALL_PARTS : (int)(RN_MAX(ahead, 0) * RN_ALL_PARTS);
        if (end <= spread->part) {
            return RN_OK;
        }
        RN_TRY(advance_chore(stream, end));
    }

    /* A full sweep takes what did not fit one pass, and reports a full cache. */
    return stream->is_held_back || stream->full_stage != NULL ? rn_sweep(&stream, 1) : RN_OK;
}

rn_status rn_spread_measure(rn_stream *stream, bool is_first)
{
    rn_spread *spread = &stream->spread;

    while (spread->chore < spread->chore_count) {
        rn_chore *chore = &spread->chores[spread->chore];
        int64_t start = rn_clock_ns();
        RN_TRY(advance_chore(stream, RN_ALL_PARTS));

        int64_t cost = rn_clock_ns() - start + 1;
        cost = is_first ? cost : RN_MIN(cost, chore->cost);
        spread->total_cost += cost - chore->cost;
        chore->cost = cost;
    }
    return RN_OK;
}

/* Lets the stages see the frames that wait, up to this length of the signal. */
static void release(rn_stream *stream, int64_t length)
{
    const rn_stream_plan *plan = stream->plan;
    rn_static_inputs_take_up(stream);

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        int64_t hop = plan->setup->inputs[i].hop;
        if (plan->setup->inputs[i].role != RN_ROLE_STREAMED) {
            continue;
        }

        rn_counter *counter =
            rn_frame_buffer_counter(stream->position, plan->inputs[i].view.buffer);
        int64_t count = stream->spread.waiting[i];
        count = length == RN_UNBOUNDED ? count : rn_clamp(length * hop - counter->count, 0, count);

        counter->count += count;
        stream->spread.waiting[i] -= count;
        rn_position_extend(plan, stream->position, rn_ceil_div(counter->count, hop));
    }
}

rn_status rn_spread_release_all(rn_stream *stream)
{
    RN_TRY(work(stream, 1));
    release(stream, RN_UNBOUNDED);
    return RN_OK;
}

/* How far the slowest input has come since the latest hop ended, in hops. */
static double hops_pushed(const rn_stream *stream)
{
    const rn_stream_plan *plan = stream->plan;
    double least = INFINITY;

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        int64_t hop = plan->setup->inputs[i].hop;
        if (plan->setup->inputs[i].role == RN_ROLE_STREAMED) {
            int64_t frames =
                rn_frame_buffer_counter(stream->position, plan->inputs[i].view.buffer)->count +
                stream->spread.waiting[i] - stream->spread.released * hop;
            least = RN_MIN(least, (double)frames / (double)(plan->period * hop));
        }
    }
    return least;
}

/* Of the hops that have come since the last push, all but the newest are due at once. */
static rn_status keep_pace(rn_stream *stream)
{
    rn_spread *spread = &stream->spread;
    int64_t period = stream->plan->period;
    int64_t hops = (int64_t)hops_pushed(stream);

    if (hops > 0) {
        RN_TRY(work(stream, 1));
        spread->released += hops * period;
        if (hops > 1) {
            release(stream, spread->released - period);
            RN_TRY(rn_sweep(&stream, 1));
        }
        release(stream, spread->released);
        begin_sweep(spread);
    }
    return work(stream, hops_pushed(stream));
}

/* Copies as many frames as fit behind those that wait. */
static size_t take_frames(rn_stream *stream, size_t input, const char *frames, size_t count)
{
    const rn_frame_buffer *buffer = stream->plan->inputs[input].view.buffer;
    int64_t *waiting = &stream->spread.waiting[input];
    int64_t end = rn_frame_buffer_counter(stream->position, buffer)->count;

    const char *old_place = rn_frame_at(stream, buffer, end);
    int64_t wanted = (int64_t)RN_MIN(count, (size_t)buffer->capacity);
    int64_t taken = rn_frame_buffer_make_room(stream, buffer, *waiting + wanted) - *waiting;

    char *place = rn_frame_at(stream, buffer, end);
    if (place != old_place) {
        memmove(place, old_place, (size_t)*waiting * buffer->frame_size);
        stream->spread.is_bound = false;
    }

    memcpy(rn_frame_at(stream, buffer, end + *waiting), frames, (size_t)taken * buffer->frame_size);
    *waiting += taken;
    return (size_t)taken;
}

rn_status rn_spread_push(rn_stream *stream, size_t input, const void *frames, size_t count,
                         size_t *taken)
{
    size_t frame_size = stream->plan->inputs[input].view.buffer->frame_size;

    while (*taken < count) {
        size_t fitted =
            take_frames(stream, input, (const char *)frames + *taken * frame_size, count - *taken);
        *taken += fitted;

        if (fitted > 0) {
            RN_TRY(keep_pace(stream));
        } else if (stream->spread.chore < stream->spread.chore_count) {
            /* Working ahead of time frees the frames that the hop reads. */
            RN_TRY(work(stream, 1));
        } else {
            break;
        }
    }
    return RN_OK;
}
