/* The turns of a `for`, and its variable `loop`. */
#ifndef RN_TEMPLATE_LOOP_H
#define RN_TEMPLATE_LOOP_H

#include "pipeline/text/template/interpreter.h"

typedef struct jinja_loop jinja_loop;

jinja_loop *rn_jinja_start_loop(const jinja_scope *scope, const jinja_statement *statement,
                                jinja_value source);

/* False when no item is left. */
bool rn_jinja_next_turn(jinja_loop *loop, jinja_value *item);

/* JINJA_ABSENT for a name that a loop does not have. */
jinja_value rn_jinja_loop_attribute(jinja_loop *loop, jinja_text name);

extern const jinja_builtin rn_jinja_loop_methods[];

#endif
