/* Carries out statements, and adds what they write to a text. */
#include "pipeline/text/template/interpreter.h"
#include "pipeline/text/template/loop.h"
#include "pipeline/text/template/print.h"

typedef enum {
    GOES_ON,
    BREAKS,
    CONTINUES,
} flow;

static flow execute(jinja_scope *scope, const jinja_statement *statements, jinja_text *output);

jinja_scope *rn_jinja_inner_scope(const jinja_scope *outer)
{
    jinja_scope *scope = JINJA_NEW(outer->job, jinja_scope);
    *scope = (jinja_scope){.job = outer->job, .outer = outer, .is_in_macro = outer->is_in_macro};
    return scope;
}

static void set_variable(jinja_scope *scope, jinja_text name, jinja_value value)
{
    rn_jinja_dict_set(scope->job, &scope->variables, jinja_string(name), value);
}

static void unpack(jinja_scope *scope, const jinja_expression *targets, jinja_value value)
{
    jinja_list items = rn_jinja_items(scope->job, value);
    size_t count = 0;

    rn_jinja_enter(scope->job);
    for (; targets != NULL && count < items.count; targets = targets->next) {
        rn_jinja_assign(scope, targets, items.items[count++]);
    }
    rn_jinja_leave(scope->job);

    if (targets != NULL || count < items.count) {
        JINJA_REFUSE(scope->job, "there are too %s values to unpack", targets ? "few" : "many");
    }
}

void rn_jinja_assign(jinja_scope *scope, const jinja_expression *target, jinja_value value)
{
    if (target->kind == EXPRESSION_VARIABLE) {
        set_variable(scope, target->name, value);
    } else if (target->kind == EXPRESSION_TUPLE) {
        unpack(scope, target->items, value);
    } else {
        jinja_value holder = rn_jinja_evaluate(scope, target->subject);
        if (holder.kind != JINJA_NAMESPACE) {
            rn_jinja_mismatch(scope->job, holder, "a namespace");
        }
        rn_jinja_dict_set(scope->job, holder.dict, jinja_string(target->name), value);
    }
}

static flow execute_if(jinja_scope *scope, const jinja_statement *branch, jinja_text *output)
{
    while (!rn_jinja_is_true(rn_jinja_evaluate(scope, branch->condition))) {
        branch = branch->otherwise;
        if (branch == NULL || branch->kind != STATEMENT_IF || branch->next != NULL) {
            return execute(scope, branch, output);
        }
    }
    return execute(scope, branch->body, output);
}

/* As in Jinja, the `else` runs unless some turn has reached the end of the body. */
static flow execute_for(jinja_scope *scope, const jinja_statement *statement, jinja_text *output)
{
    jinja_value source = rn_jinja_evaluate(scope, statement->value);
    jinja_value loop = {JINJA_LOOP, .loop = rn_jinja_start_loop(scope, statement, source)};
    jinja_scope *inner = rn_jinja_inner_scope(scope);
    bool has_finished_a_turn = false;

    for (jinja_value item; rn_jinja_next_turn(loop.loop, &item);) {
        rn_jinja_dict_clear(&inner->variables);
        set_variable(inner, jinja_text_of("loop"), loop);
        rn_jinja_assign(inner, statement->target, item);

        flow ending = execute(inner, statement->body, output);
        if (ending == BREAKS) {
            jinja_stop_reading(source);
            break;
        }
        has_finished_a_turn |= ending == GOES_ON;
    }

    rn_jinja_dict_clear(&inner->variables);
    return has_finished_a_turn ? GOES_ON : execute(inner, statement->otherwise, output);
}

static flow execute_capture(jinja_scope *scope, const jinja_statement *capture, jinja_text *output)
{
    jinja_scope *inner = rn_jinja_inner_scope(scope);
    jinja_text text = jinja_text_of("");
    flow ending = execute(inner, capture->body, &text);
    if (ending != GOES_ON) {
        return ending;
    }

    set_variable(inner, jinja_text_of(JINJA_CAPTURED), jinja_string(text));
    jinja_value value = rn_jinja_evaluate(inner, capture->value);
    if (capture->target != NULL) {
        rn_jinja_assign(scope, capture->target, value);
    } else {
        rn_jinja_append(scope->job, output, rn_jinja_as_text(scope->job, value));
    }
    return GOES_ON;
}

static flow execute_scope(jinja_scope *scope, const jinja_statement *block, jinja_text *output)
{
    jinja_scope *inner = rn_jinja_inner_scope(scope);
    if (block->target != NULL) {
        rn_jinja_assign(inner, block->target, rn_jinja_evaluate(scope, block->value));
    }
    return execute(inner, block->body, output);
}

static void define_macro(jinja_scope *scope, const jinja_statement *definition)
{
    jinja_macro *macro = JINJA_NEW(scope->job, jinja_macro);
    *macro = (jinja_macro){definition, scope};
    rn_jinja_assign(scope, definition->target, (jinja_value){JINJA_MACRO, .macro = macro});
}

static flow execute_one(jinja_scope *scope, const jinja_statement *statement, jinja_text *output)
{
    jinja_job *job = scope->job;
    job->line = statement->line;
    rn_jinja_spend(job, 1);

    switch (statement->kind) {
    case STATEMENT_OUTPUT:
        rn_jinja_append(job, output, rn_jinja_str(job, rn_jinja_evaluate(scope, statement->value)));
        return GOES_ON;
    case STATEMENT_SET:
        rn_jinja_assign(scope, statement->target, rn_jinja_evaluate(scope, statement->value));
        return GOES_ON;
    case STATEMENT_MACRO:
        define_macro(scope, statement);
        return GOES_ON;
    case STATEMENT_IF:
        return execute_if(scope, statement, output);
    case STATEMENT_FOR:
        return execute_for(scope, statement, output);
    case STATEMENT_CAPTURE:
        return execute_capture(scope, statement, output);
    case STATEMENT_SCOPE:
        return execute_scope(scope, statement, output);
    case STATEMENT_BREAK:
        return BREAKS;
    default:
        return CONTINUES;
    }
}

static flow execute(jinja_scope *scope, const jinja_statement *statements, jinja_text *output)
{
    flow ending = GOES_ON;
    rn_jinja_enter(scope->job);
    for (; statements != NULL && ending == GOES_ON; statements = statements->next) {
        ending = execute_one(scope, statements, output);
    }
    rn_jinja_leave(scope->job);
    return ending;
}

/* A default may name any parameter, so all are bound before the first default is evaluated. */
static void bind_parameters(jinja_scope *scope, const jinja_statement *macro,
                            const jinja_call *call)
{
    size_t used = 0;
    size_t index = 0;
    for (const jinja_expression *name = macro->value->items; name; name = name->next, index++) {
        jinja_value value = rn_jinja_argument(scope->job, call, index, name->name);
        used += value.kind != JINJA_ABSENT;
        set_variable(scope, name->name,
                     value.kind != JINJA_ABSENT ? value : jinja_undefined(name->name));
    }
    if (used < call->count + call->keywords->count) {
        JINJA_REFUSE(scope->job, "the macro \"%.*s\" is given an argument that it does not take",
                     JINJA_QUOTED(macro->target->name));
    }

    index = 0;
    for (const jinja_expression *name = macro->value->items; name; name = name->next, index++) {
        if (name->other != NULL &&
            rn_jinja_argument(scope->job, call, index, name->name).kind == JINJA_ABSENT) {
            set_variable(scope, name->name, rn_jinja_evaluate(scope, name->other));
        }
    }
}

jinja_value rn_jinja_call_macro(const jinja_macro *macro, const jinja_call *call)
{
    jinja_scope *scope = rn_jinja_inner_scope(macro->scope);
    scope->is_in_macro = true;
    bind_parameters(scope, macro->definition, call);

    jinja_text text = jinja_text_of("");
    execute(scope, macro->definition->body, &text);
    return jinja_string(text);
}

jinja_text rn_jinja_render(jinja_job *job, const jinja_statement *statements,
                           const jinja_dict *variables)
{
    const jinja_scope given = {.job = job, .variables = *variables};
    jinja_text output = jinja_text_of("");
    execute(rn_jinja_inner_scope(&given), statements, &output);
    job->line = 0;
    return output;
}
