/*
 * A route is the plan of a stream: *stations*, which compute, joined by *lines*, which hold frames
 * time-major. It is made once for each setup, and then shared by every stream that has that setup.
 */
#ifndef RN_STREAM_ROUTE_H
#define RN_STREAM_ROUTE_H

#include "runtime/stream/setup.h"

/* The one symbol of a route's formulas: the signal has modulus * this + remainder frames. */
#define RN_LENGTH_SYMBOL "length"

/* The length of what has no end in sight. */
#define RN_UNBOUNDED INT64_MAX

typedef struct rn_station rn_station;
typedef struct rn_operand rn_operand;

/* So many `frames` for every `per` frames of input. */
typedef struct {
    int64_t frames;
    int64_t per;
} rn_rate;

/* A whole value is a line of one frame. */
typedef struct {
    int id;
    size_t frame_size;
    const rn_station *writer; /* NULL for a model's input */
    bool is_whole;
    rn_operand *readers;
    rn_rate rate;

    int64_t capacity; /* frames */
    size_t offset;    /* in the state */
} rn_line;

/*
 * How a value lies on its line; several may share one. In the model's own layout it is [runs,
 * frames, run_size bytes], and on the line [frames, runs, run_size bytes].
 */
typedef struct {
    rn_line *line; /* NULL for a constant, whose data is in `shape` */
    int axis;
    int64_t fold;
    rn_tensor shape; /* of one frame, with its time axis */
    size_t runs;
    size_t run_size;
} rn_track;

/* An input of a station, or, without a station, an output of the model. */
struct rn_operand {
    rn_track track; /* its dtype is unknown for an absent input */
    rn_reach reach;
    const rn_station *station;
    size_t output;
    int carried_from; /* the output that takes its place after the first segment, or -1 */
    rn_operand *next_reader;
};

struct rn_station {
    int id;
    const rn_node *node; /* NULL for the one station of a model that runs in steps */
    rn_timing timing;    /* only its results */

    rn_operand *operands;
    int operand_count;
    rn_track *outputs; /* without a line where there is none */
    int output_count;

    /*
     * The operands and then the outputs, by their index among both, that are not whole constants.
     */
    int *moving;
    int moving_count;

    bool shares_weights; /* every stream has the same ones, as none is a static input */

    rn_rate rate;
    int64_t limit;        /* frames, however long the signal; or RN_UNBOUNDED */
    int64_t cache_limit;  /* frames, before its cache is full; or RN_UNBOUNDED */
    int64_t most_frames;  /* in one segment */
    int64_t sample_start; /* where a segment far from both ends may start */
};

typedef struct {
    rn_operand operand;
    const rn_tensor *frame; /* NULL for bound state */
    rn_rate rate;
    int64_t lookahead;
    int64_t steady_lookahead; /* once the signal is under way */
} rn_outlet;

typedef struct {
    rn_track track;
    const rn_tensor *frame;
    size_t first_value; /* where in the state the value lies that it has after a reset */
} rn_inlet;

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
    rn_obstacle *obstacles; /* with any, the rest is unfinished */
    rn_obstacle *last_obstacle;

    rn_line *lines;
    int line_count;
    rn_station *stations; /* in running order */
    int station_count;
    rn_inlet *inlets;
    rn_outlet *outlets;

    /*
     * The formulas hold from this value of the length symbol on; the model takes no shorter signal.
     */
    int64_t least_length;

    size_t state_size;
    bool has_cache; /* without one, the setup's capacity changes nothing */
} rn_route;

/* The model's route for a setup, which may be all obstacles. The caller lets go of its executable.
 */
RN_MUST_CHECK rn_status rn_route_get(const rn_model *model, const rn_setup *setup,
                                     const rn_route **route);

/* The rest is for making one, in the arena of its graph. */

/* Adds the stations of a whole-signal model, or the one of a model that runs in steps. */
RN_MUST_CHECK rn_status rn_route_derive(rn_route *route);
RN_MUST_CHECK rn_status rn_route_add_stepper(rn_route *route);

/* Works out a derived route's rates, capacities and lookaheads. */
RN_MUST_CHECK rn_status rn_route_size(rn_route *route);

/*
 * Records the current message as the reason why a node, or else what is called `name`, is in the
 * way.
 */
RN_MUST_CHECK rn_status rn_route_obstruct(rn_route *route, const rn_node *node, const char *name);

/* Sets how a track with a `shape` is cut into frames. */
void rn_track_cut(rn_track *track, int axis, int64_t fold);

void rn_route_add_line(rn_route *route, rn_track *track, const rn_station *writer);
void rn_route_add_reader(rn_operand *operand);
void rn_route_add_outlet(rn_route *route, size_t output, const rn_track *track);

static inline const rn_port *rn_route_port(const rn_route *route, size_t input)
{
    return &route->model->inputs[route->setup->inputs[input].port];
}

static inline bool rn_operand_is_streamed(const rn_operand *operand)
{
    return operand->track.line != NULL && !operand->track.line->is_whole;
}

#endif
