/* The plan of a model that brings its own state: one stage, which stepper.c runs. */
#include "runtime/stream/plan/make_plan.h"

enum {
    DEFAULT_QUANTUM_STEPS = 16
};

static bool is_state(const rn_stream_plan *plan, size_t output)
{
    for (size_t i = 0; i < plan->setup->input_count; i++) {
        if (plan->setup->inputs[i].role == RN_ROLE_STATE &&
            plan->setup->inputs[i].output == output) {
            return true;
        }
    }
    return false;
}

static rn_status add_operand(rn_stream_plan *plan, rn_stage *stage, size_t index)
{
    const rn_input_setup *input = &plan->setup->inputs[index];
    rn_frame_buffer *buffer = plan->inputs[index].view.buffer;

    if (rn_input_grows(input)) {
        plan->has_cache = true;
        buffer->capacity = plan->setup->sizes.capacity;
        if (buffer->capacity < RN_MAX(input->shape.shape[input->axis], 1)) {
            return RN_FAIL(RN_BAD_INPUT,
                           "input \"%s\" grows with each step, so the stream needs a "
                           "capacity: the most frames that it will keep",
                           rn_stream_plan_port(plan, index)->name);
        }
    }
    if (input->role != RN_ROLE_STREAMED) {
        return RN_OK;
    }

    rn_operand *operand = &stage->operands[stage->operand_count++];
    *operand = (rn_operand){.view = plan->inputs[index].view, .stage = stage};
    operand->field = (rn_receptive_field){
        .scale = input->hop,
        .divisor = 1,
        .low = input->hop - input->window,
        .high = input->hop - 1,
        .from_start = rn_input_grows(input),
    };
    rn_operand_attach(operand);

    if (stage->operand_count == 1) {
        int64_t quantum = plan->setup->sizes.quantum;
        stage->most_frames = quantum > 0 ? rn_ceil_div(quantum, input->hop) : DEFAULT_QUANTUM_STEPS;
        stage->rate = (rn_rate){1, input->hop};
    }
    if (rn_input_grows(input)) {
        stage->cache_limit = RN_MIN(stage->cache_limit, buffer->capacity / input->hop);
    }
    buffer->capacity += input->window + stage->most_frames * input->hop;
    return RN_OK;
}

static rn_status add_output(rn_stream_plan *plan, rn_stage *stage, size_t index)
{
    const rn_fact *fact = &plan->graph->sink->inputs[index]->fact;
    if (!rn_fact_is_fixed(fact)) {
        rn_set_message("its shape may differ from step to step: bind it as state, or pin what it "
                       "depends on");
        return rn_stream_plan_obstruct(plan, NULL, plan->model->outputs[index].name);
    }

    rn_frame_view *view = &stage->outputs[index];
    RN_TRY(rn_fact_to_tensor(fact, &view->shape));
    rn_frame_view_cut(view, RN_NO_AXIS, 1);
    rn_stream_plan_add_buffer(plan, view, stage);
    view->buffer->is_whole = false;
    view->buffer->capacity = stage->most_frames;

    rn_stream_plan_add_output(plan, index, view);
    plan->outputs[index].rate = stage->rate;
    return RN_OK;
}

rn_status rn_stream_plan_add_stepper(rn_stream_plan *plan)
{
    const rn_model *model = plan->model;
    rn_stage *stage = &plan->stages[plan->stage_count++];
    plan->period = 1;

    *stage = (rn_stage){
        .timing.multiple = 1,
        .operands = RN_ARENA_NEW(plan->graph->arena, rn_operand, plan->setup->input_count),
        .outputs = RN_ARENA_NEW(plan->graph->arena, rn_frame_view, model->output_count),
        .output_count = (int)model->output_count,
        .limit = RN_UNBOUNDED,
        .cache_limit = RN_UNBOUNDED,
    };
    if (stage->operands == NULL || stage->outputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        RN_TRY(add_operand(plan, stage, i));
    }
    for (size_t i = 0; i < model->output_count; i++) {
        if (!is_state(plan, i)) {
            RN_TRY(add_output(plan, stage, i));
        }
    }
    return RN_OK;
}
