/* Arithmetic on numbers, and what the same signs mean for strings and lists. */
#include "pipeline/text/template/operators.h"

#include "pipeline/text/template/compare.h"
#include "pipeline/text/template/format.h"
#include "pipeline/text/template/print.h"

#include <math.h>

static int64_t multiply(jinja_job *job, int64_t left, int64_t right)
{
    int64_t product = 0;
    if (__builtin_mul_overflow(left, right, &product)) {
        JINJA_LACK(job, "integers of over 64 bits");
    }
    return product;
}

static int64_t power(jinja_job *job, int64_t base, int64_t exponent)
{
    if (exponent == 0) {
        return 1;
    }

    rn_jinja_spend(job, 1);
    int64_t root = power(job, base, exponent / 2);
    return multiply(job, multiply(job, root, exponent % 2 ? base : 1), root);
}

/* Python rounds a quotient down, so a remainder has the sign of the divisor. */
static int64_t divide(jinja_job *job, jinja_operator operation, int64_t left, int64_t right)
{
    if (right == -1) {
        return operation == JINJA_MODULO ? 0 : multiply(job, left, -1);
    }

    bool was_rounded_up = left % right != 0 && (left < 0) != (right < 0);
    return operation == JINJA_MODULO ? left % right + (was_rounded_up ? right : 0)
                                     : left / right - was_rounded_up;
}

static int64_t on_integers(jinja_job *job, jinja_operator operation, int64_t left, int64_t right)
{
    if (operation == JINJA_MULTIPLY) {
        return multiply(job, left, right);
    }
    if (operation == JINJA_POWER) {
        return power(job, left, right);
    }
    if (operation == JINJA_FLOOR_DIVIDE || operation == JINJA_MODULO) {
        return divide(job, operation, left, right);
    }

    int64_t result = 0;
    if (operation == JINJA_ADD ? __builtin_add_overflow(left, right, &result)
                               : __builtin_sub_overflow(left, right, &result)) {
        JINJA_LACK(job, "integers of over 64 bits");
    }
    return result;
}

static double divide_floats(jinja_operator operation, double left, double right)
{
    double remainder = fmod(left, right);
    bool was_rounded_up = remainder != 0 && (remainder < 0) != (right < 0);
    if (operation == JINJA_MODULO) {
        return was_rounded_up ? remainder + right : copysign(remainder, right);
    }
    return copysign(round((left - remainder) / right) - was_rounded_up, left / right);
}

static double on_floats(jinja_job *job, jinja_operator operation, double left, double right)
{
    switch (operation) {
    case JINJA_ADD:
        return left + right;
    case JINJA_SUBTRACT:
        return left - right;
    case JINJA_MULTIPLY:
        return left * right;
    case JINJA_DIVIDE:
        return left / right;
    case JINJA_POWER:
        if (!isfinite(pow(left, right))) {
            JINJA_REFUSE(job, "this power is no finite real number");
        }
        return pow(left, right);
    default:
        return divide_floats(operation, left, right);
    }
}

static jinja_value on_numbers(jinja_job *job, jinja_operator operation, jinja_value left,
                              jinja_value right)
{
    if (!jinja_is_number(left) || !jinja_is_number(right)) {
        rn_jinja_mismatch(job, jinja_is_number(left) ? right : left, "a number");
    }

    bool divides =
        operation == JINJA_DIVIDE || operation == JINJA_FLOOR_DIVIDE || operation == JINJA_MODULO;
    if (divides && jinja_real_of(right) == 0) {
        JINJA_REFUSE(job, "the template divides by zero");
    }

    if (jinja_is_whole(left) && jinja_is_whole(right) && operation != JINJA_DIVIDE &&
        (operation != JINJA_POWER || right.integer >= 0)) {
        return jinja_integer(on_integers(job, operation, left.integer, right.integer));
    }
    return jinja_float(on_floats(job, operation, jinja_real_of(left), jinja_real_of(right)));
}

static bool can_be_repeated(jinja_value value)
{
    return value.kind == JINJA_STRING || jinja_is_list_or_tuple(value);
}

static jinja_value concatenate(jinja_job *job, jinja_value left, jinja_value right)
{
    if (right.kind != left.kind) {
        rn_jinja_mismatch(job, right, rn_jinja_kind_name(left));
    }
    if (left.kind != JINJA_STRING) {
        rn_jinja_push_all(job, &left.list, right.list);
        return left;
    }

    if (left.is_markup || right.is_markup) {
        left = rn_jinja_escape(job, left);
        right = rn_jinja_escape(job, right);
    }
    rn_jinja_append(job, &left.text, right.text);
    return left;
}

static jinja_value repeat(jinja_job *job, jinja_value sequence, jinja_value times)
{
    int64_t count = rn_jinja_as_integer(job, times);
    jinja_value result = sequence;

    if (sequence.kind == JINJA_STRING) {
        result.text = jinja_text_of("");
        rn_jinja_append_copies(job, &result.text, sequence.text, count);
        return result;
    }

    result.list = (jinja_list){0};
    for (int64_t i = 0; sequence.list.count > 0 && i < count; i++) {
        rn_jinja_push_all(job, &result.list, sequence.list);
    }
    return result;
}

static jinja_value calculate(jinja_job *job, jinja_operator operation, jinja_value left,
                             jinja_value right)
{
    if (operation == JINJA_ADD && can_be_repeated(left)) {
        return concatenate(job, left, right);
    }
    if (operation == JINJA_MULTIPLY && (can_be_repeated(left) || can_be_repeated(right))) {
        return can_be_repeated(left) ? repeat(job, left, right) : repeat(job, right, left);
    }
    if (operation == JINJA_MODULO && left.kind == JINJA_STRING) {
        return rn_jinja_format_percent(job, left, right);
    }
    return on_numbers(job, operation, left, right);
}

static jinja_value join(jinja_job *job, jinja_value left, jinja_value right)
{
    jinja_text text = rn_jinja_str(job, left);
    rn_jinja_append(job, &text, rn_jinja_str(job, right));
    return jinja_string(text);
}

jinja_value rn_jinja_operate(jinja_job *job, jinja_operator operation, jinja_value left,
                             jinja_value right)
{
    switch (operation) {
    case JINJA_JOIN:
        return join(job, left, right);
    case JINJA_EQUAL:
        return jinja_bool(rn_jinja_equal(job, left, right));
    case JINJA_NOT_EQUAL:
        return jinja_bool(!rn_jinja_equal(job, left, right));
    case JINJA_LESS:
        return jinja_bool(rn_jinja_less(job, left, right));
    case JINJA_LESS_OR_EQUAL:
        return jinja_bool(rn_jinja_less_or_equal(job, left, right));
    case JINJA_GREATER:
        return jinja_bool(rn_jinja_less(job, right, left));
    case JINJA_GREATER_OR_EQUAL:
        return jinja_bool(rn_jinja_less_or_equal(job, right, left));
    case JINJA_IN:
        return jinja_bool(rn_jinja_contains(job, right, left));
    case JINJA_NOT_IN:
        return jinja_bool(!rn_jinja_contains(job, right, left));
    default:
        return calculate(job, operation, left, right);
    }
}
