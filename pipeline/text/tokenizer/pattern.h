/* What a step looks for in a text: a string, a class of characters or a regular expression. */
#ifndef RN_TOKENIZER_PATTERN_H
#define RN_TOKENIZER_PATTERN_H

#include "pipeline/text/tokenizer/characters.h"
#include "pipeline/text/tokenizer/reader.h"
#include "pipeline/text/tokenizer/traced_text.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* The first of these that is set counts. */
typedef struct {
    const pcre2_code *regex;
    character_class *is_member; /* each such character is a match of its own */
    rn_string literal;
} text_pattern;

/* The expression has Oniguruma's syntax. */
text_pattern rn_compile_text_pattern(file_reader *reader, rn_string expression);

/* Reads a part's member "pattern". */
text_pattern rn_read_text_pattern(file_reader *reader, const cJSON *part);

/* What one thread needs to run regular expressions. It starts as all zeros. */
typedef struct {
    pcre2_match_data *match;
    pcre2_match_context *context;
    pcre2_jit_stack *stack;

    int64_t moves_left; /* see count_moves */
    size_t attempt_start;
    size_t position;
} regex_runner;

void rn_regex_runner_free(regex_runner *runner);

/* Goes through the matches in a text, which do not overlap. */
typedef struct {
    const text_pattern *pattern;
    regex_runner *runner;
    rn_string text;

    bool has_matched;
    size_t start; /* of the latest match */
    size_t end;
    rn_status status;
} text_search;

text_search rn_search_start(const text_pattern *pattern, regex_runner *runner, text_view text);

/* False at the end, and after a failure, which `status` then tells. */
bool rn_search_next(text_search *search);

#endif
