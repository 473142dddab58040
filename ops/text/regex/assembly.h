/* An automaton in the making. It grows at its end, and keeps its open groups off the C stack. */
#ifndef RN_OPS_TEXT_REGEX_ASSEMBLY_H
#define RN_OPS_TEXT_REGEX_ASSEMBLY_H

#include "ops/text/regex/automaton.h"

enum {
    RN_REGEX_UNBOUNDED = -1
};

/* Set `scratch` and zero the rest to start. */
typedef struct {
    rn_arena *scratch;
    rn_regex_state *states;
    size_t count;
    size_t capacity;
} rn_regex_assembly;

/* A choice among branches, of which the last is still growing. */
typedef struct {
    size_t start;
    size_t branch;    /* the start of the last */
    size_t last_exit; /* the jump that ends the one before, or `start` */
} rn_regex_choice;

RN_MUST_CHECK rn_status rn_regex_append(rn_regex_assembly *assembly, rn_regex_state state);

RN_MUST_CHECK rn_status rn_regex_begin_choice(rn_regex_assembly *assembly, rn_regex_choice *choice);
RN_MUST_CHECK rn_status rn_regex_add_branch(rn_regex_assembly *assembly, rn_regex_choice *choice);
void rn_regex_end_choice(rn_regex_assembly *assembly, const rn_regex_choice *choice);

/* Repeats the states from `start` on, which are one state, a choice or a repetition. */
RN_MUST_CHECK rn_status rn_regex_repeat(rn_regex_assembly *assembly, size_t start, int least,
                                        int most);

#endif
