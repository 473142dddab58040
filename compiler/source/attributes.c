/* Making, reading and converting the public attributes. */
#include "compiler/source/attributes.h"

#include "runtime/tensor/caller.h"
#include "runtime/tensor/indirect.h"

static rn_attribute list_attribute(const char *name, rn_attr_kind kind, const void *elements,
                                   size_t count)
{
    return (rn_attribute){name, (int)kind, true, count, {.pointer = elements}};
}

rn_attribute rn_int_attribute(const char *name, int64_t value)
{
    return (rn_attribute){name, RN_ATTR_KIND_INTS, false, 1, {.integer = value}};
}

rn_attribute rn_ints_attribute(const char *name, rn_ints values)
{
    return list_attribute(name, RN_ATTR_KIND_INTS, values.at, values.count);
}

rn_attribute rn_float_attribute(const char *name, float value)
{
    return (rn_attribute){name, RN_ATTR_KIND_FLOATS, false, 1, {.real = value}};
}

rn_attribute rn_floats_attribute(const char *name, const float *values, size_t count)
{
    return list_attribute(name, RN_ATTR_KIND_FLOATS, values, count);
}

rn_attribute rn_string_attribute(const char *name, const char *value)
{
    return (rn_attribute){name, RN_ATTR_KIND_STRINGS, false, 1, {.string = value}};
}

rn_attribute rn_strings_attribute(const char *name, const char *const *values, size_t count)
{
    return list_attribute(name, RN_ATTR_KIND_STRINGS, values, count);
}

rn_attribute rn_tensor_attribute(const char *name, const rn_tensor *value)
{
    return (rn_attribute){name, RN_ATTR_KIND_TENSOR, false, 1, {.pointer = value}};
}

static const void *elements_of(const rn_attribute *attribute)
{
    return attribute->is_list ? attribute->value.pointer : &attribute->value;
}

static const rn_attribute *find(rn_attributes attributes, const char *name)
{
    for (size_t i = 0; i < attributes.count; i++) {
        if (attributes.at[i].name != NULL && strcmp(attributes.at[i].name, name) == 0) {
            return &attributes.at[i];
        }
    }
    return NULL;
}

bool rn_attributes_has(rn_attributes attributes, const char *name)
{
    return find(attributes, name) != NULL;
}

/* Copies the one element, of `size` bytes, to `value`. */
static rn_status get_one(rn_attributes attributes, const char *name, rn_attr_kind kind, void *value,
                         size_t size)
{
    const rn_attribute *found = find(attributes, name);
    if (found == NULL) {
        return RN_OK;
    }
    if (found->kind != (int)kind || found->count != 1) {
        return rn_attr_refuse(RN_BAD_INPUT, name, kind, false);
    }

    memcpy(value, elements_of(found), size);
    return RN_OK;
}

/* Copies the pointer to the elements to `pointer`, whatever its type. */
static rn_status get_list(rn_attributes attributes, const char *name, rn_attr_kind kind,
                          void *pointer, size_t *count)
{
    const rn_attribute *found = find(attributes, name);
    if (found == NULL) {
        return RN_OK;
    }
    if (found->kind != (int)kind) {
        return rn_attr_refuse(RN_BAD_INPUT, name, kind, true);
    }

    const void *elements = elements_of(found);
    memcpy(pointer, &elements, sizeof elements);
    *count = found->count;
    return RN_OK;
}

rn_status rn_attributes_get_int(rn_attributes attributes, const char *name, int64_t *value)
{
    return get_one(attributes, name, RN_ATTR_KIND_INTS, value, sizeof *value);
}

rn_status rn_attributes_get_ints(rn_attributes attributes, const char *name, rn_ints *values)
{
    return get_list(attributes, name, RN_ATTR_KIND_INTS, &values->at, &values->count);
}

rn_status rn_attributes_get_float(rn_attributes attributes, const char *name, float *value)
{
    return get_one(attributes, name, RN_ATTR_KIND_FLOATS, value, sizeof *value);
}

rn_status rn_attributes_get_floats(rn_attributes attributes, const char *name, const float **values,
                                   size_t *count)
{
    return get_list(attributes, name, RN_ATTR_KIND_FLOATS, values, count);
}

rn_status rn_attributes_get_string(rn_attributes attributes, const char *name, const char **value)
{
    return get_one(attributes, name, RN_ATTR_KIND_STRINGS, value, sizeof *value);
}

rn_status rn_attributes_get_strings(rn_attributes attributes, const char *name,
                                    const char *const **values, size_t *count)
{
    return get_list(attributes, name, RN_ATTR_KIND_STRINGS, values, count);
}

rn_status rn_attributes_get_tensor(rn_attributes attributes, const char *name,
                                   const rn_tensor **value)
{
    return get_one(attributes, name, RN_ATTR_KIND_TENSOR, value, sizeof *value);
}

static rn_status import_strings(const char *const *texts, rn_arena *arena, rn_attr *attr)
{
    rn_string *strings = RN_ARENA_NEW(arena, rn_string, attr->count);
    if (strings == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < attr->count; i++) {
        if (texts[i] == NULL) {
            return RN_FAIL(RN_BAD_INPUT, "a string is NULL");
        }
        strings[i] = (rn_string){rn_arena_copy_string(arena, texts[i]), strlen(texts[i])};
        if (strings[i].bytes == NULL) {
            return RN_FAIL_MEMORY();
        }
    }

    attr->strings = strings;
    return RN_OK;
}

static rn_status copy_tensor(const rn_tensor *tensor, rn_arena *arena, const rn_tensor **result)
{
    RN_TRY(rn_check_tensor(tensor));

    rn_tensor *copy = rn_arena_copy(arena, tensor, 1, sizeof *copy);
    *result = copy;
    return copy != NULL ? rn_tensor_move_to(copy, arena) : RN_FAIL_MEMORY();
}

static rn_status import_value(const rn_attribute *attribute, rn_arena *arena, rn_attr *attr)
{
    const void *elements = elements_of(attribute);
    RN_TRY(rn_check_list(elements, attribute->count, "the list"));

    switch (attribute->kind) {
    case RN_ATTR_KIND_INTS:
        attr->ints = rn_arena_copy(arena, elements, attr->count, sizeof(int64_t));
        return attr->ints != NULL ? RN_OK : RN_FAIL_MEMORY();
    case RN_ATTR_KIND_FLOATS:
        attr->floats = rn_arena_copy(arena, elements, attr->count, sizeof(float));
        return attr->floats != NULL ? RN_OK : RN_FAIL_MEMORY();
    case RN_ATTR_KIND_STRINGS:
        return import_strings(elements, arena, attr);
    case RN_ATTR_KIND_TENSOR:
        RN_TRY(copy_tensor(attribute->value.pointer, arena, &attr->tensor));
        return rn_dtype_is_container(attr->tensor->dtype)
                   ? RN_FAIL(RN_BAD_INPUT, "it cannot be a container")
                   : RN_OK;
    case RN_ATTR_KIND_GRAPH:
        return RN_OK;
    default:
        return RN_FAIL(RN_BAD_INPUT, "it was not made by Runnel's functions");
    }
}

rn_status rn_attributes_import(rn_attributes attributes, rn_arena *arena, rn_attr **attrs)
{
    RN_TRY(rn_check_list(attributes.at, attributes.count, "the list of attributes"));
    *attrs = RN_ARENA_NEW(arena, rn_attr, attributes.count);
    if (*attrs == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < attributes.count; i++) {
        const rn_attribute *attribute = &attributes.at[i];
        if (attribute->name == NULL) {
            return RN_FAIL(RN_BAD_INPUT, "attribute %zu has no name", i);
        }
        if (find(attributes, attribute->name) != attribute) {
            return RN_FAIL(RN_BAD_INPUT, "attribute \"%s\" is given twice", attribute->name);
        }

        rn_attr *attr = &(*attrs)[i];
        attr->name = rn_arena_copy_string(arena, attribute->name);
        attr->kind = (rn_attr_kind)attribute->kind;
        attr->count = attribute->count;

        rn_status status =
            attr->name != NULL ? import_value(attribute, arena, attr) : RN_FAIL_MEMORY();
        if (status != RN_OK) {
            return RN_FAIL_WITHIN(status, "attribute \"%s\"", attribute->name);
        }
    }
    return RN_OK;
}

static rn_status export_strings(const rn_attr *attr, rn_arena *arena, rn_attribute *attribute)
{
    const char **texts = RN_ARENA_NEW(arena, const char *, attr->count);
    if (texts == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < attr->count; i++) {
        texts[i] = attr->strings[i].bytes;
        if (strlen(texts[i]) != attr->strings[i].length) {
            return RN_FAIL(RN_UNSUPPORTED,
                           "attribute \"%s\" holds a NUL, which a custom operator cannot be given",
                           attr->name);
        }
    }
    *attribute = rn_strings_attribute(attr->name, texts, attr->count);
    return RN_OK;
}

static rn_status export_one(const rn_attr *attr, rn_arena *arena, rn_attribute *attribute)
{
    const rn_tensor *tensor = attr->tensor;

    switch (attr->kind) {
    case RN_ATTR_KIND_INTS:
        *attribute = rn_ints_attribute(attr->name, (rn_ints){attr->ints, attr->count});
        return RN_OK;
    case RN_ATTR_KIND_FLOATS:
        *attribute = rn_floats_attribute(attr->name, attr->floats, attr->count);
        return RN_OK;
    case RN_ATTR_KIND_STRINGS:
        return export_strings(attr, arena, attribute);
    case RN_ATTR_KIND_TENSOR:
        if (!rn_is_aligned(tensor->data, tensor->dtype)) {
            RN_TRY(copy_tensor(attr->tensor, arena, &tensor));
        }
        *attribute = rn_tensor_attribute(attr->name, tensor);
        return RN_OK;
    default:
        return RN_FAIL(RN_UNSUPPORTED,
                       "attribute \"%s\" is a graph or a type, which a custom operator cannot take",
                       attr->name);
    }
}

rn_status rn_attributes_export(const rn_attr *attrs, size_t count, rn_arena *arena,
                               rn_attributes *attributes)
{
    rn_attribute *list = RN_ARENA_NEW(arena, rn_attribute, count);
    if (list == NULL) {
        return RN_FAIL_MEMORY();
    }

    for (size_t i = 0; i < count; i++) {
        RN_TRY(export_one(&attrs[i], arena, &list[i]));
    }
    *attributes = (rn_attributes){list, count};
    return RN_OK;
}
