/* Checks the spelling of numbers, and leaves their arithmetic to the C library. */
#include "pipeline/table/numbers.h"

#include "runtime/base/ascii.h"
#include "runtime/os/numbers.h"

#include <float.h>

#define MINUS_SIGN "\xe2\x88\x92"
#define NO_BREAK_SPACE "\xc2\xa0"
#define NARROW_SPACE "\xe2\x80\xaf"
#define TYPESET_APOSTROPHE "\xe2\x80\x99"

enum {
    GROUP_DIGITS = 3
};

/* The copy is never longer than the text, which ends with a NUL. */
typedef struct {
    const char *next;
    char *copy;
} number_scan;

static bool skip(number_scan *scan, const char *word)
{
    bool is_there = *scan->next == *word && strncmp(scan->next, word, strlen(word)) == 0;
    scan->next += is_there ? strlen(word) : 0;
    return is_there;
}

static size_t copy_digits(number_scan *scan)
{
    size_t count = 0;
    for (; *scan->next >= '0' && *scan->next <= '9'; count++) {
        *scan->copy++ = *scan->next++;
    }
    return count;
}

static void copy_sign(number_scan *scan)
{
    if (skip(scan, "-") || skip(scan, MINUS_SIGN)) {
        *scan->copy++ = '-';
    } else {
        skip(scan, "+");
    }
}

static bool skip_group_mark(number_scan *scan, bool has_comma)
{
    return skip(scan, has_comma ? "." : ",") || skip(scan, " ") || skip(scan, "'") ||
           skip(scan, NO_BREAK_SPACE) || skip(scan, NARROW_SPACE) || skip(scan, TYPESET_APOSTROPHE);
}

static bool copy_number(number_scan *scan, bool has_comma)
{
    copy_sign(scan);
    bool starts_with_zero = *scan->next == '0';
    size_t digits = copy_digits(scan);

    bool may_group = digits > 0 && digits <= GROUP_DIGITS && !starts_with_zero;
    bool is_grouped = false;
    while (may_group && skip_group_mark(scan, has_comma)) {
        if (copy_digits(scan) != GROUP_DIGITS) {
            return false;
        }
        is_grouped = true;
    }

    if (skip(scan, has_comma ? "," : ".")) {
        *scan->copy++ = '.';
        digits += copy_digits(scan);
    }
    if (!is_grouped && (skip(scan, "e") || skip(scan, "E"))) {
        *scan->copy++ = 'e';
        copy_sign(scan);
        if (copy_digits(scan) == 0) {
            return false;
        }
    }

    *scan->copy = '\0';
    return digits > 0 && *scan->next == '\0';
}

static bool copy_word(const char *word, plain_number *number)
{
    static const char *const meanings[][2] = {
        {"", "nan"},         {"nan", "nan"},  {"-nan", "nan"},  {"na", "nan"},
        {"n/a", "nan"},      {"#n/a", "nan"}, {"<na>", "nan"},  {"null", "nan"},
        {"none", "nan"},     {"inf", "inf"},  {"-inf", "-inf"}, {"+inf", "inf"},
        {"infinity", "inf"}, {"true", "1"},   {"false", "0"},   {"-infinity", "-inf"},
    };

    for (size_t i = 0; i < sizeof meanings / sizeof *meanings; i++) {
        if (rn_ascii_equal_in_any_case(word, meanings[i][0])) {
            memcpy(number->text, meanings[i][1], strlen(meanings[i][1]) + 1);
            return true;
        }
    }
    return false;
}

bool rn_table_respell(rn_string text, rn_decimal_mark mark, plain_number *number)
{
    text = rn_table_trim(text);
    char word[sizeof number->text];
    if (text.length >= sizeof word || memchr(text.bytes, '\0', text.length) != NULL) {
        return false;
    }
    memcpy(word, text.bytes, text.length);
    word[text.length] = '\0';

    number_scan scan = {word, number->text};
    return copy_number(&scan, mark == RN_DECIMAL_COMMA) || copy_word(word, number);
}

bool rn_table_is_number(rn_string text)
{
    plain_number number;
    return rn_table_respell(text, RN_DECIMAL_POINT, &number) ||
           rn_table_respell(text, RN_DECIMAL_COMMA, &number);
}

rn_decimal_mark rn_table_mark_shown(rn_string text)
{
    plain_number number;
    bool takes_point = rn_table_respell(text, RN_DECIMAL_POINT, &number);
    if (takes_point == rn_table_respell(text, RN_DECIMAL_COMMA, &number)) {
        return RN_DECIMAL_AUTO;
    }
    return takes_point ? RN_DECIMAL_POINT : RN_DECIMAL_COMMA;
}

__attribute__((format(printf, 2, 3))) static void print(plain_number *number, const char *format,
                                                        ...)
{
    va_list arguments;
    va_start(arguments, format);
    rn_c_vsnprintf(number->text, sizeof number->text, format, arguments);
    va_end(arguments);
}

plain_number rn_table_format_real(double value, bool is_float)
{
    plain_number number;
    int most_digits = is_float ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;

    /* Trailing zeros are left out, so starting with fewer digits would seldom gain any. */
    for (int digits = most_digits - 2;; digits++) {
        print(&number, "%.*g", digits, value);
        double read = rn_c_strtod(number.text, NULL);
        if (digits == most_digits || (is_float ? (double)(float)read : read) == value) {
            return number;
        }
    }
}
