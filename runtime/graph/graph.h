/*
 * Graphs of nodes and values. Everything lives in the graph's arena. A call that runs out of memory
 * returns NULL. A graph is changed by one thread while a model is built, and only read afterwards.
 */
#ifndef RN_GRAPH_GRAPH_H
#define RN_GRAPH_GRAPH_H

#include "runtime/graph/note.h"
#include "runtime/graph/op.h"

typedef struct rn_graph rn_graph;
typedef struct rn_value rn_value;

/* One input of one node, linked with the other uses of its value. */
typedef struct rn_use {
    rn_node *node;
    int index;
    struct rn_use *previous;
    struct rn_use *next;
} rn_use;

/* A value without a producer is a graph input, a constant, or a list of formulas. */
struct rn_value {
    const char *name; /* the file's, or NULL for a value that the file does not have */
    rn_node *producer;
    rn_use *uses;
    int use_count;
    int id; /* from rn_graph_number */
    bool is_graph_input;

    /* Of a body's own input, as the file has it: a scalar if it has no shape, and -1 for a symbol.
     */
    const rn_tensor *declared;

    rn_fact fact;
    rn_note *notes;
};

struct rn_node {
    const rn_op *op; /* rn_sink_op for a graph's sink */
    const char *name;
    void *params; /* never changed once the graph is built */

    /* An absent input or output is NULL. After the inputs come the values that bodies capture. */
    rn_value **inputs;
    rn_use *uses;
    int input_count;
    int capture_count;
    rn_value **outputs;
    int output_count;

    rn_graph **bodies;
    int body_count;

    /* The results of the operator's `prepare`, as rn_prepare describes them. */
    const void *prepared;
    uint32_t packed_inputs;
    uint32_t spare_inputs;
    bool may_lack_inputs; /* the `data` of a packed input may have been freed */

    /* It runs in the standard floating-point mode, even if its caller flushes denormals. */
    bool keeps_denormals;

    rn_note *notes;

    rn_node *previous;
    rn_node *next;
    int id; /* from rn_graph_number */
    bool is_removed;
    bool is_inferred; /* its outputs' facts follow from those that its inputs have now */
};

/*
 * A body refers to no value of an enclosing graph. What it captures, it takes as its last inputs,
 * and its node passes those in like any other, so no pass needs to know about scopes.
 */
struct rn_graph {
    rn_arena *arena;
    rn_dims *dims;

    /* In an order that computes each value before its uses. The list ends in the sink. */
    rn_node *first;

    /* A node without an operator, whose inputs are the graph's outputs. */
    rn_node *sink;

    rn_value **inputs;
    int input_count; /* the captures included */
    int capture_count;
    int first_capture; /* where this body's captures start among its node's */
    bool is_body;

    /* How many more nodes and inputs of bodies may be visited at leisure. All of a model's share
     * it. */
    int64_t *visits_left;

    /* From rn_graph_number, which comes once the graph is finished. */
    rn_value **values;
    int value_count;
    int node_count;
};

rn_graph *rn_graph_new(rn_arena *arena, rn_dims *dims, int output_count);

/* A value of which nothing is known. */
rn_value *rn_graph_new_value(rn_graph *graph, const char *name);

typedef struct {
    const rn_op *op;
    const void *params; /* copied; NULL for the attributes' defaults */
    rn_value *const *inputs;
    int input_count;
    int capture_count;
    int output_count;
    rn_value *const *outputs; /* NULL for new, unnamed values */
} rn_node_spec;

/* It has no id and no callbacks, so nothing mistakes a sink for another node. */
extern const rn_op rn_sink_op;

/* Sets the flag, by id, of each operator that the graph or its bodies use. */
void rn_graph_mark_operators(const rn_graph *graph, bool *is_used);

/* Adds a node ahead of `before`. Outputs that its operator always writes are never left absent. */
rn_node *rn_graph_add_node(rn_graph *graph, rn_node *before, const rn_node_spec *spec);

/* Moves a node, which may be another graph's, ahead of `before`. */
void rn_graph_move_node(rn_graph *from, rn_node *node, rn_graph *to, rn_node *before);

/*
 * Takes a node out, leaving its uses to the caller. Its own `next` still leads on through the
 * graph.
 */
void rn_graph_unlink_node(rn_graph *graph, rn_node *node);

void rn_node_set_input(rn_node *node, int index, rn_value *value);

static inline int rn_node_use_count(const rn_node *node)
{
    return node->input_count + node->capture_count;
}

static inline bool rn_node_input_is_packed(const rn_node *node, int index)
{
    return index < 32 && (node->packed_inputs >> index & 1) != 0;
}

/*
 * Stores a fact. If it differs from the last, the nodes that use the value must be inferred again.
 */
void rn_value_set_fact(rn_value *value, const rn_fact *fact);

/* Sends every use of `old` to `replacement`, which takes over its name and its inherited notes. */
RN_MUST_CHECK rn_status rn_value_replace(rn_graph *graph, rn_value *old, rn_value *replacement);

/* Whether inference has settled every output, which leaves nothing to run. */
bool rn_node_is_settled(const rn_node *node);

/* Puts the nodes in an order that can run, moving none that need not move. Fails on a cycle. */
RN_MUST_CHECK rn_status rn_graph_sort(rn_graph *graph);

/* Numbers the nodes, and the values in use with the inputs first; and so for each body. */
RN_MUST_CHECK rn_status rn_graph_number(rn_graph *graph);

/* What users know a node by: its name, or else that of its first output. It may be empty. */
const char *rn_node_label(const rn_node *node);

/* Appends `node "name" (Op)`. */
void rn_text_append_node(rn_text *text, const rn_node *node);

#endif
