/* Reads strings and numbers as Python spells them. */
#include "pipeline/text/template/lexer.h"
#include "runtime/base/ascii.h"
#include "runtime/os/numbers.h"

#include <errno.h>
#include <stdlib.h>
#include <utf8proc.h>

static bool is_digit(char character, int base)
{
    return memchr("0123456789abcdef", rn_ascii_lower(character), (size_t)base) != NULL;
}

static int32_t read_code_point(jinja_job *job, const char **next, int base, size_t most_digits)
{
    char digits[sizeof "0010ffff"] = {0};
    size_t count = 0;
    for (; count < most_digits && is_digit(**next, base); count++) {
        digits[count] = *(*next)++;
    }

    long long code = strtoll(digits, NULL, base);
    if ((base == 16 && count < most_digits) || code > INT32_MAX ||
        !utf8proc_codepoint_valid((int32_t)code)) {
        JINJA_MISREAD(job, "a string has an escape that is no character");
    }
    return (int32_t)code;
}

/* `*next` is just past the backslash. */
static void read_escape(jinja_job *job, const char **next, jinja_text *text)
{
    static const char letters[] = "\\'\"abfnrtv";
    static const char meanings[] = "\\'\"\a\b\f\n\r\t\v";

    char letter = **next;
    const char *known = memchr(letters, letter, sizeof letters - 1);
    if (known != NULL) {
        ++*next;
        rn_jinja_append_character(job, text, meanings[known - letters]);
    } else if (letter == '\n') {
        ++*next;
    } else if (is_digit(letter, 8)) {
        rn_jinja_append_character(job, text, read_code_point(job, next, 8, 3));
    } else if (letter == 'x' || letter == 'u' || letter == 'U') {
        ++*next;
        size_t digits = letter == 'x' ? 2 : letter == 'u' ? 4 : 8;
        rn_jinja_append_character(job, text, read_code_point(job, next, 16, digits));
    } else if (letter == 'N' || (unsigned char)letter > INT8_MAX) {
        JINJA_LACK(job, "the escape at \"%.20s\"", *next - 1);
    } else {
        rn_jinja_append_word(job, text, "\\");
    }
}

jinja_value rn_jinja_read_string(jinja_job *job, const char **next)
{
    const char stops[] = {*(*next)++, '\\', '\0'};
    jinja_text text = jinja_text_of("");

    for (;;) {
        size_t plain = strcspn(*next, stops);
        rn_jinja_append(job, &text, (jinja_text){*next, plain, NULL});
        *next += plain;
        if (**next == '\0') {
            JINJA_MISREAD(job, "a string is never closed");
        }
        if (*(*next)++ != '\\') {
            return jinja_string(text);
        }
        read_escape(job, next, &text);
    }
}

/* Copies `lead` characters and the digits after them, without the underscores that group those. */
static bool read_digits(jinja_job *job, const char **next, size_t lead, int base, jinja_text *text)
{
    if (!is_digit((*next)[lead], base)) {
        return false;
    }

    rn_jinja_append(job, text, (jinja_text){*next, lead, NULL});
    for (*next += lead; is_digit((*next)[**next == '_'], base); ++*next) {
        *next += **next == '_';
        rn_jinja_append_character(job, text, **next);
    }
    return true;
}

static int base_of(const char *number)
{
    int letter = number[0] == '0' ? rn_ascii_lower(number[1]) : 0;
    int base = letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 10;
    return base != 10 && is_digit(number[2], base) ? base : 10;
}

jinja_value rn_jinja_read_number(jinja_job *job, const char **next, bool may_be_float)
{
    int base = base_of(*next);
    *next += base != 10 ? strlen("0x") : 0;

    jinja_text text = jinja_text_of("");
    read_digits(job, next, 0, base, &text);

    if (may_be_float && base == 10) {
        bool is_float = **next == '.' && read_digits(job, next, 1, base, &text);
        if (rn_ascii_lower(**next) == 'e') {
            size_t lead = (*next)[1] == '+' || (*next)[1] == '-' ? 2 : 1;
            is_float |= read_digits(job, next, lead, base, &text);
        }
        if (is_float) {
            return jinja_float(rn_c_strtod(rn_jinja_terminated(job, text), NULL));
        }
    }

    const char *digits = rn_jinja_terminated(job, text);
    errno = 0;
    int64_t integer = strtoll(digits, NULL, base);
    if (errno == ERANGE) {
        JINJA_LACK(job, "integers of over 64 bits");
    }
    return jinja_integer(integer);
}
