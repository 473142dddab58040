/* Finds builtins by name, and matches arguments with their parameters. */
#include "pipeline/text/template/builtin.h"

#include "pipeline/text/template/dict.h"
#include "pipeline/text/template/loop.h"

static const jinja_builtin *find(jinja_job *job, const jinja_builtin *table, jinja_text name)
{
    rn_jinja_spend(job, 1);
    for (; name.length > 0 && table->name != NULL; table++) {
        if (table->name[0] == name.bytes[0] && jinja_text_is(name, table->name)) {
            return table;
        }
    }
    return NULL;
}

const jinja_builtin *rn_jinja_find_filter(jinja_job *job, jinja_text name)
{
    const jinja_builtin *filter = find(job, rn_jinja_scalar_filters, name);
    return filter != NULL ? filter : find(job, rn_jinja_sequence_filters, name);
}

const jinja_builtin *rn_jinja_find_test(jinja_job *job, jinja_text name)
{
    return find(job, rn_jinja_predicates, name);
}

const jinja_builtin *rn_jinja_find_function(jinja_job *job, jinja_text name)
{
    return find(job, rn_jinja_functions, name);
}

const jinja_builtin *rn_jinja_find_method(jinja_job *job, jinja_value object, jinja_text name)
{
    switch (object.kind) {
    case JINJA_STRING:
        return find(job, rn_jinja_string_methods, name);
    case JINJA_DICT:
        return find(job, rn_jinja_dict_methods, name);
    case JINJA_LIST:
        return find(job, rn_jinja_list_methods, name);
    case JINJA_TUPLE:
    case JINJA_RANGE:
        return find(job, rn_jinja_tuple_methods, name);
    case JINJA_LOOP:
        return find(job, rn_jinja_loop_methods, name);
    default:
        return NULL;
    }
}

jinja_value rn_jinja_keyword(jinja_job *job, const jinja_call *call, jinja_text name)
{
    return call->keywords->count > 0 ? rn_jinja_dict_get(job, call->keywords, jinja_string(name))
                                     : (jinja_value){0};
}

jinja_value rn_jinja_argument(jinja_job *job, const jinja_call *call, size_t index, jinja_text name)
{
    return index < call->count ? call->values[index] : rn_jinja_keyword(job, call, name);
}

jinja_value rn_jinja_forbidden(jinja_job *job, const jinja_call *call)
{
    JINJA_REFUSE(job, "a template may not change %s, as \"%s\" would",
                 rn_jinja_kind_name(call->self), call->builtin->name);
}

static void bind(jinja_job *job, const jinja_call *call, jinja_value *values)
{
    const jinja_builtin *builtin = call->builtin;
    size_t used = 0;

    for (size_t i = 0; i < JINJA_MAX_PARAMETERS && builtin->parameters[i] != NULL; i++) {
        values[i] = rn_jinja_argument(job, call, i, jinja_text_of(builtin->parameters[i]));
        if (values[i].kind != JINJA_ABSENT) {
            used++;
        } else if (i < builtin->required) {
            JINJA_REFUSE(job, "\"%s\" needs its argument \"%s\"", builtin->name,
                         builtin->parameters[i]);
        }
    }

    if (used < call->count + call->keywords->count) {
        JINJA_LACK(job, "a \"%s\" that takes these arguments", builtin->name);
    }
}

jinja_value rn_jinja_call_builtin(jinja_job *job, const jinja_builtin *builtin,
                                  const jinja_call *call)
{
    if (builtin->function == NULL) {
        JINJA_LACK(job, "\"%s\"", builtin->name);
    }

    jinja_value values[JINJA_MAX_PARAMETERS] = {0};
    jinja_call bound = *call;
    bound.builtin = builtin;
    if (!builtin->takes_any) {
        bind(job, &bound, values);
        bound.values = values;
    }

    rn_jinja_enter(job);
    jinja_value result = builtin->function(job, &bound);
    rn_jinja_leave(job);
    return result;
}
