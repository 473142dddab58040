/*
 * How an operator moves along a time axis: what its `stream` callback works with.
 *
 * The callback only says which input frames each output frame reads. A stream then calls the
 * ordinary `plan` and `run` on windows of the inputs, for a *segment* of the output. A value's time
 * axis is the one whose size is a formula of the signal's length; a value without one is *whole*.
 */
#ifndef RN_GRAPH_TIMING_H
#define RN_GRAPH_TIMING_H

#include "runtime/graph/infer.h"

enum {
    RN_NO_AXIS = -1
};

/*
 * The frames of one input that each output frame reads. Output frame j reads those
 *
 *     from floor((j * scale + low) / divisor) + shift
 *     to   floor((j * scale + high) / divisor) + shift,
 *
 * both included, as far as the input has them.
 */
typedef struct {
    int64_t scale;
    int64_t divisor; /* 0 for an input that every segment gets whole */
    int64_t low;
    int64_t high;
    rn_dim shift; /* may grow or shrink with the signal's length */

    int64_t wait_for;  /* every window also reaches up to this many frames into the signal */
    int64_t keep_last; /* and back to this many from the newest */
    bool from_start;   /* and back to frame 0, which takes a cache of a declared capacity */
    bool is_exact;     /* a window that the input is too short for is an error, not padding */

    /* The input's time axis. Setting it for a whole input has that cut along the axis too. */
    int axis;

    /* The input holds formulas of the length, but the operator does not use them in a segment. */
    bool is_shape;
} rn_receptive_field;

/*
 * An output that the next segment gets as an input. It comes out whole, at the end of the signal.
 */
typedef struct {
    int output;
    int input;
} rn_carry;

enum {
    RN_MAX_CARRIES = 16
};

typedef struct {
    rn_infer *infer; /* the node's symbolic inference, in which only time axes are not integers */
    int output_axis; /* of the first output that has one, else RN_NO_AXIS */

    /* For each input. They start as frame for frame, and whole for a whole input. */
    rn_receptive_field *receptive_fields;

    /*
     * An axis into which a Reshape has folded outer axes holds `fold` stretches of time, one after
     * another. Only operators that go frame for frame can read it. The output's starts as the
     * input's.
     */
    int64_t fold;
    int64_t output_fold;

    /* Results, all optional. A whole output counts as one frame. */
    bool mixes_frames; /* it does not go frame for frame, so its inputs' lengths may differ */
    bool is_alias;     /* the output's frames are input 0's, byte for byte: nothing is run */
    int64_t skipped;   /* by an alias: it lacks this many of the input's first frames */
    bool is_uniform; /* all frames are alike, so it can be made under whichever fold a reader has */
    bool may_end_early; /* frames exist only up to the output's length for the signal so far */
    bool waits_for_end;
    bool is_positional; /* `plan` depends on where the segment starts */
    int64_t multiple;   /* segments have a multiple of this many frames */
    rn_dim length;      /* the output's frames; starts as the formula of its time axis */
    int64_t pads[2];    /* kept for the segments */

    rn_carry carries[RN_MAX_CARRIES];
    int carry_count;
} rn_timing;

/* Fails a `stream` callback. The reason goes on from the node's name: "it sees all of time". */
#define RN_CANNOT_STREAM(...) RN_FAIL(RN_UNSUPPORTED, __VA_ARGS__)

/* A reason says whether the model or Runnel is in the way, and then what to change. */
#define RN_NEEDS_ALL_OF_TIME(fault, remedy) fault ", so the model needs all of time: " remedy
#define RN_LACKS_RULE(fault, remedy) fault ", and Runnel has no rule for that: " remedy

/* Remedies and reasons that many operators share. */
#define RN_EXPORT_THE_REST "export the part before it, and run the rest on the joined frames"
#define RN_SUMS_OVER_TIME                                                    \
    RN_NEEDS_ALL_OF_TIME("it sums over the time axis", "sum over a window, " \
                                                       "or " RN_EXPORT_THE_REST)
#define RN_WEIGHTS_VARY \
    RN_LACKS_RULE("its weights have a time axis", "make them constants or a static input")

#define RN_SEES_ALL_KEYS                                                                         \
    "each query may see every later key, so the model needs all of time: export it with a mask " \
    "that is causal, looks a fixed way ahead, or goes by chunks"

/*
 * Where in the signal a `plan` stands. The tensors have the sizes of the windows and the segment.
 */
struct rn_segment {
    int axis; /* of input 0's window, or of the output when that input has none */
    int64_t output_start;
    int64_t output_count;
    int64_t input_start;
    int64_t input_total; /* INT64_MAX until the end is known */
    int64_t pads[2];
};

/* Has output frame j read the frames j stride + low to j stride + high of one input. */
void rn_timing_window(rn_timing *ctx, int input, int64_t stride, int64_t low, int64_t high);

void rn_timing_carry(rn_timing *ctx, int output, int input);

/* Refuses strings and containers, whose contents a stream has no place for. */
RN_MUST_CHECK rn_status rn_timing_check_dtype(rn_dtype dtype);

/* Refuses unless the time axis of every input that has one lies before `first` or from `end` on. */
RN_MUST_CHECK rn_status rn_timing_avoid_axes(const rn_timing *ctx, int first, int end);

/*
 * The rule for an operator that mixes the axes from `first` up to `end` of input 0, and only its.
 */
RN_MUST_CHECK rn_status rn_stream_outside_axes(rn_timing *ctx, int first, int end);

/*
 * The rule for an operator that mixes only along axes that its output does not have, or has at a
 * fixed size. It is also that of an RN_OP_ELEMENTWISE operator without a rule of its own.
 */
RN_MUST_CHECK rn_status rn_stream_each_frame(rn_timing *ctx);

#endif
