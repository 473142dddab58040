/* Finds patterns in text, and bounds the work that a regular expression may do. */
#include "pipeline/text/tokenizer/pattern.h"

#include "loaders/base/try.h"
#include "pipeline/text/tokenizer/regex/oniguruma.h"

enum {
    MOVES_PER_BYTE = 256,
    SPARE_MOVES = 1 << 24,
    FIRST_STACK_BYTES = 1 << 16,
    MAX_STACK_KIB = 1 << 18,
    MESSAGE_BYTES = 128,
};

static void release_regex(void *regex)
{
    pcre2_code_free(regex);
}

static pcre2_code *compile(file_reader *reader, rn_string expression, text_view translated)
{
    int error = 0;
    PCRE2_SIZE place = 0;
    pcre2_code *regex = pcre2_compile((PCRE2_SPTR)translated.bytes, translated.length,
                                      PCRE2_UTF | PCRE2_MULTILINE, &error, &place, NULL);
    if (!regex) {
        PCRE2_UCHAR message[MESSAGE_BYTES];
        pcre2_get_error_message(error, message, sizeof message);
        rn_reader_fail(reader, error == PCRE2_ERROR_HEAP_FAILED ? RN_OUT_OF_MEMORY : RN_UNSUPPORTED,
                       "%s, in the regular expression \"%s\"", (char *)message, expression.bytes);
        return NULL;
    }

    /* Where this fails, PCRE2 interprets the pattern. */
    pcre2_jit_compile(regex, PCRE2_JIT_COMPLETE);
    return rn_reader_own(reader, regex, release_regex);
}

text_pattern rn_compile_text_pattern(file_reader *reader, rn_string expression)
{
    text_pattern pattern = {0};
    traced_text translated = {.allowance = UINT64_MAX};
    if (reader->status == RN_OK &&
        rn_reader_check(reader, rn_translate_oniguruma(expression, &translated))) {
        pattern.regex = compile(reader, expression, rn_traced_view(&translated));
    }
    rn_traced_free(&translated);
    return pattern;
}

text_pattern rn_read_text_pattern(file_reader *reader, const cJSON *part)
{
    const cJSON *pattern = rn_json_member(part, "pattern");
    if (rn_json_member(pattern, "Regex")) {
        return rn_compile_text_pattern(reader, rn_field_string(reader, pattern, "Regex", NULL));
    }
    return (text_pattern){.literal = rn_field_string(reader, pattern, "String", NULL)};
}

/*
 * PCRE2's own limit starts afresh at each place where a match is tried, so it lets through patterns
 * that take quadratic time. Instead, the translation calls this after every repeat and group, and
 * it charges for the distance that the matcher has gone since.
 */
static int count_moves(pcre2_callout_block *callout, void *data)
{
    regex_runner *runner = data;
    if (callout->start_match != runner->attempt_start) {
        runner->attempt_start = callout->start_match;
        runner->position = callout->start_match;
    }

    size_t position = callout->current_position;
    runner->moves_left -=
        1 + (position > runner->position ? (int64_t)(position - runner->position) : 0);
    runner->position = position;
    return runner->moves_left < -SPARE_MOVES ? PCRE2_ERROR_CALLOUT : 0;
}

static bool prepare_runner(regex_runner *runner)
{
    if (!runner->match) {
        runner->match = pcre2_match_data_create(1, NULL);
    }
    if (!runner->context && (runner->context = pcre2_match_context_create(NULL))) {
        pcre2_set_callout(runner->context, count_moves, runner);
        pcre2_set_match_limit(runner->context, UINT32_MAX);
        pcre2_set_heap_limit(runner->context, MAX_STACK_KIB);
    }
    return runner->match && runner->context;
}

void rn_regex_runner_free(regex_runner *runner)
{
    pcre2_match_data_free(runner->match);
    pcre2_match_context_free(runner->context);
    pcre2_jit_stack_free(runner->stack);
}

static int run_regex(const text_search *search, size_t from)
{
    regex_runner *runner = search->runner;
    if (!prepare_runner(runner)) {
        return PCRE2_ERROR_NOMEMORY;
    }

    runner->attempt_start = SIZE_MAX;
    int result =
        pcre2_match(search->pattern->regex, (PCRE2_SPTR)search->text.bytes, search->text.length,
                    from, PCRE2_NO_UTF_CHECK, runner->match, runner->context);
    if (result != PCRE2_ERROR_JIT_STACKLIMIT || runner->stack) {
        return result;
    }

    /* Few matches need more than the thread's stack, so this one is made late. */
    runner->stack = pcre2_jit_stack_create(FIRST_STACK_BYTES, (size_t)MAX_STACK_KIB << 10, NULL);
    pcre2_jit_stack_assign(runner->context, NULL, runner->stack);
    return runner->stack ? run_regex(search, from) : PCRE2_ERROR_NOMEMORY;
}

static bool find_regex(text_search *search, size_t from)
{
    int result = run_regex(search, from);
    if (result >= 0) {
        const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(search->runner->match);
        search->start = ends[0];
        search->end = ends[1];
    } else if (result == PCRE2_ERROR_NOMEMORY) {
        search->status = STATUS_FAIL_MEMORY();
    } else if (result != PCRE2_ERROR_NOMATCH) {
        search->status = STATUS_FAIL(
            RN_LIMIT, "the tokenizer's regular expression backtracks past the limit on this text");
    }
    return result >= 0;
}

static bool find_member(text_search *search, size_t from)
{
    for (size_t end = from; end < search->text.length;) {
        size_t start = end;
        if (search->pattern->is_member(next_character(search->text.bytes, &end))) {
            search->start = start;
            search->end = end;
            return true;
        }
    }
    return false;
}

static bool find_literal(text_search *search, size_t from)
{
    rn_string text = search->text;
    rn_string literal = search->pattern->literal;
    const char *found =
        memmem(text.bytes + from, text.length - from, literal.bytes, literal.length);
    if (found) {
        search->start = (size_t)(found - text.bytes);
        search->end = search->start + literal.length;
    }
    return found != NULL;
}

static bool find(text_search *search, size_t from)
{
    if (search->pattern->regex) {
        return find_regex(search, from);
    }
    return search->pattern->is_member ? find_member(search, from) : find_literal(search, from);
}

text_search rn_search_start(const text_pattern *pattern, regex_runner *runner, text_view text)
{
    if (pattern->regex) {
        runner->moves_left += (int64_t)text.length * MOVES_PER_BYTE;
    }
    return (text_search){.pattern = pattern, .runner = runner, .text = string_of_view(text)};
}

bool rn_search_next(text_search *search)
{
    size_t from = search->end;
    if (search->text.length == 0 || !find(search, from)) {
        return false;
    }

    /* An empty match does not count where the match before it ended. */
    if (search->has_matched && search->end == from) {
        return from < search->text.length &&
               find(search, from + character_size(search->text.bytes[from]));
    }
    search->has_matched = true;
    return true;
}
