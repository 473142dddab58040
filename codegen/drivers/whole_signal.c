/* The loop that pushes and pulls a whole signal. */
#include "codegen/drivers/whole_signal.h"

#include <string.h>

static rn_status push_more(rn_stream *stream, const rn_whole_signal *signal, size_t *moved)
{
    const rn_stream_plan *plan = stream->plan;

    for (size_t i = 0; i < plan->model->input_count; i++) {
        size_t done = signal->taken[i];
        if (plan->inputs[i].frame != NULL && done < signal->input_counts[i]) {
            const char *frames = signal->inputs[i];
            size_t taken = 0;
            RN_TRY(rn_stream_push(stream, i,
                                  frames + done * plan->inputs[i].view.buffer->frame_size,
                                  signal->input_counts[i] - done, &taken));
            signal->taken[i] += taken;
            *moved += taken;
        }
    }
    return RN_OK;
}

/* The frames of an output that has no room, or no more, are dropped but counted. */
static rn_status pull_more(rn_stream *stream, const rn_whole_signal *signal, size_t *moved)
{
    const rn_stream_plan *plan = stream->plan;

    for (size_t i = 0; i < plan->model->output_count; i++) {
        const rn_tensor *frame = plan->outputs[i].frame;
        size_t done = signal->pulled[i];
        if (frame == NULL) {
            continue;
        }

        bool has_room = signal->outputs[i] != NULL && done < signal->capacities[i];
        char *next = has_room ? (char *)signal->outputs[i] + done * rn_tensor_bytes(frame) : NULL;
        size_t pulled = 0;
        RN_TRY(rn_stream_pull(stream, i, next, has_room ? signal->capacities[i] - done : SIZE_MAX,
                              &pulled));
        signal->pulled[i] += pulled;
        *moved += pulled;
    }
    return RN_OK;
}

static rn_status move_all(rn_stream *stream, const rn_whole_signal *signal)
{
    for (size_t moved = 1; moved > 0;) {
        moved = 0;
        RN_TRY(push_more(stream, signal, &moved));
        RN_TRY(pull_more(stream, signal, &moved));
    }
    return RN_OK;
}

rn_status rn_stream_run_whole(rn_stream *stream, const rn_whole_signal *signal)
{
    const rn_stream_plan *plan = stream->plan;
    memset(signal->taken, 0, plan->model->input_count * sizeof *signal->taken);
    memset(signal->pulled, 0, plan->model->output_count * sizeof *signal->pulled);

    rn_stream_reset(stream);
    RN_TRY(move_all(stream, signal));

    /* One input's frames stay behind only if another has ended too soon. */
    for (size_t i = 0; i < plan->model->input_count; i++) {
        if (plan->inputs[i].frame != NULL && signal->taken[i] < signal->input_counts[i]) {
            return RN_BAD_INPUT;
        }
    }

    RN_TRY(rn_stream_flush(stream));
    RN_TRY(move_all(stream, signal));

    for (size_t i = 0; i < plan->model->output_count; i++) {
        if (signal->outputs[i] != NULL && signal->pulled[i] > signal->capacities[i]) {
            return RN_LIMIT;
        }
    }
    return RN_OK;
}
