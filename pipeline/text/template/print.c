/* Python's str() and repr(), and MarkupSafe's escape(). */
#include "pipeline/text/template/print.h"

#include "pipeline/text/template/dict.h"
#include "runtime/os/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <utf8proc.h>

/* Python writes a float without an exponent when that would be in this range. */
enum {
    LEAST_PLAIN_EXPONENT = -4,
    MOST_PLAIN_EXPONENT = 15,
};

/* The fewest digits that read back as `magnitude`, in the form of "%e". */
static char *shortest_digits(jinja_job *job, double magnitude)
{
    for (int decimals = 0;; decimals++) {
        jinja_text text = jinja_text_of("");
        rn_jinja_append_format(job, &text, "%.*e", decimals, magnitude);
        char *digits = rn_jinja_terminated(job, text);
        if (rn_c_strtod(digits, NULL) == magnitude || decimals == DBL_DECIMAL_DIG - 1) {
            return digits;
        }

        /* Floats are further apart above a power of two, so rounding up may read back too. */
        char *last = strchr(digits, 'e') - 1;
        if (*last != '9') {
            ++*last;
            if (rn_c_strtod(digits, NULL) == magnitude) {
                return digits;
            }
        }
    }
}

static void append_float(jinja_job *job, jinja_text *text, double real)
{
    rn_jinja_append_word(job, text, signbit(real) && !isnan(real) ? "-" : "");
    if (!isfinite(real)) {
        rn_jinja_append_word(job, text, isnan(real) ? "nan" : "inf");
        return;
    }

    const char *digits = shortest_digits(job, fabs(real));
    const char *mark = strchr(digits, 'e');
    int exponent = (int)strtol(mark + 1, NULL, 10);
    if (exponent < LEAST_PLAIN_EXPONENT || exponent > MOST_PLAIN_EXPONENT) {
        rn_jinja_append_word(job, text, digits);
        return;
    }

    int decimals = (digits[1] == '.' ? (int)(mark - digits) - 2 : 0) - exponent;
    rn_jinja_append_format(job, text, "%.*f", decimals > 1 ? decimals : 1, fabs(real));
}

static bool is_printable(int32_t character)
{
    char major_category = utf8proc_category_string(character)[0];
    return character == ' ' || (major_category != 'C' && major_category != 'Z');
}

static void append_quoted(jinja_job *job, jinja_text *text, jinja_text string)
{
    bool prefers_double = memchr(string.bytes, '\'', string.length) != NULL &&
                          memchr(string.bytes, '"', string.length) == NULL;
    int32_t quote = prefers_double ? '"' : '\'';

    rn_jinja_append_character(job, text, quote);
    for (size_t offset = 0; offset < string.length;) {
        int32_t character = rn_jinja_next_character(string, &offset);
        if (character == '\n' || character == '\r' || character == '\t') {
            rn_jinja_append_word(job, text,
                                 character == '\n'   ? "\\n"
                                 : character == '\r' ? "\\r"
                                                     : "\\t");
        } else if (is_printable(character)) {
            rn_jinja_append_word(job, text, character == quote || character == '\\' ? "\\" : "");
            rn_jinja_append_character(job, text, character);
        } else if (character <= UINT8_MAX) {
            rn_jinja_append_format(job, text, "\\x%02" PRIx32, character);
        } else if (character <= UINT16_MAX) {
            rn_jinja_append_format(job, text, "\\u%04" PRIx32, character);
        } else {
            rn_jinja_append_format(job, text, "\\U%08" PRIx32, character);
        }
    }
    rn_jinja_append_character(job, text, quote);
}

static void append_sequence(jinja_job *job, jinja_text *text, jinja_value sequence)
{
    bool is_list = sequence.kind == JINJA_LIST;
    rn_jinja_append_word(job, text, is_list ? "[" : "(");
    for (size_t i = 0; i < sequence.list.count; i++) {
        rn_jinja_append_word(job, text, i > 0 ? ", " : "");
        rn_jinja_append_repr(job, text, sequence.list.items[i]);
    }
    rn_jinja_append_word(job, text, is_list ? "]" : sequence.list.count == 1 ? ",)" : ")");
}

static void append_dict(jinja_job *job, jinja_text *text, const jinja_dict *dict)
{
    rn_jinja_append_word(job, text, "{");
    for (size_t i = 0; i < dict->count; i++) {
        rn_jinja_append_word(job, text, i > 0 ? ", " : "");
        rn_jinja_append_repr(job, text, dict->entries[i].key);
        rn_jinja_append_word(job, text, ": ");
        rn_jinja_append_repr(job, text, dict->entries[i].value);
    }
    rn_jinja_append_word(job, text, "}");
}

void rn_jinja_append_repr(jinja_job *job, jinja_text *text, jinja_value value)
{
    rn_jinja_enter(job);
    switch (value.kind) {
    case JINJA_UNDEFINED:
        rn_jinja_append_word(job, text, "Undefined");
        break;
    case JINJA_NONE:
        rn_jinja_append_word(job, text, "None");
        break;
    case JINJA_BOOL:
        rn_jinja_append_word(job, text, value.integer ? "True" : "False");
        break;
    case JINJA_INTEGER:
        rn_jinja_append_format(job, text, "%" PRId64, value.integer);
        break;
    case JINJA_FLOAT:
        append_float(job, text, value.real);
        break;
    case JINJA_STRING:
        rn_jinja_append_word(job, text, value.is_markup ? "Markup(" : "");
        append_quoted(job, text, value.text);
        rn_jinja_append_word(job, text, value.is_markup ? ")" : "");
        break;
    case JINJA_LIST:
    case JINJA_TUPLE:
        append_sequence(job, text, value);
        break;
    case JINJA_DICT:
        append_dict(job, text, value.dict);
        break;
    default:
        JINJA_LACK(job, "a way to print %s", rn_jinja_kind_name(value));
    }
    rn_jinja_leave(job);
}

jinja_text rn_jinja_str(jinja_job *job, jinja_value value)
{
    if (value.kind == JINJA_STRING) {
        return value.text;
    }

    jinja_text text = jinja_text_of("");
    if (value.kind != JINJA_UNDEFINED) {
        rn_jinja_append_repr(job, &text, value);
    }
    return text;
}

jinja_value rn_jinja_escape(jinja_job *job, jinja_value value)
{
    static const char reserved[] = {'&', '<', '>', '\'', '"'};
    static const char *const entities[] = {"&amp;", "&lt;", "&gt;", "&#39;", "&#34;"};

    if (value.is_markup) {
        return value;
    }

    jinja_text plain = rn_jinja_str(job, value);
    jinja_text text = jinja_text_of("");
    for (size_t i = 0; i < plain.length; i++) {
        const char *found = memchr(reserved, plain.bytes[i], sizeof reserved);
        rn_jinja_append(job, &text,
                        found != NULL ? jinja_text_of(entities[found - reserved])
                                      : jinja_subtext(plain, i, i + 1));
    }
    return (jinja_value){JINJA_STRING, .is_markup = true, .text = text};
}
