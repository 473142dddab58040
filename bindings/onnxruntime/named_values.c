/* Lists of values by name. */
#include "bindings/onnxruntime/named_values.h"

#include <stdlib.h>
#include <string.h>

OrtStatus *ort_named_append(ort_named_values *list, const char *name, const OrtValue *value)
{
    char **names = realloc(list->names, (list->count + 1) * sizeof *names);
    ORT_TRY(ort_check_memory(names));
    list->names = names;

    OrtValue **values = realloc(list->values, (list->count + 1) * sizeof *values);
    ORT_TRY(ort_check_memory(values));
    list->values = values;

    names[list->count] = strdup(name);
    ORT_TRY(ort_check_memory(names[list->count]));
    values[list->count++] = ort_value_hold(value);
    return NULL;
}

OrtStatus *ort_named_append_all(ort_named_values *list, const ort_named_values *source)
{
    for (size_t i = 0; i < source->count; i++) {
        ORT_TRY(ort_named_append(list, source->names[i], source->values[i]));
    }
    return NULL;
}

OrtStatus *ort_named_set(ort_named_values *list, const char *name, const OrtValue *value)
{
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->names[i], name) == 0) {
            OrtValue *earlier = list->values[i];
            list->values[i] = ort_value_hold(value);
            ReleaseValue(earlier);
            return NULL;
        }
    }
    return ort_named_append(list, name, value);
}

void ort_named_clear(ort_named_values *list)
{
    for (size_t i = 0; i < list->count; i++) {
        free(list->names[i]);
        ReleaseValue(list->values[i]);
    }
    free(list->names);
    free(list->values);
    *list = (ort_named_values){0};
}
