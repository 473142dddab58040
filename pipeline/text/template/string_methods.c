/* The methods of Python's strings. */
#include "pipeline/text/template/access.h"
#include "pipeline/text/template/format.h"
#include "pipeline/text/template/letter_case.h"

/* A string of the same kind as the one that the method belongs to. */
static jinja_value like_self(const jinja_call *call, jinja_text text)
{
    return (jinja_value){JINJA_STRING, .is_markup = call->self.is_markup, .text = text};
}

/* Markup would escape the arguments of these methods. */
static jinja_text plain_self(jinja_job *job, const jinja_call *call)
{
    if (call->self.is_markup) {
        JINJA_LACK(job, "\"%s\" for markup", call->builtin->name);
    }
    return call->self.text;
}

static int64_t limit_of(jinja_job *job, jinja_value most)
{
    return most.kind != JINJA_ABSENT ? rn_jinja_as_integer(job, most) : -1;
}

static jinja_text rest_of(jinja_text text, size_t start)
{
    return jinja_subtext(text, start, text.length);
}

static jinja_value change_case(jinja_job *job, const jinja_call *call)
{
    return like_self(call, rn_jinja_change_case(job, call->self.text, call->builtin->variant));
}

static jinja_value strip(jinja_job *job, const jinja_call *call)
{
    bool is_given = jinja_is_given(call->values[0]);
    jinja_text characters = is_given ? rn_jinja_as_text(job, call->values[0]) : jinja_text_of("");
    return like_self(call, rn_jinja_strip(job, call->self.text, is_given ? &characters : NULL,
                                          call->builtin->variant));
}

static bool has_affix(jinja_job *job, jinja_text text, jinja_value affix, jinja_sides side)
{
    jinja_text part = rn_jinja_as_text(job, affix);
    rn_jinja_spend_on_bytes(job, part.length);
    return part.length <= text.length &&
           memcmp(text.bytes + (side == JINJA_LEFT ? 0 : text.length - part.length), part.bytes,
                  part.length) == 0;
}

static jinja_value test_affix(jinja_job *job, const jinja_call *call)
{
    bool is_tuple = call->values[0].kind == JINJA_TUPLE;
    jinja_list affixes = is_tuple ? call->values[0].list : (jinja_list){call->values, 1, NULL};

    for (size_t i = 0; i < affixes.count; i++) {
        if (has_affix(job, call->self.text, affixes.items[i], call->builtin->variant)) {
            return jinja_bool(true);
        }
    }
    return jinja_bool(false);
}

static jinja_value remove_affix(jinja_job *job, const jinja_call *call)
{
    jinja_text text = call->self.text;
    if (!has_affix(job, text, call->values[0], call->builtin->variant)) {
        return call->self;
    }

    size_t length = call->values[0].text.length;
    return like_self(call, call->builtin->variant == JINJA_LEFT
                               ? rest_of(text, length)
                               : jinja_subtext(text, 0, text.length - length));
}

/* The index of a character, or -1. */
static jinja_value find(jinja_job *job, const jinja_call *call)
{
    jinja_text part = rn_jinja_as_text(job, call->values[0]);
    jinja_text whole = call->self.text;
    jinja_text within =
        rn_jinja_slice(job, call->self, call->values[1], call->values[2], jinja_none()).text;
    if (part.length == 0 && within.length == 0 && jinja_is_given(call->values[1])) {
        JINJA_LACK(job, "a search for nothing in an empty slice");
    }

    size_t offset = rn_jinja_find(job, within, part, call->builtin->variant);
    if (offset == JINJA_NOT_FOUND) {
        return jinja_integer(-1);
    }
    jinja_text before = jinja_subtext(whole, 0, (size_t)(within.bytes - whole.bytes) + offset);
    return jinja_integer((int64_t)rn_jinja_count_characters(job, before));
}

static jinja_value index_of(jinja_job *job, const jinja_call *call)
{
    jinja_value index = find(job, call);
    if (index.integer < 0) {
        JINJA_REFUSE(job, "\"%.*s\" is not in the string", JINJA_QUOTED(call->values[0].text));
    }
    return index;
}

static jinja_value count(jinja_job *job, const jinja_call *call)
{
    jinja_text part = rn_jinja_as_text(job, call->values[0]);
    if (part.length == 0) {
        return jinja_integer((int64_t)rn_jinja_length(job, call->self) + 1);
    }

    jinja_text rest = call->self.text;
    for (int64_t found = 0;; found++) {
        size_t offset = rn_jinja_find(job, rest, part, JINJA_LEFT);
        if (offset == JINJA_NOT_FOUND) {
            return jinja_integer(found);
        }
        rest = rest_of(rest, offset + part.length);
    }
}

jinja_text rn_jinja_replace(jinja_job *job, jinja_text text, jinja_text old, jinja_text new,
                            int64_t most)
{
    jinja_text result = jinja_text_of("");
    for (int64_t done = 0; done != most; done++) {
        size_t offset = rn_jinja_find(job, text, old, JINJA_LEFT);

        /* An empty string is found before each character, and at the end. */
        if (offset == JINJA_NOT_FOUND || (text.length == 0 && done > 0)) {
            break;
        }
        if (old.length == 0 && done > 0) {
            rn_jinja_next_character(text, &offset);
        }

        rn_jinja_append(job, &result, jinja_subtext(text, 0, offset));
        rn_jinja_append(job, &result, new);
        text = rest_of(text, offset + old.length);
    }

    if (result.length == 0) {
        return text;
    }
    rn_jinja_append(job, &result, text);
    return result;
}

static jinja_value replace(jinja_job *job, const jinja_call *call)
{
    jinja_text old = rn_jinja_as_text(job, call->values[0]);
    jinja_text new = rn_jinja_as_text(job, call->values[1]);
    int64_t most = limit_of(job, call->values[2]);
    return jinja_string(rn_jinja_replace(job, plain_self(job, call), old, new, most));
}

/* The first space from one side, which is empty if there is none. */
static jinja_text find_space(jinja_job *job, jinja_text text, jinja_sides from)
{
    size_t offset = from == JINJA_LEFT ? 0 : text.length;
    while (from == JINJA_LEFT ? offset < text.length : offset > 0) {
        rn_jinja_spend(job, 1);
        size_t before = offset;
        if (from == JINJA_LEFT && rn_jinja_is_space(rn_jinja_next_character(text, &offset))) {
            return jinja_subtext(text, before, offset);
        }
        if (from == JINJA_RIGHT && rn_jinja_is_space(rn_jinja_previous_character(text, &offset))) {
            return jinja_subtext(text, offset, before);
        }
    }
    return jinja_subtext(text, 0, 0);
}

static jinja_text find_separator(jinja_job *job, jinja_text text, jinja_value separator,
                                 jinja_sides from)
{
    jinja_text part = rn_jinja_as_text(job, separator);
    if (part.length == 0) {
        JINJA_REFUSE(job, "a separator cannot be empty");
    }

    size_t offset = rn_jinja_find(job, text, part, from);
    return offset == JINJA_NOT_FOUND ? jinja_subtext(text, 0, 0)
                                     : jinja_subtext(text, offset, offset + part.length);
}

/* Returns what lies on one side of `gap`, and leaves the other side in `*text`. */
static jinja_text cut(jinja_text *text, jinja_text gap, jinja_sides side)
{
    size_t start = (size_t)(gap.bytes - text->bytes);
    jinja_text left = jinja_subtext(*text, 0, start);
    jinja_text right = rest_of(*text, start + gap.length);

    *text = side == JINJA_LEFT ? right : left;
    return side == JINJA_LEFT ? left : right;
}

static jinja_value in_reading_order(jinja_job *job, jinja_value parts, jinja_sides from)
{
    return rn_jinja_slice(job, parts, jinja_none(), jinja_none(),
                          jinja_integer(from == JINJA_LEFT ? 1 : -1));
}

static jinja_value split(jinja_job *job, const jinja_call *call)
{
    jinja_sides from = call->builtin->variant;
    bool is_at_spaces = !jinja_is_given(call->values[0]);
    int64_t most = limit_of(job, call->values[1]);
    jinja_text rest = call->self.text;
    jinja_list parts = {0};

    for (;;) {
        rest = is_at_spaces ? rn_jinja_strip(job, rest, NULL, from) : rest;
        jinja_text gap = is_at_spaces ? find_space(job, rest, from)
                                      : find_separator(job, rest, call->values[0], from);
        if (gap.length == 0 || (int64_t)parts.count == most) {
            break;
        }
        rn_jinja_push(job, &parts, like_self(call, cut(&rest, gap, from)));
    }

    if (!is_at_spaces || rest.length > 0) {
        rn_jinja_push(job, &parts, like_self(call, rest));
    }
    return in_reading_order(job, jinja_sequence(JINJA_LIST, parts), from);
}

static jinja_value partition(jinja_job *job, const jinja_call *call)
{
    jinja_sides from = call->builtin->variant;
    jinja_text rest = call->self.text;
    jinja_text gap = find_separator(job, rest, call->values[0], from);

    jinja_list parts = {0};
    rn_jinja_push(job, &parts, like_self(call, gap.length > 0 ? cut(&rest, gap, from) : rest));
    rn_jinja_push(job, &parts, like_self(call, gap));
    rn_jinja_push(job, &parts, like_self(call, gap.length > 0 ? rest : gap));
    return in_reading_order(job, jinja_sequence(JINJA_TUPLE, parts), from);
}

static bool ends_line(int32_t character)
{
    static const int32_t ends[] = {'\n', '\v', '\f', '\r', 0x1c, 0x1d, 0x1e, 0x85, 0x2028, 0x2029};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++) {
        if (character == ends[i]) {
            return true;
        }
    }
    return false;
}

jinja_list rn_jinja_split_lines(jinja_job *job, jinja_text text, bool keeps_ends)
{
    rn_jinja_spend(job, text.length);

    jinja_list lines = {0};
    size_t start = 0;
    for (size_t offset = 0; offset < text.length;) {
        size_t end = offset;
        int32_t character = rn_jinja_next_character(text, &offset);
        if (ends_line(character)) {
            offset += character == '\r' && offset < text.length && text.bytes[offset] == '\n';
            jinja_text line = jinja_subtext(text, start, keeps_ends ? offset : end);
            rn_jinja_push(job, &lines, jinja_string(line));
            start = offset;
        }
    }

    if (start < text.length) {
        rn_jinja_push(job, &lines, jinja_string(rest_of(text, start)));
    }
    return lines;
}

static jinja_value split_lines(jinja_job *job, const jinja_call *call)
{
    bool keeps_ends = rn_jinja_is_true(call->values[0]);
    return jinja_sequence(JINJA_LIST, rn_jinja_split_lines(job, plain_self(job, call), keeps_ends));
}

static jinja_value join(jinja_job *job, const jinja_call *call)
{
    jinja_text separator = plain_self(job, call);
    jinja_list items = rn_jinja_items(job, call->values[0]);

    jinja_text text = jinja_text_of("");
    for (size_t i = 0; i < items.count; i++) {
        rn_jinja_append_copies(job, &text, separator, i > 0);
        rn_jinja_append(job, &text, rn_jinja_as_text(job, items.items[i]));
    }
    return jinja_string(text);
}

static jinja_value is_space(jinja_job *job, const jinja_call *call)
{
    jinja_text text = call->self.text;
    return jinja_bool(text.length > 0 && rn_jinja_strip(job, text, NULL, JINJA_LEFT).length == 0);
}

static jinja_value is_digit(jinja_job *job, const jinja_call *call)
{
    jinja_text digits = jinja_text_of("0123456789");
    jinja_text rest = rn_jinja_strip(job, call->self.text, &digits, JINJA_LEFT);
    if (rest.length > 0 && (unsigned char)rest.bytes[0] > INT8_MAX) {
        JINJA_LACK(job, "\"isdigit\" beyond ASCII");
    }
    return jinja_bool(call->self.text.length > 0 && rest.length == 0);
}

const jinja_builtin rn_jinja_string_methods[] = {
    {"capitalize", change_case, .variant = JINJA_CAPITALIZED},
    {"count", count, {"sub"}, .required = 1},
    {"endswith", test_affix, {"suffix"}, .required = 1, .variant = JINJA_RIGHT},
    {"find", find, {"sub", "start", "end"}, .required = 1, .variant = JINJA_LEFT},
    {"format", rn_jinja_format_braces, .takes_any = true},
    {"index", index_of, {"sub", "start", "end"}, .required = 1, .variant = JINJA_LEFT},
    {"isdigit", .function = is_digit},
    {"isspace", .function = is_space},
    {"join", join, {"iterable"}, .required = 1},
    {"lower", change_case, .variant = JINJA_LOWER},
    {"lstrip", strip, {"chars"}, .variant = JINJA_LEFT},
    {"partition", partition, {"sep"}, .required = 1, .variant = JINJA_LEFT},
    {"removeprefix", remove_affix, {"prefix"}, .required = 1, .variant = JINJA_LEFT},
    {"removesuffix", remove_affix, {"suffix"}, .required = 1, .variant = JINJA_RIGHT},
    {"replace", replace, {"old", "new", "count"}, .required = 2},
    {"rfind", find, {"sub", "start", "end"}, .required = 1, .variant = JINJA_RIGHT},
    {"rindex", index_of, {"sub", "start", "end"}, .required = 1, .variant = JINJA_RIGHT},
    {"rpartition", partition, {"sep"}, .required = 1, .variant = JINJA_RIGHT},
    {"rsplit", split, {"sep", "maxsplit"}, .variant = JINJA_RIGHT},
    {"rstrip", strip, {"chars"}, .variant = JINJA_RIGHT},
    {"split", split, {"sep", "maxsplit"}, .variant = JINJA_LEFT},
    {"splitlines", split_lines, .parameters = {"keepends"}},
    {"startswith", test_affix, {"prefix"}, .required = 1, .variant = JINJA_LEFT},
    {"strip", strip, {"chars"}, .variant = JINJA_BOTH_SIDES},
    {"title", change_case, .variant = JINJA_TITLE},
    {"upper", change_case, .variant = JINJA_UPPER},

    /* Python has these too, so a template must not find them undefined. */
    {.name = "casefold"},
    {.name = "center"},
    {.name = "encode"},
    {.name = "expandtabs"},
    {.name = "format_map"},
    {.name = "isalnum"},
    {.name = "isalpha"},
    {.name = "isascii"},
    {.name = "isdecimal"},
    {.name = "isidentifier"},
    {.name = "islower"},
    {.name = "isnumeric"},
    {.name = "isprintable"},
    {.name = "istitle"},
    {.name = "isupper"},
    {.name = "ljust"},
    {.name = "maketrans"},
    {.name = "rjust"},
    {.name = "swapcase"},
    {.name = "translate"},
    {.name = "zfill"},
    {0},
};
