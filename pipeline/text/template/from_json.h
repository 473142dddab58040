/* JSON as a template's values. */
#ifndef RN_TEMPLATE_FROM_JSON_H
#define RN_TEMPLATE_FROM_JSON_H

#include "pipeline/text/template/value.h"

#include <cJSON.h>

/*
 * `tree` is from rn_json_parse, and `source` is its text. The tree does not tell 1 from 1.0, as
 * Python does, so numbers are read from the text. That may be NULL for a tree without numbers.
 */
jinja_value rn_jinja_from_json(jinja_job *job, const cJSON *tree, const char *source);

#endif
