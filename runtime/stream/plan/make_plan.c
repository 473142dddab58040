/* Making a stream plan: the model compiles a variant for the setup, and the plan is added to it. */
#include "runtime/stream/plan/make_plan.h"

#include "runtime/stream/plan/position.h"

#include <stdio.h>
#include <string.h>

static rn_status allocate_parts(rn_stream_plan *plan)
{
    const rn_graph *graph = plan->graph;
    const rn_model *model = plan->model;

    /*
     * A stage may have more outputs than its node lists, and an input may be made again for it.
     */
    size_t most_stages = (size_t)graph->node_count + 1;
    size_t most_buffers =
        (size_t)graph->value_count + plan->setup->input_count + model->output_count;
    for (const rn_node *node = graph->first; node != graph->sink; node = node->next) {
        most_buffers += node->op->max_outputs != RN_ANY_COUNT ? (size_t)node->op->max_outputs : 0;
        most_buffers += (size_t)node->input_count;
        most_stages += (size_t)node->input_count;
    }

    plan->buffers = RN_ARENA_NEW(graph->arena, rn_frame_buffer, most_buffers);
    plan->final_values = RN_ARENA_NEW(graph->arena, rn_final_value, (size_t)graph->value_count);
    plan->stages = RN_ARENA_NEW(graph->arena, rn_stage, most_stages);
    plan->inputs = RN_ARENA_NEW(graph->arena, rn_stream_input, plan->setup->input_count);
    plan->outputs = RN_ARENA_NEW(graph->arena, rn_stream_output, model->output_count);

    bool has_all = plan->buffers != NULL && plan->stages != NULL && plan->inputs != NULL &&
                   plan->outputs != NULL && plan->final_values != NULL;
    return has_all ? RN_OK : RN_FAIL_MEMORY();
}

static void add_inputs(rn_stream_plan *plan)
{
    for (size_t i = 0; i < plan->setup->input_count; i++) {
        const rn_input_setup *input = &plan->setup->inputs[i];
        rn_stream_input *stream_input = &plan->inputs[i];

        stream_input->view.shape = input->shape;
        if (input->axis != RN_NO_AXIS) {
            stream_input->view.shape.shape[input->axis] = 1;
        }
        rn_frame_view_cut(&stream_input->view, input->axis, 1);
        rn_stream_plan_add_buffer(plan, &stream_input->view, NULL);
        stream_input->view.buffer->rate = (rn_rate){input->hop, 1};
    }
}

static rn_status lay_out_state(rn_stream_plan *plan)
{
    size_t size = rn_position_size(plan);

    for (int i = 0; i < plan->buffer_count; i++) {
        rn_frame_buffer *buffer = &plan->buffers[i];
        buffer->offset = rn_size_round_up(size, RN_ALIGNMENT);
        size = rn_size_add(buffer->offset,
                           rn_size_mul(rn_size_of(buffer->capacity), buffer->frame_size));
    }

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        const rn_input_setup *input = &plan->setup->inputs[i];
        rn_stream_input *stream_input = &plan->inputs[i];

        stream_input->first_value =
            input->role == RN_ROLE_STATE ? size : stream_input->view.buffer->offset;
        size = rn_size_add(size, input->role == RN_ROLE_STATE ? rn_tensor_bytes(&input->shape) : 0);
    }

    plan->state_size = size;
    return size <= PTRDIFF_MAX ? RN_OK : RN_FAIL(RN_LIMIT, "the stream's state is too large");
}

/* Callers may keep a frame's description for as long as the model, which can outlive the plan. */
static rn_status describe_frame(const rn_stream_plan *plan, const rn_frame_view *view,
                                const rn_tensor **kept)
{
    rn_tensor frame = {.dtype = view->shape.dtype};
    for (int axis = 0; axis < view->shape.rank; axis++) {
        if (axis != view->axis) {
            frame.shape[frame.rank++] = view->shape.shape[axis];
        }
    }

    *kept = rn_model_keep_shape(plan->model, &frame);
    return *kept != NULL ? RN_OK : RN_FAIL_MEMORY();
}

static rn_status describe_frames(rn_stream_plan *plan)
{
    for (size_t i = 0; i < plan->setup->input_count; i++) {
        if (plan->setup->inputs[i].role == RN_ROLE_STREAMED) {
            RN_TRY(describe_frame(plan, &plan->inputs[i].view, &plan->inputs[i].frame));
        }
    }
    for (size_t i = 0; i < plan->model->output_count; i++) {
        rn_stream_output *stream_output = &plan->outputs[i];
        if (stream_output->operand.view.shape.dtype != RN_DTYPE_UNKNOWN) {
            RN_TRY(describe_frame(plan, &stream_output->operand.view, &stream_output->frame));
        }
    }
    return RN_OK;
}

/* What the variant's callbacks get. */
typedef struct {
    const rn_model *model;
    const rn_setup *setup;
} request;

static rn_status make_plan(void *user, rn_executable *executable)
{
    const request *wanted = user;

    rn_stream_plan *plan = RN_ARENA_NEW(&executable->arena, rn_stream_plan, 1);
    if (plan == NULL) {
        return RN_FAIL_MEMORY();
    }
    *plan = (rn_stream_plan){.model = wanted->model,
                             .executable = executable,
                             .setup = executable->key,
                             .graph = executable->graph,
                             .dims = &executable->dims};
    executable->extension = plan;

    RN_TRY(allocate_parts(plan));
    add_inputs(plan);
    RN_TRY(plan->setup->runs_in_steps ? rn_stream_plan_add_stepper(plan)
                                      : rn_stream_plan_derive(plan));
    if (plan->obstacles != NULL) {
        return RN_OK;
    }

    RN_TRY(plan->setup->wants_spread ? rn_stream_plan_spread(plan) : RN_OK);
    RN_TRY(describe_frames(plan));
    return lay_out_state(plan);
}

/* Callers set the capacity to each signal's length, which most models have no use for. */
static bool differs_in_idle_capacity(void *user, const rn_executable *executable)
{
    const rn_setup *wanted = ((const request *)user)->setup;
    const rn_stream_plan *plan = executable->extension;
    bool is_a_plan = plan != NULL && *(const size_t *)executable->key == wanted->size;
    if (!is_a_plan || plan->obstacles != NULL || plan->has_cache) {
        return false;
    }

    rn_stream_sizes sizes = wanted->sizes;
    sizes.capacity = plan->setup->sizes.capacity;
    size_t inputs_size = wanted->size - sizeof *wanted;
    return memcmp(&sizes, &plan->setup->sizes, sizeof sizes) == 0 &&
           wanted->runs_in_steps == plan->setup->runs_in_steps &&
           wanted->wants_spread == plan->setup->wants_spread &&
           memcmp(wanted->inputs, plan->setup->inputs, inputs_size) == 0;
}

/* The size of the one axis of an input that is not the same from call to call. */
static rn_dim varying_size(const request *wanted, size_t index, rn_dims *dims)
{
    const rn_setup *setup = wanted->setup;
    const rn_input_setup *input = &setup->inputs[index];

    if (!setup->runs_in_steps) {
        dims->length_symbol = RN_LENGTH_SYMBOL;
        rn_dim length = rn_dim_symbol(dims, RN_LENGTH_SYMBOL);
        rn_dim frames = rn_dim_affine(dims, length, setup->sizes.modulus, setup->sizes.remainder);
        return rn_dim_affine(dims, frames, input->hop, 0);
    }
    if (input->role == RN_ROLE_STATE) {
        return rn_dim_import(dims, wanted->model->inputs[input->port].fact.shape[input->axis]);
    }

    char name[64];
    snprintf(name, sizeof name, "frames of input %zu so far", index);
    return input->window > 0 ? rn_dim_int(input->window) : rn_dim_symbol(dims, name);
}

static rn_status fill_with_length(rn_dim length, rn_arena *arena, rn_fact *fact)
{
    size_t count = (size_t)rn_fact_count(fact);
    rn_dim *values = RN_ARENA_NEW(arena, rn_dim, count);
    if (values == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < count; i++) {
        values[i] = length;
    }
    fact->values = values;
    return RN_OK;
}

static rn_status describe_input(void *user, size_t index, rn_executable *executable, rn_fact *fact)
{
    const rn_input_setup *input = &((const rn_setup *)executable->key)->inputs[index];

    rn_fact_from_tensor(fact, &input->shape);
    fact->data = input->is_pinned ? input->contents : NULL;
    if (input->axis != RN_NO_AXIS) {
        fact->shape[input->axis] = varying_size(user, index, &executable->dims);
    }
    return input->holds_length ? fill_with_length(varying_size(user, index, &executable->dims),
                                                  &executable->arena, fact)
                               : RN_OK;
}

/* Growing state is kept with its growing axis outermost, so that a step only appends to it. */
static int outermost_axis(void *user, bool is_output, size_t index)
{
    const request *wanted = user;

    for (size_t i = 0; i < wanted->setup->input_count; i++) {
        const rn_input_setup *input = &wanted->setup->inputs[i];
        if (input->role == RN_ROLE_STATE && (is_output ? input->output : i) == index) {
            return input->axis;
        }
    }
    return RN_NO_AXIS;
}

rn_status rn_stream_plan_get_for(const rn_model *model, const rn_setup *setup, rn_variant variant,
                                 const rn_stream_plan **plan)
{
    variant.key = setup;
    variant.key_size = setup->size;
    variant.is_for_streams = true;
    variant.user = &(request){model, setup};
    variant.is_served_by = differs_in_idle_capacity;
    variant.describe_input = describe_input;
    variant.outermost_axis = outermost_axis;
    variant.extend = make_plan;

    const rn_executable *executable = NULL;
    RN_TRY(rn_model_variant(model, &variant, &executable));
    *plan = executable->extension;
    return RN_OK;
}

rn_status rn_stream_plan_get(const rn_model *model, const rn_setup *setup,
                             const rn_stream_plan **plan)
{
    size_t default_count = setup->input_count - model->input_count;
    size_t *defaults = rn_allocate(&model->allocator, default_count * sizeof *defaults);
    if (defaults == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (size_t i = 0; i < default_count; i++) {
        defaults[i] = setup->inputs[model->input_count + i].port;
    }

    rn_variant variant = {.fed_defaults = defaults, .fed_default_count = default_count};
    rn_status status = rn_stream_plan_get_for(model, setup, variant, plan);
    rn_release(&model->allocator, defaults);
    return status;
}
