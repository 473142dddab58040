/*
 * Starting a signal.
 *
 * A model that pads its input has work to do before the first frame: as much as its receptive field
 * is long. So a reset *primes* the stream with a sweep, and the first push costs what the others
 * do. The results stay hidden until that push, and are made again if what they came from has
 * changed.
 */
#include "runtime/base/table.h"
#include "runtime/stream/cut/front.h"

#include <string.h>

static void restart_draws(rn_stream *stream)
{
    rn_generator *draws = &stream->environment.draws;
    draws->count = stream->first_draw;
    if (!stream->is_seeded) {
        draws->seed = rn_hash(0, &draws->seed, sizeof draws->seed);
    }
}

void rn_stream_restart(rn_stream *stream)
{
    const rn_stream_plan *plan = stream->plan;
    restart_draws(stream);
    rn_static_inputs_restart(stream);
    rn_spread_restart(stream, NULL);
    stream->is_held_back = false;
    stream->full_stage = NULL;
    if (stream->front != NULL) {
        stream->front->has_run = false;
    }

    for (size_t i = 0; i < plan->setup->input_count; i++) {
        const rn_input_setup *input = &plan->setup->inputs[i];
        if (input->role == RN_ROLE_STATE) {
            memcpy(rn_frame_at(stream, plan->inputs[i].view.buffer, 0), rn_first_value(stream, i),
                   rn_tensor_bytes(&input->shape));
        }
    }
}

/* A failure is left for the first push to meet again, and to report. */
void rn_stream_reset(rn_stream *stream)
{
    rn_stream_restart(stream);
    if (stream->front != NULL) {
        return;
    }

    rn_interrupt_begin_call(&stream->environment.interrupt);
    if (rn_sweep(&stream, 1) != RN_OK) {
        rn_stream_restart(stream);
    }
    stream->position->is_unstarted = true;
}

void rn_stream_set_seed(rn_stream *stream, uint64_t seed)
{
    rn_generator_set_seed(&stream->environment.draws, seed);
    stream->first_draw = 0;
    stream->is_seeded = true;

    if (stream->position->is_unstarted && !stream->position->has_ended) {
        rn_stream_reset(stream);
    }
}

void rn_stream_start(rn_stream *stream)
{
    if (stream->position->is_unstarted && rn_static_inputs_take_up(stream)) {
        rn_stream_restart(stream);
    }
    stream->position->is_unstarted = false;
}
