/* Reads the structure of a pattern: its groups, flags, repetitions and assertions. */
#include "ops/text/regex/assembly.h"
#include "ops/text/regex/reader.h"

#include <string.h>

enum {
    MAX_REPEATS = 1000, /* RE2's limit, which is also on the product of nested counts */
    MAX_COUNT_DIGITS = 9,
    MAX_PATTERN_BYTES = 1 << 20,
};

typedef struct open_group {
    struct open_group *outer;
    rn_regex_choice choice;
    rn_regex_flags outer_flags;
    int repeats; /* the most of any piece within */
} open_group;

/* What a repetition applies to. */
typedef struct {
    size_t start;
    int repeats; /* the largest product of nested counts in it; 0 when there is no piece */
} pattern_piece;

typedef struct {
    rn_arena *arena;
    rn_regex_reader reader;
    rn_regex_assembly assembly;
    open_group *group;
    pattern_piece piece;
    bool follows_repetition;
} regex_compiler;

static void set_piece(regex_compiler *compiler, pattern_piece piece)
{
    compiler->piece = piece;
    compiler->group->repeats = RN_MAX(compiler->group->repeats, piece.repeats);
}

static rn_status add_state(regex_compiler *compiler, rn_regex_kind kind, const rn_char_set *set)
{
    set_piece(compiler, (pattern_piece){compiler->assembly.count, 1});
    return rn_regex_append(&compiler->assembly, (rn_regex_state){.kind = kind, .set = set});
}

static rn_status add_set(regex_compiler *compiler, const rn_char_set *set)
{
    rn_char_set *kept = RN_ARENA_NEW(compiler->arena, rn_char_set, 1);
    rn_char_range *ranges = rn_arena_copy(compiler->arena, set->ranges, set->count, sizeof *ranges);
    if (kept == NULL || ranges == NULL) {
        return RN_FAIL_MEMORY();
    }

    *kept = *set;
    kept->ranges = ranges;
    kept->capacity = set->count;
    return add_state(compiler, RN_REGEX_CHAR, kept);
}

static rn_status begin_group(regex_compiler *compiler)
{
    open_group *group = RN_ARENA_NEW(compiler->reader.scratch, open_group, 1);
    if (group == NULL) {
        return RN_FAIL_MEMORY();
    }

    *group = (open_group){compiler->group, .outer_flags = compiler->reader.flags, .repeats = 1};
    compiler->group = group;
    compiler->piece = (pattern_piece){0};
    return rn_regex_begin_choice(&compiler->assembly, &group->choice);
}

static rn_status end_group(regex_compiler *compiler)
{
    const open_group *group = compiler->group;
    if (group->outer == NULL) {
        return RN_REGEX_FAULT(&compiler->reader, "a ) lacks its (");
    }

    rn_regex_end_choice(&compiler->assembly, &group->choice);
    compiler->reader.flags = group->outer_flags;
    compiler->group = group->outer;
    set_piece(compiler, (pattern_piece){group->choice.start, group->repeats});
    return RN_OK;
}

static rn_status check_name_char(rn_regex_reader *reader, uint32_t character)
{
    static const char *const categories[] = {"L", "Nl", "Mn", "Mc", "Nd", "Pc"};

    for (size_t i = 0; i < sizeof categories / sizeof *categories; i++) {
        const rn_char_set *set = NULL;
        rn_string name = {categories[i], strlen(categories[i])};
        RN_TRY(rn_unicode_class(&reader->unicode, name, &set));
        if (character <= RN_LAST_CHAR && rn_char_set_has(set, character)) {
            return RN_OK;
        }
    }
    return RN_REGEX_FAULT(reader, "a group's name is letters, digits and _, and ends with >");
}

/* After "(?P<" or "(?<". */
static rn_status read_name(rn_regex_reader *reader)
{
    do {
        RN_TRY(check_name_char(reader, rn_regex_take_char(reader)));
    } while (!rn_regex_takes(reader, ">"));
    return RN_OK;
}

/* Returns whether there were any. U makes repetitions lazy, which neither a whole nor a longest
 * match can tell. */
static bool take_flags(rn_regex_reader *reader, bool value, rn_regex_flags *flags)
{
    for (const char *start = reader->next;;) {
        if (rn_regex_takes(reader, "i")) {
            flags->ignores_case = value;
        } else if (rn_regex_takes(reader, "m")) {
            flags->is_multiline = value;
        } else if (rn_regex_takes(reader, "s")) {
            flags->dot_takes_newline = value;
        } else if (!rn_regex_takes(reader, "U")) {
            return reader->next > start;
        }
    }
}

/* After "(?". */
static rn_status read_special_group(regex_compiler *compiler)
{
    rn_regex_reader *reader = &compiler->reader;
    if (rn_regex_takes(reader, "=") || rn_regex_takes(reader, "!") ||
        rn_regex_takes(reader, "<=") || rn_regex_takes(reader, "<!")) {
        return RN_REGEX_FAULT(reader, "RE2 has no lookahead or lookbehind");
    }
    if (rn_regex_takes(reader, "P<") || rn_regex_takes(reader, "<")) {
        RN_TRY(read_name(reader));
        return begin_group(compiler);
    }

    rn_regex_flags flags = reader->flags;
    take_flags(reader, true, &flags);
    bool has_flags = !rn_regex_takes(reader, "-") || take_flags(reader, false, &flags);

    if (has_flags && rn_regex_takes(reader, ":")) {
        RN_TRY(begin_group(compiler));
    } else if (!has_flags || !rn_regex_takes(reader, ")")) {
        return RN_REGEX_FAULT(reader, "RE2 has no such group, and only the flags i, m, s and U");
    }
    reader->flags = flags;
    return RN_OK;
}

/* A number with a leading zero is none. */
static bool take_count(rn_regex_reader *reader, int *count)
{
    const char *start = reader->next;
    for (*count = 0; reader->next < reader->end && *reader->next >= '0' && *reader->next <= '9';) {
        if (reader->next - start == MAX_COUNT_DIGITS) {
            return false;
        }
        *count = *count * 10 + (*reader->next++ - '0');
    }
    return reader->next == start + 1 || (reader->next > start && *start != '0');
}

/* Braces that hold anything but counts stand for themselves. */
static bool take_repetition(rn_regex_reader *reader, int *least, int *most)
{
    *least = rn_regex_sees(reader, "+") ? 1 : 0;
    *most = rn_regex_sees(reader, "?") ? 1 : RN_REGEX_UNBOUNDED;
    if (rn_regex_takes(reader, "*") || rn_regex_takes(reader, "+") || rn_regex_takes(reader, "?")) {
        return true;
    }

    const char *start = reader->next;
    if (rn_regex_takes(reader, "{") && take_count(reader, least)) {
        if (rn_regex_takes(reader, "}")) {
            *most = *least;
            return true;
        }
        if (rn_regex_takes(reader, ",}") ||
            (rn_regex_takes(reader, ",") && take_count(reader, most) &&
             rn_regex_takes(reader, "}"))) {
            return true;
        }
    }
    reader->next = start;
    return false;
}

static rn_status repeat(regex_compiler *compiler, int least, int most)
{
    rn_regex_reader *reader = &compiler->reader;
    pattern_piece piece = compiler->piece;
    rn_regex_takes(reader, "?");

    if (compiler->follows_repetition) {
        return RN_REGEX_FAULT(reader, "a repetition follows another; put the first in a group");
    }
    if (piece.repeats == 0) {
        return RN_REGEX_FAULT(reader, "there is nothing to repeat");
    }

    int count = most == RN_REGEX_UNBOUNDED ? least : most;
    if (least > count || count > MAX_REPEATS / piece.repeats) {
        return RN_REGEX_FAULT(reader, "counts must be in order, and nested ones multiply to 1000 "
                                      "at most");
    }

    set_piece(compiler, (pattern_piece){piece.start, piece.repeats * RN_MAX(count, 1)});
    return rn_regex_repeat(&compiler->assembly, piece.start, least, most);
}

/* After "\Q". */
static rn_status read_quotation(regex_compiler *compiler)
{
    rn_regex_reader *reader = &compiler->reader;
    while (reader->next < reader->end && !rn_regex_takes(reader, "\\E")) {
        rn_char_set set = {0};
        RN_TRY(rn_regex_read_literal(reader, &set));
        RN_TRY(add_set(compiler, &set));
    }
    return RN_OK;
}

static rn_status read_atom(regex_compiler *compiler)
{
    rn_regex_reader *reader = &compiler->reader;
    bool is_multiline = reader->flags.is_multiline;
    const struct {
        const char *word;
        rn_regex_kind kind;
    } marks[] = {
        {"^", is_multiline ? RN_REGEX_LINE_START : RN_REGEX_TEXT_START},
        {"$", is_multiline ? RN_REGEX_LINE_END : RN_REGEX_TEXT_END},
        {"\\A", RN_REGEX_TEXT_START},
        {"\\z", RN_REGEX_TEXT_END},
        {"\\b", RN_REGEX_WORD_EDGE},
        {"\\B", RN_REGEX_NOT_WORD_EDGE},
        {"\\C", RN_REGEX_BYTE},
    };

    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++) {
        if (rn_regex_takes(reader, marks[i].word)) {
            return add_state(compiler, marks[i].kind, NULL);
        }
    }

    rn_char_set set = {0};
    RN_TRY(rn_regex_read_set(reader, &set));
    return add_set(compiler, &set);
}

/* Reads anything but a repetition. */
static rn_status read_token(regex_compiler *compiler)
{
    rn_regex_reader *reader = &compiler->reader;

    if (rn_regex_takes(reader, "(?")) {
        return read_special_group(compiler);
    }
    if (rn_regex_takes(reader, "(")) {
        return begin_group(compiler);
    }
    if (rn_regex_takes(reader, ")")) {
        return end_group(compiler);
    }
    if (rn_regex_takes(reader, "|")) {
        compiler->piece = (pattern_piece){0};
        return rn_regex_add_branch(&compiler->assembly, &compiler->group->choice);
    }
    return rn_regex_takes(reader, "\\Q") ? read_quotation(compiler) : read_atom(compiler);
}

static rn_status compile(regex_compiler *compiler, rn_string pattern, rn_regex *regex)
{
    rn_regex_reader *reader = &compiler->reader;
    rn_regex_assembly *assembly = &compiler->assembly;
    RN_TRY(rn_regex_reader_start(reader, assembly->scratch, pattern));
    RN_TRY(begin_group(compiler));

    while (reader->next < reader->end) {
        int least = 0;
        int most = 0;
        bool is_repetition = take_repetition(reader, &least, &most);
        RN_TRY(is_repetition ? repeat(compiler, least, most) : read_token(compiler));
        compiler->follows_repetition = is_repetition;
    }
    if (compiler->group->outer != NULL) {
        return RN_REGEX_FAULT(reader, "a ( lacks its )");
    }
    rn_regex_end_choice(assembly, &compiler->group->choice);

    regex->count = assembly->count;
    regex->states =
        rn_arena_copy(compiler->arena, assembly->states, assembly->count, sizeof *regex->states);
    return regex->states != NULL ? RN_OK : RN_FAIL_MEMORY();
}

rn_status rn_regex_compile(rn_arena *arena, rn_string pattern, rn_regex *regex)
{
    if (pattern.length > MAX_PATTERN_BYTES) {
        return RN_FAIL(RN_LIMIT, "the pattern is too large: it has over %d bytes",
                       MAX_PATTERN_BYTES);
    }

    rn_arena scratch = {.allocator = arena->allocator};
    regex_compiler compiler = {.arena = arena, .assembly.scratch = &scratch};
    rn_status status = compile(&compiler, pattern, regex);
    rn_arena_release(&scratch);
    return status;
}

static void list_char_set(rn_members *members, const void *object)
{
    const rn_char_set *set = object;
    RN_LIST_PLAIN(members, set, ranges, set->count);
    RN_LIST_NUMBER(members, set, count);
    RN_LIST_NOT(set, capacity);
    RN_LIST_NUMBERS(members, set, ascii, RN_COUNT_OF(set->ascii));
}

static const rn_type char_set_type = RN_STRUCT_TYPE(rn_char_set, list_char_set);

static void list_regex_state(rn_members *members, const void *object)
{
    const rn_regex_state *state = object;
    RN_LIST_NUMBER(members, state, kind);
    RN_LIST_NUMBER(members, state, distance);
    RN_LIST_POINTER(members, state, set, &char_set_type, 1);
}

static const rn_type regex_state_type = RN_STRUCT_TYPE(rn_regex_state, list_regex_state);

static void list_regex(rn_members *members, const void *object)
{
    const rn_regex *regex = object;
    RN_LIST_POINTER(members, regex, states, &regex_state_type, regex->count);
    RN_LIST_NUMBER(members, regex, count);
}

const rn_type rn_regex_type = RN_STRUCT_TYPE(rn_regex, list_regex);
