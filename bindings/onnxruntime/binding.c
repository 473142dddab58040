/* I/O bindings: inputs and outputs that stay bound from run to run. */
#include "bindings/onnxruntime/named_values.h"
#include "bindings/onnxruntime/session.h"

#include <stdlib.h>
#include <string.h>

struct OrtIoBinding {
    ort_named_values inputs;
    ort_named_values outputs; /* NULL for one that the run is to make */
    ort_named_values results; /* in the same order; NULL until there has been a run */
};

OrtStatus *CreateIoBinding(OrtSession *session, OrtIoBinding **binding)
{
    (void)session;
    *binding = calloc(1, sizeof **binding);
    return ort_check_memory(*binding);
}

void ClearBoundInputs(OrtIoBinding *binding)
{
    ort_named_clear(&binding->inputs);
}

void ClearBoundOutputs(OrtIoBinding *binding)
{
    ort_named_clear(&binding->outputs);
    ort_named_clear(&binding->results);
}

void ReleaseIoBinding(OrtIoBinding *binding)
{
    if (binding != NULL) {
        ClearBoundInputs(binding);
        ClearBoundOutputs(binding);
        free(binding);
    }
}

OrtStatus *BindInput(OrtIoBinding *binding, const char *name, const OrtValue *value)
{
    return ort_named_set(&binding->inputs, name, value);
}

OrtStatus *BindOutput(OrtIoBinding *binding, const char *name, const OrtValue *value)
{
    OrtStatus *status = ort_named_set(&binding->outputs, name, value);
    status = status != NULL ? status : ort_named_set(&binding->results, name, value);
    if (status != NULL) {
        ClearBoundOutputs(binding);
    }
    return status;
}

OrtStatus *BindOutputToDevice(OrtIoBinding *binding, const char *name, const OrtMemoryInfo *info)
{
    ORT_TRY(ort_check_cpu_memory(info));
    return BindOutput(binding, name, NULL);
}

/* A program may go on reading an earlier result, which ONNX Runtime overwrites if it fits. */
static OrtStatus *update_result(OrtValue **result, const OrtValue *made)
{
    if (*result != NULL && ort_value_is_like(*result, made->tensor)) {
        return ort_value_assign(*result, made);
    }

    ReleaseValue(*result);
    *result = ort_value_hold(made);
    return NULL;
}

OrtStatus *RunWithBinding(OrtSession *session, const OrtRunOptions *options,
                          const OrtIoBinding *binding)
{
    const ort_named_values *inputs = &binding->inputs;
    const ort_named_values *bound = &binding->outputs;
    OrtValue **outputs = calloc(bound->count + 1, sizeof *outputs);
    ORT_TRY(ort_check_memory(outputs));
    for (size_t i = 0; i < bound->count; i++) {
        outputs[i] = bound->values[i];
    }

    OrtStatus *status = Run(session, options, (const char *const *)inputs->names,
                            (const OrtValue *const *)inputs->values, inputs->count,
                            (const char *const *)bound->names, bound->count, outputs);

    for (size_t i = 0; i < bound->count; i++) {
        if (outputs[i] != bound->values[i]) {
            status =
                status != NULL ? status : update_result(&binding->results.values[i], outputs[i]);
            ReleaseValue(outputs[i]);
        }
    }
    free(outputs);
    return status;
}

OrtStatus *GetBoundOutputNames(const OrtIoBinding *binding, OrtAllocator *allocator, char **text,
                               size_t **lengths, size_t *count)
{
    const ort_named_values *outputs = &binding->outputs;
    *text = NULL;
    *lengths = NULL;
    *count = 0;
    if (outputs->count == 0) {
        return NULL;
    }

    size_t size = 1;
    for (size_t i = 0; i < outputs->count; i++) {
        size += strlen(outputs->names[i]);
    }

    void *text_memory = NULL;
    void *length_memory = NULL;
    ORT_TRY(AllocatorAlloc(allocator, size, &text_memory));
    OrtStatus *status = AllocatorAlloc(allocator, outputs->count * sizeof(size_t), &length_memory);
    if (status != NULL) {
        ort_free(allocator, text_memory);
        return status;
    }

    *text = text_memory;
    *lengths = length_memory;
    for (char *end = *text; *count < outputs->count; ++*count) {
        (*lengths)[*count] = strlen(outputs->names[*count]);
        end = stpcpy(end, outputs->names[*count]);
    }
    return NULL;
}

OrtStatus *GetBoundOutputValues(const OrtIoBinding *binding, OrtAllocator *allocator,
                                OrtValue ***values, size_t *count)
{
    const ort_named_values *results = &binding->results;
    *values = NULL;
    *count = 0;
    if (results->count == 0) {
        return NULL;
    }

    for (size_t i = 0; i < results->count; i++) {
        if (results->values[i] == NULL) {
            return ort_fail(ORT_FAIL, "output \"%s\" has no value until the binding has been run",
                            results->names[i]);
        }
    }

    void *memory = NULL;
    ORT_TRY(AllocatorAlloc(allocator, results->count * sizeof **values, &memory));
    for (*values = memory; *count < results->count; ++*count) {
        (*values)[*count] = ort_value_hold(results->values[*count]);
    }
    return NULL;
}
