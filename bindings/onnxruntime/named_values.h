/* Lists of values by name, in the form that Run takes. */
#ifndef ORT_NAMED_VALUES_H
#define ORT_NAMED_VALUES_H

#include "bindings/onnxruntime/value.h"

/* All zeros is an empty list. It owns its names and holds its values, which may be NULL. */
typedef struct {
    char **names;
    OrtValue **values;
    size_t count;
} ort_named_values;

OrtStatus *ort_named_append(ort_named_values *list, const char *name, const OrtValue *value);
OrtStatus *ort_named_append_all(ort_named_values *list, const ort_named_values *source);

/* Replaces the value of that name, or else appends it. */
OrtStatus *ort_named_set(ort_named_values *list, const char *name, const OrtValue *value);

void ort_named_clear(ort_named_values *list);

#endif
