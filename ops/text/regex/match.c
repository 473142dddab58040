/*
 * Moves the set of live states through a text, a byte at a time. Of the paths that meet in a state,
 * the one that started first goes on, so the lists of paths are kept in the order of their starts.
 */
#include "ops/shared/running.h"
#include "ops/text/regex/automaton.h"

enum {
    STEPS_PER_POLL = 1 << 16
};

typedef struct {
    size_t start;
    uint32_t state;
} path;

typedef struct {
    path *items;
    size_t count;
} path_list;

struct rn_regex_matcher {
    const rn_run *run;
    const rn_regex *regex;
    rn_string text;
    size_t position;
    size_t steps; /* since the run was last asked whether it goes on */

    /* A state is live when its mark is this number, which is new for each position. */
    uint64_t *marks;
    uint64_t mark;
    uint32_t *pending; /* live states that have yet to be followed */
    size_t pending_count;

    size_t tests; /* how many states have looked at the text at this position */

    uint32_t character;
    size_t char_length; /* 0 where no character begins */
    size_t char_end;

    path_list arrivals;
    path_list after_byte;
    path_list after_char; /* these wait for the end of the character */

    rn_string best; /* its bytes are NULL until there is a match */
};

/* A position outside the text has none. */
static bool has_word_char_at(rn_string text, size_t position)
{
    char byte = (char)(position < text.length ? text.bytes[position] : ' ');
    return (byte >= 'a' && byte <= 'z') || (byte >= 'A' && byte <= 'Z') ||
           (byte >= '0' && byte <= '9') || byte == '_';
}

static bool leads_on_at(rn_regex_kind kind, rn_string text, size_t position)
{
    switch (kind) {
    case RN_REGEX_PASS:
    case RN_REGEX_FORK:
        return true;
    case RN_REGEX_TEXT_START:
        return position == 0;
    case RN_REGEX_TEXT_END:
        return position == text.length;
    case RN_REGEX_LINE_START:
        return position == 0 || text.bytes[position - 1] == '\n';
    case RN_REGEX_LINE_END:
        return position == text.length || text.bytes[position] == '\n';
    case RN_REGEX_WORD_EDGE:
        return has_word_char_at(text, position - 1) != has_word_char_at(text, position);
    case RN_REGEX_NOT_WORD_EDGE:
        return has_word_char_at(text, position - 1) == has_word_char_at(text, position);
    default:
        return false;
    }
}

static void enter(rn_regex_matcher *match, uint32_t state)
{
    if (match->marks[state] != match->mark) {
        match->marks[state] = match->mark;
        match->pending[match->pending_count++] = state;
    }
}

/* Takes a path through all the states that it reaches without reading any text. */
static void follow(rn_regex_matcher *match, path from)
{
    for (enter(match, from.state); match->pending_count > 0; match->steps++) {
        uint32_t index = match->pending[--match->pending_count];
        if (index == match->regex->count) {
            match->best = (rn_string){match->text.bytes + from.start, match->position - from.start};
            continue;
        }

        const rn_regex_state *state = &match->regex->states[index];
        match->tests += state->kind != RN_REGEX_PASS && state->kind != RN_REGEX_JUMP &&
                        state->kind != RN_REGEX_FORK;
        if (state->kind == RN_REGEX_CHAR && match->char_length > 0 &&
            rn_char_set_has(state->set, match->character)) {
            match->after_char.items[match->after_char.count++] = (path){from.start, index + 1};
        } else if (state->kind == RN_REGEX_BYTE) {
            match->after_byte.items[match->after_byte.count++] = (path){from.start, index + 1};
        } else if (leads_on_at(state->kind, match->text, match->position)) {
            enter(match, index + 1);
        }

        if (state->kind == RN_REGEX_JUMP || state->kind == RN_REGEX_FORK) {
            enter(match, index + (uint32_t)state->distance);
        }
    }
}

/* Merges the paths whose byte or character ends here. */
static void gather_arrivals(rn_regex_matcher *match)
{
    bool ends_char = match->position == match->char_end;
    const path *bytes = match->after_byte.items;
    const path *chars = match->after_char.items;
    const path *bytes_end = bytes + match->after_byte.count;
    const path *chars_end = chars + (ends_char ? match->after_char.count : 0);

    for (match->arrivals.count = 0; bytes < bytes_end || chars < chars_end;) {
        bool takes_byte = chars == chars_end || (bytes < bytes_end && bytes->start < chars->start);
        match->arrivals.items[match->arrivals.count++] = takes_byte ? *bytes++ : *chars++;
    }
    match->after_byte.count = 0;
    match->after_char.count = ends_char ? 0 : match->after_char.count;
}

/* A path that started after the best match did can no longer win. */
static void step(rn_regex_matcher *match, bool may_start)
{
    gather_arrivals(match);
    if (may_start && match->best.bytes == NULL && match->position >= match->char_end) {
        match->arrivals.items[match->arrivals.count++] = (path){.start = match->position};
    }

    const char *here = match->text.bytes + match->position;
    size_t left = match->text.length - match->position;
    match->char_length = left > 0 ? rn_char_decode(here, left, &match->character) : 0;
    match->char_end =
        match->char_length > 0 ? match->position + match->char_length : match->char_end;

    match->mark++;
    match->tests = 0;
    for (size_t i = 0; i < match->arrivals.count; i++) {
        path arrival = match->arrivals.items[i];
        if (match->best.bytes == NULL || match->text.bytes + arrival.start <= match->best.bytes) {
            follow(match, arrival);
        }
    }
}

/*
 * If the only path has just come round to its own state by one test of a character, as in `\w+`, it
 * does so again for each further character of that set. No new path may be due to start.
 */
static void skip_repeats(rn_regex_matcher *match)
{
    if (match->tests != 1 || match->char_length != 1 || match->arrivals.count != 1 ||
        match->after_char.count != 1 ||
        match->after_char.items[0].state != match->arrivals.items[0].state) {
        return;
    }

    const rn_char_set *set = match->regex->states[match->after_char.items[0].state - 1].set;
    const uint8_t *bytes = (const uint8_t *)match->text.bytes;
    size_t end = RN_MIN(match->text.length, match->position + STEPS_PER_POLL);
    size_t next = match->position + 1;
    while (next < end && bytes[next] < RN_FIRST_NON_ASCII && rn_char_set_has(set, bytes[next])) {
        next++;
    }

    match->steps += next - match->char_end;
    match->position = next - 1;
    match->char_end = next;
}

static bool may_go_on(rn_regex_matcher *match)
{
    if (++match->steps >= STEPS_PER_POLL && rn_run_goes_on(match->run)) {
        match->steps = 0;
    }
    return match->steps < STEPS_PER_POLL;
}

/* With `is_anchored`, a match must start at `from`. */
static bool find_best(rn_regex_matcher *match, const rn_regex *regex, rn_string text, size_t from,
                      bool is_anchored)
{
    match->regex = regex;
    match->text = (rn_string){text.bytes != NULL ? text.bytes : "", text.length};
    match->char_end = from;
    match->after_byte.count = 0;
    match->after_char.count = 0;
    match->best = (rn_string){0};

    for (match->position = from; may_go_on(match); match->position++) {
        step(match, !is_anchored || match->position == from);

        bool has_paths = match->after_byte.count + match->after_char.count > 0;
        bool is_found = match->best.bytes != NULL;
        if (match->position == text.length || (!has_paths && (is_found || is_anchored))) {
            return is_found;
        }
        if (is_found || is_anchored) {
            skip_repeats(match);
        }
    }
    return false;
}

bool rn_regex_matches_whole(rn_regex_matcher *match, const rn_regex *regex, rn_string text)
{
    return find_best(match, regex, text, 0, true) && match->best.length == text.length;
}

bool rn_regex_search(rn_regex_matcher *match, const rn_regex *regex, rn_string text, size_t from,
                     rn_string *found)
{
    bool is_found = from <= text.length && find_best(match, regex, text, from, false);
    *found = match->best;
    return is_found;
}

rn_regex_matcher *rn_regex_matcher_new(const rn_run *run, size_t most_states)
{
    rn_arena *work = run->services->work;
    size_t room = most_states + 1;
    rn_regex_matcher match = {
        .run = run,
        .marks = RN_ARENA_NEW(work, uint64_t, room),
        .pending = RN_ARENA_NEW(work, uint32_t, room),
        .arrivals.items = RN_ARENA_NEW(work, path, room),
        .after_byte.items = RN_ARENA_NEW(work, path, room),
        .after_char.items = RN_ARENA_NEW(work, path, room),
    };

    bool has_room = match.marks != NULL && match.pending != NULL && match.arrivals.items != NULL &&
                    match.after_byte.items != NULL && match.after_char.items != NULL;
    return has_room ? rn_arena_copy(work, &match, 1, sizeof match) : NULL;
}
