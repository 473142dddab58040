/*
 * Streaming an output of a model whose inputs are whole. A *cut* divides the graph into a *front*,
 * which runs whole, and a *back*, which streams. The values that cross the cut are the front's
 * outputs and the back's inputs. All that varies about them follows from one number, the signal's
 * *length*, so one plan for the back serves all inputs.
 */
#ifndef RN_STREAM_CUT_H
#define RN_STREAM_CUT_H

#include "runtime/exec/model.h"
#include "runtime/stream/plan/options.h"

/* An input that the caller feeds, or an output that it pulls. */
typedef struct {
    size_t index;  /* in the model */
    int time_axis; /* an output's */

    /* An input's. A negative one may vary, and is the same for axes that vary together. */
    int64_t sizes[RN_MAX_RANK];
} rn_cut_port;

/* A stream's options, resolved against a model. Its bytes are the front's key. */
typedef struct {
    size_t tag; /* sets it apart from the keys of other variants */
    size_t size;
    int64_t capacity;
    size_t input_count; /* those that the model lists, and then defaults that have a value */
    size_t output_count;
    rn_cut_port ports[]; /* the inputs, and then the outputs */
} rn_cut_request;

bool rn_options_name_output_axis(const rn_model *model, const rn_stream_options *options);

/* For options that do. It never fails with RN_UNSUPPORTED. */
RN_MUST_CHECK rn_status rn_cut_request_resolve(const rn_model *model,
                                               const rn_stream_options *options, rn_arena *arena,
                                               const rn_cut_request **request);

/* NULL unless the caller pulls this output of the model. */
const rn_cut_port *rn_cut_request_output(const rn_cut_request *request, size_t output);

typedef enum {
    RN_CROSSES_AS_SIGNAL,   /* a streamed input of the back */
    RN_CROSSES_AS_DATA,     /* a static input */
    RN_CROSSES_AS_CONSTANT, /* the back is compiled with its contents */
    RN_CROSSES_AS_FORMULAS, /* and with formulas of the length for these */
} rn_crossing_kind;

/* The most elements of a constant or of formulas, which is what the pads of a tensor take. */
enum {
    RN_CUT_LIST_COUNT = 2 * RN_MAX_RANK
};

typedef struct {
    /* Which value it is: an input of a node of the back. */
    int node;
    int input;

    rn_crossing_kind kind;
    rn_tensor shape; /* without data; a time axis has 1 frame */
    int time_axis;
    int64_t rate; /* a signal has this many frames times the length */

    /* Last, since what comes before is enough to tell one cut from another. */
    union {
        int64_t contents[RN_CUT_LIST_COUNT]; /* a constant's bytes */
        rn_dim formulas[RN_CUT_LIST_COUNT];  /* of RN_LENGTH_SYMBOL */
    };
} rn_crossing;

typedef struct {
    size_t count;
    rn_crossing crossings[]; /* in the order of their nodes */
} rn_cut;

static inline size_t rn_cut_size(size_t count)
{
    return sizeof(rn_cut) + count * sizeof(rn_crossing);
}

static inline bool rn_crossing_is_input(const rn_crossing *crossing)
{
    return crossing->kind == RN_CROSSES_AS_SIGNAL || crossing->kind == RN_CROSSES_AS_DATA;
}

/* Copies a crossing's formulas into `dims`, which remembers a failure. */
void rn_crossing_import(const rn_crossing *crossing, rn_dims *dims, rn_dim *formulas);

/* What the callbacks of an rn_cutter get. */
typedef struct {
    const rn_model *model;
    const rn_cut_request *request;
    const rn_cut *cut;
} rn_cutting;

/* The name of a symbol. Those of the inputs' axes have the lowest numbers. */
typedef struct {
    char text[32];
} rn_cut_symbol;

rn_cut_symbol rn_cut_symbol_for(int64_t number);

/* The callbacks of an rn_cutter. */
void rn_cut_describe_input(const void *cutting, size_t index, rn_dims *dims, rn_fact *fact);
RN_MUST_CHECK rn_status rn_cut_keep_front(const void *cutting, rn_graph *graph);
RN_MUST_CHECK rn_status rn_cut_keep_back(const void *cutting, rn_graph *graph);

/* Drops what no requested output needs, and gives the nodes the ids by which a cut knows them. */
RN_MUST_CHECK rn_status rn_cut_number_nodes(const rn_cut_request *request, rn_graph *graph);

#endif
