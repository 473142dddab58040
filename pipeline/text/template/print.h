/* Values as text, in the ways that Python writes them. */
#ifndef RN_TEMPLATE_PRINT_H
#define RN_TEMPLATE_PRINT_H

#include "pipeline/text/template/value.h"

/* As str(). What is undefined gives no text. */
jinja_text rn_jinja_str(jinja_job *job, jinja_value value);

/* As repr(). */
void rn_jinja_append_repr(jinja_job *job, jinja_text *text, jinja_value value);

/* As markup, in which the characters that HTML reserves are entities. Markup stays as it is. */
jinja_value rn_jinja_escape(jinja_job *job, jinja_value value);

#endif
