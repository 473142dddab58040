/* What every kind of value can be asked: its truth, its length and its items. */
#include "pipeline/text/template/value.h"

#include "pipeline/text/template/dict.h"

const char *rn_jinja_kind_name(jinja_value value)
{
    static const char *const names[] = {
        [JINJA_ABSENT] = "nothing",      [JINJA_UNDEFINED] = "an undefined value",
        [JINJA_NONE] = "none",           [JINJA_BOOL] = "a boolean",
        [JINJA_INTEGER] = "an integer",  [JINJA_FLOAT] = "a float",
        [JINJA_STRING] = "a string",     [JINJA_LIST] = "a list",
        [JINJA_TUPLE] = "a tuple",       [JINJA_VIEW] = "a view of a dict",
        [JINJA_RANGE] = "a range",       [JINJA_GENERATOR] = "a generator",
        [JINJA_DICT] = "a dict",         [JINJA_NAMESPACE] = "a namespace",
        [JINJA_LOOP] = "a loop",         [JINJA_MACRO] = "a macro",
        [JINJA_FUNCTION] = "a function", [JINJA_METHOD] = "a method",
    };
    return names[value.kind];
}

void rn_jinja_mismatch(jinja_job *job, jinja_value value, const char *needed)
{
    if (value.kind == JINJA_UNDEFINED) {
        JINJA_REFUSE(job, "\"%.*s\" is undefined", JINJA_QUOTED(value.text));
    }
    JINJA_REFUSE(job, "the template needs %s here, but has %s", needed, rn_jinja_kind_name(value));
}

jinja_text rn_jinja_as_text(jinja_job *job, jinja_value value)
{
    if (value.kind != JINJA_STRING) {
        rn_jinja_mismatch(job, value, "a string");
    }
    return value.text;
}

int64_t rn_jinja_as_integer(jinja_job *job, jinja_value value)
{
    if (!jinja_is_whole(value)) {
        rn_jinja_mismatch(job, value, "an integer");
    }
    return value.integer;
}

bool rn_jinja_is_true(jinja_value value)
{
    switch (value.kind) {
    case JINJA_ABSENT:
    case JINJA_UNDEFINED:
    case JINJA_NONE:
        return false;
    case JINJA_BOOL:
    case JINJA_INTEGER:
    case JINJA_FLOAT:
        return jinja_real_of(value) != 0;
    case JINJA_STRING:
        return value.text.length > 0;
    case JINJA_LIST:
    case JINJA_TUPLE:
    case JINJA_VIEW:
        return value.list.count > 0;
    case JINJA_RANGE:
        return value.range.count > 0;
    case JINJA_DICT:
        return value.dict->count > 0;
    default:
        return true;
    }
}

size_t rn_jinja_length(jinja_job *job, jinja_value value)
{
    switch (value.kind) {
    case JINJA_UNDEFINED:
        return 0;
    case JINJA_STRING:
        return rn_jinja_count_characters(job, value.text);
    case JINJA_LIST:
    case JINJA_TUPLE:
    case JINJA_VIEW:
        return value.list.count;
    case JINJA_RANGE:
        return value.range.count;
    case JINJA_DICT:
        return value.dict->count;
    default:
        rn_jinja_mismatch(job, value, "something with a length");
    }
}

void rn_jinja_push_all(jinja_job *job, jinja_list *list, jinja_list more)
{
    list->items = rn_jinja_extend(job, &list->room, list->items, list->count * sizeof(jinja_value),
                                  more.items, more.count * sizeof(jinja_value));
    list->count += more.count;
}

void rn_jinja_push(jinja_job *job, jinja_list *list, jinja_value item)
{
    rn_jinja_push_all(job, list, (jinja_list){&item, 1, NULL});
}

jinja_value rn_jinja_pair(jinja_job *job, jinja_value first, jinja_value second)
{
    jinja_value *items = rn_jinja_allocate(job, 2, sizeof *items);
    items[0] = first;
    items[1] = second;
    return jinja_sequence(JINJA_TUPLE, (jinja_list){items, 2, NULL});
}

jinja_value rn_jinja_generator(jinja_job *job, jinja_list items)
{
    jinja_generator *generator = JINJA_NEW(job, jinja_generator);
    generator->unread = items;
    return (jinja_value){JINJA_GENERATOR, .generator = generator};
}

static jinja_list drain(jinja_job *job, jinja_generator *generator)
{
    if (generator->is_partly_read) {
        JINJA_LACK(job, "a way to go on with a generator that was partly read");
    }

    jinja_list items = generator->unread;
    generator->unread = (jinja_list){0};
    return items;
}

/* For the kinds that hold no list. */
static jinja_list spell_out(jinja_job *job, jinja_value value)
{
    size_t count = rn_jinja_length(job, value);
    jinja_value *items = rn_jinja_allocate(job, count, sizeof *items);
    rn_jinja_spend(job, count);

    for (size_t i = 0, offset = 0; i < count; i++) {
        if (value.kind == JINJA_RANGE) {
            items[i] = jinja_range_at(value.range, i);
        } else if (value.kind == JINJA_DICT) {
            items[i] = value.dict->entries[i].key;
        } else {
            size_t start = offset;
            rn_jinja_next_character(value.text, &offset);
            items[i] = jinja_string(jinja_subtext(value.text, start, offset));
        }
    }
    return (jinja_list){items, count, NULL};
}

jinja_list rn_jinja_items(jinja_job *job, jinja_value value)
{
    switch (value.kind) {
    case JINJA_UNDEFINED:
        return (jinja_list){0};
    case JINJA_LIST:
    case JINJA_TUPLE:
    case JINJA_VIEW:
        return value.list;
    case JINJA_GENERATOR:
        return drain(job, value.generator);
    case JINJA_STRING:
    case JINJA_RANGE:
    case JINJA_DICT:
        return spell_out(job, value);
    default:
        rn_jinja_mismatch(job, value, "something to loop over");
    }
}
