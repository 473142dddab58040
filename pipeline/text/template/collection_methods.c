/* The methods of Python's dicts, lists and tuples. */
#include "pipeline/text/template/builtin.h"
#include "pipeline/text/template/compare.h"
#include "pipeline/text/template/dict.h"

static jinja_value get(jinja_job *job, const jinja_call *call)
{
    jinja_value value = rn_jinja_dict_get(job, call->self.dict, call->values[0]);
    if (value.kind == JINJA_ABSENT) {
        value = call->values[1];
    }
    return value.kind != JINJA_ABSENT ? value : jinja_none();
}

static jinja_value items(jinja_job *job, const jinja_call *call)
{
    return jinja_sequence(JINJA_VIEW, rn_jinja_dict_items(job, call->self.dict));
}

static jinja_value keys(jinja_job *job, const jinja_call *call)
{
    return jinja_sequence(JINJA_VIEW, rn_jinja_items(job, call->self));
}

static jinja_value values(jinja_job *job, const jinja_call *call)
{
    jinja_list list = {0};
    for (size_t i = 0; i < call->self.dict->count; i++) {
        rn_jinja_push(job, &list, call->self.dict->entries[i].value);
    }
    return jinja_sequence(JINJA_VIEW, list);
}

/* Nothing can change the original, so it serves as its own copy. */
static jinja_value copy(jinja_job *job, const jinja_call *call)
{
    (void)job;
    return call->self;
}

static jinja_value count(jinja_job *job, const jinja_call *call)
{
    jinja_list list = rn_jinja_items(job, call->self);
    int64_t found = 0;
    for (size_t i = 0; i < list.count; i++) {
        found += rn_jinja_equal(job, list.items[i], call->values[0]);
    }
    return jinja_integer(found);
}

static jinja_value index_of(jinja_job *job, const jinja_call *call)
{
    jinja_list list = rn_jinja_items(job, call->self);
    for (size_t i = 0; i < list.count; i++) {
        if (rn_jinja_equal(job, list.items[i], call->values[0])) {
            return jinja_integer((int64_t)i);
        }
    }
    JINJA_REFUSE(job, "\"index\" does not find its value in the list");
}

const jinja_builtin rn_jinja_dict_methods[] = {
    {"copy", .function = copy},
    {"fromkeys", .function = NULL},
    {"get", get, {"key", "default"}, .required = 1},
    {"items", .function = items},
    {"keys", .function = keys},
    {"values", .function = values},

    {"clear", rn_jinja_forbidden, .takes_any = true},
    {"pop", rn_jinja_forbidden, .takes_any = true},
    {"popitem", rn_jinja_forbidden, .takes_any = true},
    {"setdefault", rn_jinja_forbidden, .takes_any = true},
    {"update", rn_jinja_forbidden, .takes_any = true},
    {0},
};

const jinja_builtin rn_jinja_list_methods[] = {
    {"copy", .function = copy},
    {"count", count, {"value"}, .required = 1},
    {"index", index_of, {"value"}, .required = 1},

    {"append", rn_jinja_forbidden, .takes_any = true},
    {"clear", rn_jinja_forbidden, .takes_any = true},
    {"extend", rn_jinja_forbidden, .takes_any = true},
    {"insert", rn_jinja_forbidden, .takes_any = true},
    {"pop", rn_jinja_forbidden, .takes_any = true},
    {"remove", rn_jinja_forbidden, .takes_any = true},
    {"reverse", rn_jinja_forbidden, .takes_any = true},
    {"sort", rn_jinja_forbidden, .takes_any = true},
    {0},
};

const jinja_builtin rn_jinja_tuple_methods[] = {
    {"count", count, {"value"}, .required = 1},
    {"index", index_of, {"value"}, .required = 1},
    {0},
};
