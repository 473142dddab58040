/*
 * An operator's attributes, for rn_apply, the builder and the callbacks of custom operators:
 *
 *     RN_ATTRIBUTES(rn_int_attribute("group", 2), rn_ints_attribute("strides", RN_INTS(2, 2)))
 *
 * Attributes are plain values that borrow their names and contents, so there is nothing to free,
 * and any number of threads may read them. A faulty one is reported by the call that it is given
 * to. A single number or string is the same as a list of one.
 */
#ifndef RUNNEL_ATTRIBUTES_H
#define RUNNEL_ATTRIBUTES_H

#include "runnel/list.h"

#include <stdbool.h>

/* Passed by value. Only `name` is for callers; the rest is made and read by the functions below. */
typedef struct rn_attribute {
    const char *name;
    int kind;
    bool is_list;
    size_t count;
    union {
        int64_t integer;
        float real;
        const char *string;
        const void *pointer;
    } value;
} rn_attribute;

typedef struct rn_attributes {
    const rn_attribute *at;
    size_t count;
} rn_attributes;

#define RN_ATTRIBUTES(...) RN_LIST(rn_attributes, rn_attribute, __VA_ARGS__)
#define RN_NO_ATTRIBUTES RN_LIST_OVER(rn_attributes, NULL, 0)

RN_API rn_attribute rn_int_attribute(const char *name, int64_t value);
RN_API rn_attribute rn_ints_attribute(const char *name, rn_ints values);
RN_API rn_attribute rn_float_attribute(const char *name, float value);
RN_API rn_attribute rn_floats_attribute(const char *name, const float *values, size_t count);
RN_API rn_attribute rn_string_attribute(const char *name, const char *value);
RN_API rn_attribute rn_strings_attribute(const char *name, const char *const *values, size_t count);
RN_API rn_attribute rn_tensor_attribute(const char *name, const rn_tensor *value);

RN_API bool rn_attributes_has(rn_attributes attributes, const char *name);

/*
 * Each of these fails on an attribute of another kind. When there is none of that name it leaves
 * the result as it is, so store the default there first. Pointers are valid as long as the list.
 */
RN_API RN_MUST_CHECK rn_status rn_attributes_get_int(rn_attributes attributes, const char *name,
                                                     int64_t *value);
RN_API RN_MUST_CHECK rn_status rn_attributes_get_ints(rn_attributes attributes, const char *name,
                                                      rn_ints *values);
RN_API RN_MUST_CHECK rn_status rn_attributes_get_float(rn_attributes attributes, const char *name,
                                                       float *value);
RN_API RN_MUST_CHECK rn_status rn_attributes_get_floats(rn_attributes attributes, const char *name,
                                                        const float **values, size_t *count);
RN_API RN_MUST_CHECK rn_status rn_attributes_get_string(rn_attributes attributes, const char *name,
                                                        const char **value);
RN_API RN_MUST_CHECK rn_status rn_attributes_get_strings(rn_attributes attributes, const char *name,
                                                         const char *const **values, size_t *count);
RN_API RN_MUST_CHECK rn_status rn_attributes_get_tensor(rn_attributes attributes, const char *name,
                                                        const rn_tensor **value);

#endif
