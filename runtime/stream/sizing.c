/*
 * Sizing a derived route by counting, with no data: how far each station would have got at some
 * point of a signal, if nothing held it back. Counts only grow, and repeat their pattern every
 * *period*, so one look on each side of a period bounds what a line ever has to hold.
 */
#include "runtime/stream/pace.h"
#include "runtime/stream/rates.h"

enum {
    DEFAULT_QUANTUM_PERIODS = 32
};

typedef struct {
    rn_route *route;
    int64_t period;
    int64_t quantum;
    int64_t far;
    rn_position *before;
    rn_position *after;
    int64_t *held_at_start; /* for each line, the most frames that it keeps while a reader waits */
} sizing;

static int64_t first_hop_of(const rn_route *route)
{
    const rn_input_setup *input = route->setup->inputs;
    while (input->role != RN_ROLE_STREAMED) {
        input++;
    }
    return input->hop;
}

/*
 * Counts as if the first streamed input had `frames`, and the others as many as lie before its
 * last.
 */
static void count_until_input(const rn_route *route, rn_position *position, int64_t frames)
{
    int64_t first_hop = first_hop_of(route);
    rn_position_start(route, position);
    rn_position_reach(route, position, rn_ceil_div(frames, first_hop));

    for (size_t i = 0; i < route->setup->input_count; i++) {
        const rn_input_setup *input = &route->setup->inputs[i];
        if (input->role == RN_ROLE_STREAMED) {
            rn_line_counter(position, route->inlets[i].track.line)->count =
                rn_ceil_div(frames * input->hop, first_hop);
        }
    }
    for (int i = 0; i < route->station_count; i++) {
        const rn_station *station = &route->stations[i];
        rn_station_set_count(route, position, station, rn_station_final(route, position, station));
    }
    for (size_t i = 0; i < route->model->output_count; i++) {
        const rn_line *line = route->outlets[i].operand.track.line;
        rn_outlet_counter(route, position, i)->count =
            line != NULL ? rn_line_counter(position, line)->count : 0;
    }
}

static void count_until(const rn_route *route, rn_position *position, int64_t frames)
{
    count_until_input(route, position, frames * first_hop_of(route));
}

/* The frames that a reader's one segment of the least size takes. */
static int64_t least_window(const rn_operand *reader)
{
    return rn_reach_width(&reader->reach, reader->station->timing.multiple) + 1;
}

static int64_t count_of(rn_position *position, const rn_line *line)
{
    return rn_line_counter(position, line)->count;
}

/* A reader that falls ever further behind would need all of the signal to be kept. */
static const rn_operand *falling_reader(const sizing *state, rn_line *line)
{
    rn_operand *readers = line->readers;
    const rn_operand *falling = NULL;

    for (const rn_operand *reader = readers; reader != NULL; reader = reader->next_reader) {
        rn_operand alone = *reader;
        alone.next_reader = NULL;
        rn_line single = *line;
        single.readers = &alone;

        int64_t near =
            count_of(state->before, line) - rn_line_oldest(state->route, state->before, &single);
        int64_t far =
            count_of(state->after, line) - rn_line_oldest(state->route, state->after, &single);
        if (reader->station != NULL && !reader->reach.from_start &&
            far > near + least_window(reader)) {
            falling = reader;
        }
    }
    return falling;
}

static rn_status check_readers_keep_up(const sizing *state)
{
    rn_route *route = state->route;
    count_until(route, state->before, state->far);
    count_until(route, state->after, 2 * state->far);

    for (int i = 0; i < route->line_count; i++) {
        rn_line *line = &route->lines[i];
        bool is_finite = line->is_whole || rn_station_is_short(line->writer);
        const rn_operand *reader = is_finite ? NULL : falling_reader(state, line);
        if (reader != NULL) {
            rn_set_message(
                "it has to wait for the end of the signal, or for a slower input, and so "
                "would have to keep all of this one");
            return rn_route_obstruct(route, reader->station->node, NULL);
        }
    }
    return RN_OK;
}

static int64_t capacity_of(const sizing *state, const rn_line *line)
{
    if (rn_station_is_short(line->writer)) {
        return RN_MAX(line->writer->limit, 1);
    }

    int64_t fresh = count_of(state->after, line) - count_of(state->before, line);
    int64_t history =
        count_of(state->before, line) - rn_line_oldest(state->route, state->before, line);
    int64_t least = line->writer != NULL ? line->writer->timing.multiple : 1;

    int64_t cached = 0;
    for (const rn_operand *reader = line->readers; reader != NULL; reader = reader->next_reader) {
        if (reader->station != NULL) {
            cached = RN_MAX(cached, reader->reach.from_start ? reader->station->cache_limit : 0);
            least = RN_MAX(least, least_window(reader));
        }
    }
    if (cached > 0) {
        return cached + fresh + least;
    }

    /* With room for the history twice over, compacting moves about one frame for each new one. */
    return RN_MAX(2 * RN_MAX(history, least), state->held_at_start[line->id] + least) + fresh;
}

static void find_capacities(const sizing *state)
{
    rn_route *route = state->route;
    count_until(route, state->before, state->far);
    count_until(route, state->after, state->far + state->period + state->quantum);

    for (int i = 0; i < route->line_count; i++) {
        rn_line *line = &route->lines[i];
        line->capacity = line->is_whole ? 1 : capacity_of(state, line);
    }

    for (int i = 0; i < route->station_count; i++) {
        rn_station *station = &route->stations[i];
        int64_t before = rn_station_counter(route, state->before, station)->count;
        int64_t after = rn_station_counter(route, state->after, station)->count;
        int64_t most =
            rn_station_is_short(station) ? RN_MIN(station->limit, state->quantum) : after - before;

        int64_t multiple = station->timing.multiple;
        station->most_frames = rn_ceil_div(RN_MAX(most, 1), multiple) * multiple;
        station->sample_start = rn_station_is_short(station) ? 0 : before;
    }
}

static void find_outlet_rates(const sizing *state)
{
    rn_route *route = state->route;
    count_until(route, state->before, state->far);
    count_until(route, state->after, 2 * state->far);

    for (size_t i = 0; i < route->model->output_count; i++) {
        rn_outlet *outlet = &route->outlets[i];
        const rn_line *line = outlet->operand.track.line;
        if (line == NULL) {
            continue;
        }

        int64_t made = count_of(state->after, line) - count_of(state->before, line);
        rn_rate rate =
            line->rate.frames > 0 && made > 0 ? line->rate : rn_rate_reduced(made, state->far);
        outlet->rate = rn_rate_reduced(rate.frames, rate.per * first_hop_of(route));
        outlet->lookahead = count_of(state->before, line) == 0 ? -1 : 0;
    }
}

/* After n input frames the next output frame needs at least n + 1: compare with where it ends. */
static void raise_lookaheads(const sizing *state, int64_t frames)
{
    rn_route *route = state->route;
    count_until_input(route, state->before, frames);

    for (size_t i = 0; i < route->model->output_count; i++) {
        rn_outlet *outlet = &route->outlets[i];
        if (outlet->rate.frames > 0) {
            int64_t next = count_of(state->before, outlet->operand.track.line);
            int64_t end = rn_ceil_div((next + 1) * outlet->rate.per, outlet->rate.frames);
            outlet->lookahead = RN_MAX(outlet->lookahead, frames + 1 - end);
        }
    }
}

static void note_held_frames(const sizing *state)
{
    for (int i = 0; i < state->route->line_count; i++) {
        const rn_line *line = &state->route->lines[i];
        if (line->is_whole) {
            continue;
        }

        int64_t held =
            count_of(state->before, line) - rn_line_oldest(state->route, state->before, line);
        state->held_at_start[i] = RN_MAX(state->held_at_start[i], held);
    }
}

/* A point of the signal, and how many operands still hold back all frames there. */
typedef struct {
    int64_t frames;
    int blocking;
} probe;

/* An operand whose reach only slides along with the frames waits no longer at the start. */
static probe probe_at(const sizing *state, int64_t frames)
{
    const rn_route *route = state->route;
    count_until_input(route, state->before, frames);

    probe result = {frames, 0};
    for (int i = 0; i < route->station_count; i++) {
        for (int j = 0; j < route->stations[i].operand_count; j++) {
            const rn_operand *operand = &route->stations[i].operands[j];
            bool slides = operand->reach.scale != 0 && operand->reach.wait_for == 0;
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
        return;
    }

    probe middle = probe_at(state, early.frames + (late.frames - early.frames) / 2);
    measure_waits(state, early, middle);
    measure_waits(state, middle, late);
}

static void find_steady_lookaheads(const sizing *state)
{
    rn_route *route = state->route;
    int64_t far = state->far * first_hop_of(route);

    for (int64_t frames = far; frames < far + state->period * first_hop_of(route); frames++) {
        raise_lookaheads(state, frames);
    }
    for (size_t i = 0; i < route->model->output_count; i++) {
        route->outlets[i].steady_lookahead = route->outlets[i].lookahead;
    }
}

rn_status rn_route_size(rn_route *route)
{
    const rn_stream_sizes *sizes = &route->setup->sizes;
    sizing state = {
        .route = route,
        .before = rn_arena_allocate(route->graph->arena, 1, rn_position_size(route)),
        .after = rn_arena_allocate(route->graph->arena, 1, rn_position_size(route)),
        .held_at_start = RN_ARENA_NEW(route->graph->arena, int64_t, (size_t)route->line_count),
    };
    if (state.before == NULL || state.after == NULL || state.held_at_start == NULL) {
        return RN_FAIL_MEMORY();
    }

    RN_TRY(rn_route_find_rates(route, &state.period));
    if (route->obstacles != NULL) {
        return RN_OK;
    }

    state.far = rn_ceil_div(RN_FAR, state.period) * state.period;
    state.quantum = sizes->quantum > 0 ? sizes->quantum : DEFAULT_QUANTUM_PERIODS * state.period;

    RN_TRY(check_readers_keep_up(&state));
    if (route->obstacles == NULL) {
        find_outlet_rates(&state);
        find_steady_lookaheads(&state);
        measure_waits(&state, probe_at(&state, 0),
                      probe_at(&state, state.far * first_hop_of(route)));
        find_capacities(&state);
    }
    return RN_OK;
}
