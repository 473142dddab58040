/* Writing the elements of one tensor alike. */
#include "eager/notation.h"

#include "runtime/base/integer.h"
#include "runtime/os/numbers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_DECIMALS = 8,
    NUMBER_CAPACITY = 48,
};

static double rounded_to(rn_dtype dtype, double value)
{
    uint64_t element = 0;
    rn_convert(&element, dtype, &value, RN_F64, 1);
    rn_convert(&value, RN_F64, &element, dtype, 1);
    return value;
}

void rn_notation_survey(rn_notation *notation, size_t index)
{
    bool is_float = rn_dtype_is_float(notation->tensor->dtype);
    double size = is_float ? fabs(rn_tensor_real(notation->tensor, index)) : 0;

    if (isfinite(size) && size > 0) {
        notation->smallest = notation->largest > 0 ? fmin(notation->smallest, size) : size;
        notation->largest = fmax(notation->largest, size);
    }
}

static bool is_scientific(const rn_notation *notation)
{
    const double least_plain = 1e-4;
    const double widest_ratio = 1e3;

    /* Past the digits that the dtype holds, a plain number would show some that mean nothing. */
    rn_dtype dtype = notation->tensor->dtype;
    double limit = dtype == RN_F64 ? 1e8 : (dtype == RN_F32 ? 1e6 : 1e3);

    return notation->largest > 0 &&
           (notation->largest >= limit || notation->smallest < rounded_to(dtype, least_plain) ||
            rounded_to(dtype, notation->largest / notation->smallest) > widest_ratio);
}

/* A finite float, cut at its point and its exponent. */
typedef struct {
    char whole[NUMBER_CAPACITY];
    const char *fraction;
    int exponent;
} numeral;

static double format_number(numeral *number, const rn_notation *notation, double value,
                            int decimals)
{
    rn_text text = rn_text_over(number->whole, sizeof number->whole);
    rn_text_append(&text, is_scientific(notation) ? "%#.*e" : "%#.*f", decimals, value);
    double shown = rn_c_strtod(number->whole, NULL);

    char *point = number->whole + strcspn(number->whole, ".");
    char *letter = point + strcspn(point, "e");
    number->exponent = *letter == 'e' ? (int)strtol(letter + 1, NULL, 10) : 0;
    number->fraction = point + 1;
    *point = '\0';
    *letter = '\0';
    return shown;
}

/* With the fewest decimals that tell it from its neighbours, or from its eight-decimal rounding. */
static void format_shortest(numeral *number, const rn_notation *notation, double value)
{
    double longest = format_number(number, notation, value, MOST_DECIMALS);

    for (int decimals = 0; decimals <= MOST_DECIMALS; decimals++) {
        double shown = format_number(number, notation, value, decimals);
        if (shown == longest || rounded_to(notation->tensor->dtype, shown) == value) {
            return;
        }
    }
}

static const char *word_for(double value)
{
    return isnan(value) ? "nan" : (value < 0 ? "-inf" : "inf");
}

static void append_integer(rn_text *text, const rn_tensor *tensor, size_t index, int width)
{
    int64_t value = rn_tensor_int(tensor, index);
    if (tensor->dtype == RN_U64) {
        rn_text_append(text, "%*" PRIu64, width, (uint64_t)value);
    } else {
        rn_text_append(text, "%*" PRId64, width, value);
    }
}

static void widen(int *width, size_t length)
{
    *width = RN_MAX(*width, (int)length);
}

void rn_notation_measure(rn_notation *notation, size_t index)
{
    const rn_tensor *tensor = notation->tensor;

    if (rn_dtype_is_integer(tensor->dtype)) {
        rn_text measure = rn_text_over(NULL, 0);
        append_integer(&measure, tensor, index, 0);
        widen(&notation->whole_width, measure.length);
    }
    if (!rn_dtype_is_float(tensor->dtype)) {
        return;
    }

    double value = rn_tensor_real(tensor, index);
    if (!isfinite(value)) {
        widen(&notation->word_width, strlen(word_for(value)));
        return;
    }

    numeral number;
    format_shortest(&number, notation, value);
    widen(&notation->whole_width, strlen(number.whole));
    widen(&notation->fraction_width, strlen(number.fraction));
    widen(&notation->exponent_width, (size_t)snprintf(NULL, 0, "%+03d", number.exponent));
}

static void append_float(rn_text *text, const rn_notation *notation, double value)
{
    bool has_exponent = is_scientific(notation);
    int tail = 1 + notation->fraction_width + (has_exponent ? 1 + notation->exponent_width : 0);
    int head = RN_MAX(notation->whole_width, notation->word_width - tail);

    numeral number;
    if (!isfinite(value)) {
        rn_text_append(text, "%*s", head + tail, word_for(value));
    } else if (has_exponent) {
        format_number(&number, notation, value, notation->fraction_width);
        rn_text_append(text, "%*s.%se%+0*d", head, number.whole, number.fraction,
                       notation->exponent_width, number.exponent);
    } else {
        format_shortest(&number, notation, value);
        rn_text_append(text, "%*s.%-*s", head, number.whole, notation->fraction_width,
                       number.fraction);
    }
}

/* Control characters are escaped, so that what is printed stays text. */
static void append_string(rn_text *text, rn_string string)
{
    rn_text_append(text, "'");
    for (size_t i = 0; i < string.length; i++) {
        unsigned char byte = (unsigned char)string.bytes[i];
        if (byte == '\n') {
            rn_text_append(text, "\\n");
        } else if (byte < ' ' || byte == '\x7f') {
            rn_text_append(text, "\\x%02x", byte);
        } else {
            rn_text_append(text, "%s%c", byte == '\\' || byte == '\'' ? "\\" : "", byte);
        }
    }
    rn_text_append(text, "'");
}

void rn_text_append_element(rn_text *text, const rn_notation *notation, size_t index)
{
    const rn_tensor *tensor = notation->tensor;

    if (tensor->dtype == RN_STRING) {
        append_string(text, ((const rn_string *)tensor->data)[index]);
    } else if (tensor->dtype == RN_BOOL) {
        const char *truth = tensor->rank > 0 ? " True" : "True";
        rn_text_append(text, "%s", rn_tensor_int(tensor, index) != 0 ? truth : "False");
    } else if (rn_dtype_is_float(tensor->dtype)) {
        append_float(text, notation, rn_tensor_real(tensor, index));
    } else {
        append_integer(text, tensor, index, notation->whole_width);
    }
}
