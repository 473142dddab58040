/* Runs a template's tree. */
#ifndef RN_TEMPLATE_INTERPRETER_H
#define RN_TEMPLATE_INTERPRETER_H

#include "pipeline/text/template/dict.h"
#include "pipeline/text/template/syntax.h"

/* Loops, macros and blocks each have a scope, but an `if` has none. */
typedef struct jinja_scope {
    jinja_job *job;
    const struct jinja_scope *outer;
    jinja_dict variables;
    bool is_in_macro;
} jinja_scope;

typedef struct jinja_macro {
    const jinja_statement *definition;
    const jinja_scope *scope;
} jinja_macro;

jinja_text rn_jinja_render(jinja_job *job, const jinja_statement *statements,
                           const jinja_dict *variables);

/* The rest is for the interpreter's own files. */
jinja_scope *rn_jinja_inner_scope(const jinja_scope *outer);
jinja_value rn_jinja_evaluate(const jinja_scope *scope, const jinja_expression *expression);
void rn_jinja_assign(jinja_scope *scope, const jinja_expression *target, jinja_value value);
jinja_value rn_jinja_call_macro(const jinja_macro *macro, const jinja_call *call);

#endif
