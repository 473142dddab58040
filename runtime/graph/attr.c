/* Parsing attributes into an operator's params. */
#include "runtime/graph/attr.h"

#include <string.h>

const rn_attr *rn_attr_find(const rn_attr *attrs, size_t count, const char *name)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(attrs[i].name, name) == 0) {
            return &attrs[i];
        }
    }
    return NULL;
}

rn_tensor rn_attr_as_tensor(const rn_attr *attr, bool is_scalar)
{
    rn_tensor list = {.rank = is_scalar ? 0 : 1, .shape = {(int64_t)attr->count}};

    switch (attr->kind) {
    case RN_ATTR_KIND_INTS:
        list.dtype = RN_I64;
        list.data = (void *)attr->ints;
        return list;
    case RN_ATTR_KIND_FLOATS:
        list.dtype = RN_F32;
        list.data = (void *)attr->floats;
        return list;
    case RN_ATTR_KIND_STRINGS:
        list.dtype = RN_STRING;
        list.data = (void *)attr->strings;
        return list;
    default:
        return *attr->tensor;
    }
}

static rn_status parse_choice(const rn_attr_spec *spec, rn_string word, int *field)
{
    /* Some tools write the default as an empty string. */
    if (word.length == 0 && !spec->is_required) {
        return RN_OK;
    }

    char known[256];
    rn_text text = rn_text_over(known, sizeof known);

    for (int i = 0; spec->choices[i] != NULL; i++) {
        if (strcmp(spec->choices[i], word.bytes) == 0 && strlen(word.bytes) == word.length) {
            *field = i;
            return RN_OK;
        }
        rn_text_append(&text, "%s%s", i > 0 ? ", " : "", spec->choices[i]);
    }
    return RN_FAIL(RN_INVALID_MODEL, "attribute \"%s\" is \"%s\", but must be one of %s",
                   spec->name, word.bytes, known);
}

static rn_status parse_list(const rn_attr *attr, rn_int_list *list)
{
    if (attr->count > RN_INT_LIST_CAPACITY) {
        return RN_FAIL(RN_LIMIT, "attribute \"%s\" has %zu elements, but the limit is %d",
                       attr->name, attr->count, RN_INT_LIST_CAPACITY);
    }

    list->is_given = true;
    list->count = (int)attr->count;
    for (int i = 0; i < list->count; i++) {
        list->at[i] = attr->ints[i];
    }
    return RN_OK;
}

rn_status rn_attr_refuse(rn_status status, const char *name, rn_attr_kind kind, bool is_list)
{
    static const char *const kind_names[] = {"integer", "float", "string",
                                             "tensor",  "graph", "type"};

    return RN_FAIL(status, "attribute \"%s\" must be %s %s%s", name, is_list ? "a list of" : "one",
                   kind_names[kind], is_list ? "s" : "");
}

static rn_status check_kind(const rn_attr_spec *spec, const rn_attr *attr)
{
    bool is_list = spec->type == RN_FIELD_INT_LIST || spec->type == RN_FIELD_RAW;
    bool has_count = spec->kind < RN_ATTR_KIND_TENSOR;
    if (attr->kind != spec->kind || (has_count && !is_list && attr->count != 1)) {
        return rn_attr_refuse(RN_INVALID_MODEL, spec->name, spec->kind, has_count && is_list);
    }
    return RN_OK;
}

static rn_status parse_field(const rn_attr_spec *spec, const rn_attr *attr, void *field)
{
    switch (spec->type) {
    case RN_FIELD_INT:
        *(int64_t *)field = attr != NULL ? attr->ints[0] : spec->default_int;
        return RN_OK;
    case RN_FIELD_BOOL:
        *(bool *)field = (attr != NULL ? attr->ints[0] : spec->default_int) != 0;
        return RN_OK;
    case RN_FIELD_FLOAT:
        *(float *)field = attr != NULL ? attr->floats[0] : spec->default_float;
        return RN_OK;
    case RN_FIELD_CHOICE:
        return attr != NULL ? parse_choice(spec, attr->strings[0], field) : RN_OK;
    case RN_FIELD_INT_LIST:
        return attr != NULL ? parse_list(attr, field) : RN_OK;
    case RN_FIELD_RAW:
        *(const rn_attr **)field = attr;
        return RN_OK;
    default:
        return RN_OK;
    }
}

/* ONNX leaves names that begin with two underscores to tools, for notes that mean nothing. */
static bool is_allowed(const rn_attr_spec *specs, const char *name)
{
    for (const rn_attr_spec *spec = specs; spec != NULL && spec->name != NULL; spec++) {
        if (strcmp(spec->name, name) == 0) {
            return true;
        }
    }
    return strncmp(name, "__", 2) == 0;
}

rn_status rn_attrs_parse(const rn_attr_spec *specs, const rn_attr *attrs, size_t count,
                         void *params)
{
    for (size_t i = 0; i < count; i++) {
        if (!is_allowed(specs, attrs[i].name)) {
            return RN_FAIL(RN_UNSUPPORTED, "attribute \"%s\" is not supported", attrs[i].name);
        }
    }

    for (const rn_attr_spec *spec = specs; spec != NULL && spec->name != NULL; spec++) {
        const rn_attr *attr = rn_attr_find(attrs, count, spec->name);
        if (attr == NULL && spec->is_required) {
            return RN_FAIL(RN_INVALID_MODEL, "attribute \"%s\" is missing", spec->name);
        }
        if (attr != NULL && spec->type != RN_FIELD_IGNORED) {
            RN_TRY(check_kind(spec, attr));
        }
        RN_TRY(parse_field(spec, attr, (char *)params + spec->offset));
    }
    return RN_OK;
}

rn_status rn_attr_dtype(const char *name, int64_t number, rn_dtype_set allowed, rn_dtype *dtype)
{
    rn_dtype named = number > 0 && number < RN_DTYPE_LIMIT ? (rn_dtype)number : RN_DTYPE_UNKNOWN;
    if ((allowed & RN_SET(named)) == 0) {
        return RN_FAIL(RN_UNSUPPORTED,
                       "attribute \"%s\" cannot be ONNX's element type %" PRId64 " (%s)", name,
                       number, rn_dtype_name(named));
    }

    *dtype = named;
    return RN_OK;
}
