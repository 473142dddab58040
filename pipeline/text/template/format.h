/* The plain uses of Python's two ways to put values into a string. */
#ifndef RN_TEMPLATE_FORMAT_H
#define RN_TEMPLATE_FORMAT_H

#include "pipeline/text/template/builtin.h"

/* `pattern % values`, with %s, %r, %d and %f. Numbers may have a width, and floats a precision. */
jinja_value rn_jinja_format_percent(jinja_job *job, jinja_value pattern, jinja_value values);

/* The method str.format, with fields that are empty, a number or a name. */
jinja_value rn_jinja_format_braces(jinja_job *job, const jinja_call *call);

#endif
