/*
 * Counting frames: where a stream stands, what is final, and what must be kept. Every count is from
 * the start of the signal.
 */
#ifndef RN_STREAM_POSITION_H
#define RN_STREAM_POSITION_H

#include "runtime/stream/plan/plan.h"

/* A place in a signal that is past every start-up effect. */
enum {
    RN_FAR = 1 << 24
};

typedef struct {
    int64_t count; /* frames made so far */
    int64_t total; /* frames that there will be, or RN_UNBOUNDED while that is not known */
    int64_t base;  /* for a buffer, the oldest frame that it holds */
} rn_counter;

/* The start of a stream's state. It holds no pointers. */
typedef struct {
    int64_t length; /* the least that the length symbol can still be */
    bool has_ended;
    bool is_unstarted; /* there has been no push since the reset, so there is nothing to pull */
    rn_status failure;
    rn_counter counters[]; /* of the buffers, then the stages, then the outputs */
} rn_position;

size_t rn_position_size(const rn_stream_plan *plan);

/* Sets a position to the start of a signal. */
void rn_position_start(const rn_stream_plan *plan, rn_position *position);

static inline rn_counter *rn_frame_buffer_counter(rn_position *position,
                                                  const rn_frame_buffer *buffer)
{
    return &position->counters[buffer->id];
}

/* How many of a buffer's first `frames` a view has. */
static inline int64_t rn_view_frames(const rn_frame_view *view, int64_t frames)
{
    return frames == RN_UNBOUNDED ? frames : RN_MAX(frames - view->skipped, 0);
}

/* The frames that a view with a buffer has had so far. */
static inline int64_t rn_view_count(rn_position *position, const rn_frame_view *view)
{
    return RN_MAX(rn_frame_buffer_counter(position, view->buffer)->count - view->skipped, 0);
}

static inline rn_counter *rn_stage_counter(const rn_stream_plan *plan, rn_position *position,
                                           const rn_stage *stage)
{
    return &position->counters[plan->buffer_count + stage->id];
}

static inline rn_counter *rn_output_counter(const rn_stream_plan *plan, rn_position *position,
                                            size_t output)
{
    return &position->counters[(size_t)(plan->buffer_count + plan->stage_count) + output];
}

/* Notes that the signal has at least this many frames. */
void rn_position_extend(const rn_stream_plan *plan, rn_position *position, int64_t frames);

/* Sets how many frames a stage, and so each of its buffers, has made or will make. */
void rn_stage_set_count(const rn_stream_plan *plan, rn_position *position, const rn_stage *stage,
                        int64_t count);
void rn_stage_set_total(const rn_stream_plan *plan, rn_position *position, const rn_stage *stage,
                        int64_t total);

/* A formula of the length symbol; RN_UNBOUNDED if it overflows or has no value. */
int64_t rn_formula_at_length(rn_dim formula, int64_t length);

static inline int64_t rn_at_length(rn_dim formula, int64_t length)
{
    return rn_dim_is_int(formula) ? formula.constant : rn_formula_at_length(formula, length);
}

/* A shift that has no value at this length lies past any signal, but can still be added to. */
static inline int64_t rn_shift_at_length(const rn_receptive_field *field, int64_t length)
{
    const int64_t farthest = INT64_MAX / 4;
    return rn_clamp(rn_at_length(field->shift, length), -farthest, farthest);
}

/* Division is slow next to the rest of a one-frame push, and mostly by 1. */
static inline int64_t rn_frames_floor_div(int64_t dividend, int64_t divisor)
{
    return divisor == 1 ? dividend : rn_floor_div(dividend, divisor);
}

/* How many frames of a stage's output, counted from the start, its inputs have made final. */
int64_t rn_stage_final(const rn_stream_plan *plan, rn_position *position, const rn_stage *stage);

/* Whether an operand has too few frames so far for its stage to make even one. */
bool rn_operand_blocks(rn_position *position, const rn_operand *operand);

typedef struct {
    int64_t begin;
    int64_t end;
} rn_span;

/* The frames that `segment` reads of an input that has `count`. They may lie outside it. */
static inline rn_span rn_receptive_span(const rn_receptive_field *field, rn_span segment,
                                        int64_t count, int64_t length)
{
    int64_t shift = rn_shift_at_length(field, length);
    rn_span span = {
        rn_frames_floor_div(segment.begin * field->scale + field->low, field->divisor) + shift,
        rn_frames_floor_div((segment.end - 1) * field->scale + field->high, field->divisor) +
            shift + 1,
    };

    if (field->from_start) {
        span.begin = 0;
    }
    if (field->keep_last > 0) {
        span.begin = RN_MIN(span.begin, count - field->keep_last);
    }
    if (field->wait_for > 0) {
        span.end = RN_MAX(span.end, field->wait_for);
    }
    return span;
}

/* The most frames that any segment of `count` frames reads. It ignores `from_start`. */
int64_t rn_receptive_width(const rn_receptive_field *field, int64_t count);

/* The oldest frame that any reader still needs, which is at most the buffer's count. */
int64_t rn_frame_buffer_oldest(const rn_stream_plan *plan, rn_position *position,
                               const rn_frame_buffer *buffer);

#endif
