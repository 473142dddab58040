/* Setting a session's options, and reading them back. */
#include "bindings/onnxruntime/session_options.h"

#include "bindings/onnxruntime/environment.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

OrtStatus *CreateSessionOptions(OrtSessionOptions **options)
{
    *options = calloc(1, sizeof **options);
    return ort_check_memory(*options);
}

void ReleaseSessionOptions(OrtSessionOptions *options)
{
    if (options != NULL) {
        free(options->profile_prefix);
        free(options->saved_path);
        ort_pairs_clear(&options->dims);
        ort_pairs_clear(&options->config);
        ort_named_clear(&options->weights);
        ort_named_clear(&options->data_files);
        free(options);
    }
}

static OrtStatus *copy_options(OrtSessionOptions *copy, const OrtSessionOptions *source)
{
    copy->threads = source->threads;
    copy->uses_global_threads = source->uses_global_threads;
    copy->skips_optimizer = source->skips_optimizer;
    copy->execution_mode = source->execution_mode;
    copy->has_no_memory_pattern = source->has_no_memory_pattern;

    ORT_TRY(ort_replace_text(&copy->profile_prefix, source->profile_prefix));
    ORT_TRY(ort_replace_text(&copy->saved_path, source->saved_path));
    ORT_TRY(ort_pairs_set_all(&copy->dims, &source->dims));
    ORT_TRY(ort_named_append_all(&copy->weights, &source->weights));
    ORT_TRY(ort_named_append_all(&copy->data_files, &source->data_files));
    return ort_pairs_set_all(&copy->config, &source->config);
}

OrtStatus *CloneSessionOptions(const OrtSessionOptions *source, OrtSessionOptions **copy)
{
    ORT_TRY(CreateSessionOptions(copy));

    OrtStatus *status = copy_options(*copy, source);
    if (status != NULL) {
        ReleaseSessionOptions(*copy);
        *copy = NULL;
    }
    return status;
}

OrtStatus *SetIntraOpNumThreads(OrtSessionOptions *options, int threads)
{
    options->threads = ort_clamp_threads(threads);
    return NULL;
}

OrtStatus *DisablePerSessionThreads(OrtSessionOptions *options)
{
    options->uses_global_threads = true;
    return NULL;
}

/* Every level but the first turns on all of the optimizer. */
OrtStatus *SetSessionGraphOptimizationLevel(OrtSessionOptions *options,
                                            GraphOptimizationLevel level)
{
    if ((unsigned)level > ORT_ENABLE_LAYOUT && level != ORT_ENABLE_ALL) {
        return ort_fail(ORT_INVALID_ARGUMENT, "there is no optimization level %d", (int)level);
    }
    options->skips_optimizer = level == ORT_DISABLE_ALL;
    return NULL;
}

OrtStatus *SetOptimizedModelFilePath(OrtSessionOptions *options, const char *path)
{
    return ort_replace_text(&options->saved_path, path != NULL && path[0] != '\0' ? path : NULL);
}

OrtStatus *EnableProfiling(OrtSessionOptions *options, const char *prefix)
{
    return ort_replace_text(&options->profile_prefix, prefix);
}

OrtStatus *DisableProfiling(OrtSessionOptions *options)
{
    return ort_replace_text(&options->profile_prefix, NULL);
}

OrtStatus *SessionOptionsSetLoadCancellationFlag(OrtSessionOptions *options, bool is_cancelled)
{
    options->is_load_cancelled = is_cancelled;
    return NULL;
}

OrtStatus *AddFreeDimensionOverrideByName(OrtSessionOptions *options, const char *name,
                                          int64_t size)
{
    char digits[sizeof "-9223372036854775808"];
    snprintf(digits, sizeof digits, "%" PRId64, size);
    return ort_pairs_set(&options->dims, name, digits);
}

OrtStatus *AddInitializer(OrtSessionOptions *options, const char *name, const OrtValue *value)
{
    ORT_TRY(ort_check_is_tensor(value));
    return ort_named_append(&options->weights, name, value);
}

OrtStatus *AddExternalInitializers(OrtSessionOptions *options, const char *const *names,
                                   const OrtValue *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        ORT_TRY(AddInitializer(options, names[i], values[i]));
    }
    return NULL;
}

OrtStatus *AddExternalInitializersFromFilesInMemory(OrtSessionOptions *options,
                                                    const char *const *locations,
                                                    char *const *contents, const size_t *sizes,
                                                    size_t count)
{
    for (size_t i = 0; i < count; i++) {
        OrtValue *bytes = NULL;
        ORT_TRY(CreateTensorWithDataAsOrtValue(&ort_cpu_memory, contents[i], sizes[i],
                                               &(int64_t){(int64_t)sizes[i]}, 1,
                                               ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8, &bytes));

        OrtStatus *status = ort_named_append(&options->data_files, locations[i], bytes);
        ReleaseValue(bytes);
        ORT_TRY(status);
    }
    return NULL;
}

OrtStatus *SetSessionExecutionMode(OrtSessionOptions *options, ExecutionMode mode)
{
    if (mode != ORT_SEQUENTIAL && mode != ORT_PARALLEL) {
        return ort_fail(ORT_INVALID_ARGUMENT, "there is no execution mode %d", (int)mode);
    }
    options->execution_mode = mode;
    return NULL;
}

OrtStatus *GetSessionExecutionMode(const OrtSessionOptions *options, ExecutionMode *mode)
{
    *mode = options->execution_mode;
    return NULL;
}

OrtStatus *EnableMemPattern(OrtSessionOptions *options)
{
    options->has_no_memory_pattern = false;
    return NULL;
}

OrtStatus *DisableMemPattern(OrtSessionOptions *options)
{
    options->has_no_memory_pattern = true;
    return NULL;
}

OrtStatus *GetMemPatternEnabled(const OrtSessionOptions *options, int *is_enabled)
{
    *is_enabled = !options->has_no_memory_pattern;
    return NULL;
}

OrtStatus *AddSessionConfigEntry(OrtSessionOptions *options, const char *key, const char *value)
{
    return ort_pairs_configure(&options->config, key, value);
}

OrtStatus *HasSessionConfigEntry(const OrtSessionOptions *options, const char *key, int *has_entry)
{
    *has_entry = GetKeyValue(&options->config, key) != NULL;
    return NULL;
}

OrtStatus *GetSessionConfigEntry(const OrtSessionOptions *options, const char *key, char *buffer,
                                 size_t *size)
{
    const char *value = GetKeyValue(&options->config, key);
    if (value == NULL) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the options have no entry \"%s\"", key);
    }

    size_t capacity = buffer != NULL ? *size : SIZE_MAX;
    *size = strlen(value) + 1;
    if (capacity < *size) {
        return ort_fail(ORT_INVALID_ARGUMENT, "the buffer has %zu bytes, but \"%s\" needs %zu",
                        capacity, key, *size);
    }

    if (buffer != NULL) {
        memcpy(buffer, value, *size);
    }
    return NULL;
}

OrtStatus *GetSessionOptionsConfigEntries(const OrtSessionOptions *options,
                                          OrtKeyValuePairs **entries)
{
    CreateKeyValuePairs(entries);
    ORT_TRY(ort_check_memory(*entries));

    OrtStatus *status = ort_pairs_set_all(*entries, &options->config);
    if (status != NULL) {
        ReleaseKeyValuePairs(*entries);
        *entries = NULL;
    }
    return status;
}
