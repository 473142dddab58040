/* The filters, tests, methods and functions that a template can call. */
#ifndef RN_TEMPLATE_BUILTIN_H
#define RN_TEMPLATE_BUILTIN_H

#include "pipeline/text/template/value.h"

enum {
    JINJA_MAX_PARAMETERS = 4
};

typedef struct jinja_builtin jinja_builtin;

/* The array of values lasts only as long as the call. */
typedef struct {
    jinja_value self; /* what a filter, a test or a method is applied to */
    const jinja_value *values;
    size_t count;
    const jinja_dict *keywords;
    const jinja_builtin *builtin;
} jinja_call;

/*
 * A function finds each of its parameters in `values`, where one that was left out is JINJA_ABSENT.
 * With `takes_any` it gets the arguments as they were written.
 */
struct jinja_builtin {
    const char *name;
    jinja_value (*function)(jinja_job *job, const jinja_call *call); /* NULL if Runnel lacks it */
    const char *parameters[JINJA_MAX_PARAMETERS];
    size_t required;
    bool takes_any;
    int variant; /* tells apart the builtins that share a function */
};

/* NULL when there is none of that name. */
const jinja_builtin *rn_jinja_find_filter(jinja_job *job, jinja_text name);
const jinja_builtin *rn_jinja_find_test(jinja_job *job, jinja_text name);
const jinja_builtin *rn_jinja_find_function(jinja_job *job, jinja_text name);
const jinja_builtin *rn_jinja_find_method(jinja_job *job, jinja_value object, jinja_text name);

jinja_value rn_jinja_call_builtin(jinja_job *job, const jinja_builtin *builtin,
                                  const jinja_call *call);

/* These give JINJA_ABSENT for an argument that was left out. */
jinja_value rn_jinja_keyword(jinja_job *job, const jinja_call *call, jinja_text name);
jinja_value rn_jinja_argument(jinja_job *job, const jinja_call *call, size_t index,
                              jinja_text name);

/* The function of each method that changes its object, which the sandbox does not allow. */
jinja_value rn_jinja_forbidden(jinja_job *job, const jinja_call *call);

/* What filters share with the methods of strings. A negative `most` sets no limit. */
jinja_text rn_jinja_replace(jinja_job *job, jinja_text text, jinja_text old, jinja_text new,
                            int64_t most);
jinja_list rn_jinja_split_lines(jinja_job *job, jinja_text text, bool keeps_ends);

/* A string as it is, or for an integer so many spaces. */
jinja_text rn_jinja_indentation(jinja_job *job, jinja_value width);

jinja_value rn_jinja_to_json(jinja_job *job, const jinja_call *call);

/* Each table is in the file of its name, and ends with an entry of zeros. */
extern const jinja_builtin rn_jinja_scalar_filters[];
extern const jinja_builtin rn_jinja_sequence_filters[];
extern const jinja_builtin rn_jinja_predicates[];
extern const jinja_builtin rn_jinja_functions[];
extern const jinja_builtin rn_jinja_string_methods[];

/* These are in collection_methods.c. */
extern const jinja_builtin rn_jinja_dict_methods[];
extern const jinja_builtin rn_jinja_list_methods[];
extern const jinja_builtin rn_jinja_tuple_methods[];

#endif
