/* Checks a node's receptive fields, and infers it on segments of concrete lengths. */
#include "runtime/stream/plan/probe.h"

#include "runtime/graph/propagate.h"

static rn_status check_field(const rn_receptive_field *field)
{
    const int64_t counts[] = {
        field->scale, field->divisor, field->low, field->high, field->wait_for, field->keep_last,
    };

    for (size_t i = 0; i < RN_COUNT_OF(counts); i++) {
        if (counts[i] < -RN_MAX_SYMBOL || counts[i] > RN_MAX_SYMBOL) {
            return RN_CANNOT_STREAM(RN_LACKS_RULE("it reaches over more than %d frames",
                                                  "use a smaller kernel, pad or stride"),
                                    RN_MAX_SYMBOL);
        }
    }
    return RN_OK;
}

static bool goes_frame_for_frame(const rn_timing *timing)
{
    const rn_infer *infer = timing->infer;
    bool does = (!timing->mixes_frames || timing->carry_count > 0) && !timing->is_alias &&
                infer->node->body_count == 0 && (infer->op->flags & RN_OP_VIEW) == 0;

    for (int i = 0; does && i < infer->input_count; i++) {
        const rn_receptive_field *field = &timing->receptive_fields[i];
        does = field->scale <= 1 && field->divisor <= 1 && field->low == 0 && field->high == 0;
    }
    return does;
}

/* Formulas of the signal's length say nothing of a segment. The fixed sizes among them do. */
static rn_status forget_length(rn_dims *dims, rn_arena *room, rn_fact *sizes)
{
    size_t count = (size_t)rn_fact_count(sizes);
    rn_dim *values = rn_arena_copy(room, sizes->values, count, sizeof *values);
    if (values == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < count; i++) {
        values[i] = rn_dim_is_int(values[i]) ? values[i] : rn_dim_opaque_int(dims);
    }
    sizes->values = values;
    return RN_OK;
}

static rn_status infer_segment(const rn_timing *timing, int64_t frames, rn_arena *room)
{
    rn_infer segment = *timing->infer;
    size_t count = (size_t)segment.input_count;
    const rn_fact **inputs = rn_arena_copy(room, segment.inputs, count, sizeof *inputs);
    rn_fact *windows = RN_ARENA_NEW(room, rn_fact, count);
    segment.outputs = RN_ARENA_NEW(room, rn_fact, (size_t)segment.output_count);
    if (inputs == NULL || windows == NULL || segment.outputs == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < count; i++) {
        const rn_receptive_field *field = &timing->receptive_fields[i];
        if (inputs[i] != NULL && inputs[i]->data == NULL && field->axis != RN_NO_AXIS) {
            windows[i] = *inputs[i];
            windows[i].shape[field->axis] =
                rn_dim_int(timing->fold * (field->scale > 0 ? frames : 1));
            inputs[i] = &windows[i];
        } else if (inputs[i] != NULL && inputs[i]->values != NULL) {
            windows[i] = *inputs[i];
            inputs[i] = &windows[i];
            RN_TRY(forget_length(segment.dims, room, &windows[i]));
        }
    }

    segment.inputs = inputs;
    segment.arena = room;
    return rn_infer_shapes(&segment);
}

rn_status rn_timing_probe(const rn_timing *timing, rn_arena *room)
{
    for (int i = 0; i < timing->infer->input_count; i++) {
        RN_TRY(check_field(&timing->receptive_fields[i]));
    }

    for (int64_t frames = 2; frames <= 3 && goes_frame_for_frame(timing); frames++) {
        rn_status status = infer_segment(timing, frames * timing->multiple, room);
        if (status == RN_OUT_OF_MEMORY) {
            return status;
        }
        if (status != RN_OK) {
            return RN_FAIL_WITHIN(RN_UNSUPPORTED, "its operands do not fit every length of signal; "
                                                  "export the model with a dynamic time axis");
        }
    }
    return RN_OK;
}
