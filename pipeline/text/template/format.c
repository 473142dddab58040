/* Fills in the fields of a pattern. */
#include "pipeline/text/template/format.h"

#include "pipeline/text/template/print.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#define DIGITS "0123456789"

enum {
    DEFAULT_PRECISION = 6,
    MAX_SIZE = 1000, /* more than rn_jinja_append_format takes */
};

typedef struct {
    bool is_plain;
    bool pads_with_zeros;
    int width;
    int precision; /* or -1 */
    char letter;
} conversion;

static int read_size(const char **next)
{
    int size = 0;
    for (; **next >= '0' && **next <= '9'; ++*next) {
        size = size < MAX_SIZE ? size * 10 + (**next - '0') : size;
    }
    return size;
}

/* `*next` is just past the percent sign, and is left at the letter. */
static conversion read_conversion(const char **next)
{
    const char *start = *next;
    conversion field = {.pads_with_zeros = *start == '0', .precision = -1};

    field.width = read_size(next);
    if (**next == '.') {
        ++*next;
        field.precision = read_size(next);
    }
    field.is_plain = *next == start;
    field.letter = **next;
    return field;
}

static void convert(jinja_job *job, jinja_text *text, conversion field, jinja_value value)
{
    if (field.letter == 's' && field.is_plain) {
        rn_jinja_append(job, text, rn_jinja_str(job, value));
    } else if (field.letter == 'r' && field.is_plain) {
        rn_jinja_append_repr(job, text, value);
    } else if (field.letter == 'd' && field.precision < 0 && jinja_is_whole(value)) {
        rn_jinja_append_format(job, text, field.pads_with_zeros ? "%0*" PRId64 : "%*" PRId64,
                               field.width, value.integer);
    } else if (field.letter == 'f' && jinja_is_number(value) && isfinite(jinja_real_of(value))) {
        int precision = field.precision < 0 ? DEFAULT_PRECISION : field.precision;
        rn_jinja_append_format(job, text, field.pads_with_zeros ? "%0*.*f" : "%*.*f", field.width,
                               precision, jinja_real_of(value));
    } else {
        JINJA_LACK(job, "this %% format for %s", rn_jinja_kind_name(value));
    }
}

/* A pattern as a C string. */
static const char *open_pattern(jinja_job *job, jinja_value pattern)
{
    const char *bytes = rn_jinja_terminated(job, pattern.text);
    if (pattern.is_markup || strlen(bytes) != pattern.text.length) {
        JINJA_LACK(job, "formats that are markup or hold a NUL");
    }
    return bytes;
}

/* Copies the pattern up to the next of `stops`, and returns whether there is one. */
static bool copy_until(jinja_job *job, jinja_text *text, const char **next, const char *stops)
{
    size_t length = strcspn(*next, stops);
    rn_jinja_append(job, text, (jinja_text){*next, length, NULL});
    *next += length;
    return **next != '\0';
}

jinja_value rn_jinja_format_percent(jinja_job *job, jinja_value pattern, jinja_value values)
{
    jinja_list list = values.kind == JINJA_TUPLE ? values.list : (jinja_list){&values, 1, NULL};
    jinja_text text = jinja_text_of("");
    size_t used = 0;

    for (const char *next = open_pattern(job, pattern); copy_until(job, &text, &next, "%");
         next++) {
        next++;
        conversion field = read_conversion(&next);
        if (field.letter == '%' && field.is_plain) {
            rn_jinja_append_word(job, &text, "%");
        } else if (used < list.count) {
            convert(job, &text, field, list.items[used++]);
        } else {
            JINJA_REFUSE(job, "the format has more fields than values");
        }
    }

    /* Python takes whatever has a subscript for a mapping, of which no item need be used. */
    bool is_mapping = values.kind == JINJA_DICT || values.kind == JINJA_LIST ||
                      values.kind == JINJA_RANGE || values.kind == JINJA_UNDEFINED;
    if (used < list.count && !is_mapping) {
        JINJA_REFUSE(job, "the format has fewer fields than values");
    }
    return jinja_string(text);
}

static jinja_value find_field(jinja_job *job, const jinja_call *call, jinja_text name, size_t *used)
{
    jinja_value value = {0};
    if (strspn(name.bytes, DIGITS) < name.length) {
        value = rn_jinja_keyword(job, call, name);
    } else {
        size_t index = name.length > 0 ? strtoul(name.bytes, NULL, 10) : (*used)++;
        value = index < call->count ? call->values[index] : value;
    }

    if (value.kind == JINJA_ABSENT) {
        JINJA_REFUSE(job, "the format has no value for {%.*s}", JINJA_QUOTED(name));
    }
    return value;
}

jinja_value rn_jinja_format_braces(jinja_job *job, const jinja_call *call)
{
    jinja_text text = jinja_text_of("");
    size_t used = 0;

    for (const char *next = open_pattern(job, call->self); copy_until(job, &text, &next, "{}");) {
        if (next[0] == next[1]) {
            rn_jinja_append_character(job, &text, next[0]);
            next += 2;
            continue;
        }

        jinja_text name = {next + 1, strcspn(next + 1, "{}!:.["), NULL};
        if (next[0] != '{' || name.bytes[name.length] != '}') {
            JINJA_LACK(job, "fields of a format other than {}, {0} and {name}");
        }
        rn_jinja_append(job, &text, rn_jinja_str(job, find_field(job, call, name, &used)));
        next = name.bytes + name.length + 1;
    }
    return jinja_string(text);
}
