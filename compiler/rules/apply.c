/* Runs the optimizer on the passes, and counts what its rules do. */
#include "compiler/rules/apply.h"

#include "compiler/rules/rules.h"

typedef struct {
    const rn_source *source;
    rn_arena *arena;
    rn_arena *work;

    /* The rules in the order that they were announced, and by name. */
    rn_tally *firings;
    rn_tally *last;
    rn_table rules;
    bool ran_out_of_memory;
} optimizer_log;

static void count_rule(void *user, const char *name, size_t firings)
{
    optimizer_log *log = user;
    rn_tally *tally = rn_table_find_named(&log->rules, name);

    if (tally == NULL) {
        tally = rn_arena_copy(log->arena, &(rn_tally){.name = name}, 1, sizeof *tally);
        if (tally == NULL || !rn_table_add_named(&log->rules, log->work, tally)) {
            log->ran_out_of_memory = true;
            return;
        }
        *(log->last != NULL ? &log->last->next : &log->firings) = tally;
        log->last = tally;
    }
    tally->number += (int64_t)firings;
}

/* The weights that constants were made from are seldom read again. */
static void evict_source(void *user)
{
    rn_source_evict(((const optimizer_log *)user)->source);
}

rn_status rn_apply_rules(rn_graph *graph, const rn_rule_settings *settings)
{
    optimizer_log log = {.source = settings->source, .arena = graph->arena, .work = settings->work};
    const rn_pass first_pass[] = {rn_passes[0], {0}};
    const rn_pass *passes = settings->only_caches ? rn_cache_passes : rn_passes;
    rn_optimizer optimizer = {
        .passes = settings->only_expands ? first_pass : passes,
        .machine = settings->machine,
        .only_lowers = settings->only_lowers || settings->only_expands,
        .is_for_streams = settings->is_for_streams,
        .stored_bytes = settings->source->stored_bytes,
        .count_rule = count_rule,
        .made_constants = evict_source,
        .user = &log,
    };
    RN_TRY(rn_graph_optimize(graph, &optimizer));

    if (settings->firings != NULL) {
        *settings->firings = log.firings;
    }
    return log.ran_out_of_memory ? RN_FAIL_MEMORY() : RN_OK;
}
