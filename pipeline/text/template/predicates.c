/* Jinja's tests, as in `x is string`. */
#include "pipeline/text/template/builtin.h"
#include "pipeline/text/template/compare.h"
#include "pipeline/text/template/operators.h"

#define KIND(name) (1 << JINJA_##name)

/* Python's undefined has every special method, if only to raise an error. */
enum {
    NUMBERS = KIND(BOOL) | KIND(INTEGER) | KIND(FLOAT),
    SEQUENCES =
        KIND(UNDEFINED) | KIND(STRING) | KIND(LIST) | KIND(TUPLE) | KIND(RANGE) | KIND(DICT),
    ITERABLES = SEQUENCES | KIND(VIEW) | KIND(GENERATOR) | KIND(LOOP),
    CALLABLES = KIND(UNDEFINED) | KIND(LOOP) | KIND(MACRO) | KIND(FUNCTION) | KIND(METHOD),
};

static jinja_value has_kind(jinja_job *job, const jinja_call *call)
{
    (void)job;
    return jinja_bool((call->builtin->variant & 1 << call->self.kind) != 0);
}

static jinja_value is_boolean(jinja_job *job, const jinja_call *call)
{
    (void)job;
    return jinja_bool(call->self.kind == JINJA_BOOL &&
                      call->self.integer == call->builtin->variant);
}

static jinja_value compares(jinja_job *job, const jinja_call *call)
{
    return rn_jinja_operate(job, call->builtin->variant, call->self, call->values[0]);
}

static jinja_value has_remainder(jinja_job *job, const jinja_call *call)
{
    jinja_value divisor = call->values[0].kind != JINJA_ABSENT ? call->values[0] : jinja_integer(2);
    jinja_value remainder = rn_jinja_operate(job, JINJA_MODULO, call->self, divisor);
    return jinja_bool(rn_jinja_equal(job, remainder, jinja_integer(call->builtin->variant)));
}

static jinja_value is_same(jinja_job *job, const jinja_call *call)
{
    jinja_value other = call->values[0];
    if (call->self.kind != other.kind) {
        return jinja_bool(false);
    }
    if (other.kind != JINJA_NONE && other.kind != JINJA_BOOL) {
        JINJA_LACK(job, "\"sameas\" for %s", rn_jinja_kind_name(other));
    }
    return jinja_bool(rn_jinja_equal(job, call->self, other));
}

const jinja_builtin rn_jinja_predicates[] = {
    {"boolean", has_kind, .variant = KIND(BOOL)},
    {"callable", has_kind, .variant = CALLABLES},
    {"defined", has_kind, .variant = ~KIND(UNDEFINED)},
    {"float", has_kind, .variant = KIND(FLOAT)},
    {"integer", has_kind, .variant = KIND(INTEGER)},
    {"iterable", has_kind, .variant = ITERABLES},
    {"mapping", has_kind, .variant = KIND(DICT)},
    {"none", has_kind, .variant = KIND(NONE)},
    {"number", has_kind, .variant = NUMBERS},
    {"sequence", has_kind, .variant = SEQUENCES},
    {"string", has_kind, .variant = KIND(STRING)},
    {"undefined", has_kind, .variant = KIND(UNDEFINED)},

    {"false", is_boolean, .variant = false},
    {"true", is_boolean, .variant = true},
    {"sameas", is_same, {"other"}, .required = 1},

    {"divisibleby", has_remainder, {"num"}, .required = 1, .variant = 0},
    {"even", has_remainder, .variant = 0},
    {"odd", has_remainder, .variant = 1},

    {"in", compares, {"seq"}, .required = 1, .variant = JINJA_IN},
    {"==", compares, {"other"}, .required = 1, .variant = JINJA_EQUAL},
    {"eq", compares, {"other"}, .required = 1, .variant = JINJA_EQUAL},
    {"equalto", compares, {"other"}, .required = 1, .variant = JINJA_EQUAL},
    {"!=", compares, {"other"}, .required = 1, .variant = JINJA_NOT_EQUAL},
    {"ne", compares, {"other"}, .required = 1, .variant = JINJA_NOT_EQUAL},
    {"<", compares, {"other"}, .required = 1, .variant = JINJA_LESS},
    {"lt", compares, {"other"}, .required = 1, .variant = JINJA_LESS},
    {"lessthan", compares, {"other"}, .required = 1, .variant = JINJA_LESS},
    {"<=", compares, {"other"}, .required = 1, .variant = JINJA_LESS_OR_EQUAL},
    {"le", compares, {"other"}, .required = 1, .variant = JINJA_LESS_OR_EQUAL},
    {">", compares, {"other"}, .required = 1, .variant = JINJA_GREATER},
    {"gt", compares, {"other"}, .required = 1, .variant = JINJA_GREATER},
    {"greaterthan", compares, {"other"}, .required = 1, .variant = JINJA_GREATER},
    {">=", compares, {"other"}, .required = 1, .variant = JINJA_GREATER_OR_EQUAL},
    {"ge", compares, {"other"}, .required = 1, .variant = JINJA_GREATER_OR_EQUAL},
    {0},
};
