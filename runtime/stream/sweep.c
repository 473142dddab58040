/* The sweep: each stage in turn computes what is final and has room, for a group of streams. */
#include "runtime/graph/propagate.h"
#include "runtime/os/float_mode.h"
#include "runtime/stream/stream.h"

typedef struct {
    rn_stream *const *streams;
    size_t count;
    rn_status failure;
} sweep_state;

static void fail(sweep_state *state, rn_stream *stream, rn_status status)
{
    stream->position->failure = status;
    state->failure = status;
}

static rn_status refuse_full_cache(const rn_stage *stage)
{
    rn_set_message("the cache is full at its capacity of %" PRId64 " frames: reset the stream, or "
                   "open it with a larger capacity",
                   stage->cache_limit);
    return rn_node_explain(stage->node, RN_LIMIT);
}

rn_span rn_sweep_next_segment(rn_stream *stream, const rn_stage *stage)
{
    int64_t done = rn_stage_counter(stream->plan, stream->position, stage)->count;
    int64_t wanted = rn_stage_final(stream->plan, stream->position, stage) - done;
    if (wanted <= 0 || stream->position->failure != RN_OK) {
        return (rn_span){done, done};
    }

    if (done == stage->cache_limit) {
        stream->full_stage = stage;
    }
    int64_t count = RN_MIN(RN_MIN(wanted, stage->most_frames), stage->cache_limit - done);

    for (int i = 0; i < stage->output_count; i++) {
        const rn_frame_buffer *buffer = stage->outputs[i].buffer;
        if (buffer != NULL && !buffer->is_whole) {
            count = rn_frame_buffer_make_room(stream, buffer, count);
        }
    }

    if (count < wanted) {
        stream->is_held_back = true;
        count -= count % stage->timing.multiple;
    }
    return (rn_span){done, done + count};
}

static bool can_join_group(const rn_step *step)
{
    return step->run.op->run_group != NULL && step->kind == RN_STEP_COMPUTE &&
           step->run.prepared != NULL && !step->run.node->keeps_denormals;
}

void rn_sweep_end_segment(rn_stream *stream, const rn_stage *stage)
{
    const rn_segment *segment = &stream->calls[stage->id].segment;

    rn_call_end(stream, stage);
    rn_stage_set_count(stream->plan, stream->position, stage,
                       segment->output_start + segment->output_count);
}

/* Runs a segment now, or leaves it begun and sets `joins` if it is better run with the others. */
static rn_status start(rn_stream *stream, const rn_stage *stage, rn_span segment, bool *joins)
{
    if (stage->node == NULL) {
        *joins = false;
        return rn_stepper_run(stream, segment);
    }

    const rn_step *step = &stream->calls[stage->id].step;
    RN_TRY(rn_interrupt_check(&stream->environment.interrupt));
    RN_TRY(rn_call_begin(stream, stage, segment));
    *joins = *joins && can_join_group(step);
    if (*joins) {
        return RN_OK;
    }

    rn_status status = rn_step_run(step);
    if (status != RN_OK) {
        return rn_step_explain(step, status);
    }
    rn_sweep_end_segment(stream, stage);
    return RN_OK;
}

rn_status rn_sweep_run_segment(rn_stream *stream, const rn_stage *stage, rn_span segment)
{
    return start(stream, stage, segment, &(bool){false});
}

static void hold_interrupts(rn_stream *const *members, size_t count, bool is_held)
{
    for (size_t i = 0; i < count; i++) {
        members[i]->environment.interrupt.is_held = is_held;
    }
}

/* The members share the work, so what stops one of them must leave none of it out. */
static rn_status run_group(rn_stream *const *members, const rn_run *const *calls, size_t count)
{
    hold_interrupts(members, count, true);
    rn_status status = calls[0]->op->run_group(calls, count);
    hold_interrupts(members, count, false);
    return status == RN_OK ? RN_OK : rn_node_explain(calls[0]->node, status);
}

static void advance(sweep_state *state, const rn_stage *stage)
{
    rn_stream *members[RN_MAX_GROUP];
    const rn_run *calls[RN_MAX_GROUP];
    size_t member_count = 0;

    for (size_t i = 0; i < state->count; i++) {
        rn_stream *stream = state->streams[i];
        rn_span segment = rn_sweep_next_segment(stream, stage);
        if (segment.begin == segment.end) {
            continue;
        }

        bool joins = state->count > 1 && stage->shares_weights;
        rn_status status = start(stream, stage, segment, &joins);
        stream->has_moved = true;

        if (status != RN_OK) {
            fail(state, stream, status);
        } else if (joins) {
            members[member_count] = stream;
            calls[member_count++] = &stream->calls[stage->id].step.run;
        }
    }

    rn_status status = member_count > 0 ? run_group(members, calls, member_count) : RN_OK;

    for (size_t i = 0; i < member_count; i++) {
        if (status == RN_OK) {
            rn_sweep_end_segment(members[i], stage);
        } else {
            fail(state, members[i], status);
        }
    }
}

rn_status rn_sweep(rn_stream *const *streams, size_t count)
{
    const rn_stream_plan *plan = streams[0]->plan;
    sweep_state state = {.streams = streams, .count = count};

    /*
     * A state that decays through the denormals would make every step many times slower. The nodes
     * whose results depend on them switch back for themselves.
     */
    rn_float_mode callers_mode = rn_float_mode_enter(RN_FLOAT_FLUSHING);

    /* What was held back may have room now that later stages have read on. */
    for (bool goes_on = true; goes_on;) {
        for (size_t i = 0; i < count; i++) {
            streams[i]->is_held_back = false;
            streams[i]->has_moved = false;
            streams[i]->full_stage = NULL;
            rn_spread_abandon(&streams[i]->spread);
        }
        for (int i = 0; i < plan->stage_count; i++) {
            advance(&state, &plan->stages[i]);
        }

        goes_on = false;
        for (size_t i = 0; i < count; i++) {
            goes_on |= streams[i]->is_held_back && streams[i]->has_moved;
        }
    }
    rn_float_mode_leave(callers_mode);

    for (size_t i = 0; i < count; i++) {
        if (streams[i]->full_stage != NULL) {
            state.failure = refuse_full_cache(streams[i]->full_stage);
        }
    }
    return state.failure;
}
