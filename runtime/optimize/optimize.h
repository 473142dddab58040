/* Running passes of rewrite rules over a graph. */
#ifndef RN_OPTIMIZE_OPTIMIZE_H
#define RN_OPTIMIZE_OPTIMIZE_H

#include "runtime/optimize/rewrite.h"

/*
 * A pass applies its rules until none fires, earlier rules first. A list of passes ends in {0}.
 * Constant folding and the removal of duplicate and dead nodes go on throughout.
 */
typedef struct {
    const rn_rule *const *lowering;   /* lists of rules that always run; ends in NULL, or is NULL */
    const rn_rule *const *optimizing; /* the same, for those that may be switched off */

    /* Optional. Picks nodes that are not folded yet, since a rule may prefer their operands. */
    bool (*stays_unfolded)(const rn_node *node);

    bool is_only_for_streams;
} rn_pass;

#define RN_RULE_LISTS(...) ((const rn_rule *const[]){__VA_ARGS__, NULL})

typedef struct {
    const rn_pass *passes;
    const rn_machine *machine;
    bool only_lowers;
    bool is_for_streams;
    size_t stored_bytes; /* of the model's files, which set how much folding is in proportion */

    /* Optional. Told of every rule as a pass begins, with 0, and of each firing, with 1. */
    void (*count_rule)(void *user, const char *name, size_t firings);

    /* Optional. Told whenever some megabytes of constants have been made from others. */
    void (*made_constants)(void *user);
    void *user;
} rn_optimizer;

/* Rewrites an inferred graph and its bodies. */
RN_MUST_CHECK rn_status rn_graph_optimize(rn_graph *graph, const rn_optimizer *optimizer);

#endif
