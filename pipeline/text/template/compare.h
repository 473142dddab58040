/* Python's equality and order. */
#ifndef RN_TEMPLATE_COMPARE_H
#define RN_TEMPLATE_COMPARE_H

#include "pipeline/text/template/value.h"

bool rn_jinja_equal(jinja_job *job, jinja_value left, jinja_value right);

/* These fail for values that have no order, such as a string and a number. */
bool rn_jinja_less(jinja_job *job, jinja_value left, jinja_value right);
bool rn_jinja_less_or_equal(jinja_job *job, jinja_value left, jinja_value right);

/* `item in container`. */
bool rn_jinja_contains(jinja_job *job, jinja_value container, jinja_value item);

/* The items in the order of their keys. Those with equal keys keep their order. */
jinja_list rn_jinja_sort(jinja_job *job, jinja_list items, jinja_list keys, bool descends);

#endif
