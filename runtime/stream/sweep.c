/* The sweep: each station in turn computes what is final and has room, for a group of streams. */
#include "runtime/base/float_mode.h"
#include "runtime/graph/propagate.h"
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

static rn_status refuse_full_cache(const rn_station *station)
{
    rn_set_message("the cache is full at its capacity of %" PRId64 " frames: reset the stream, or "
                   "open it with a larger capacity",
                   station->cache_limit);
    return rn_node_explain(station->node, RN_LIMIT);
}

/* The station's next segment in one stream, which may be empty. */
static rn_span next_segment(rn_stream *stream, const rn_station *station, bool *is_full)
{
    int64_t done = rn_station_counter(stream->route, stream->position, station)->count;
    int64_t wanted = rn_station_final(stream->route, stream->position, station) - done;
    if (wanted <= 0 || stream->position->failure != RN_OK) {
        return (rn_span){done, done};
    }

    *is_full = done == station->cache_limit;
    int64_t count = RN_MIN(RN_MIN(wanted, station->most_frames), station->cache_limit - done);

    for (int i = 0; i < station->output_count; i++) {
        const rn_line *line = station->outputs[i].line;
        if (line != NULL && !line->is_whole) {
            count = rn_line_make_room(stream, line, count);
        }
    }

    if (count < wanted) {
        stream->is_held_back = true;
        count -= count % station->timing.multiple;
    }
    return (rn_span){done, done + count};
}

static bool can_join_group(const rn_step *step)
{
    return step->run.op->run_group != NULL && step->kind == RN_STEP_COMPUTE &&
           step->run.prepared != NULL && !step->run.node->keeps_denormals;
}

static void finish(rn_stream *stream, const rn_station *station)
{
    const rn_segment *segment = &stream->calls[station->id].segment;

    rn_call_end(stream, station);
    rn_station_set_count(stream->route, stream->position, station,
                         segment->output_start + segment->output_count);
}

static rn_status run_steps(rn_stream *stream, const rn_station *station, rn_span steps)
{
    for (int64_t step = steps.begin; step < steps.end; step++) {
        RN_TRY(rn_stepper_run(stream, step));
        rn_station_set_count(stream->route, stream->position, station, step + 1);
    }
    return RN_OK;
}

/* Runs a segment now, or leaves it begun and sets `joins` if it is better run with the others. */
static rn_status start(rn_stream *stream, const rn_station *station, rn_span segment, bool *joins)
{
    if (station->node == NULL) {
        *joins = false;
        return run_steps(stream, station, segment);
    }

    const rn_step *step = &stream->calls[station->id].step;
    RN_TRY(rn_interrupt_check(&stream->environment.interrupt));
    RN_TRY(rn_call_begin(stream, station, segment));
    *joins = *joins && can_join_group(step);
    if (*joins) {
        return RN_OK;
    }

    rn_status status = rn_step_run(step);
    if (status != RN_OK) {
        return rn_step_explain(step, status);
    }
    finish(stream, station);
    return RN_OK;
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

static void advance(sweep_state *state, const rn_station *station)
{
    rn_stream *members[RN_MAX_GROUP];
    const rn_run *calls[RN_MAX_GROUP];
    size_t member_count = 0;

    for (size_t i = 0; i < state->count; i++) {
        rn_stream *stream = state->streams[i];
        bool is_full = false;
        rn_span segment = next_segment(stream, station, &is_full);
        if (segment.begin == segment.end) {
            if (is_full) {
                stream->full_station = station;
            }
            continue;
        }

        bool joins = state->count > 1 && station->shares_weights;
        rn_status status = start(stream, station, segment, &joins);
        stream->has_moved = true;

        if (status != RN_OK) {
            fail(state, stream, status);
        } else if (joins) {
            members[member_count] = stream;
            calls[member_count++] = &stream->calls[station->id].step.run;
        }
    }

    rn_status status = member_count > 0 ? run_group(members, calls, member_count) : RN_OK;

    for (size_t i = 0; i < member_count; i++) {
        if (status == RN_OK) {
            finish(members[i], station);
        } else {
            fail(state, members[i], status);
        }
    }
}

rn_status rn_sweep(rn_stream *const *streams, size_t count)
{
    const rn_route *route = streams[0]->route;
    sweep_state state = {.streams = streams, .count = count};

    /*
     * A state that decays through the denormals would make every step many times slower. The nodes
     * whose results depend on them switch back for themselves.
     */
    rn_float_mode callers_mode = rn_float_mode_enter(RN_FLOAT_FLUSHING);

    /* What was held back may have room now that later stations have read on. */
    for (bool goes_on = true; goes_on;) {
        for (size_t i = 0; i < count; i++) {
            streams[i]->is_held_back = false;
            streams[i]->has_moved = false;
            streams[i]->full_station = NULL;
        }
        for (int i = 0; i < route->station_count; i++) {
            advance(&state, &route->stations[i]);
        }

        goes_on = false;
        for (size_t i = 0; i < count; i++) {
            goes_on |= streams[i]->is_held_back && streams[i]->has_moved;
        }
    }
    rn_float_mode_leave(callers_mode);

    for (size_t i = 0; i < count; i++) {
        if (streams[i]->full_station != NULL) {
            state.failure = refuse_full_cache(streams[i]->full_station);
        }
    }
    return state.failure;
}
