/* Attributes, subscripts and slices, as Jinja's immutable sandbox allows them. */
#ifndef RN_TEMPLATE_ACCESS_H
#define RN_TEMPLATE_ACCESS_H

#include "pipeline/text/template/value.h"

/* `object.name`: an attribute, or else an item, or else undefined. */
jinja_value rn_jinja_get_attribute(jinja_job *job, jinja_value object, jinja_text name);

/* `object[key]`: an item, or else an attribute, or else undefined. */
jinja_value rn_jinja_get_item(jinja_job *job, jinja_value object, jinja_value key);

/* Follows a path such as "function.name" or "0.role", as the filters take it. */
jinja_value rn_jinja_get_path(jinja_job *job, jinja_value object, jinja_value path);

/* The same, but a `fallback` that is not none stands in for each step that is undefined. */
jinja_value rn_jinja_get_path_or(jinja_job *job, jinja_value object, jinja_value path,
                                 jinja_value fallback);

/* `object[start:stop:step]`. Each of the three may be absent or none. */
jinja_value rn_jinja_slice(jinja_job *job, jinja_value object, jinja_value start, jinja_value stop,
                           jinja_value step);

#endif
