/* Changing the case of text as Python does, where one letter can become several. */
#ifndef RN_TEMPLATE_LETTER_CASE_H
#define RN_TEMPLATE_LETTER_CASE_H

#include "pipeline/text/template/text.h"

typedef enum {
    JINJA_LOWER,
    JINJA_UPPER,
    JINJA_CAPITALIZED, /* only the first character is a capital */
    JINJA_TITLE,       /* each letter that follows no other is */
} jinja_case;

jinja_text rn_jinja_change_case(jinja_job *job, jinja_text text, jinja_case wanted);

#endif
