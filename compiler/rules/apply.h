/* Applying all passes of rules to a model's graph. */
#ifndef RN_RULES_APPLY_H
#define RN_RULES_APPLY_H

#include "compiler/source/source.h"
#include "runtime/exec/model.h"

typedef struct {
    const rn_source *source;
    const rn_machine *machine;
    rn_arena *work;
    bool only_lowers;
    bool only_expands; /* lowers in the first pass alone, after which every node has an `infer` */
    bool is_for_streams;
    bool only_caches; /* of a graph that is optimized already */

    /* Optional. Is given how often each rule fired, in the memory of the graph. */
    rn_tally **firings;
} rn_rule_settings;

RN_MUST_CHECK rn_status rn_apply_rules(rn_graph *graph, const rn_rule_settings *settings);

#endif
