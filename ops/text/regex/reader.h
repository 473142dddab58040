/* Reading a pattern, and those parts of it that stand for one character: escapes and classes. */
#ifndef RN_OPS_TEXT_REGEX_READER_H
#define RN_OPS_TEXT_REGEX_READER_H

#include "ops/text/regex/unicode.h"

typedef struct {
    bool ignores_case;
    bool is_multiline;
    bool dot_takes_newline;
} rn_regex_flags;

typedef struct {
    const char *start;
    const char *next;
    const char *end;
    rn_regex_flags flags;

    rn_arena *scratch; /* for all that the reader makes */
    rn_unicode unicode;
    size_t range_count;         /* of all sets so far */
    const char *last_posix_end; /* the pattern's last ":]", or its start */
} rn_regex_reader;

/* Fails when the pattern is not UTF-8. */
RN_MUST_CHECK rn_status rn_regex_reader_start(rn_regex_reader *reader, rn_arena *scratch,
                                              rn_string pattern);

/* Whether `word` comes next. The second moves past it. */
bool rn_regex_sees(const rn_regex_reader *reader, const char *word);
bool rn_regex_takes(rn_regex_reader *reader, const char *word);

/* There must be one left. */
uint32_t rn_regex_take_char(rn_regex_reader *reader);

/* These add to an empty set, and leave it tidy. The first reads a character as it stands. */
RN_MUST_CHECK rn_status rn_regex_read_literal(rn_regex_reader *reader, rn_char_set *set);

/* A character, an escape, a dot, or a class in brackets. */
RN_MUST_CHECK rn_status rn_regex_read_set(rn_regex_reader *reader, rn_char_set *set);

/* `return RN_REGEX_FAULT(reader, "...")` blames the place that the reader has reached. */
#define RN_REGEX_FAULT(reader, fault)                                   \
    RN_FAIL(RN_INVALID_MODEL, "the pattern is bad after %td bytes: %s", \
            (reader)->next - (reader)->start, fault)

#endif
