/* A backtracking matcher for patterns. */
#include "runtime/optimize/pattern.h"

#include <math.h>

enum {
    MOST_OPERANDS = 12,
    MOST_VISITS = 96,
};

/* A pattern that has yet to be matched with a value, which `use` reads unless it is the root's. */
typedef struct goal {
    const rn_pattern *pattern;
    rn_value *value;
    const rn_use *use;
    const struct goal *rest;
} goal;

typedef struct {
    rn_match *match;
    rn_where_fn *where;
    const goal *visits[MOST_VISITS]; /* the goals met so far */
    int visit_count;
} search;

const rn_note_kind rn_note_written_dtype = {.is_inherited = false};

static bool solve(search *state, const goal *next);

/* Whole numbers and halves are exact in every format; other constants get rounded on export. */
static bool is_number(const rn_value *value, double number)
{
    const rn_fact *fact = &value->fact;
    if (fact->data == NULL || rn_fact_count(fact) != 1) {
        return false;
    }

    const rn_note *note = rn_note_find(value->notes, &rn_note_written_dtype);
    rn_dtype written = note != NULL ? (rn_dtype)note->data.number : fact->dtype;
    double precision = rn_dtype_size(written) < sizeof(float) ? 1e-3 : 1e-5;
    if (written == RN_BF16) {
        precision = 4e-3;
    }

    bool is_exact = 2 * number == trunc(2 * number);
    double actual = rn_fact_real(fact, 0);
    return actual == number || (!is_exact && fabs(actual - number) <= precision * fabs(number));
}

/* Whether the pattern writes out the node behind a use, there or by repeating that node's slot. */
static bool is_inner_use(const search *state, const rn_use *use, int slot)
{
    for (int i = 0; i < state->visit_count; i++) {
        const rn_pattern *pattern = state->visits[i]->pattern;
        if (state->visits[i]->use == use &&
            (pattern->kind == RN_PATTERN_NODE || (slot != RN_NO_SLOT && pattern->slot == slot))) {
            return true;
        }
    }
    return false;
}

static bool is_needed_elsewhere(const search *state, const goal *visit)
{
    const rn_node *node = visit->value->producer;

    for (int i = 0; i < node->output_count; i++) {
        const rn_use *use = node->outputs[i] != NULL ? node->outputs[i]->uses : NULL;
        for (; use != NULL; use = use->next) {
            if (!is_inner_use(state, use, visit->pattern->slot)) {
                return true;
            }
        }
    }
    return false;
}

static bool accept(const search *state)
{
    for (int i = 0; i < state->visit_count; i++) {
        const goal *visit = state->visits[i];
        if (visit->pattern->kind == RN_PATTERN_NODE && !visit->pattern->may_be_shared &&
            visit->use != NULL && is_needed_elsewhere(state, visit)) {
            return false;
        }
    }
    return state->where == NULL || state->where(state->match);
}

static bool solve_operands(search *state, const goal *current, int count, bool swaps)
{
    const rn_node *node = current->value->producer;
    goal operands[MOST_OPERANDS];

    for (int i = 0; i < count; i++) {
        int input = swaps && i < 2 ? 1 - i : i;
        operands[i] = (goal){
            .pattern = current->pattern->operands[i],
            .value = node->inputs[input],
            .use = &node->uses[input],
            .rest = i + 1 < count ? &operands[i + 1] : current->rest,
        };
    }
    return solve(state, count > 0 ? operands : current->rest);
}

static bool solve_node(search *state, const goal *current)
{
    const rn_pattern *pattern = current->pattern;
    const rn_node *node = current->value->producer;
    if (node == NULL || node->outputs[0] != current->value ||
        (pattern->op != RN_NO_ID && pattern->op != node->op->id)) {
        return false;
    }

    int count = 0;
    while (pattern->operands[count] != NULL && pattern->operands[count]->kind != RN_PATTERN_REST) {
        count++;
    }
    if (count > node->input_count || count > MOST_OPERANDS) {
        return false;
    }
    for (int i = count; pattern->operands[count] == NULL && i < node->input_count; i++) {
        if (node->inputs[i] != NULL) {
            return false;
        }
    }

    bool commutes = (node->op->flags & RN_OP_COMMUTATIVE) != 0 && node->input_count >= 2;
    return solve_operands(state, current, count, false) ||
           (commutes && count > 0 && solve_operands(state, current, count, true));
}

static bool solve_either(search *state, const goal *current)
{
    for (const rn_pattern *const *option = current->pattern->operands; *option != NULL; option++) {
        goal attempt = *current;
        attempt.pattern = *option;
        if (solve(state, &attempt)) {
            return true;
        }
    }
    return false;
}

static bool solve_kind(search *state, const goal *current)
{
    const rn_fact *fact = &current->value->fact;

    switch (current->pattern->kind) {
    case RN_PATTERN_NODE:
        return solve_node(state, current);
    case RN_PATTERN_EITHER:
        return solve_either(state, current);
    case RN_PATTERN_CONSTANT:
        return fact->data != NULL && solve(state, current->rest);
    case RN_PATTERN_NUMBER:
        return is_number(current->value, current->pattern->number) && solve(state, current->rest);
    default:
        return solve(state, current->rest);
    }
}

/* Matches `next` and all the goals after it, or leaves the state as it found it. */
static bool solve(search *state, const goal *next)
{
    if (next == NULL) {
        return accept(state);
    }

    rn_value *unslotted = NULL;
    int index = next->pattern->slot;
    rn_value **slot = index != RN_NO_SLOT ? &state->match->values[index] : &unslotted;
    rn_value *before = *slot;
    if (next->value == NULL || (before != NULL && before != next->value) ||
        state->visit_count == MOST_VISITS) {
        return false;
    }

    *slot = next->value;
    state->visits[state->visit_count++] = next;
    bool is_solved = solve_kind(state, next);

    state->visit_count--;
    *slot = is_solved ? *slot : before;
    return is_solved;
}

bool rn_pattern_may_match(const rn_pattern *pattern, const rn_op *op)
{
    if (pattern->kind != RN_PATTERN_EITHER) {
        return pattern->op == RN_NO_ID || pattern->op == op->id;
    }

    const rn_pattern *const *option = pattern->operands;
    while (*option != NULL && !rn_pattern_may_match(*option, op)) {
        option++;
    }
    return *option != NULL;
}

bool rn_pattern_match(const rn_pattern *pattern, rn_where_fn *where, rn_match *match)
{
    search state;
    state.match = match;
    state.where = where;
    state.visit_count = 0;

    *match = (rn_match){.graph = match->graph, .root = match->root};
    return solve(&state, &(goal){.pattern = pattern, .value = match->root->outputs[0]});
}
