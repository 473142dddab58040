/*
 * A step is one call of an operator, planned for concrete shapes. Sessions, streams and constant
 * folding all run operators this way, so views, empty tensors and narrow dtypes are handled once.
 */
#ifndef RN_GRAPH_STEP_H
#define RN_GRAPH_STEP_H

#include "runtime/graph/graph.h"

typedef enum {
    RN_STEP_COMPUTE,
    RN_STEP_WIDEN, /* computes on widened copies */
    RN_STEP_VIEW,  /* copies, unless the outputs were put where rn_plan's `is_view` says */
    RN_STEP_JOIN,  /* copies the inputs that were not put where `is_join` says */
    RN_STEP_EMPTY,
} rn_step_kind;

typedef struct rn_widening rn_widening;

/* Before running, the caller gives the tensors their data, and sets run.scratch and run.services.
 */
typedef struct {
    rn_step_kind kind;
    bool reads_text;
    rn_run run;
    size_t scratch_size;
    size_t view_offset;
    double flops;
    rn_widening *widening;
} rn_step;

/*
 * Plans the call that `inference` describes, in its arena. The step keeps the two arrays. An output
 * whose size depends on data has only its dtype described.
 */
RN_MUST_CHECK rn_status rn_step_plan(rn_step *step, rn_infer *inference,
                                     const rn_tensor *const *inputs, rn_tensor *const *outputs);

RN_MUST_CHECK rn_status rn_step_run(const rn_step *step);

/* Puts the node and its inputs before the message, and returns `status`. */
rn_status rn_step_explain(const rn_step *step, rn_status status);

/* What inference on concrete tensors needs, made once so that it never allocates again. */
typedef struct {
    const rn_machine *machine;
    rn_dims dims;
    rn_fact *facts;
    const rn_fact **inputs;
} rn_planner;

/* Makes room, in `arena`, for any node of `graph`. Release planner->dims.arena when done. */
RN_MUST_CHECK rn_status rn_planner_init(rn_planner *planner, const rn_graph *graph,
                                        const rn_machine *machine, rn_arena *arena);

/*
 * Sets up `ctx`, valid until the next call, for inferring `node` on tensors. Those with data count
 * as known contents. What inference and planning make goes into `arena`.
 */
void rn_planner_begin(rn_planner *planner, const rn_node *node, const rn_tensor *const *inputs,
                      rn_arena *arena, rn_infer *ctx);

#endif
