/* Adding buffers, outputs and obstacles to a stream plan, for both ways of making one. */
#include "runtime/stream/plan/plan.h"

const rn_note_kind rn_note_obstacle = {.is_inherited = true};

void rn_frame_view_cut(rn_frame_view *view, int axis, int64_t fold)
{
    rn_tensor *shape = &view->shape;
    int cut = axis != RN_NO_AXIS ? axis : 0;

    view->axis = axis;
    view->fold = fold;
    view->runs = rn_tensor_extent(shape, 0, cut) * (size_t)fold;
    view->run_size = rn_tensor_extent(shape, axis + 1, shape->rank) * rn_dtype_size(shape->dtype);
}

void rn_stream_plan_add_buffer(rn_stream_plan *plan, rn_frame_view *view, const rn_stage *writer)
{
    view->buffer = &plan->buffers[plan->buffer_count];
    *view->buffer = (rn_frame_buffer){
        .id = plan->buffer_count++,
        .frame_size = view->runs * view->run_size,
        .writer = writer,
        .is_whole = view->axis == RN_NO_AXIS,
        .capacity = 1,
    };
}

void rn_operand_attach(rn_operand *operand)
{
    rn_frame_buffer *buffer = operand->view.buffer;
    if (buffer != NULL) {
        operand->next_reader = buffer->readers;
        buffer->readers = operand;
    }
}

void rn_stream_plan_add_output(rn_stream_plan *plan, size_t output, const rn_frame_view *view)
{
    rn_stream_output *stream_output = &plan->outputs[output];
    *stream_output = (rn_stream_output){
        .operand = {.view = *view, .output = output},
        .rate = {0, 1},
    };
    rn_operand_attach(&stream_output->operand);
}

rn_status rn_stream_plan_obstruct(rn_stream_plan *plan, const rn_node *node, const char *name)
{
    rn_arena *arena = plan->graph->arena;

    rn_obstacle obstacle = {
        .name = node != NULL ? rn_node_label(node) : name,
        .op = node != NULL ? node->op->name : "output",
        .reason = rn_arena_copy_string(arena, rn_last_error()),
    };

    rn_obstacle *added = rn_arena_copy(arena, &obstacle, 1, sizeof obstacle);
    if (added == NULL || obstacle.reason == NULL) {
        return RN_FAIL_MEMORY();
    }

    *(plan->obstacles != NULL ? &plan->last_obstacle->next : &plan->obstacles) = added;
    plan->last_obstacle = added;
    return RN_OK;
}
