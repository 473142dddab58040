/* Walks a tree of JSON and its text together. */
#include "pipeline/text/template/from_json.h"

#include "loaders/base/json_text.h"
#include "pipeline/text/template/dict.h"

#include <errno.h>
#include <stdlib.h>

static jinja_value read_string(jinja_job *job, const char *string)
{
    char *copy = rn_jinja_terminated(job, jinja_text_of(string));
    return jinja_string(rn_jinja_checked_text(job, copy, rn_json_restore(copy)));
}

static jinja_value read_number(jinja_job *job, const cJSON *number, const char **source)
{
    size_t length = 0;
    const char *digits = rn_json_next_number(source, &length);
    if (strspn(digits, "-0123456789") < length) {
        return jinja_float(number->valuedouble);
    }

    errno = 0;
    int64_t integer = strtoll(digits, NULL, 10);
    if (errno == ERANGE) {
        JINJA_LACK(job, "integers of over 64 bits");
    }
    return jinja_integer(integer);
}

static jinja_value read_value(jinja_job *job, const cJSON *tree, const char **source)
{
    jinja_value value = jinja_none();
    const cJSON *child = NULL;

    rn_jinja_enter(job);
    if (cJSON_IsBool(tree)) {
        value = jinja_bool(cJSON_IsTrue(tree));
    } else if (cJSON_IsNumber(tree)) {
        value = read_number(job, tree, source);
    } else if (cJSON_IsString(tree)) {
        value = read_string(job, tree->valuestring);
    } else if (cJSON_IsArray(tree)) {
        value = jinja_sequence(JINJA_LIST, (jinja_list){0});
        cJSON_ArrayForEach (child, tree) {
            rn_jinja_push(job, &value.list, read_value(job, child, source));
        }
    } else if (cJSON_IsObject(tree)) {
        value = jinja_dict_value(JINJA_NEW(job, jinja_dict));
        cJSON_ArrayForEach (child, tree) {
            jinja_value key = read_string(job, child->string);
            rn_jinja_dict_set(job, value.dict, key, read_value(job, child, source));
        }
    }
    rn_jinja_leave(job);
    return value;
}

jinja_value rn_jinja_from_json(jinja_job *job, const cJSON *tree, const char *source)
{
    return read_value(job, tree, &source);
}
