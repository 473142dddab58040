/*
 * A regular expression in RE2's syntax, as a nondeterministic automaton. Matching follows all of
 * its paths at once, so it takes time in proportion to the states times the text.
 */
#ifndef RN_OPS_TEXT_REGEX_AUTOMATON_H
#define RN_OPS_TEXT_REGEX_AUTOMATON_H

#include "ops/text/regex/char_set.h"
#include "runtime/base/members.h"
#include "runtime/graph/op.h"

/* Each leads on to the next state, but for a jump. */
typedef enum {
    /* These take a part of the text. */
    RN_REGEX_CHAR,
    RN_REGEX_BYTE,

    RN_REGEX_PASS,
    RN_REGEX_JUMP,
    RN_REGEX_FORK, /* a jump that also leads on */

    /* These lead on only at certain places. */
    RN_REGEX_TEXT_START,
    RN_REGEX_TEXT_END,
    RN_REGEX_LINE_START,
    RN_REGEX_LINE_END,
    RN_REGEX_WORD_EDGE,
    RN_REGEX_NOT_WORD_EDGE,
} rn_regex_kind;

typedef struct {
    rn_regex_kind kind;
    int32_t distance;       /* of a jump or a fork; relative, so that states can be copied */
    const rn_char_set *set; /* of RN_REGEX_CHAR */
} rn_regex_state;

/* A text matches when it leads from the first state to just past the last. */
typedef struct {
    const rn_regex_state *states;
    size_t count;
} rn_regex;

extern const rn_type rn_regex_type;

/* Refuses what RE2 refuses. The automaton lies in `arena`. */
RN_MUST_CHECK rn_status rn_regex_compile(rn_arena *arena, rn_string pattern, rn_regex *regex);

/* What matching needs. It lies in a run's work memory, and stops with the run. */
typedef struct rn_regex_matcher rn_regex_matcher;

/* Has room for automata of up to `most_states`. NULL when out of memory. */
rn_regex_matcher *rn_regex_matcher_new(const rn_run *run, size_t most_states);

/* These two are false once the run is to stop. */
bool rn_regex_matches_whole(rn_regex_matcher *match, const rn_regex *regex, rn_string text);

/* Finds the match that starts first at `from` or after it, and the longest of those. */
bool rn_regex_search(rn_regex_matcher *match, const rn_regex *regex, rn_string text, size_t from,
                     rn_string *found);

#endif
