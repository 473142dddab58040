/*
 * A stream plan: *stages*, which compute, joined by *frame buffers*, which hold the frames that a
 * stage has made and its readers still need. A plan is made once for each setup and never changes,
 * so every stream with that setup shares it. The frames themselves lie in each stream's state.
 */
#ifndef RN_STREAM_PLAN_H
#define RN_STREAM_PLAN_H

#include "runtime/stream/plan/setup.h"

/* The one symbol of a plan's formulas: the signal has modulus * this + remainder frames. */
#define RN_LENGTH_SYMBOL "length"

/* The length of what has no end in sight. */
#define RN_UNBOUNDED INT64_MAX

/* On a value that a rule found cannot stream: a pointer to the reason, for its producer. */
extern const rn_note_kind rn_note_obstacle;

typedef struct rn_stage rn_stage;
typedef struct rn_operand rn_operand;

/* So many `frames` for every `per` frames of input. */
typedef struct {
    int64_t frames;
    int64_t per;
} rn_rate;

/* Consecutive frames of one value, oldest first. A whole value counts as one frame. */
typedef struct {
    int id;
    size_t frame_size;
    const rn_stage *writer; /* NULL for a model's input */
    bool is_whole;
    rn_operand *readers;
    rn_rate rate;

    int64_t capacity; /* frames */
    int64_t reserve;  /* of those, what only large pushes use: small ones then stay in the cache */
    size_t offset;    /* in the state */
} rn_frame_buffer;

/*
 * A value seen as frames: its buffer, its time axis, and the shape of one frame. Values with the
 * same bytes, such as a Reshape's input and output, are views of one buffer. So is a value that
 * is cropped at the front: its frame i is the buffer's frame i + skipped.
 *
 * In the model's own layout the value is [runs, frames, run_size bytes]. In the buffer time comes
 * first: [frames, runs, run_size bytes].
 */
typedef struct {
    rn_frame_buffer *buffer; /* NULL for a constant, whose data is in `shape` */
    int64_t skipped;
    int axis;
    int64_t fold;
    rn_tensor shape; /* of one frame, with its time axis */
    size_t runs;
    size_t run_size;
} rn_frame_view;

/* An input of a stage, or, without a stage, an output of the model. */
struct rn_operand {
    rn_frame_view view; /* its dtype is unknown for an absent input */
    rn_receptive_field field;
    const rn_stage *stage;
    size_t output;
    int carried_from; /* the output that takes its place after the first segment, or -1 */
    rn_operand *next_reader;
};

/* One node of the graph, run on a segment of its output at a time. */
struct rn_stage {
    int id;
    const rn_node *node; /* NULL for the one stage of a model that runs in steps */
    rn_timing timing;    /* only its results */

    rn_operand *operands;
    int operand_count;
    rn_frame_view *outputs; /* without a buffer where there is none */
    int output_count;

    /*
     * The tensors whose data moves from segment to segment: all but the whole constants. An index
     * counts through the operands and then the outputs.
     */
    int *moving;
    int moving_count;

    bool shares_weights; /* no weight is a static input, so streams can run it as a group */

    rn_rate rate;
    int64_t limit;        /* frames, however long the signal; or RN_UNBOUNDED */
    int64_t cache_limit;  /* frames, before its cache is full; or RN_UNBOUNDED */
    int64_t most_frames;  /* in one segment */
    int64_t sample_start; /* where a segment far from both ends may start */
};

/* An output of the model, from which the caller pulls. */
typedef struct {
    rn_operand operand;
    const rn_tensor *frame; /* NULL for bound state */
    rn_rate rate;
    int64_t lookahead;
    int64_t steady_lookahead; /* once the signal is under way */
} rn_stream_output;

/* An input of the model: streamed, static or state. */
typedef struct {
    rn_frame_view view;
    const rn_tensor *frame; /* NULL unless it is streamed */
    size_t first_value;     /* the offset in the state of its value after a reset */
} rn_stream_input;

/* Formulas of the signal's length, which the flush works out into a whole buffer. */
typedef struct {
    const rn_fact *fact;
    rn_frame_buffer *buffer;
} rn_final_value;

/* A node or an output that keeps the model from streaming. */
typedef struct rn_obstacle {
    const char *name;
    const char *op;
    const char *reason;
    struct rn_obstacle *next;
} rn_obstacle;

typedef struct {
    const rn_model *model;
    const rn_executable *executable; /* whose memory it lies in */
    const rn_setup *setup;
    rn_graph *graph;
    const rn_dims *dims;    /* the graph's, with the requirements */
    rn_obstacle *obstacles; /* with any, the rest is unfinished */
    rn_obstacle *last_obstacle;

    rn_frame_buffer *buffers;
    int buffer_count;
    rn_stage *stages; /* in running order */
    int stage_count;
    rn_stream_input *inputs;
    rn_stream_output *outputs;
    rn_final_value *final_values;
    int final_value_count;

    /*
     * The formulas hold from this value of the length symbol on; the model takes no shorter signal.
     */
    int64_t least_length;

    int64_t quantum; /* at the default rate; 0 for a model that runs in steps */
    /* Counts repeat their pattern every `period` frames of the signal, which is the model's hop. */
    int64_t period;
    int64_t start_up; /* frames of the first streamed input, before which some may wait longer */

    bool is_spread;
    int64_t spread_phase; /* hops end where the signal's length leaves this by the period */

    size_t state_size;
    bool has_cache; /* without one, the setup's capacity changes nothing */
} rn_stream_plan;

/* These calls add to a plan while it is made, in the arena of its graph. */

/*
 * Records the current message as the reason why a node, or else what is called `name`, is in the
 * way.
 */
RN_MUST_CHECK rn_status rn_stream_plan_obstruct(rn_stream_plan *plan, const rn_node *node,
                                                const char *name);

/* Sets how a view with a `shape` is cut into frames. */
void rn_frame_view_cut(rn_frame_view *view, int axis, int64_t fold);

void rn_stream_plan_add_buffer(rn_stream_plan *plan, rn_frame_view *view, const rn_stage *writer);
void rn_operand_attach(rn_operand *operand);
void rn_stream_plan_add_output(rn_stream_plan *plan, size_t output, const rn_frame_view *view);

static inline const rn_port *rn_stream_plan_port(const rn_stream_plan *plan, size_t input)
{
    return &plan->model->inputs[plan->setup->inputs[input].port];
}

static inline bool rn_operand_is_streamed(const rn_operand *operand)
{
    return operand->view.buffer != NULL && !operand->view.buffer->is_whole;
}

/* Whether it makes whole values from whole values, such as static inputs. */
static inline bool rn_stage_is_static(const rn_stage *stage)
{
    bool is_static = stage->node != NULL && stage->timing.output_axis == RN_NO_AXIS;
    for (int i = 0; is_static && i < stage->operand_count; i++) {
        is_static = !rn_operand_is_streamed(&stage->operands[i]);
    }
    return is_static;
}

/* The first streamed input's frames for each frame of the signal. */
static inline int64_t rn_stream_plan_first_hop(const rn_stream_plan *plan)
{
    const rn_input_setup *input = plan->setup->inputs;
    while (input->role != RN_ROLE_STREAMED) {
        input++;
    }
    return input->hop;
}

/* Where the last hop before the signal ends, which is at 0 or earlier. */
static inline int64_t rn_spread_origin(const rn_stream_plan *plan)
{
    return plan->spread_phase > 0 ? plan->spread_phase - plan->period : 0;
}

#endif
