/* Finds the parts of a value. */
#include "pipeline/text/template/access.h"

#include "pipeline/text/template/builtin.h"
#include "pipeline/text/template/dict.h"
#include "pipeline/text/template/loop.h"

#include <stdlib.h>

static jinja_value find_attribute(jinja_job *job, jinja_value object, jinja_text name)
{
    const jinja_builtin *method = rn_jinja_find_method(job, object, name);
    if (method != NULL) {
        return method->function == rn_jinja_forbidden
                   ? jinja_undefined(name)
                   : (jinja_value){JINJA_METHOD, .builtin = method};
    }

    if (object.kind == JINJA_NAMESPACE) {
        return rn_jinja_dict_get(job, object.dict, jinja_string(name));
    }
    return object.kind == JINJA_LOOP ? rn_jinja_loop_attribute(object.loop, name)
                                     : (jinja_value){0};
}

static jinja_value characters_between(jinja_job *job, jinja_value string, size_t first,
                                      size_t count)
{
    jinja_text rest = jinja_subtext(string.text, rn_jinja_character_offset(job, string.text, first),
                                    string.text.length);
    string.text = jinja_subtext(rest, 0, rn_jinja_character_offset(job, rest, count));
    return string;
}

static jinja_value find_item(jinja_job *job, jinja_value object, jinja_value key)
{
    if (object.kind == JINJA_DICT && rn_jinja_can_be_key(job, key)) {
        return rn_jinja_dict_get(job, object.dict, key);
    }

    bool has_indices =
        object.kind == JINJA_STRING || object.kind == JINJA_RANGE || jinja_is_list_or_tuple(object);
    if (!has_indices || !jinja_is_whole(key)) {
        return (jinja_value){0};
    }

    int64_t length = (int64_t)rn_jinja_length(job, object);
    int64_t index = key.integer < 0 ? key.integer + length : key.integer;
    if (index < 0 || index >= length) {
        return (jinja_value){0};
    }
    if (object.kind == JINJA_STRING) {
        return characters_between(job, object, (size_t)index, 1);
    }
    return object.kind == JINJA_RANGE ? jinja_range_at(object.range, (size_t)index)
                                      : object.list.items[index];
}

static void need_defined(jinja_job *job, jinja_value object)
{
    if (object.kind == JINJA_UNDEFINED) {
        rn_jinja_mismatch(job, object, "a value");
    }
}

jinja_value rn_jinja_get_attribute(jinja_job *job, jinja_value object, jinja_text name)
{
    need_defined(job, object);

    jinja_value value = find_attribute(job, object, name);
    if (value.kind == JINJA_ABSENT) {
        value = find_item(job, object, jinja_string(name));
    }
    return value.kind != JINJA_ABSENT ? value : jinja_undefined(name);
}

jinja_value rn_jinja_get_item(jinja_job *job, jinja_value object, jinja_value key)
{
    need_defined(job, object);

    jinja_value value = find_item(job, object, key);
    if (value.kind == JINJA_ABSENT && key.kind == JINJA_STRING) {
        value = find_attribute(job, object, key.text);
    }
    if (value.kind == JINJA_ABSENT) {
        return jinja_undefined(key.kind == JINJA_STRING ? key.text : jinja_text_of("the item"));
    }
    return value;
}

static jinja_value key_of(jinja_job *job, jinja_text part)
{
    size_t digits = 0;
    while (digits < part.length && part.bytes[digits] >= '0' && part.bytes[digits] <= '9') {
        digits++;
    }
    if (digits == 0 || digits < part.length) {
        return jinja_string(part);
    }
    return jinja_integer(strtoll(rn_jinja_terminated(job, part), NULL, 10));
}

static jinja_value get_item_or(jinja_job *job, jinja_value object, jinja_value key,
                               jinja_value fallback)
{
    jinja_value item = rn_jinja_get_item(job, object, key);
    return item.kind == JINJA_UNDEFINED && jinja_is_given(fallback) ? fallback : item;
}

jinja_value rn_jinja_get_path_or(jinja_job *job, jinja_value object, jinja_value path,
                                 jinja_value fallback)
{
    if (path.kind != JINJA_STRING) {
        return jinja_is_given(path) ? get_item_or(job, object, path, fallback) : object;
    }

    for (jinja_text rest = path.text;;) {
        size_t dot = rn_jinja_find(job, rest, jinja_text_of("."), JINJA_LEFT);
        if (dot == JINJA_NOT_FOUND) {
            return get_item_or(job, object, key_of(job, rest), fallback);
        }
        object = get_item_or(job, object, key_of(job, jinja_subtext(rest, 0, dot)), fallback);
        rest = jinja_subtext(rest, dot + 1, rest.length);
    }
}

jinja_value rn_jinja_get_path(jinja_job *job, jinja_value object, jinja_value path)
{
    return rn_jinja_get_path_or(job, object, path, jinja_none());
}

/* A backward slice starts at the last index, and stops before the first. */
static int64_t clamp_bound(jinja_job *job, jinja_value bound, int64_t length, bool goes_backward)
{
    int64_t index = rn_jinja_as_integer(job, bound);
    int64_t least = goes_backward ? -1 : 0;
    int64_t most = length + least;

    index = index < 0 ? index + length : index;
    return index < least ? least : index > most ? most : index;
}

static jinja_range indices_of(jinja_job *job, int64_t length, jinja_value start, jinja_value stop,
                              jinja_value step)
{
    int64_t stride = jinja_is_given(step) ? rn_jinja_as_integer(job, step) : 1;
    if (stride == 0) {
        JINJA_REFUSE(job, "a slice's step cannot be 0");
    }

    bool goes_backward = stride < 0;
    int64_t first = goes_backward ? length - 1 : 0;
    int64_t end = goes_backward ? -1 : length;
    first = jinja_is_given(start) ? clamp_bound(job, start, length, goes_backward) : first;
    end = jinja_is_given(stop) ? clamp_bound(job, stop, length, goes_backward) : end;
    return jinja_range_between(first, end, stride);
}

static jinja_list pick(jinja_job *job, jinja_list items, jinja_range indices)
{
    if (indices.step == 1 && indices.count > 0) {
        return (jinja_list){items.items + indices.start, indices.count, items.room};
    }

    jinja_list picked = {0};
    for (size_t i = 0; i < indices.count; i++) {
        rn_jinja_push(job, &picked, items.items[jinja_range_at(indices, i).integer]);
    }
    return picked;
}

jinja_value rn_jinja_slice(jinja_job *job, jinja_value object, jinja_value start, jinja_value stop,
                           jinja_value step)
{
    if (object.kind == JINJA_RANGE) {
        JINJA_LACK(job, "slices of a range");
    }
    if (object.kind != JINJA_STRING && !jinja_is_list_or_tuple(object)) {
        rn_jinja_mismatch(job, object, "a string or a list");
    }

    jinja_range indices = indices_of(job, (int64_t)rn_jinja_length(job, object), start, stop, step);
    if (object.kind == JINJA_STRING && indices.step == 1) {
        return characters_between(job, object, (size_t)indices.start, indices.count);
    }

    jinja_list picked = pick(job, rn_jinja_items(job, object), indices);
    if (object.kind != JINJA_STRING) {
        return jinja_sequence(object.kind, picked);
    }

    object.text = jinja_text_of("");
    for (size_t i = 0; i < picked.count; i++) {
        rn_jinja_append(job, &object.text, picked.items[i].text);
    }
    return object;
}
