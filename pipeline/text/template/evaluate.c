/* Gives the value of an expression. */
#include "pipeline/text/template/access.h"
#include "pipeline/text/template/interpreter.h"

enum {
    USUAL_ARGUMENTS = 3, /* so many need no allocation */
};

static jinja_value look_up(const jinja_scope *scope, jinja_text name)
{
    for (const jinja_scope *level = scope; level != NULL; level = level->outer) {
        jinja_value value = rn_jinja_dict_get(scope->job, &level->variables, jinja_string(name));
        if (value.kind != JINJA_ABSENT) {
            return value;
        }
    }

    if (scope->is_in_macro && (jinja_text_is(name, "varargs") || jinja_text_is(name, "kwargs"))) {
        JINJA_LACK(scope->job, "\"varargs\" and \"kwargs\"");
    }

    const jinja_builtin *function = rn_jinja_find_function(scope->job, name);
    return function != NULL ? (jinja_value){JINJA_FUNCTION, .builtin = function}
                            : jinja_undefined(name);
}

static jinja_list evaluate_all(const jinja_scope *scope, const jinja_expression *items)
{
    jinja_list list = {0};
    for (; items != NULL; items = items->next) {
        rn_jinja_push(scope->job, &list, rn_jinja_evaluate(scope, items));
    }
    return list;
}

static jinja_value evaluate_dict(const jinja_scope *scope, const jinja_expression *expression)
{
    jinja_list parts = evaluate_all(scope, expression->items);
    jinja_dict *dict = JINJA_NEW(scope->job, jinja_dict);
    for (size_t i = 0; i < parts.count; i += 2) {
        rn_jinja_dict_set(scope->job, dict, parts.items[i], parts.items[i + 1]);
    }
    return jinja_dict_value(dict);
}

static void add_keyword(jinja_job *job, jinja_dict *keywords, jinja_value name, jinja_value value)
{
    jinja_text text = rn_jinja_as_text(job, name);
    if (rn_jinja_dict_get(job, keywords, name).kind != JINJA_ABSENT) {
        JINJA_REFUSE(job, "the argument \"%.*s\" is given twice", JINJA_QUOTED(text));
    }
    rn_jinja_dict_set(job, keywords, name, value);
}

static void add_keywords(jinja_job *job, jinja_dict *keywords, jinja_value more)
{
    if (more.kind != JINJA_DICT) {
        rn_jinja_mismatch(job, more, "a dict");
    }
    for (size_t i = 0; i < more.dict->count; i++) {
        add_keyword(job, keywords, more.dict->entries[i].key, more.dict->entries[i].value);
    }
}

/* Evaluates the arguments in `site`, and calls a function or a macro with them. */
static jinja_value call_with(const jinja_scope *scope, const jinja_expression *site,
                             const jinja_value *callee, const jinja_value *self)
{
    jinja_job *job = scope->job;
    jinja_value usual[USUAL_ARGUMENTS];
    jinja_room room = {(char *)usual, sizeof usual};
    jinja_list values = {usual, 0, &room};
    jinja_dict keywords = {0};

    for (const jinja_expression *item = site->items; item != NULL; item = item->next) {
        jinja_value value = rn_jinja_evaluate(scope, item);
        if (item->keyword.length > 0) {
            add_keyword(job, &keywords, jinja_string(item->keyword), value);
        } else if (item->stars == 2) {
            add_keywords(job, &keywords, value);
        } else if (item->stars == 1) {
            rn_jinja_push_all(job, &values, rn_jinja_items(job, value));
        } else {
            rn_jinja_push(job, &values, value);
        }
    }

    job->line = site->line;
    jinja_call call = {*self, values.items, values.count, &keywords, NULL};
    return callee->kind == JINJA_MACRO ? rn_jinja_call_macro(callee->macro, &call)
                                       : rn_jinja_call_builtin(job, callee->builtin, &call);
}

static jinja_value evaluate_call(const jinja_scope *scope, const jinja_expression *site)
{
    const jinja_expression *named = site->subject;
    jinja_value self = {0};
    jinja_value callee = {JINJA_FUNCTION, .builtin = NULL};

    if (named->kind != EXPRESSION_ATTRIBUTE) {
        callee = rn_jinja_evaluate(scope, named);
    } else {
        self = rn_jinja_evaluate(scope, named->subject);
        callee.builtin = rn_jinja_find_method(scope->job, self, named->name);
        if (callee.builtin == NULL) {
            callee = rn_jinja_get_attribute(scope->job, self, named->name);
        }
    }

    if (callee.kind == JINJA_METHOD) {
        JINJA_LACK(scope->job, "a way to call a method apart from its object");
    }
    if (callee.kind != JINJA_FUNCTION && callee.kind != JINJA_MACRO) {
        rn_jinja_mismatch(scope->job, callee, "something to call");
    }
    return call_with(scope, site, &callee, &self);
}

static jinja_value apply(const jinja_scope *scope, const jinja_expression *site,
                         const jinja_value *subject)
{
    if (site->builtin == NULL) {
        JINJA_LACK(scope->job, "the %s \"%.*s\"", site->kind == EXPRESSION_TEST ? "test" : "filter",
                   JINJA_QUOTED(site->name));
    }
    return call_with(scope, site, &(jinja_value){JINJA_FUNCTION, .builtin = site->builtin},
                     subject);
}

static jinja_value evaluate_slice(const jinja_scope *scope, const jinja_expression *start,
                                  const jinja_value *subject)
{
    jinja_value first = rn_jinja_evaluate(scope, start);
    jinja_value stop = rn_jinja_evaluate(scope, start->next);
    jinja_value step = rn_jinja_evaluate(scope, start->next->next);
    return rn_jinja_slice(scope->job, *subject, first, stop, step);
}

static jinja_value evaluate_chain(const jinja_scope *scope, const jinja_expression *chain,
                                  jinja_value left)
{
    jinja_value result = left;
    for (const jinja_expression *link = chain->items; link != NULL; link = link->next) {
        jinja_value right = rn_jinja_evaluate(scope, link->other);
        result = rn_jinja_operate(scope->job, link->operation, left, right);

        if (chain->kind == EXPRESSION_COMPARISON && !rn_jinja_is_true(result)) {
            break;
        }
        left = chain->kind == EXPRESSION_COMPARISON ? right : result;
    }
    return result;
}

/* The kinds that begin by evaluating their subject. */
static jinja_value evaluate_on_subject(const jinja_scope *scope, const jinja_expression *expression)
{
    jinja_job *job = scope->job;
    jinja_value subject = rn_jinja_evaluate(scope, expression->subject);

    switch (expression->kind) {
    case EXPRESSION_ATTRIBUTE:
        return rn_jinja_get_attribute(job, subject, expression->name);
    case EXPRESSION_ITEM:
        return rn_jinja_get_item(job, subject, rn_jinja_evaluate(scope, expression->other));
    case EXPRESSION_SLICE:
        return evaluate_slice(scope, expression->items, &subject);
    case EXPRESSION_FILTER:
    case EXPRESSION_TEST:
        return apply(scope, expression, &subject);
    case EXPRESSION_SIGN:
        if (!jinja_is_number(subject)) {
            rn_jinja_mismatch(job, subject, "a number");
        }
        return rn_jinja_operate(job, JINJA_MULTIPLY, subject, expression->value);
    case EXPRESSION_NOT:
        return jinja_bool(!rn_jinja_is_true(subject));
    case EXPRESSION_AND:
        return rn_jinja_is_true(subject) ? rn_jinja_evaluate(scope, expression->other) : subject;
    case EXPRESSION_OR:
        return rn_jinja_is_true(subject) ? subject : rn_jinja_evaluate(scope, expression->other);
    default:
        return evaluate_chain(scope, expression, subject);
    }
}

static jinja_value evaluate_by_kind(const jinja_scope *scope, const jinja_expression *expression)
{
    switch (expression->kind) {
    case EXPRESSION_CONSTANT:
        return expression->value;
    case EXPRESSION_VARIABLE:
        return look_up(scope, expression->name);
    case EXPRESSION_LIST:
        return jinja_sequence(JINJA_LIST, evaluate_all(scope, expression->items));
    case EXPRESSION_TUPLE:
        return jinja_sequence(JINJA_TUPLE, evaluate_all(scope, expression->items));
    case EXPRESSION_DICT:
        return evaluate_dict(scope, expression);
    case EXPRESSION_CALL:
        return evaluate_call(scope, expression);
    case EXPRESSION_CONDITIONAL: {
        bool holds = rn_jinja_is_true(rn_jinja_evaluate(scope, expression->condition));
        return rn_jinja_evaluate(scope, holds ? expression->subject : expression->other);
    }
    default:
        return evaluate_on_subject(scope, expression);
    }
}

jinja_value rn_jinja_evaluate(const jinja_scope *scope, const jinja_expression *expression)
{
    scope->job->line = expression->line;
    rn_jinja_enter(scope->job);
    jinja_value value = evaluate_by_kind(scope, expression);
    rn_jinja_leave(scope->job);
    return value;
}
