/* Moves the set of live states through a text, a byte at a time. */
#include "ops/shared/running.h"
#include "ops/text/regex/automaton.h"

enum {
    STEPS_PER_POLL = 1 << 16
};

typedef struct {
    uint32_t *items;
    size_t count;
} state_list;

typedef struct {
    const rn_run *run;
    const rn_regex *regex;
    rn_string text;
    size_t position;
    size_t steps; /* since the run was last asked whether it goes on */

    /* A state is live when its mark is this number, which is new for each position. */
    uint64_t *marks;
    uint64_t mark;
    state_list live;

    state_list after_byte;
    state_list after_char; /* these wait for the end of the character */
    size_t char_end;
} matcher;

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

static void enter(matcher *match, uint32_t state)
{
    if (match->marks[state] != match->mark) {
        match->marks[state] = match->mark;
        if (state < match->regex->count) {
            match->live.items[match->live.count++] = state;
        }
    }
}

static void enter_all(matcher *match, state_list *arrivals)
{
    for (size_t i = 0; i < arrivals->count; i++) {
        enter(match, arrivals->items[i]);
    }
    arrivals->count = 0;
}

/* The list of live states grows as it is gone through. */
static void step(matcher *match)
{
    rn_string text = match->text;
    size_t left = text.length - match->position;

    uint32_t character = 0;
    size_t length = left > 0 ? rn_char_decode(text.bytes + match->position, left, &character) : 0;
    match->char_end = length > 0 ? match->position + length : match->char_end;

    for (size_t i = 0; i < match->live.count; i++) {
        uint32_t index = match->live.items[i];
        const rn_regex_state *state = &match->regex->states[index];

        if (state->kind == RN_REGEX_CHAR && length > 0 && rn_char_set_has(state->set, character)) {
            match->after_char.items[match->after_char.count++] = index + 1;
        } else if (state->kind == RN_REGEX_BYTE) {
            match->after_byte.items[match->after_byte.count++] = index + 1;
        } else if (leads_on_at(state->kind, text, match->position)) {
            enter(match, index + 1);
        }

        if (state->kind == RN_REGEX_JUMP || state->kind == RN_REGEX_FORK) {
            enter(match, index + (uint32_t)state->distance);
        }
    }
}

static bool may_go_on(matcher *match)
{
    match->steps += match->live.count + 1;
    if (match->steps >= STEPS_PER_POLL && rn_run_goes_on(match->run)) {
        match->steps = 0;
    }
    return match->steps < STEPS_PER_POLL;
}

static bool matches_whole(matcher *match, rn_string text)
{
    match->text = text;
    match->after_char.count = 0;
    match->after_byte.items[0] = 0;
    match->after_byte.count = 1;

    for (match->position = 0; may_go_on(match); match->position++) {
        match->mark++;
        match->live.count = 0;
        enter_all(match, &match->after_byte);
        if (match->position == match->char_end) {
            enter_all(match, &match->after_char);
        }

        step(match);
        if (match->position == text.length) {
            return match->marks[match->regex->count] == match->mark;
        }
        if (match->after_byte.count + match->after_char.count == 0) {
            break;
        }
    }
    return false;
}

rn_status rn_regex_match(const rn_run *run, const rn_regex *regex, const rn_string *texts,
                         size_t count, bool *matches)
{
    rn_arena *work = run->services->work;
    size_t room = regex->count + 1;
    matcher match = {
        .run = run,
        .regex = regex,
        .marks = RN_ARENA_NEW(work, uint64_t, room),
        .live.items = RN_ARENA_NEW(work, uint32_t, room),
        .after_byte.items = RN_ARENA_NEW(work, uint32_t, room),
        .after_char.items = RN_ARENA_NEW(work, uint32_t, room),
    };
    if (match.marks == NULL || match.live.items == NULL || match.after_byte.items == NULL ||
        match.after_char.items == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < count && match.steps < STEPS_PER_POLL; i++) {
        matches[i] = matches_whole(&match, texts[i]);
    }
    return RN_OK;
}
