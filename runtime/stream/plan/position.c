/* Counting frames. */
#include "runtime/stream/plan/position.h"

#include <string.h>

size_t rn_position_size(const rn_stream_plan *plan)
{
    size_t count = (size_t)(plan->buffer_count + plan->stage_count) + plan->model->output_count;
    return sizeof(rn_position) + count * sizeof(rn_counter);
}

void rn_position_start(const rn_stream_plan *plan, rn_position *position)
{
    memset(position, 0, rn_position_size(plan));
    position->length = plan->least_length;

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        const rn_frame_buffer *buffer = plan->inputs[i].view.buffer;
        const rn_input_setup *input = &plan->setup->inputs[i];
        rn_counter *counter = rn_frame_buffer_counter(position, buffer);

        counter->total = buffer->is_whole ? 1 : RN_UNBOUNDED;
        if (input->role != RN_ROLE_STREAMED) {
            counter->count = buffer->is_whole ? 1 : input->shape.shape[input->axis];
        }
    }
    for (int i = 0; i < plan->final_value_count; i++) {
        rn_frame_buffer_counter(position, plan->final_values[i].buffer)->total = 1;
    }
    for (int i = 0; i < plan->stage_count; i++) {
        rn_stage_set_total(plan, position, &plan->stages[i], plan->stages[i].limit);
    }
}

void rn_position_extend(const rn_stream_plan *plan, rn_position *position, int64_t frames)
{
    const rn_stream_sizes *sizes = &plan->setup->sizes;
    int64_t length =
        sizes->modulus == 1 ? frames : rn_ceil_div(frames - sizes->remainder, sizes->modulus);
    position->length = RN_MAX(position->length, length);
}

void rn_stage_set_count(const rn_stream_plan *plan, rn_position *position, const rn_stage *stage,
                        int64_t count)
{
    rn_counter *counter = rn_stage_counter(plan, position, stage);
    counter->count = count;

    for (int i = 0; i < stage->output_count; i++) {
        const rn_frame_buffer *buffer = stage->outputs[i].buffer;
        if (buffer != NULL) {
            rn_frame_buffer_counter(position, buffer)->count =
                buffer->is_whole ? count == counter->total : count;
        }
    }
}

void rn_stage_set_total(const rn_stream_plan *plan, rn_position *position, const rn_stage *stage,
                        int64_t total)
{
    rn_counter *counter = rn_stage_counter(plan, position, stage);
    counter->total = total;

    for (int i = 0; i < stage->output_count; i++) {
        const rn_frame_buffer *buffer = stage->outputs[i].buffer;
        if (buffer != NULL) {
            rn_frame_buffer_counter(position, buffer)->total = buffer->is_whole ? 1 : total;
        }
    }

    /* What it carries is complete if it has made its last frame already. */
    rn_stage_set_count(plan, position, stage, counter->count);
}

int64_t rn_formula_at_length(rn_dim formula, int64_t length)
{
    int64_t value = 0;
    rn_status status =
        rn_dim_evaluate(formula, &(const char *){RN_LENGTH_SYMBOL}, &length, 1, &value);
    return status == RN_OK ? value : RN_UNBOUNDED;
}

/* How many output frames an input allows that has `count` frames, and will have more. */
static int64_t allowed_by(const rn_receptive_field *field, int64_t count, int64_t length)
{
    if (field->divisor == 0 || count < field->wait_for) {
        return 0;
    }

    int64_t spare = (count - rn_shift_at_length(field, length)) * field->divisor - 1 - field->high;
    if (field->scale == 0) {
        return spare >= 0 ? RN_UNBOUNDED : 0;
    }
    return rn_frames_floor_div(spare, field->scale) + 1;
}

bool rn_operand_blocks(rn_position *position, const rn_operand *operand)
{
    if (operand->view.buffer == NULL) {
        return false;
    }

    const rn_counter *supply = rn_frame_buffer_counter(position, operand->view.buffer);
    return supply->count < supply->total &&
           allowed_by(&operand->field, rn_view_count(position, &operand->view), position->length) <=
               0;
}

int64_t rn_stage_final(const rn_stream_plan *plan, rn_position *position, const rn_stage *stage)
{
    const rn_timing *timing = &stage->timing;
    int64_t total = rn_stage_counter(plan, position, stage)->total;
    int64_t final = total;

    if (!position->has_ended && timing->waits_for_end) {
        return 0;
    }
    if (!position->has_ended && timing->may_end_early) {
        int64_t length = rn_at_length(timing->length, position->length);
        final = RN_MIN(final, length);
    }

    for (int i = 0; i < stage->operand_count; i++) {
        const rn_operand *operand = &stage->operands[i];
        if (operand->view.buffer == NULL) {
            continue;
        }

        const rn_counter *supply = rn_frame_buffer_counter(position, operand->view.buffer);
        if (supply->count < supply->total) {
            int64_t count = rn_view_count(position, &operand->view);
            int64_t allowed = allowed_by(&operand->field, count, position->length);
            final = RN_MIN(final, allowed);
        }
    }

    final = RN_MAX(final, 0);
    return timing->multiple == 1 || final == total ? final : final - final % timing->multiple;
}

int64_t rn_receptive_width(const rn_receptive_field *field, int64_t count)
{
    int64_t distance = (count - 1) * field->scale + field->high - field->low;
    return rn_ceil_div(distance, field->divisor) + 1 + field->wait_for + field->keep_last;
}

static int64_t oldest_for(const rn_stream_plan *plan, rn_position *position,
                          const rn_operand *reader, int64_t count)
{
    if (reader->stage == NULL) {
        return rn_output_counter(plan, position, reader->output)->count;
    }

    const rn_counter *progress = rn_stage_counter(plan, position, reader->stage);
    if (progress->count == progress->total) {
        return count;
    }

    rn_span next = {progress->count, progress->count + 1};
    return rn_receptive_span(&reader->field, next, count, position->length).begin;
}

int64_t rn_frame_buffer_oldest(const rn_stream_plan *plan, rn_position *position,
                               const rn_frame_buffer *buffer)
{
    int64_t count = rn_frame_buffer_counter(position, buffer)->count;
    int64_t oldest = count;

    for (const rn_operand *reader = buffer->readers; reader != NULL; reader = reader->next_reader) {
        const rn_frame_view *view = &reader->view;
        int64_t first = oldest_for(plan, position, reader, rn_view_frames(view, count));
        int64_t needed = RN_MAX(first, 0) + view->skipped;
        oldest = RN_MIN(oldest, needed);
    }
    return oldest;
}
