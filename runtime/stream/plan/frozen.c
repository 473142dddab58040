/* The members of a stream plan. */
#include "runtime/stream/plan/frozen.h"

#include "runtime/graph/frozen.h"
#include "runtime/stream/plan/plan.h"

static const rn_type stage_type;
static const rn_type operand_type;

static void list_rate(rn_members *members, const void *object)
{
    const rn_rate *rate = object;
    RN_LIST_NUMBER(members, rate, frames);
    RN_LIST_NUMBER(members, rate, per);
}

static const rn_type rate_type = RN_STRUCT_TYPE(rn_rate, list_rate);

static void list_buffer(rn_members *members, const void *object)
{
    const rn_frame_buffer *buffer = object;
    RN_LIST_NUMBER(members, buffer, id);
    RN_LIST_NUMBER(members, buffer, frame_size);
    RN_LIST_POINTER(members, buffer, writer, &stage_type, 1);
    RN_LIST_NUMBER(members, buffer, is_whole);
    RN_LIST_POINTER(members, buffer, readers, &operand_type, 1);
    RN_LIST_MEMBER(members, buffer, rate, &rate_type);
    RN_LIST_NUMBER(members, buffer, capacity);
    RN_LIST_NUMBER(members, buffer, reserve);
    RN_LIST_NUMBER(members, buffer, offset);
}

static const rn_type buffer_type = RN_STRUCT_TYPE(rn_frame_buffer, list_buffer);

static void list_view_with(rn_members *members, const rn_frame_view *view, const rn_type *shape)
{
    RN_LIST_POINTER(members, view, buffer, &buffer_type, 1);
    RN_LIST_NUMBER(members, view, skipped);
    RN_LIST_NUMBER(members, view, axis);
    RN_LIST_NUMBER(members, view, fold);
    RN_LIST_MEMBER(members, view, shape, shape);
    RN_LIST_NUMBER(members, view, runs);
    RN_LIST_NUMBER(members, view, run_size);
}

static void list_view(rn_members *members, const void *object)
{
    list_view_with(members, object, &rn_tensor_type);
}

static void list_unread_view(rn_members *members, const void *object)
{
    list_view_with(members, object, &rn_unread_tensor_type);
}

static const rn_type view_type = RN_STRUCT_TYPE(rn_frame_view, list_view);
static const rn_type unread_view_type = RN_STRUCT_TYPE(rn_frame_view, list_unread_view);

static void list_field(rn_members *members, const void *object)
{
    const rn_receptive_field *field = object;
    RN_LIST_NUMBER(members, field, scale);
    RN_LIST_NUMBER(members, field, divisor);
    RN_LIST_NUMBER(members, field, low);
    RN_LIST_NUMBER(members, field, high);
    RN_LIST_MEMBER(members, field, shift, &rn_dim_type);
    RN_LIST_NUMBER(members, field, wait_for);
    RN_LIST_NUMBER(members, field, keep_last);
    RN_LIST_NUMBER(members, field, from_start);
    RN_LIST_NUMBER(members, field, is_exact);
    RN_LIST_NUMBER(members, field, axis);
    RN_LIST_NUMBER(members, field, is_shape);
}

static const rn_type field_type = RN_STRUCT_TYPE(rn_receptive_field, list_field);

static void list_operand(rn_members *members, const void *object)
{
    const rn_operand *operand = object;
    const rn_stage *stage = operand->stage;
    bool is_read = stage == NULL || stage->node == NULL ||
                   rn_node_reads_input(stage->node, (int)(operand - stage->operands));

    RN_LIST_MEMBER(members, operand, view, is_read ? &view_type : &unread_view_type);
    RN_LIST_MEMBER(members, operand, field, &field_type);
    RN_LIST_POINTER(members, operand, stage, &stage_type, 1);
    RN_LIST_NUMBER(members, operand, output);
    RN_LIST_NUMBER(members, operand, carried_from);
    RN_LIST_POINTER(members, operand, next_reader, &operand_type, 1);
}

static const rn_type operand_type = RN_STRUCT_TYPE(rn_operand, list_operand);

static void list_carry(rn_members *members, const void *object)
{
    const rn_carry *carry = object;
    RN_LIST_NUMBER(members, carry, output);
    RN_LIST_NUMBER(members, carry, input);
}

static const rn_type carry_type = RN_STRUCT_TYPE(rn_carry, list_carry);

static void list_timing(rn_members *members, const void *object)
{
    const rn_timing *timing = object;
    RN_LIST_NOT(timing, infer);
    RN_LIST_NUMBER(members, timing, output_axis);
    RN_LIST_NOT(timing, receptive_fields);
    RN_LIST_NUMBER(members, timing, fold);
    RN_LIST_NUMBER(members, timing, output_fold);
    RN_LIST_NUMBER(members, timing, mixes_frames);
    RN_LIST_NUMBER(members, timing, is_alias);
    RN_LIST_NUMBER(members, timing, skipped);
    RN_LIST_NUMBER(members, timing, is_uniform);
    RN_LIST_NUMBER(members, timing, may_end_early);
    RN_LIST_NUMBER(members, timing, waits_for_end);
    RN_LIST_NUMBER(members, timing, is_positional);
    RN_LIST_NUMBER(members, timing, multiple);
    RN_LIST_MEMBER(members, timing, length, &rn_dim_type);
    RN_LIST_NUMBERS(members, timing, pads, RN_COUNT_OF(timing->pads));
    RN_LIST_ARRAY(members, timing, carries, &carry_type, timing->carry_count);
    RN_LIST_NUMBER(members, timing, carry_count);
}

static const rn_type timing_type = RN_STRUCT_TYPE(rn_timing, list_timing);

static void list_stage(rn_members *members, const void *object)
{
    const rn_stage *stage = object;
    bool has_bodies = stage->node != NULL && stage->node->body_count > 0;

    RN_LIST_NUMBER(members, stage, id);
    RN_LIST_POINTER(members, stage, node, has_bodies ? &rn_node_type : &rn_lone_node_type, 1);
    RN_LIST_MEMBER(members, stage, timing, &timing_type);
    RN_LIST_POINTER(members, stage, operands, &operand_type, stage->operand_count);
    RN_LIST_NUMBER(members, stage, operand_count);
    RN_LIST_POINTER(members, stage, outputs, &view_type, stage->output_count);
    RN_LIST_NUMBER(members, stage, output_count);
    RN_LIST_PLAIN(members, stage, moving, (size_t)stage->moving_count);
    RN_LIST_NUMBER(members, stage, moving_count);
    RN_LIST_NUMBER(members, stage, shares_weights);
    RN_LIST_MEMBER(members, stage, rate, &rate_type);
    RN_LIST_NUMBER(members, stage, limit);
    RN_LIST_NUMBER(members, stage, cache_limit);
    RN_LIST_NUMBER(members, stage, most_frames);
    RN_LIST_NUMBER(members, stage, sample_start);
}

static const rn_type stage_type = RN_STRUCT_TYPE(rn_stage, list_stage);

static void list_output(rn_members *members, const void *object)
{
    const rn_stream_output *output = object;
    RN_LIST_MEMBER(members, output, operand, &operand_type);
    RN_LIST_POINTER(members, output, frame, &rn_tensor_type, 1);
    RN_LIST_MEMBER(members, output, rate, &rate_type);
    RN_LIST_NUMBER(members, output, lookahead);
    RN_LIST_NUMBER(members, output, steady_lookahead);
}

static const rn_type output_type = RN_STRUCT_TYPE(rn_stream_output, list_output);

static void list_input(rn_members *members, const void *object)
{
    const rn_stream_input *input = object;
    RN_LIST_MEMBER(members, input, view, &view_type);
    RN_LIST_POINTER(members, input, frame, &rn_tensor_type, 1);
    RN_LIST_NUMBER(members, input, first_value);
}

static const rn_type input_type = RN_STRUCT_TYPE(rn_stream_input, list_input);

static void list_final_value(rn_members *members, const void *object)
{
    const rn_final_value *value = object;
    RN_LIST_POINTER(members, value, fact, &rn_fact_type, 1);
    RN_LIST_POINTER(members, value, buffer, &buffer_type, 1);
}

static const rn_type final_value_type = RN_STRUCT_TYPE(rn_final_value, list_final_value);

static void list_input_setup(rn_members *members, const void *object)
{
    const rn_input_setup *input = object;
    RN_LIST_NUMBER(members, input, port);
    RN_LIST_NUMBER(members, input, role);
    RN_LIST_NUMBER(members, input, axis);
    RN_LIST_MEMBER(members, input, shape, &rn_tensor_type);
    RN_LIST_NUMBER(members, input, hop);
    RN_LIST_NUMBER(members, input, holds_length);
    RN_LIST_NUMBER(members, input, window);
    RN_LIST_NUMBER(members, input, output);
    RN_LIST_NUMBER(members, input, is_pinned);
    RN_LIST_NOT(input, contents);
}

static const rn_type input_setup_type = RN_STRUCT_TYPE(rn_input_setup, list_input_setup);

static void list_sizes(rn_members *members, const void *object)
{
    const rn_stream_sizes *sizes = object;
    RN_LIST_NUMBER(members, sizes, modulus);
    RN_LIST_NUMBER(members, sizes, remainder);
    RN_LIST_NUMBER(members, sizes, capacity);
    RN_LIST_NUMBER(members, sizes, quantum);
}

static const rn_type sizes_type = RN_STRUCT_TYPE(rn_stream_sizes, list_sizes);

static void list_setup(rn_members *members, const void *object)
{
    const rn_setup *setup = object;
    RN_LIST_NOT(setup, size);
    RN_LIST_MEMBER(members, setup, sizes, &sizes_type);
    RN_LIST_NUMBER(members, setup, runs_in_steps);
    RN_LIST_NUMBER(members, setup, is_behind_cut);
    RN_LIST_NUMBER(members, setup, wants_spread);
    RN_LIST_NUMBER(members, setup, input_count);
    RN_LIST_ARRAY(members, setup, inputs, &input_setup_type, setup->input_count);
}

static const rn_type setup_type = RN_STRUCT_TYPE(rn_setup, list_setup);

/* A stream looks up a port only for its name, which only messages need. */
static void list_nameless_port(rn_members *members, const void *object)
{
    (void)members;
    (void)object;
}

static const rn_type nameless_port_type = RN_STRUCT_TYPE(rn_port, list_nameless_port);

static void list_port_counts(rn_members *members, const void *object)
{
    const rn_model *model = object;
    RN_LIST_POINTER(members, model, inputs, &nameless_port_type, rn_model_feedable_count(model));
    RN_LIST_NUMBER(members, model, input_count);
    RN_LIST_NUMBER(members, model, output_count);
}

static const rn_type port_counts_type = RN_STRUCT_TYPE(rn_model, list_port_counts);

static void list_plan(rn_members *members, const void *object)
{
    const rn_stream_plan *plan = object;
    RN_LIST_POINTER(members, plan, model, &port_counts_type, 1);
    RN_LIST_NOT(plan, executable);
    RN_LIST_POINTER(members, plan, setup, &setup_type, 1);
    RN_LIST_POINTER(members, plan, graph, &rn_graph_type, plan->setup->runs_in_steps);
    RN_LIST_POINTER(members, plan, dims, &rn_dims_type, 1);
    RN_LIST_NOT(plan, obstacles);
    RN_LIST_NOT(plan, last_obstacle);

    RN_LIST_POINTER(members, plan, buffers, &buffer_type, plan->buffer_count);
    RN_LIST_NUMBER(members, plan, buffer_count);
    RN_LIST_POINTER(members, plan, stages, &stage_type, plan->stage_count);
    RN_LIST_NUMBER(members, plan, stage_count);
    RN_LIST_POINTER(members, plan, inputs, &input_type, plan->setup->input_count);
    RN_LIST_POINTER(members, plan, outputs, &output_type, plan->model->output_count);
    RN_LIST_POINTER(members, plan, final_values, &final_value_type, plan->final_value_count);
    RN_LIST_NUMBER(members, plan, final_value_count);

    RN_LIST_NUMBER(members, plan, least_length);
    RN_LIST_NUMBER(members, plan, quantum);
    RN_LIST_NUMBER(members, plan, period);
    RN_LIST_NUMBER(members, plan, start_up);
    RN_LIST_NUMBER(members, plan, is_spread);
    RN_LIST_NUMBER(members, plan, spread_phase);
    RN_LIST_NUMBER(members, plan, state_size);
    RN_LIST_NUMBER(members, plan, has_cache);
}

const rn_type rn_stream_plan_type = RN_STRUCT_TYPE(rn_stream_plan, list_plan);
