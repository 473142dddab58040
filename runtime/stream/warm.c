/* Getting a new stream ready for an audio callback: its pages in memory, and its code run once. */
#include "runtime/os/library.h"
#include "runtime/os/pages.h"
#include "runtime/stream/stream.h"

#include <string.h>

enum {
    /* Several times what the deepest kernel takes. */
    STACK_BYTES = 64 * 1024,

    MEASURED_HOPS = 5,
    LARGEST_BLOCK = 512,

    /* A large model is warm long before this. Only spreading needs to see all of its stages. */
    LONGEST_NS = 50 * 1000 * 1000,
    LONGEST_SPREAD_NS = 2000 * 1000 * 1000,
    LONGEST_BLOCKS_NS = 500 * 1000,
};

void rn_stream_prepare_thread(void)
{
    volatile char stack[STACK_BYTES];
    for (size_t i = sizeof stack; i > 0; i -= RN_ALIGNMENT) {
        stack[i - 1] = 0;
    }
}

/* Packing has written its results. The other weights may lie in a file that is only mapped. */
static void touch_weights(const rn_graph *graph)
{
    for (const rn_node *node = graph->first; node != graph->sink; node = node->next) {
        for (int i = 0; i < node->input_count; i++) {
            rn_tensor tensor;
            const rn_value *input = node->inputs[i];
            if (input != NULL && input->fact.data != NULL && !rn_node_input_is_packed(node, i) &&
                rn_fact_to_tensor(&input->fact, &tensor) == RN_OK) {
                rn_pages_touch(tensor.data, rn_tensor_bytes(&tensor));
            }
        }
        for (int i = 0; i < node->body_count; i++) {
            touch_weights(node->bodies[i]);
        }
    }
}

static void clear(const rn_buffer *buffer)
{
    if (buffer->data != NULL) {
        memset(buffer->data, 0, buffer->capacity);
    }
}

void rn_stream_touch(rn_stream *stream)
{
    clear(&stream->scratch);
    if (stream->executor != NULL) {
        clear(&stream->executor->block);
        clear(&stream->executor->scratch);
        for (size_t i = 0; i < stream->plan->setup->input_count; i++) {
            clear(&stream->input_copies[i]);
        }
    }

    touch_weights(stream->plan->graph);
    rn_library_touch_code();
    rn_stream_prepare_thread();
}

typedef struct {
    rn_stream *stream;
    const void *silence; /* enough for one push to any input */
    int64_t length;      /* of the signal so far */
    int64_t deadline_ns;
} rehearsal;

static rn_status discard_outputs(rn_stream *stream, size_t *moved)
{
    for (size_t i = 0; i < stream->plan->model->output_count; i++) {
        size_t pulled = 0;
        if (stream->plan->outputs[i].frame != NULL) {
            RN_TRY(rn_stream_pull(stream, i, NULL, SIZE_MAX, &pulled));
        }
        *moved += pulled;
    }
    return RN_OK;
}

/* Fails when the time is up, or the stream takes no more. */
static rn_status push_silence(rehearsal *state, int64_t frames)
{
    rn_stream *stream = state->stream;
    const rn_setup *setup = stream->plan->setup;

    stream->environment.interrupt.time_limit_ns = RN_MAX(state->deadline_ns - rn_clock_ns(), 1);
    for (size_t i = 0; i < setup->input_count; i++) {
        size_t left = (size_t)(frames * setup->inputs[i].hop);
        while (left > 0 && setup->inputs[i].role == RN_ROLE_STREAMED) {
            size_t moved = 0;
            size_t most = (size_t)stream->plan->inputs[i].view.buffer->capacity;
            RN_TRY(rn_stream_push(stream, i, state->silence, RN_MIN(left, most), &moved));
            left -= moved;

            RN_TRY(discard_outputs(stream, &moved));
            RN_TRY(moved > 0 ? RN_OK : RN_LIMIT);
        }
    }

    state->length += frames;
    return rn_clock_ns() < state->deadline_ns ? RN_OK : RN_CANCELLED;
}

static int64_t longest_lookahead(const rn_stream_plan *plan)
{
    int64_t longest = 0;
    for (size_t i = 0; i < plan->model->output_count; i++) {
        longest = RN_MAX(longest, plan->outputs[i].lookahead);
    }
    return longest;
}

/* The most frames of the signal that one push of the rehearsal has. */
static int64_t largest_push(const rn_stream_plan *plan)
{
    return RN_MAX(plan->period, LARGEST_BLOCK / rn_stream_plan_first_hop(plan));
}

static rn_status rehearse(rehearsal *state)
{
    const rn_stream_plan *plan = state->stream->plan;

    /* Past the lookahead, every stage has work. */
    int64_t lookahead = rn_ceil_div(longest_lookahead(plan), rn_stream_plan_first_hop(plan));
    int64_t under_way = (rn_ceil_div(lookahead, plan->period) + 1) * plan->period;
    under_way += plan->spread_phase;
    while (state->length < under_way) {
        RN_TRY(push_silence(state, RN_MIN(under_way - state->length, largest_push(plan))));
    }

    for (int i = 0; i < MEASURED_HOPS && plan->is_spread; i++) {
        RN_TRY(rn_spread_measure(state->stream, i == 0));
        RN_TRY(push_silence(state, plan->period));
    }

    /* Kernels take other paths for longer blocks. */
    int64_t end = rn_clock_ns() + LONGEST_BLOCKS_NS;
    for (int64_t frames = 2 * plan->period; frames <= largest_push(plan) && rn_clock_ns() < end;
         frames *= 2) {
        RN_TRY(push_silence(state, frames));
    }
    return RN_OK;
}

rn_status rn_stream_warm(rn_stream *stream)
{
    const rn_stream_plan *plan = stream->plan;

    size_t size = 0;
    for (size_t i = 0; i < plan->setup->input_count; i++) {
        if (plan->setup->inputs[i].role == RN_ROLE_STREAMED) {
            size_t frames = (size_t)(largest_push(plan) * plan->setup->inputs[i].hop);
            frames = RN_MIN(frames, (size_t)plan->inputs[i].view.buffer->capacity);
            size = RN_MAX(size, frames * plan->inputs[i].view.buffer->frame_size);
        }
    }

    void *silence = rn_allocate(&stream->environment.allocator, size);
    if (silence == NULL) {
        return RN_FAIL_MEMORY();
    }
    memset(silence, 0, size);

    int64_t longest = plan->is_spread ? LONGEST_SPREAD_NS : LONGEST_NS;
    rn_status status = rehearse(&(rehearsal){stream, silence, 0, rn_clock_ns() + longest});
    stream->environment.interrupt.time_limit_ns = 0;
    rn_release(&stream->environment.allocator, silence);

    /* That a model refuses silence, or runs out of room or time, says nothing of real data. */
    return status == RN_OUT_OF_MEMORY ? status : RN_OK;
}
