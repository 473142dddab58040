/* Deriving one stage, by asking its operator how it moves along time. */
#include "runtime/stream/plan/derive.h"

#include "runtime/graph/propagate.h"
#include "runtime/stream/plan/probe.h"

static rn_status find_time_axis(const rn_fact *fact, int *time_axis)
{
    *time_axis = RN_NO_AXIS;
    RN_TRY(rn_timing_check_dtype(fact->dtype));
    if (fact->rank == RN_RANK_UNKNOWN) {
        return RN_CANNOT_STREAM(RN_LACKS_RULE("its output's shape is known only during a run",
                                              "make the inputs that settle it constants"));
    }

    for (int axis = 0; axis < fact->rank; axis++) {
        if (rn_dim_is_opaque(fact->shape[axis])) {
            return RN_CANNOT_STREAM(
                RN_LACKS_RULE("its output's size is no formula of the signal's length",
                              "if the size comes from an input that holds the signal's length, "
                              "make that the length input; else compute it from shapes"));
        }
        if (!rn_dim_is_int(fact->shape[axis])) {
            if (*time_axis != RN_NO_AXIS) {
                return RN_CANNOT_STREAM(RN_LACKS_RULE(
                    "two axes of its output grow with time",
                    "keep one axis for time, and make the other a window of a fixed size"));
            }
            *time_axis = axis;
        }
    }
    return RN_OK;
}

rn_status rn_frame_view_describe(rn_frame_view *view, const rn_fact *fact, int64_t fold)
{
    int axis = RN_NO_AXIS;
    RN_TRY(find_time_axis(fact, &axis));

    rn_fact frame = *fact;
    frame.data = NULL;
    if (axis != RN_NO_AXIS) {
        frame.shape[axis] = rn_dim_int(fold);
    }

    *view = (rn_frame_view){0};
    RN_TRY(rn_fact_to_tensor(&frame, &view->shape));
    rn_frame_view_cut(view, axis, axis != RN_NO_AXIS ? fold : 1);
    return RN_OK;
}

static bool has_streamed_operand(const rn_stage *stage)
{
    for (int i = 0; i < stage->operand_count; i++) {
        if (rn_operand_is_streamed(&stage->operands[i])) {
            return true;
        }
    }
    return false;
}

/* Whether it would read formulas of the length before the flush has worked them out. */
static bool reads_length_early(const rn_stage *stage, int input)
{
    return rn_value_holds_length(stage->node->inputs[input]) &&
           stage->operands[input].view.buffer == NULL;
}

static bool depends_on_time(const rn_stage *stage)
{
    for (int i = 0; i < stage->operand_count; i++) {
        if (reads_length_early(stage, i)) {
            return true;
        }
    }
    return has_streamed_operand(stage);
}

/* Starts the timing as frame for frame. `fold` is for a node without a streamed input. */
static rn_status begin_timing(rn_stage *stage, rn_infer *infer, rn_receptive_field *fields,
                              int64_t fold)
{
    rn_timing *timing = &stage->timing;
    *timing = (rn_timing){.infer = infer, .receptive_fields = fields, .multiple = 1};
    timing->output_axis = RN_NO_AXIS;
    timing->length = rn_dim_int(1);

    for (int i = infer->output_count - 1; i >= 0; i--) {
        int axis = RN_NO_AXIS;
        if (stage->node->outputs[i] != NULL) {
            RN_TRY(find_time_axis(&infer->outputs[i], &axis));
        }
        if (axis != RN_NO_AXIS) {
            timing->output_axis = axis;
            timing->length = infer->outputs[i].shape[axis];
        }
    }

    for (int i = 0; i < stage->operand_count; i++) {
        const rn_frame_view *view = &stage->operands[i].view;
        fields[i] = (rn_receptive_field){.axis = RN_NO_AXIS};
        if (!rn_operand_is_streamed(&stage->operands[i])) {
            continue;
        }
        if (timing->fold != 0 && timing->fold != view->fold) {
            return RN_CANNOT_STREAM(
                RN_LACKS_RULE("its inputs have time folded into other axes in different ways",
                              "reshape time into an axis of its own first"));
        }

        /* The first frame of a signal, broadcast over all of it, is read again for every frame. */
        bool is_broadcast = rn_dim_highest(infer->inputs[i]->shape[view->axis]) == 1 &&
                            rn_dim_highest(timing->length) > 1;
        fields[i] = (rn_receptive_field){
            .scale = !is_broadcast, .divisor = 1, .is_exact = true, .axis = view->axis};
        timing->fold = view->fold;
    }

    timing->fold = timing->fold != 0 ? timing->fold : fold;
    timing->output_fold = timing->fold;
    return RN_OK;
}

static rn_status ask_operator(rn_stage *stage)
{
    const rn_node *node = stage->node;
    rn_timing *timing = &stage->timing;

    if (depends_on_time(stage)) {
        if (timing->output_axis == RN_NO_AXIS && !has_streamed_operand(stage)) {
            return RN_CANNOT_STREAM(RN_LACKS_RULE("it computes with the total length of the signal",
                                                  "do that outside the model"));
        }

        bool is_elementwise = (node->op->flags & RN_OP_ELEMENTWISE) != 0;
        if (node->op->stream == NULL && !is_elementwise) {
            return RN_CANNOT_STREAM(
                RN_LACKS_RULE("this operator would have to run on a part of the signal",
                              "write it with other operators, or export the part before it"));
        }
        RN_TRY(node->op->stream != NULL ? node->op->stream(timing) : rn_stream_each_frame(timing));
    } else if (node->body_count > 0 && node->op->stream == NULL) {
        return RN_CANNOT_STREAM(
            RN_LACKS_RULE("it runs a subgraph, and what it does there is not known beforehand",
                          "make its condition a constant, so that it folds away"));
    }

    if (timing->mixes_frames && timing->fold > 1 && (node->op->flags & RN_OP_VIEW) == 0) {
        return RN_CANNOT_STREAM(
            RN_LACKS_RULE("it works along an axis in which time is folded with another",
                          "reshape time into an axis of its own first"));
    }
    for (int i = 0; i < stage->operand_count; i++) {
        if (reads_length_early(stage, i) && !timing->receptive_fields[i].is_shape) {
            return RN_CANNOT_STREAM(
                RN_NEEDS_ALL_OF_TIME("input %d depends on the total length of the signal",
                                     "use a fixed number in its place"),
                i);
        }
        if (i >= node->input_count && rn_operand_is_streamed(&stage->operands[i])) {
            return RN_CANNOT_STREAM(RN_LACKS_RULE("its subgraph uses the whole of a streamed value",
                                                  "pass that value as a scanned input"));
        }
    }
    return rn_dims_status(timing->infer->dims);
}

/* A stream infers only once, so nothing would check or use contents that arrive later. */
static rn_status check_awaited_inputs(const rn_infer *infer)
{
    uint32_t awaited = infer->awaited_inputs;

    for (int i = 0; awaited != 0; i++, awaited >>= 1) {
        if ((awaited & 1) != 0 && !rn_value_holds_length(infer->node->inputs[i])) {
            return RN_CANNOT_STREAM(
                RN_LACKS_RULE("input %d is not a constant",
                              "make it one, or pin the input that it comes from"),
                i);
        }
    }
    return RN_OK;
}

/* A node need not list the outputs that carry its state, so a stage may have a longer copy. */
static rn_status list_carried_outputs(rn_derivation *state, rn_stage *stage, rn_infer *infer)
{
    rn_graph *graph = state->plan->graph;
    const rn_node *node = stage->node;

    int count = node->output_count;
    for (int i = 0; i < stage->timing.carry_count; i++) {
        count = RN_MAX(count, stage->timing.carries[i].output + 1);
    }
    if (count == node->output_count) {
        return RN_OK;
    }

    rn_node *longer = rn_arena_copy(graph->arena, node, 1, sizeof *node);
    rn_value **outputs = RN_ARENA_NEW(graph->arena, rn_value *, (size_t)count);
    if (longer == NULL || outputs == NULL) {
        return RN_FAIL_MEMORY();
    }
    for (int i = 0; i < node->output_count; i++) {
        outputs[i] = node->outputs[i];
    }

    longer->outputs = outputs;
    longer->output_count = count;
    stage->node = longer;
    return rn_node_infer(graph, longer, &state->plan->model->machine, &state->room, infer);
}

static rn_status add_outputs(rn_derivation *state, rn_stage *stage, const rn_infer *infer)
{
    const rn_node *node = stage->node;
    const rn_timing *timing = &stage->timing;

    stage->output_count = node->output_count;
    stage->outputs =
        RN_ARENA_NEW(state->plan->graph->arena, rn_frame_view, (size_t)node->output_count);
    if (stage->outputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < node->output_count; i++) {
        bool is_carried = false;
        for (int j = 0; j < timing->carry_count; j++) {
            if (timing->carries[j].output == i) {
                stage->operands[timing->carries[j].input].carried_from = i;
                is_carried = true;
            }
        }
        if (node->outputs[i] == NULL && !is_carried) {
            continue;
        }

        rn_frame_view *view = &stage->outputs[i];
        RN_TRY(rn_frame_view_describe(view, &infer->outputs[i], timing->output_fold));
        if (timing->is_alias) {
            view->buffer = stage->operands[0].view.buffer;
            view->skipped = stage->operands[0].view.skipped + timing->skipped;
        } else {
            rn_stream_plan_add_buffer(state->plan, view, stage);
        }
        if (node->outputs[i] != NULL) {
            state->views[node->outputs[i]->id] = *view;
        }
    }
    return RN_OK;
}

static void connect_operands(rn_stage *stage)
{
    const rn_timing *timing = &stage->timing;
    stage->shares_weights = true;

    for (int i = 0; i < stage->operand_count; i++) {
        rn_operand *operand = &stage->operands[i];
        operand->stage = stage;
        operand->field = timing->receptive_fields[i];

        if (!rn_operand_is_streamed(operand) && operand->field.axis != RN_NO_AXIS) {
            rn_frame_view_cut(&operand->view, operand->field.axis, 1);
        }
        rn_operand_attach(operand);

        bool is_own = operand->view.buffer != NULL && operand->carried_from < 0 &&
                      operand->view.buffer->is_whole;
        stage->shares_weights &= !is_own;
    }
}

static rn_status list_moving(rn_stage *stage, rn_arena *arena)
{
    stage->moving =
        RN_ARENA_NEW(arena, int, (size_t)stage->operand_count + (size_t)stage->output_count);
    if (stage->moving == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (int i = 0; i < stage->operand_count; i++) {
        const rn_operand *operand = &stage->operands[i];
        if (operand->view.buffer != NULL || operand->field.divisor != 0 ||
            operand->carried_from >= 0) {
            stage->moving[stage->moving_count++] = i;
        }
    }
    for (int i = 0; i < stage->output_count; i++) {
        if (stage->outputs[i].buffer != NULL) {
            stage->moving[stage->moving_count++] = stage->operand_count + i;
        }
    }
    return RN_OK;
}

rn_status rn_stage_derive(rn_derivation *state, rn_stage *stage, rn_node *node, int64_t fold)
{
    rn_stream_plan *plan = state->plan;
    rn_timing *timing = &stage->timing;

    rn_infer infer;
    RN_TRY(rn_node_infer(plan->graph, node, &plan->model->machine, &state->room, &infer));
    rn_receptive_field *fields =
        RN_ARENA_NEW(plan->graph->arena, rn_receptive_field, (size_t)stage->operand_count);
    if (fields == NULL) {
        return RN_FAIL_MEMORY();
    }

    RN_TRY(begin_timing(stage, &infer, fields, fold));
    RN_TRY(ask_operator(stage));
    RN_TRY(check_awaited_inputs(&infer));
    if (has_streamed_operand(stage)) {
        RN_TRY(rn_timing_probe(timing, &state->room));
    }
    if (timing->output_axis != RN_NO_AXIS) {
        timing->length =
            rn_dim_floor_div(infer.dims, timing->length, rn_dim_int(timing->output_fold));
    }

    RN_TRY(list_carried_outputs(state, stage, &infer));
    RN_TRY(add_outputs(state, stage, &infer));
    timing->infer = NULL;

    if (timing->is_alias) {
        return RN_OK;
    }

    connect_operands(stage);
    plan->stage_count++;
    return list_moving(stage, plan->graph->arena);
}
