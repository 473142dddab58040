/* Python's operators, but for `and` and `or`, which decide what is evaluated. */
#ifndef RN_TEMPLATE_OPERATORS_H
#define RN_TEMPLATE_OPERATORS_H

#include "pipeline/text/template/value.h"

typedef enum {
    JINJA_ADD,
    JINJA_SUBTRACT,
    JINJA_MULTIPLY,
    JINJA_DIVIDE,
    JINJA_FLOOR_DIVIDE,
    JINJA_MODULO,
    JINJA_POWER,
    JINJA_JOIN, /* ~ */
    JINJA_EQUAL,
    JINJA_NOT_EQUAL,
    JINJA_LESS,
    JINJA_LESS_OR_EQUAL,
    JINJA_GREATER,
    JINJA_GREATER_OR_EQUAL,
    JINJA_IN,
    JINJA_NOT_IN,
} jinja_operator;

jinja_value rn_jinja_operate(jinja_job *job, jinja_operator operation, jinja_value left,
                             jinja_value right);

#endif
