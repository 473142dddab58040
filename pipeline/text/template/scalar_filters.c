/* Jinja's filters for strings and numbers. */
#include "pipeline/text/template/dict.h"
#include "pipeline/text/template/format.h"
#include "pipeline/text/template/letter_case.h"
#include "pipeline/text/template/operators.h"
#include "pipeline/text/template/print.h"
#include "runtime/os/numbers.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

enum {
    DEFAULT_INDENT = 4,
    MAX_DECIMALS = 100,
};

static jinja_value or_else(jinja_value argument, jinja_value usual)
{
    return argument.kind != JINJA_ABSENT ? argument : usual;
}

static jinja_value use_default(jinja_job *job, const jinja_call *call)
{
    (void)job;
    bool is_missing = call->self.kind == JINJA_UNDEFINED ||
                      (rn_jinja_is_true(call->values[1]) && !rn_jinja_is_true(call->self));
    return is_missing ? or_else(call->values[0], jinja_word("")) : call->self;
}

/* Markup stays markup. */
static jinja_value string(jinja_job *job, const jinja_call *call)
{
    return call->self.kind == JINJA_STRING ? call->self
                                           : jinja_string(rn_jinja_str(job, call->self));
}

static jinja_value safe(jinja_job *job, const jinja_call *call)
{
    return (jinja_value){JINJA_STRING, .is_markup = true, .text = rn_jinja_str(job, call->self)};
}

static jinja_value escape(jinja_job *job, const jinja_call *call)
{
    return rn_jinja_escape(job, call->self);
}

static jinja_value change_case(jinja_job *job, const jinja_call *call)
{
    jinja_value value = string(job, call);
    value.text = rn_jinja_change_case(job, value.text, call->builtin->variant);
    return value;
}

static bool parts_words(int32_t character)
{
    return rn_jinja_is_space(character) ||
           (character > 0 && character <= INT8_MAX && strchr("-({[<", character) != NULL);
}

/* Unlike the method of that name, this starts no word at an apostrophe or after a digit. */
static jinja_value title(jinja_job *job, const jinja_call *call)
{
    jinja_text text = rn_jinja_str(job, call->self);
    jinja_text result = jinja_text_of("");

    for (size_t start = 0, end = 0; start < text.length; start = end) {
        bool is_word = !parts_words(rn_jinja_next_character(text, &end));
        size_t second = end;
        for (size_t next = end; is_word && end < text.length; end = next) {
            if (parts_words(rn_jinja_next_character(text, &next))) {
                break;
            }
        }

        jinja_text head = jinja_subtext(text, start, second);
        jinja_text tail = jinja_subtext(text, second, end);
        rn_jinja_append(job, &result, rn_jinja_change_case(job, head, JINJA_UPPER));
        rn_jinja_append(job, &result, rn_jinja_change_case(job, tail, JINJA_LOWER));
    }
    return jinja_string(result);
}

static jinja_value trim(jinja_job *job, const jinja_call *call)
{
    jinja_call method = *call;
    method.self = string(job, call);
    method.builtin = rn_jinja_find_method(job, method.self, jinja_text_of("strip"));
    return method.builtin->function(job, &method);
}

static jinja_value replace(jinja_job *job, const jinja_call *call)
{
    jinja_text old = rn_jinja_str(job, call->values[0]);
    jinja_text new = rn_jinja_str(job, call->values[1]);
    int64_t most = jinja_is_given(call->values[2]) ? rn_jinja_as_integer(job, call->values[2]) : -1;
    return jinja_string(rn_jinja_replace(job, rn_jinja_str(job, call->self), old, new, most));
}

jinja_text rn_jinja_indentation(jinja_job *job, jinja_value width)
{
    if (width.kind == JINJA_STRING) {
        return width.text;
    }
    return rn_jinja_operate(job, JINJA_MULTIPLY, jinja_word(" "), width).text;
}

static jinja_value indent(jinja_job *job, const jinja_call *call)
{
    jinja_text margin =
        rn_jinja_indentation(job, or_else(call->values[0], jinja_integer(DEFAULT_INDENT)));
    bool indents_first = rn_jinja_is_true(call->values[1]);
    bool indents_blank = rn_jinja_is_true(call->values[2]);

    jinja_text text = rn_jinja_as_text(job, call->self);
    rn_jinja_append_word(job, &text, "\n");
    jinja_list lines = rn_jinja_split_lines(job, text, false);

    jinja_value result = call->self;
    result.text = jinja_text_of("");
    for (size_t i = 0; i < lines.count; i++) {
        jinja_text line = lines.items[i].text;
        bool is_indented = i == 0 ? indents_first : indents_blank || line.length > 0;
        rn_jinja_append_word(job, &result.text, i > 0 ? "\n" : "");
        rn_jinja_append_copies(job, &result.text, margin, is_indented);
        rn_jinja_append(job, &result.text, line);
    }
    return result;
}

static jinja_value format(jinja_job *job, const jinja_call *call)
{
    if (call->keywords->count > 0) {
        JINJA_LACK(job, "a \"format\" with named arguments");
    }
    jinja_list values = {call->values, call->count, NULL};
    return rn_jinja_format_percent(job, string(job, call), jinja_sequence(JINJA_TUPLE, values));
}

/* What Python's int() or else its float() makes of a string; JINJA_ABSENT if neither takes it. */
static jinja_value read_number(jinja_job *job, jinja_text text)
{
    text = rn_jinja_strip(job, text, NULL, JINJA_BOTH_SIDES);
    const char *digits = rn_jinja_terminated(job, text);
    rn_jinja_spend(job, text.length);

    char *end = NULL;
    errno = 0;
    int64_t integer = strtoll(digits, &end, 10);
    if (text.length > 0 && end == digits + text.length && errno == 0) {
        return jinja_integer(integer);
    }

    /* C also reads hexadecimal and "nan(...)". Python also reads "1_000" and other scripts. */
    double real = rn_c_strtod(digits, &end);
    if ((*end == '_' && end > digits) || (unsigned char)*end > INT8_MAX) {
        JINJA_LACK(job, "a way to tell whether \"%.*s\" is a number", JINJA_QUOTED(text));
    }
    bool is_whole_text = text.length > 0 && end == digits + text.length;
    return is_whole_text && strpbrk(digits, "xX(") == NULL ? jinja_float(real) : (jinja_value){0};
}

static jinja_value number_of(jinja_job *job, jinja_value value)
{
    if (value.kind == JINJA_UNDEFINED) {
        rn_jinja_mismatch(job, value, "a number");
    }
    return value.kind == JINJA_STRING ? read_number(job, value.text) : value;
}

static jinja_value to_integer(jinja_job *job, const jinja_call *call)
{
    jinja_value number = number_of(job, call->self);
    if (jinja_is_whole(number)) {
        return jinja_integer(number.integer);
    }
    if (number.kind != JINJA_FLOAT || isnan(number.real)) {
        return or_else(call->values[0], jinja_integer(0));
    }
    if (fabs(number.real) >= 0x1p63) {
        JINJA_LACK(job, "integers of over 64 bits");
    }
    return jinja_integer((int64_t)number.real);
}

static jinja_value to_float(jinja_job *job, const jinja_call *call)
{
    jinja_value number = number_of(job, call->self);
    return jinja_is_number(number) ? jinja_float(jinja_real_of(number))
                                   : or_else(call->values[0], jinja_float(0));
}

static jinja_value absolute(jinja_job *job, const jinja_call *call)
{
    if (call->self.kind == JINJA_FLOAT) {
        return jinja_float(fabs(call->self.real));
    }
    jinja_value sign = jinja_integer(rn_jinja_as_integer(job, call->self) < 0 ? -1 : 1);
    return rn_jinja_operate(job, JINJA_MULTIPLY, call->self, sign);
}

/* Python rounds the exact value to so many decimals, as printf does. */
static jinja_value round_number(jinja_job *job, const jinja_call *call)
{
    int64_t decimals = rn_jinja_as_integer(job, or_else(call->values[0], jinja_integer(0)));
    if (decimals < 0 || decimals > MAX_DECIMALS) {
        JINJA_LACK(job, "rounding to fewer than 0 or more than %d decimals", MAX_DECIMALS);
    }
    if (call->self.kind != JINJA_FLOAT) {
        return jinja_integer(rn_jinja_as_integer(job, call->self));
    }

    jinja_text digits = jinja_text_of("");
    rn_jinja_append_format(job, &digits, "%.*f", (int)decimals, call->self.real);
    return jinja_float(rn_c_strtod(rn_jinja_terminated(job, digits), NULL));
}

const jinja_builtin rn_jinja_scalar_filters[] = {
    {"abs", .function = absolute},
    {"capitalize", change_case, .variant = JINJA_CAPITALIZED},
    {"d", use_default, .parameters = {"default_value", "boolean"}},
    {"default", use_default, .parameters = {"default_value", "boolean"}},
    {"e", .function = escape},
    {"escape", .function = escape},
    {"float", to_float, .parameters = {"default"}},
    {"format", format, .takes_any = true},
    {"indent", indent, .parameters = {"width", "first", "blank"}},
    {"int", to_integer, .parameters = {"default"}},
    {"lower", change_case, .variant = JINJA_LOWER},
    {"replace", replace, {"old", "new", "count"}, .required = 2},
    {"round", round_number, .parameters = {"precision"}},
    {"safe", .function = safe},
    {"string", .function = string},
    {"title", .function = title},
    {"tojson", rn_jinja_to_json,
     .parameters = {"ensure_ascii", "indent", "separators", "sort_keys"}},
    {"trim", trim, .parameters = {"chars"}},
    {"upper", change_case, .variant = JINJA_UPPER},
    {0},
};
