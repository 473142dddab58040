/*
 * Where the hops of a spread stream end. Work starts only at those points, so they should be the
 * ones at which outputs become final. Spreading then costs exactly one hop of lookahead.
 */
#include "runtime/stream/plan/make_plan.h"
#include "runtime/stream/plan/position.h"

typedef struct {
    rn_stream_plan *plan;
    rn_position *position;
    int64_t scale;    /* the first streamed input's frames for each frame of the signal */
    int64_t start_up; /* from this frame of the signal on, counts repeat with the period */
    int64_t far;      /* a multiple of the period */
} counting;

/* No work is done before the first hop ends. */
static void count_until(const counting *state, int64_t frames)
{
    if (frames > 0) {
        rn_stream_plan_count(state->plan, state->position, frames * state->scale);
    } else {
        rn_position_start(state->plan, state->position);
    }
}

/* The input frame at which an output's next frame starts, or with an `offset` of 1, ends. */
static int64_t edge_of_next(const counting *state, size_t output, int64_t offset)
{
    rn_rate rate = state->plan->outputs[output].rate;
    int64_t next = rn_output_counter(state->plan, state->position, output)->count;
    return rn_ceil_div((next + offset) * rate.per, rate.frames);
}

/* Raises the delay of each phase to how far the slowest output is behind, at its points here. */
static void raise_delays(const counting *state, rn_span frames, int64_t *delays)
{
    const rn_stream_plan *plan = state->plan;

    for (int64_t frame = frames.begin; frame < frames.end; frame++) {
        int64_t *delay = &delays[(frame + plan->period) % plan->period];
        count_until(state, frame);

        for (size_t i = 0; i < plan->model->output_count; i++) {
            if (plan->outputs[i].rate.frames > 0) {
                *delay = RN_MAX(*delay, frame * state->scale - edge_of_next(state, i, 0));
            }
        }
    }
}

static rn_status choose_phase(const counting *state)
{
    rn_stream_plan *plan = state->plan;
    int64_t *delays = rn_allocate(&plan->model->allocator, (size_t)plan->period * sizeof *delays);
    if (delays == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (int64_t phase = 0; phase < plan->period; phase++) {
        delays[phase] = INT64_MIN;
    }

    raise_delays(state, (rn_span){1 - plan->period, state->start_up}, delays);
    raise_delays(state, (rn_span){state->far, state->far + plan->period}, delays);

    for (int64_t phase = 0; phase < plan->period; phase++) {
        if (delays[phase] < delays[plan->spread_phase]) {
            plan->spread_phase = phase;
        }
    }
    rn_release(&plan->model->allocator, delays);
    return RN_OK;
}

/* What is not final where one hop ends is released with the next, and computed by the one after. */
static void raise_lookaheads(const counting *state, int64_t hop_end)
{
    rn_stream_plan *plan = state->plan;
    int64_t computed = (hop_end + 2 * plan->period) * state->scale;
    count_until(state, hop_end);

    for (size_t i = 0; i < plan->model->output_count; i++) {
        rn_stream_output *output = &plan->outputs[i];
        if (output->rate.frames > 0) {
            output->lookahead = RN_MAX(output->lookahead, computed - edge_of_next(state, i, 1));
        }
    }
}

rn_status rn_stream_plan_spread(rn_stream_plan *plan)
{
    counting state = {
        .plan = plan,
        .position = rn_arena_allocate(plan->graph->arena, 1, rn_position_size(plan)),
        .scale = rn_stream_plan_first_hop(plan),
        .far = rn_ceil_div(RN_FAR, plan->period) * plan->period,
    };
    state.start_up = plan->start_up / state.scale + 1;
    if (state.position == NULL) {
        return RN_FAIL_MEMORY();
    }

    /* Where every frame takes the same work, there is nothing to spread. */
    plan->is_spread = plan->period * state.scale > 1;
    if (!plan->is_spread) {
        return RN_OK;
    }
    RN_TRY(choose_phase(&state));

    for (size_t i = 0; i < plan->model->output_count; i++) {
        plan->outputs[i].lookahead = RN_MIN(plan->outputs[i].lookahead, 0);
    }
    raise_lookaheads(&state, state.far + plan->spread_phase);
    for (size_t i = 0; i < plan->model->output_count; i++) {
        plan->outputs[i].steady_lookahead = plan->outputs[i].lookahead;
    }

    for (int64_t hop_end = rn_spread_origin(plan); hop_end < state.start_up;
         hop_end += plan->period) {
        raise_lookaheads(&state, hop_end);
    }
    return RN_OK;
}
