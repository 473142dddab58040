/*
 * Thompson's construction, in one array. Whatever has several states begins with a spare one that
 * passes on and that no loop returns to, so that it can become a fork and nothing has to move.
 */
#include "ops/text/regex/assembly.h"

enum {
    MAX_STATES = 1 << 20
};

static const rn_regex_state spare = {.kind = RN_REGEX_PASS};

static rn_regex_state link_state(rn_regex_kind kind, size_t from, size_t to)
{
    return (rn_regex_state){.kind = kind, .distance = (int32_t)to - (int32_t)from};
}

rn_status rn_regex_append(rn_regex_assembly *assembly, rn_regex_state state)
{
    if (assembly->count == MAX_STATES) {
        return RN_FAIL(RN_LIMIT, "the pattern is too large: it has over %d states", MAX_STATES);
    }

    if (assembly->count == assembly->capacity) {
        assembly->capacity = assembly->capacity > 0 ? 2 * assembly->capacity : 16;
        rn_regex_state *states =
            RN_ARENA_NEW(assembly->scratch, rn_regex_state, assembly->capacity);
        if (states == NULL) {
            return RN_FAIL_MEMORY();
        }
        for (size_t i = 0; i < assembly->count; i++) {
            states[i] = assembly->states[i];
        }
        assembly->states = states;
    }

    assembly->states[assembly->count++] = state;
    return RN_OK;
}

rn_status rn_regex_begin_choice(rn_regex_assembly *assembly, rn_regex_choice *choice)
{
    size_t start = assembly->count;
    *choice = (rn_regex_choice){.start = start, .branch = start + 1, .last_exit = start};
    RN_TRY(rn_regex_append(assembly, spare));
    return rn_regex_append(assembly, spare);
}

/* Until the choice ends, each exit leads to the one before, which makes a list of them. */
rn_status rn_regex_add_branch(rn_regex_assembly *assembly, rn_regex_choice *choice)
{
    size_t exit = assembly->count;
    RN_TRY(rn_regex_append(assembly, link_state(RN_REGEX_JUMP, exit, choice->last_exit)));
    assembly->states[choice->branch] = link_state(RN_REGEX_FORK, choice->branch, exit + 1);

    choice->last_exit = exit;
    choice->branch = exit + 1;
    return rn_regex_append(assembly, spare);
}

void rn_regex_end_choice(rn_regex_assembly *assembly, const rn_regex_choice *choice)
{
    for (size_t exit = choice->last_exit; exit != choice->start;) {
        size_t earlier = exit - (size_t)-assembly->states[exit].distance;
        assembly->states[exit] = link_state(RN_REGEX_JUMP, exit, assembly->count);
        exit = earlier;
    }
}

rn_status rn_regex_repeat(rn_regex_assembly *assembly, size_t start, int least, int most)
{
    if (most == 0) {
        assembly->count = start;
        return rn_regex_append(assembly, spare);
    }
    if (assembly->count == start + 1) {
        RN_TRY(rn_regex_append(assembly, assembly->states[start]));
        assembly->states[start] = spare;
    }

    size_t size = assembly->count - start;
    size_t copies = (size_t)(most != RN_REGEX_UNBOUNDED ? most : least > 0 ? least : 1);
    for (size_t i = 0; i < (copies - 1) * size; i++) {
        RN_TRY(rn_regex_append(assembly, assembly->states[start + i]));
    }

    if (most == RN_REGEX_UNBOUNDED) {
        size_t end = assembly->count;
        RN_TRY(rn_regex_append(assembly, link_state(RN_REGEX_FORK, end, end - size + 1)));
    }
    for (size_t copy = (size_t)least; copy < copies; copy++) {
        size_t first = start + copy * size;
        assembly->states[first] = link_state(RN_REGEX_FORK, first, assembly->count);
    }
    return RN_OK;
}
