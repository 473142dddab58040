/* Rewrite rules, and what they build their replacements with. */
#ifndef RN_OPTIMIZE_REWRITE_H
#define RN_OPTIMIZE_REWRITE_H

#include "runtime/optimize/pattern.h"

typedef struct rn_replacement rn_replacement;

/*
 * Failure is sticky: once a call below has failed, it and all later ones return NULL, and the graph
 * is left as it was. So a rule checks a result only before it looks inside it.
 */
typedef struct rn_rewrite {
    rn_graph *graph;
    rn_dims *dims;
    rn_node *root;
    rn_value *const *values; /* the pattern's slots */

    /* For shared code. */
    const rn_machine *machine;
    bool is_for_streams;
    rn_arena *room; /* scratch memory, which every new node wipes */
    rn_status status;
    bool lacks_operator; /* the cause of the failure in `status` */
    rn_replacement *replacements;
} rn_rewrite;

/* A list of rules ends in {0}. */
typedef struct {
    const char *name;
    const rn_pattern *pattern;
    rn_where_fn *where;

    /*
     * Returns what replaces the root's output 0, or NULL to leave the graph alone. A replacement of
     * another dtype or rank, or of a shape that is sure to differ, is dropped. A rule must make
     * progress: its result is offered to every rule again.
     */
    rn_value *(*build)(rn_rewrite *rewrite);

    /* Other rules are tried only where the root's inputs and outputs all have a known rank. */
    bool takes_unranked;

    /* It rounds at other places, and so is not tried where the root's result must stay exact. */
    bool changes_rounding;

    /* What it makes cannot run on a part of a signal, so it is not tried in a graph for streams. */
    bool cannot_stream;

    /* The root cannot run, so a failure refuses the model, but for a misfit in a body. */
    bool is_required;
} rn_rule;

/* Marks a value whose last bits no rule may change. What rules make for it is marked too. */
extern const rn_note_kind rn_note_keep_exact;

static inline bool rn_rewrite_must_stay_exact(const rn_rewrite *rewrite)
{
    return rn_note_find(rewrite->root->outputs[0]->notes, &rn_note_keep_exact) != NULL;
}

/* Makes a failure sticky, and says whether the rule may go on. */
bool rn_rewrite_check(rn_rewrite *rewrite, rn_status status);

/*
 * Adds a node ahead of the root, infers it and returns its output. NULL `params` are defaults.
 * Params are compared as bytes to find equal nodes, so clear a struct that has padding with memset.
 */
rn_value *rn_rewrite_emit(rn_rewrite *rewrite, const rn_op *op, const void *params,
                          rn_value *const *inputs, int input_count);

/* An operator to emit. If the build leaves it out, this fails the rule and gives NULL. */
const rn_op *rn_rewrite_need(rn_rewrite *rewrite, rn_op_id id);

#define RN_NEED(rewrite, name) rn_rewrite_need(rewrite, RN_ID(name))

#define RN_EMIT_LIST(rewrite, name, params, inputs, input_count) \
    rn_rewrite_emit(rewrite, RN_NEED(rewrite, name), params, inputs, input_count)

#define RN_EMIT(rewrite, name, params, ...)                                               \
    rn_rewrite_emit(rewrite, RN_NEED(rewrite, name), params, (rn_value *[]){__VA_ARGS__}, \
                    (int)(sizeof((rn_value *[]){__VA_ARGS__}) / sizeof(rn_value *)))

/* Adds a node with any number of outputs. */
rn_node *rn_rewrite_emit_node(rn_rewrite *rewrite, const rn_node_spec *spec);

/* Attaches a note to a value, whether or not the rule goes through. */
void rn_rewrite_note(rn_rewrite *rewrite, rn_value *value, const rn_note_kind *kind,
                     rn_note_data data);

/* Also replaces `old`, whose uses all come after the root, if the rule goes through. */
void rn_rewrite_replace(rn_rewrite *rewrite, rn_value *old, rn_value *replacement);

/*
 * A new constant, whose uninitialized `*data` the rule fills before it emits a node that uses it.
 */
rn_value *rn_rewrite_constant(rn_rewrite *rewrite, rn_dtype dtype, const int64_t *shape, int rank,
                              void **data);

rn_value *rn_rewrite_scalar(rn_rewrite *rewrite, rn_dtype dtype, double number);

/* A 1-D int64 tensor of formulas, none of them opaque, that is worked out at plan time. */
rn_value *rn_rewrite_dims(rn_rewrite *rewrite, const rn_dim *values, int count);

/* Moves the nodes of one of the root's bodies ahead of it, and returns the body's outputs. */
rn_value *const *rn_rewrite_inline_body(rn_rewrite *rewrite, int body);

/*
 * Tries a rule at rewrite->root, for which the caller has set the graph, dims, machine, room
 * and `is_for_streams`.
 * The root, or the nodes of a rule that came to nothing, are left for the caller to find dead.
 */
RN_MUST_CHECK rn_status rn_rule_apply(const rn_rule *rule, rn_rewrite *rewrite, bool *fired);

#endif
