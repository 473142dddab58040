/* Jinja's filters for lists, dicts and whatever else has items. */
#include "pipeline/text/template/access.h"
#include "pipeline/text/template/builtin.h"
#include "pipeline/text/template/compare.h"
#include "pipeline/text/template/dict.h"
#include "pipeline/text/template/letter_case.h"
#include "pipeline/text/template/operators.h"
#include "pipeline/text/template/print.h"

/* The variants of `select`. */
enum {
    REJECTS = 1,
    BY_ATTRIBUTE = 2,
};

static jinja_value length(jinja_job *job, const jinja_call *call)
{
    return jinja_integer((int64_t)rn_jinja_length(job, call->self));
}

static jinja_value list(jinja_job *job, const jinja_call *call)
{
    return jinja_sequence(JINJA_LIST, rn_jinja_items(job, call->self));
}

static jinja_value first(jinja_job *job, const jinja_call *call)
{
    jinja_list all = rn_jinja_items(job, call->self);
    jinja_stop_reading(call->self);
    return all.count > 0 ? all.items[0] : jinja_undefined(jinja_text_of("the first item"));
}

static jinja_value last(jinja_job *job, const jinja_call *call)
{
    if (rn_jinja_length(job, call->self) == 0) {
        return jinja_undefined(jinja_text_of("the last item"));
    }

    jinja_value all = call->self.kind == JINJA_STRING ? call->self : list(job, call);
    return rn_jinja_get_item(job, all, jinja_integer(-1));
}

static jinja_value reverse(jinja_job *job, const jinja_call *call)
{
    jinja_kind kind = call->self.kind;
    jinja_value all = kind == JINJA_STRING ? call->self : list(job, call);
    jinja_value reversed = rn_jinja_slice(job, all, jinja_none(), jinja_none(), jinja_integer(-1));
    return kind == JINJA_STRING || kind == JINJA_GENERATOR ? reversed
                                                           : rn_jinja_generator(job, reversed.list);
}

static jinja_list pairs_of(jinja_job *job, jinja_value dict)
{
    if (dict.kind != JINJA_DICT) {
        rn_jinja_mismatch(job, dict, "a dict");
    }
    return rn_jinja_dict_items(job, dict.dict);
}

static jinja_value items(jinja_job *job, const jinja_call *call)
{
    bool is_undefined = call->self.kind == JINJA_UNDEFINED;
    return rn_jinja_generator(job, is_undefined ? (jinja_list){0} : pairs_of(job, call->self));
}

static jinja_value join(jinja_job *job, const jinja_call *call)
{
    bool has_separator = call->values[0].kind != JINJA_ABSENT;
    jinja_text separator = has_separator ? rn_jinja_str(job, call->values[0]) : jinja_text_of("");
    jinja_list all = rn_jinja_items(job, call->self);

    jinja_text text = jinja_text_of("");
    for (size_t i = 0; i < all.count; i++) {
        jinja_value part = rn_jinja_get_path(job, all.items[i], call->values[1]);
        rn_jinja_append_copies(job, &text, separator, i > 0);
        rn_jinja_append(job, &text, rn_jinja_str(job, part));
    }
    return jinja_string(text);
}

static jinja_value sum(jinja_job *job, const jinja_call *call)
{
    jinja_list all = rn_jinja_items(job, call->self);
    jinja_value total = call->values[1].kind != JINJA_ABSENT ? call->values[1] : jinja_integer(0);

    rn_jinja_spend(job, all.count);
    for (size_t i = 0; i < all.count; i++) {
        jinja_value term = rn_jinja_get_path(job, all.items[i], call->values[0]);
        total = rn_jinja_operate(job, JINJA_ADD, total, term);
    }
    return total;
}

/* What items are compared by. */
static jinja_list keys_of(jinja_job *job, jinja_list all, jinja_value heeds_case, jinja_value path)
{
    jinja_list keys = {0};
    for (size_t i = 0; i < all.count; i++) {
        jinja_value key = rn_jinja_get_path(job, all.items[i], path);
        if (key.kind == JINJA_STRING && !rn_jinja_is_true(heeds_case)) {
            key.text = rn_jinja_change_case(job, key.text, JINJA_LOWER);
        }
        rn_jinja_push(job, &keys, key);
    }
    return keys;
}

static jinja_value sort(jinja_job *job, const jinja_call *call)
{
    jinja_value path = call->values[2];
    if (path.kind == JINJA_STRING && rn_jinja_contains(job, path, jinja_word(","))) {
        JINJA_LACK(job, "sorting by several attributes");
    }

    /* Jinja puts each key in a list, so that keys which are equal need no order. */
    jinja_list all = rn_jinja_items(job, call->self);
    jinja_list keys = keys_of(job, all, call->values[1], path);
    jinja_list wrapped = {0};
    for (size_t i = 0; i < keys.count; i++) {
        jinja_list alone = {&keys.items[i], 1, NULL};
        rn_jinja_push(job, &wrapped, jinja_sequence(JINJA_LIST, alone));
    }

    bool descends = rn_jinja_is_true(call->values[0]);
    return jinja_sequence(JINJA_LIST, rn_jinja_sort(job, all, wrapped, descends));
}

static jinja_value dictsort(jinja_job *job, const jinja_call *call)
{
    jinja_value by = call->values[1];
    bool is_by_value = rn_jinja_equal(job, by, jinja_word("value"));
    if (by.kind != JINJA_ABSENT && !is_by_value && !rn_jinja_equal(job, by, jinja_word("key"))) {
        JINJA_REFUSE(job, "\"dictsort\" sorts by \"key\" or by \"value\"");
    }

    jinja_list pairs = pairs_of(job, call->self);
    jinja_list keys = keys_of(job, pairs, call->values[0], jinja_integer(is_by_value));
    bool descends = rn_jinja_is_true(call->values[2]);
    return jinja_sequence(JINJA_LIST, rn_jinja_sort(job, pairs, keys, descends));
}

static jinja_value unique(jinja_job *job, const jinja_call *call)
{
    jinja_list all = rn_jinja_items(job, call->self);
    jinja_list keys = keys_of(job, all, call->values[0], call->values[1]);
    jinja_dict seen = {0};
    jinja_list kept = {0};

    for (size_t i = 0; i < all.count; i++) {
        rn_jinja_dict_set(job, &seen, keys.items[i], jinja_none());
        if (seen.count > kept.count) {
            rn_jinja_push(job, &kept, all.items[i]);
        }
    }
    return rn_jinja_generator(job, kept);
}

static jinja_value extreme(jinja_job *job, const jinja_call *call)
{
    jinja_list all = rn_jinja_items(job, call->self);
    jinja_list keys = keys_of(job, all, call->values[0], call->values[1]);

    size_t best = 0;
    for (size_t i = 1; i < all.count; i++) {
        if (rn_jinja_operate(job, call->builtin->variant, keys.items[i], keys.items[best])
                .integer) {
            best = i;
        }
    }
    return all.count > 0 ? all.items[best] : jinja_undefined(jinja_text_of("the extreme item"));
}

/* Applies to `item` the filter or test that the argument at `place` names, with those after it. */
static jinja_value pass_on(jinja_job *job, const jinja_call *call, size_t place, bool is_test,
                           jinja_value item)
{
    jinja_text name = rn_jinja_as_text(job, call->values[place]);
    const jinja_builtin *builtin =
        is_test ? rn_jinja_find_test(job, name) : rn_jinja_find_filter(job, name);
    if (builtin == NULL) {
        JINJA_LACK(job, "the %s \"%.*s\"", is_test ? "test" : "filter", JINJA_QUOTED(name));
    }

    size_t used = place + 1;
    jinja_call inner = {item, call->values + used, call->count - used, call->keywords, NULL};
    return rn_jinja_call_builtin(job, builtin, &inner);
}

/* `map` and `select` take whatever is false, such as none, for an empty list. */
static jinja_list items_if_true(jinja_job *job, jinja_value value)
{
    return rn_jinja_is_true(value) ? rn_jinja_items(job, value) : (jinja_list){0};
}

static jinja_value map_attribute(jinja_job *job, const jinja_call *call, jinja_value item)
{
    jinja_value path = rn_jinja_keyword(job, call, jinja_text_of("attribute"));
    jinja_value usual = rn_jinja_keyword(job, call, jinja_text_of("default"));
    if (path.kind == JINJA_ABSENT) {
        JINJA_REFUSE(job, "\"map\" needs a filter or an attribute");
    }
    return rn_jinja_get_path_or(job, item, path, usual);
}

static jinja_value map(jinja_job *job, const jinja_call *call)
{
    jinja_list all = items_if_true(job, call->self);
    jinja_list mapped = {0};
    for (size_t i = 0; i < all.count; i++) {
        rn_jinja_push(job, &mapped,
                      call->count > 0 ? pass_on(job, call, 0, false, all.items[i])
                                      : map_attribute(job, call, all.items[i]));
    }
    return rn_jinja_generator(job, mapped);
}

static jinja_value select_items(jinja_job *job, const jinja_call *call)
{
    bool rejects = call->builtin->variant & REJECTS;
    size_t test_place = call->builtin->variant & BY_ATTRIBUTE ? 1 : 0;
    if (call->count < test_place) {
        JINJA_REFUSE(job, "\"%s\" needs an attribute", call->builtin->name);
    }

    jinja_list all = items_if_true(job, call->self);
    jinja_list kept = {0};
    rn_jinja_spend(job, all.count);

    for (size_t i = 0; i < all.count; i++) {
        jinja_value verdict = all.items[i];
        if (test_place > 0) {
            verdict = rn_jinja_get_path(job, verdict, call->values[0]);
        }
        if (call->count > test_place) {
            verdict = pass_on(job, call, test_place, true, verdict);
        }
        if (rn_jinja_is_true(verdict) != rejects) {
            rn_jinja_push(job, &kept, all.items[i]);
        }
    }
    return rn_jinja_generator(job, kept);
}

const jinja_builtin rn_jinja_sequence_filters[] = {
    {"count", .function = length},
    {"dictsort", dictsort, .parameters = {"case_sensitive", "by", "reverse"}},
    {"first", .function = first},
    {"items", .function = items},
    {"join", join, .parameters = {"d", "attribute"}},
    {"last", .function = last},
    {"length", .function = length},
    {"list", .function = list},
    {"map", map, .takes_any = true},
    {"max", extreme, {"case_sensitive", "attribute"}, .variant = JINJA_GREATER},
    {"min", extreme, {"case_sensitive", "attribute"}, .variant = JINJA_LESS},
    {"reject", select_items, .takes_any = true, .variant = REJECTS},
    {"rejectattr", select_items, .takes_any = true, .variant = REJECTS | BY_ATTRIBUTE},
    {"reverse", .function = reverse},
    {"select", select_items, .takes_any = true},
    {"selectattr", select_items, .takes_any = true, .variant = BY_ATTRIBUTE},
    {"sort", sort, .parameters = {"reverse", "case_sensitive", "attribute"}},
    {"sum", sum, .parameters = {"attribute", "start"}},
    {"unique", unique, .parameters = {"case_sensitive", "attribute"}},
    {0},
};
