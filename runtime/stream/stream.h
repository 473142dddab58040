/* What one stream holds, and the parts that move it along its route. */
#ifndef RN_STREAM_STREAM_H
#define RN_STREAM_STREAM_H

#include "runnel/stream.h"
#include "runtime/exec/executor.h"
#include "runtime/stream/pace.h"

/* A tensor of a segment. One whose two layouts differ is staged: copied to or from scratch. */
typedef struct {
    rn_span span;
    bool is_staged;
    size_t staging;

    /* Where its data goes, which outlasts rn_run_allocate_output describing the tensor anew. */
    void *memory;
    size_t size;

    /* Last, so that all that a push touches lies together. */
    rn_tensor tensor;
} rn_window_tensor;

/* One station as one stream runs it. The step stays planned for as long as segments are alike. */
typedef struct {
    rn_step step;
    rn_arena plan_arena;
    bool is_planned;
    bool was_first;
    bool stages_outputs;
    int64_t phase;
    rn_segment segment;

    rn_window_tensor *windows; /* the operands, then the outputs */
    rn_tensor **tensors;       /* the same, NULL where absent */
    rn_executor **bodies;
} rn_call;

struct rn_stream {
    rn_services services; /* first, so that its callbacks can find the rest */
    const rn_route *route;
    int threads;

    rn_position *position; /* the start of the state */

    rn_arena arena;
    rn_environment environment;
    rn_planner planner;
    rn_call *calls;
    rn_call *running;
    rn_buffer scratch;

    /* How the last pass over the stations went. */
    bool has_moved;
    bool is_held_back; /* for want of room, or with more to do than fits one segment */
    const rn_station *full_station;

    /* In steps only. */
    rn_executor *stepper;
    rn_tensor *step_inputs;
    rn_buffer *step_buffers; /* for each input */
};

/* Where frame `index` of a line is. */
static inline char *rn_line_frame(const rn_stream *stream, const rn_line *line, int64_t index)
{
    int64_t base = rn_line_counter(stream->position, line)->base;
    return (char *)stream->position + line->offset + (size_t)(index - base) * line->frame_size;
}

/*
 * Makes room for up to `wanted` more frames by dropping those that no one needs; says how many fit.
 */
int64_t rn_line_make_room(rn_stream *stream, const rn_line *line, int64_t wanted);

/* Copy `count` frames between a line's layout and the model's, whose axis has `size` frames. */
void rn_frames_to_tensor(const rn_track *track, char *tensor, int64_t size, const char *frames,
                         int64_t count);
void rn_tensor_to_frames(const rn_track *track, char *frames, const char *tensor, int64_t size,
                         int64_t count);

/* Sets up a station's call, and gets all the memory that its segments will need. */
RN_MUST_CHECK rn_status rn_call_open(rn_stream *stream, const rn_station *station);
void rn_call_close(rn_stream *stream, const rn_station *station);

/* Gets a call's step ready to run for a segment, and afterwards puts its results on their lines. */
RN_MUST_CHECK rn_status rn_call_begin(rn_stream *stream, const rn_station *station,
                                      rn_span segment);
void rn_call_end(rn_stream *stream, const rn_station *station);

/* Opening, closing and running for a model that runs in steps. */
RN_MUST_CHECK rn_status rn_stepper_open(rn_stream *stream);
void rn_stepper_close(rn_stream *stream);
RN_MUST_CHECK rn_status rn_stepper_run(rn_stream *stream, int64_t step);

/* Computes all that is final and has room, in up to RN_MAX_GROUP streams of one route. */
RN_MUST_CHECK rn_status rn_sweep(rn_stream *const *streams, size_t count);

#endif
