/*
 * A step is one call of an operator, planned for concrete shapes. Sessions, streams, constant
 * folding and the tensor library all run operators this way, so views, empty tensors and narrow
 * dtypes are handled once.
 *
 * Each of them infers the call with integers, and then plans it with rn_step_plan. A step that is
 * wanted only once goes on to rn_step_run_once, which finds it memory. A step that is kept gets its
 * memory from its owner, who then calls rn_step_run any number of times.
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
    RN_STEP_SETTLED, /* inference gave every output its contents, so it must not be run */
} rn_step_kind;

typedef struct rn_widening rn_widening;

typedef struct {
    rn_step_kind kind;
    bool reads_text;
    rn_run run;
    size_t scratch_size;
    size_t view_offset;
    double flops;
    rn_widening *widening;
} rn_step;

/* What a step works on. It keeps these pointers. An absent input or unwanted output is NULL. */
typedef struct {
    const rn_tensor *const *inputs;
    rn_tensor *const *outputs;
    rn_services *services;
} rn_step_operands;

/*
 * Describes the outputs as `inference` found them, and plans the call in its arena. The outputs get
 * data only if the step is settled. One whose size depends on data gets only its dtype.
 */
RN_MUST_CHECK rn_status rn_step_plan(rn_step *step, rn_infer *inference,
                                     const rn_step_operands *operands);

/* Only the planning, for a caller who has described the outputs and has not inferred the call. */
RN_MUST_CHECK rn_status rn_step_plan_described(rn_step *step, rn_infer *inference,
                                               const rn_step_operands *operands);

/* The caller has given the tensors their data, and has set run.scratch. */
RN_MUST_CHECK rn_status rn_step_run(const rn_step *step);

/*
 * Runs a step whose services provide its scratch, and memory for each output of a known size that
 * the caller has not placed. `facts` are those of its outputs, or NULL if all their sizes are
 * known.
 */
RN_MUST_CHECK rn_status rn_step_run_once(rn_step *step, const rn_fact *facts);

static inline bool rn_step_knows_size(const rn_fact *facts, int output)
{
    return facts == NULL || rn_fact_is_fixed(&facts[output]);
}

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

/* The same for any node whose rn_planner_room is at most `room`. */
RN_MUST_CHECK rn_status rn_planner_init_with_room(rn_planner *planner, size_t room,
                                                  const rn_machine *machine, rn_arena *arena);
size_t rn_planner_room(const rn_node *node);

/*
 * Sets up `ctx`, valid until the next call, for inferring `node` on tensors. Those with data count
 * as known contents. What inference and planning make goes into `arena`.
 */
void rn_planner_begin(rn_planner *planner, const rn_node *node, const rn_tensor *const *inputs,
                      rn_arena *arena, rn_infer *ctx);

#endif
