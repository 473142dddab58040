/* What one stream holds, and the functions that carry out its plan. */
#ifndef RN_STREAM_STREAM_H
#define RN_STREAM_STREAM_H

#include "runnel/stream.h"
#include "runtime/exec/executor.h"
#include "runtime/stream/spread.h"

/*
 * A tensor that the operator sees for one segment. It points into its frame buffer where that has
 * the model's layout, and is otherwise copied to or from scratch.
 */
typedef struct {
    rn_span span;
    bool is_copied;
    size_t copy_offset; /* in the scratch */

    /* Where its data goes, which outlasts rn_run_allocate_output describing the tensor anew. */
    void *memory;
    size_t size;

    /* Last, so that all that a push touches lies together. */
    rn_tensor tensor;
} rn_window_tensor;

/* One stage as one stream runs it. The step stays planned for as long as segments are alike. */
typedef struct {
    rn_step step;
    rn_arena plan_arena;
    bool is_planned;
    bool can_slide; /* the windows of a like segment that follows lie just further on */
    bool was_first;
    bool copies_outputs;
    int64_t phase;
    rn_segment segment;

    rn_window_tensor *windows; /* the operands, then the outputs */
    rn_tensor **tensors;       /* the same, NULL where absent */
    rn_executor **bodies;

    bool outlasts_reset; /* during one: whether its results still hold */
} rn_call;

typedef struct rn_front rn_front;
typedef struct rn_mailbox rn_mailbox;

struct rn_stream {
    rn_services services; /* first, so that its callbacks can find the rest */
    const rn_stream_plan *plan;
    int threads;

    rn_position *position; /* the start of the state */

    rn_arena arena;
    rn_environment environment;
    rn_planner planner;
    rn_call *calls;
    rn_call *running;
    rn_buffer scratch;
    rn_mailbox *mailboxes; /* for each input */
    rn_spread spread;

    /* The environment's draws go back to this count at a reset, and to the same seed if it is set.
     */
    uint64_t first_draw;
    bool is_seeded;

    /* How the last pass over the stages went. */
    bool has_moved;
    bool is_held_back; /* for want of room, or with more to do than fits one segment */
    const rn_stage *full_stage;

    /* Only for a model with its own state, which an executor runs whole. */
    rn_executor *executor;
    rn_tensor *model_inputs;
    rn_buffer *input_copies; /* for each input */

    /* Only where time is an output's axis. The plan's inputs are then its results. */
    rn_front *front;
};

/* Where frame `index` of a buffer is. */
static inline char *rn_frame_at(const rn_stream *stream, const rn_frame_buffer *buffer,
                                int64_t index)
{
    int64_t base = rn_frame_buffer_counter(stream->position, buffer)->base;
    return (char *)stream->position + buffer->offset + (size_t)(index - base) * buffer->frame_size;
}

/* Where an input's value after a reset is. */
static inline char *rn_first_value(const rn_stream *stream, size_t input)
{
    return (char *)stream->position + stream->plan->inputs[input].first_value;
}

/* A reset that computes nothing, and what a push does to end the wait after a full one. */
void rn_stream_restart(rn_stream *stream);
void rn_stream_start(rn_stream *stream);

/*
 * Makes room for up to `wanted` more frames by dropping those that no one needs; says how many fit.
 */
int64_t rn_frame_buffer_make_room(rn_stream *stream, const rn_frame_buffer *buffer, int64_t wanted);

/* Copy `count` frames between a buffer's layout and the model's, whose axis has `size` frames. */
void rn_frames_to_tensor(const rn_frame_view *view, char *tensor, int64_t size, const char *frames,
                         int64_t count);
void rn_tensor_to_frames(const rn_frame_view *view, char *frames, const char *tensor, int64_t size,
                         int64_t count);

/* Makes the tables of the stages' calls, and the services that those use. */
RN_MUST_CHECK rn_status rn_calls_open(rn_stream *stream);
void rn_call_close(rn_stream *stream, const rn_stage *stage);

/* Gets all the memory that a stage's segments will need: that of its call, and of its bodies. */
RN_MUST_CHECK rn_status rn_call_try_segments(rn_stream *stream, const rn_stage *stage);
RN_MUST_CHECK rn_status rn_call_rehearse_bodies(rn_stream *stream, const rn_stage *stage);

/* Gets a call ready to run for a segment, and afterwards puts its results in their buffers. */
RN_MUST_CHECK rn_status rn_call_begin(rn_stream *stream, const rn_stage *stage, rn_span segment);
void rn_call_end(rn_stream *stream, const rn_stage *stage);

/* The same for a model with its own state. Frame i of its stage comes from the i-th run. */
RN_MUST_CHECK rn_status rn_stepper_open(rn_stream *stream);
RN_MUST_CHECK rn_status rn_stepper_rehearse(rn_stream *stream);
void rn_stepper_close(rn_stream *stream);
RN_MUST_CHECK rn_status rn_stepper_run(rn_stream *stream, rn_span frames);

/* One such run, for a caller who runs the executor's tasks in between. */
RN_MUST_CHECK rn_status rn_stepper_begin(rn_stream *stream, int64_t step);
RN_MUST_CHECK rn_status rn_stepper_end(rn_stream *stream, int64_t step);

/* Computes all that is final and has room, in up to RN_MAX_GROUP streams of one plan. */
RN_MUST_CHECK rn_status rn_sweep(rn_stream *const *streams, size_t count);

/* The steps of a sweep of one stream. The next segment may be empty, and has room for its frames.
 */
rn_span rn_sweep_next_segment(rn_stream *stream, const rn_stage *stage);
RN_MUST_CHECK rn_status rn_sweep_run_segment(rn_stream *stream, const rn_stage *stage,
                                             rn_span segment);
void rn_sweep_end_segment(rn_stream *stream, const rn_stage *stage);

/* Makes the mailboxes of rn_stream_set_input. */
RN_MUST_CHECK rn_status rn_static_inputs_open(rn_stream *stream);

/* Posts a new value for a static input that is no constant. Any thread may. */
void rn_static_input_post(rn_stream *stream, size_t input, const void *value);

/* Takes up the values that have come. Returns whether frames were made with an older one. */
bool rn_static_inputs_take_up(rn_stream *stream);

/* Sets the position to the start of a signal, but keeps what follows from static inputs alone. */
void rn_static_inputs_restart(rn_stream *stream);

/* Brings into memory the pages that pushes will use. */
void rn_stream_touch(rn_stream *stream);

/* Runs a stream on silence, from its start, until each stage has run. It then needs a reset. */
RN_MUST_CHECK rn_status rn_stream_warm(rn_stream *stream);

#endif
