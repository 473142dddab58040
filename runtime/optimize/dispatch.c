/* Sorts a pass's rules by operator, as the operators turn up. */
#include "runtime/optimize/dispatch.h"

typedef struct {
    const rn_op *op;
    const rn_rule *rules[];
} candidates;

static bool is_for(const void *item, const void *op)
{
    return ((const candidates *)item)->op == op;
}

/* Counts the rules that may match, and lists them unless `found` is NULL. */
static size_t select_rules(const rn_rule *const *lists, const rn_op *op, const rn_rule **found)
{
    size_t count = 0;
    for (; lists != NULL && *lists != NULL; lists++) {
        for (const rn_rule *rule = *lists; rule->name != NULL; rule++) {
            if (!rn_pattern_may_match(rule->pattern, op)) {
                continue;
            }
            if (found != NULL) {
                found[count] = rule;
            }
            count++;
        }
    }
    return count;
}

const rn_rule *const *rn_dispatch_rules(rn_dispatch *dispatch, const rn_op *op)
{
    uint64_t hash = rn_hash((uintptr_t)op, NULL, 0);
    candidates *entry = rn_table_find(&dispatch->operators, hash, is_for, op);
    if (entry != NULL) {
        return entry->rules;
    }

    size_t count = select_rules(dispatch->lists, op, NULL);
    entry = rn_arena_allocate(&dispatch->arena, 1, sizeof *entry + (count + 1) * sizeof(rn_rule *));
    if (entry == NULL) {
        return NULL;
    }

    entry->op = op;
    select_rules(dispatch->lists, op, entry->rules);
    return rn_table_add(&dispatch->operators, &dispatch->arena, hash, entry) ? entry->rules : NULL;
}
