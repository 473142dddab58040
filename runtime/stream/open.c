/* Opening, copying and closing streams. */
#include "runtime/stream/cut/front.h"
#include "runtime/stream/cut/halves.h"
#include "runtime/stream/plan/make_plan.h"

#include <string.h>

static rn_status store_values(rn_stream *stream, const rn_stream_options *options)
{
    const rn_stream_plan *plan = stream->plan;

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        const rn_frame_view *view = &plan->inputs[i].view;
        const rn_choice *given =
            rn_choice_find(options, RN_CHOICE_INPUT, rn_stream_plan_port(plan, i)->name);
        if (given == NULL) {
            continue;
        }

        const rn_tensor *value = &given->tensor;
        int64_t frames = view->axis != RN_NO_AXIS ? value->shape[view->axis] : 1;
        rn_tensor_to_frames(view, rn_first_value(stream, i), value->data, frames, frames);
    }
    return RN_OK;
}

static rn_status open_stages(rn_stream *stream)
{
    const rn_stream_plan *plan = stream->plan;
    if (plan->setup->runs_in_steps) {
        RN_TRY(rn_stepper_open(stream));
        return rn_stepper_rehearse(stream);
    }

    RN_TRY(rn_calls_open(stream));
    for (int i = 0; i < plan->stage_count; i++) {
        const rn_stage *stage = &plan->stages[i];
        RN_TRY(rn_call_try_segments(stream, stage));
        RN_TRY(stage->node->body_count > 0 ? rn_call_rehearse_bodies(stream, stage) : RN_OK);
    }
    return RN_OK;
}

/* Nobody can cancel a stream that is still opening, and on zeros a Loop may well never end. */
static rn_status within_time(rn_stream *stream, rn_status (*work)(rn_stream *stream))
{
    const double longest_seconds = 2;

    RN_TRY(rn_stream_set_time_limit(stream, longest_seconds));
    rn_interrupt_begin_call(&stream->environment.interrupt);
    RN_TRY(work(stream));
    return rn_stream_set_time_limit(stream, 0);
}

static rn_status prime(rn_stream *stream)
{
    rn_stream_reset(stream);
    return RN_OK;
}

/*
 * The values of the inputs come from `options`, or else with the rest of the state from `source`.
 */
static rn_status set_up(rn_stream *stream, const rn_executable *front,
                        const rn_stream_options *options, const rn_stream *source)
{
    const rn_stream_plan *plan = stream->plan;
    rn_environment *environment = &stream->environment;

    rn_environment_start_draws(environment);
    RN_TRY(rn_environment_set_threads(environment, stream->threads));

    stream->position = rn_allocate(&environment->allocator, plan->state_size);
    if (stream->position == NULL) {
        return RN_FAIL(RN_OUT_OF_MEMORY, "out of memory: the stream's state takes %zu bytes",
                       plan->state_size);
    }

    RN_TRY(front != NULL ? rn_front_open(stream, front) : RN_OK);
    if (source != NULL) {
        memcpy(stream->position, source->position, plan->state_size);
    } else {
        memset(stream->position, 0, plan->state_size);
        RN_TRY(front != NULL ? rn_front_set_inputs(stream, options)
                             : store_values(stream, options));
    }

    RN_TRY(rn_static_inputs_open(stream));
    rn_stream_restart(stream);
    RN_TRY(within_time(stream, open_stages));
    stream->first_draw = environment->draws.count;
    RN_TRY(plan->is_spread ? rn_spread_open(stream, source) : RN_OK);
    rn_stream_touch(stream);
    rn_stream_restart(stream);

    /* A clone's code is warm already, and a stream with a front has no pushes to get ready for. */
    if (source != NULL) {
        return rn_stream_copy(stream, source);
    }
    RN_TRY(front == NULL ? rn_stream_warm(stream) : RN_OK);
    return within_time(stream, prime);
}

static rn_status create(const rn_halves *halves, int threads, const rn_stream_options *options,
                        const rn_stream *source, rn_stream **stream)
{
    const rn_stream_plan *plan = halves->back;
    const rn_model *model = plan->model;

    *stream = rn_allocate(&model->allocator, sizeof **stream);
    if (*stream == NULL) {
        return RN_FAIL_MEMORY();
    }
    **stream = (rn_stream){
        .plan = plan,
        .threads = threads,
        .arena.allocator = model->allocator,
        .environment = {.allocator = model->allocator,
                        .machine = rn_machine_for_streams(model->machine)},
    };

    rn_executable_hold(plan->executable);

    rn_status status = set_up(*stream, halves->front, options, source);
    if (status != RN_OK) {
        rn_stream_close(*stream);
        *stream = NULL;
    }
    return status;
}

/* Where time is an input's axis, the whole model is the back. */
static rn_status find_plan(const rn_model *model, const rn_stream_options *options,
                           rn_halves *halves)
{
    if (options == NULL) {
        return RN_FAIL(RN_BAD_INPUT, "a stream needs options that name its time axis");
    }
    if (rn_options_name_output_axis(model, options)) {
        return rn_halves_get(model, options, halves);
    }

    rn_setup *setup = NULL;
    RN_TRY(rn_setup_resolve(model, options, &setup));

    rn_status status = rn_stream_plan_get(model, setup, &halves->back);
    rn_release(&model->allocator, setup);
    return status;
}

/* The blocks of a deep model give one reason many times, so each reason is shown only once. */
static rn_status refuse(const rn_obstacle *obstacles)
{
    enum {
        MOST_SHOWN = 4
    };

    char reasons[RN_MESSAGE_CAPACITY];
    rn_text text = rn_text_over(reasons, sizeof reasons);
    const char *shown[MOST_SHOWN];
    int shown_count = 0;
    int others = 0;

    for (const rn_obstacle *obstacle = obstacles; obstacle != NULL; obstacle = obstacle->next) {
        bool is_shown = shown_count < MOST_SHOWN;
        for (int i = 0; i < shown_count; i++) {
            is_shown &= strcmp(shown[i], obstacle->reason) != 0;
        }

        others += !is_shown;
        if (is_shown) {
            rn_text_append(&text, "%s\"%.200s\" (%s): %s", shown_count > 0 ? ". " : "",
                           obstacle->name, obstacle->op, obstacle->reason);
            shown[shown_count++] = obstacle->reason;
        }
    }
    if (others > 0) {
        rn_text_append(&text, ". The stream's report lists %d more", others);
    }
    return RN_FAIL(RN_UNSUPPORTED, "the model cannot stream: %s", reasons);
}

rn_status rn_stream_open(const rn_model *model, const rn_stream_options *options,
                         rn_stream **stream)
{
    *stream = NULL;

    rn_halves halves = {0};
    RN_TRY(find_plan(model, options, &halves));

    const rn_obstacle *obstacles = rn_halves_obstacles(&halves);
    rn_status status = obstacles != NULL ? refuse(obstacles)
                                         : create(&halves, options->threads, options, NULL, stream);
    rn_halves_let_go(&halves);
    return status;
}

rn_status rn_stream_report(const rn_model *model, const rn_stream_options *options, char *buffer,
                           size_t capacity, size_t *length)
{
    rn_halves halves = {0};
    RN_TRY(find_plan(model, options, &halves));

    rn_text text = rn_text_over(buffer, capacity);
    rn_text_append(&text, "{\"obstacles\":[");
    for (const rn_obstacle *obstacle = rn_halves_obstacles(&halves); obstacle != NULL;
         obstacle = obstacle->next) {
        rn_text_append(&text, "{\"name\":");
        rn_text_append_json(&text, obstacle->name);
        rn_text_append(&text, ",\"op\":");
        rn_text_append_json(&text, obstacle->op);
        rn_text_append(&text, ",\"reason\":");
        rn_text_append_json(&text, obstacle->reason);
        rn_text_append(&text, "}%s", obstacle->next != NULL ? "," : "");
    }
    rn_text_append(&text, "]");
    rn_text_append_cut(&text, &halves);
    rn_text_append(&text, "}");

    *length = text.length;
    rn_halves_let_go(&halves);
    return RN_OK;
}

rn_status rn_stream_clone(const rn_stream *source, rn_stream **stream)
{
    rn_halves halves = {source->front != NULL ? source->front->executable : NULL,
                        .back = source->plan};
    RN_TRY(create(&halves, source->threads, NULL, source, stream));
    (*stream)->environment.interrupt.time_limit_ns = source->environment.interrupt.time_limit_ns;
    return RN_OK;
}

rn_status rn_stream_copy(rn_stream *target, const rn_stream *source)
{
    if (target->plan != source->plan) {
        return RN_FAIL(RN_BAD_INPUT, "the streams were opened with different models or options");
    }

    RN_TRY(source->front != NULL ? rn_front_copy(target, source) : RN_OK);
    memmove(target->position, source->position, source->plan->state_size);
    target->is_held_back = source->is_held_back;
    target->environment.draws = source->environment.draws;
    target->first_draw = source->first_draw;
    target->is_seeded = source->is_seeded;
    rn_spread_restart(target, source);
    return RN_OK;
}

void rn_stream_set_cancelled(rn_stream *stream, bool cancelled)
{
    atomic_store(&stream->environment.interrupt.is_cancelled, cancelled);
}

rn_status rn_stream_set_time_limit(rn_stream *stream, double seconds)
{
    return rn_time_limit_from_seconds(seconds, &stream->environment.interrupt.time_limit_ns);
}

void rn_stream_close(rn_stream *stream)
{
    if (stream == NULL) {
        return;
    }

    const rn_allocator *allocator = &stream->plan->model->allocator;
    for (int i = 0; stream->calls != NULL && i < stream->plan->stage_count; i++) {
        rn_call_close(stream, &stream->plan->stages[i]);
    }
    rn_stepper_close(stream);
    rn_front_close(stream);

    rn_workers_free(stream->environment.machine.workers);
    rn_buffer_release(&stream->scratch, allocator);
    rn_arena_release(&stream->planner.dims.arena);
    rn_arena_release(&stream->arena);
    rn_release(allocator, stream->position);
    rn_executable_let_go(stream->plan->executable);
    rn_release(allocator, stream);
}
