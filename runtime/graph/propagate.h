/* Driving inference: over one call of an operator, one node, or a whole graph. */
#ifndef RN_GRAPH_PROPAGATE_H
#define RN_GRAPH_PROPAGATE_H

#include "runtime/graph/graph.h"

/* The most inputs that a message describes. */
enum {
    RN_INPUTS_SHOWN = 6
};

/* How an executor answers rn_infer_chosen_body. */
struct rn_body_planner {
    rn_status (*plan)(rn_infer *ctx, int body, rn_fact *outputs);
    bool has_settled_outputs;
};

/* Makes every output unknown. */
void rn_infer_forget_outputs(rn_infer *ctx);

/* Checks the dtypes and calls the operator's `infer`. */
RN_MUST_CHECK rn_status rn_infer_shapes(rn_infer *ctx);

/*
 * Goes on to work out the outputs' contents where that is cheap: through views, by following
 * formulas as they are moved, and by running an operator whose inputs are small and known.
 */
RN_MUST_CHECK rn_status rn_infer_contents(rn_infer *ctx);

/* Whether the operator can be folded, all inputs have data, and all output shapes are fixed. */
bool rn_infer_can_evaluate(const rn_infer *ctx);

/*
 * Runs such a call now, and makes the results the outputs' data. Its flops are taken from
 * `flops_left`; if there are too few, the outputs stay as they are.
 */
RN_MUST_CHECK rn_status rn_infer_evaluate(rn_infer *ctx, double *flops_left);

/* Puts the node and its inputs before the message, and returns `status`. */
rn_status rn_infer_explain(const rn_infer *ctx, rn_status status);

/* The same where only the node is at hand. NULL adds nothing. */
rn_status rn_node_explain(const rn_node *node, rn_status status);

/*
 * Infers a node at load, and stores the facts in its outputs. `ctx` is left describing the call, in
 * `room`, which this resets. In a body a failure only makes the outputs unknown, since the body may
 * never run.
 */
RN_MUST_CHECK rn_status rn_node_infer(rn_graph *graph, rn_node *node, const rn_machine *machine,
                                      rn_arena *room, rn_infer *ctx);

/*
 * The same, but a node whose inputs have not changed since it was inferred keeps its facts. Every
 * walk through a graph comes by here, so this is where a load that is out of time fails.
 */
RN_MUST_CHECK rn_status rn_node_refresh(rn_graph *graph, rn_node *node, const rn_machine *machine,
                                        rn_arena *room, rn_infer *ctx);

/* Stores the facts of `ctx` in its node's outputs. */
void rn_node_store_facts(rn_node *node, const rn_infer *ctx);

/* Brings the facts of every node up to date, from the facts of the graph's inputs. */
RN_MUST_CHECK rn_status rn_graph_infer(rn_graph *graph, const rn_machine *machine);

/*
 * Every node of the main graph runs, so no run that succeeds has a negative size among its outputs.
 */
void rn_graph_assume_sizes(const rn_graph *graph, const rn_infer *ctx);

#endif
