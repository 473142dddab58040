/* What the client's tests share. */
#include "tests/bindings/onnxruntime/client/client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_AXES = 8,
    LONGEST_TEXT = 64,
};

void require_success(OrtStatus *status, const char *file, int line)
{
    if (status != NULL) {
        test_stop(ort->GetErrorMessage(status), file, line);
    }
    test_pass();
}

void check_failure(OrtStatus *status, OrtErrorCode code, const char *fragment, const char *file,
                   int line)
{
    OrtErrorCode actual = status != NULL ? ort->GetErrorCode(status) : ORT_OK;
    const char *message = status != NULL ? ort->GetErrorMessage(status) : "the call succeeded";

    char report[512];
    snprintf(report, sizeof report, "code %d: %s", (int)actual, message);
    CU_assertImplementation(actual == code && strstr(message, fragment) != NULL, (unsigned)line,
                            report, file, "", CU_FALSE);
    ort->ReleaseStatus(status);
}

OrtSession *open_model(const char *path, const OrtSessionOptions *options)
{
    OrtSession *session = NULL;
    OK(ort->CreateSession(env, path, options, &session));
    return session;
}

OrtSessionOptions *new_options(void)
{
    OrtSessionOptions *options = NULL;
    OK(ort->CreateSessionOptions(&options));
    return options;
}

char *read_file(const char *path, size_t *size)
{
    FILE *file = fopen(path, "rb");
    REQUIRE(file != NULL && fseek(file, 0, SEEK_END) == 0);
    *size = (size_t)ftell(file);
    rewind(file);

    char *bytes = calloc(*size + 1, 1);
    REQUIRE(bytes != NULL && fread(bytes, 1, *size, file) == *size);
    fclose(file);
    return bytes;
}

OrtValue *new_floats(const int64_t *shape, size_t rank, const float *elements, size_t count)
{
    OrtValue *tensor = NULL;
    OK(ort->CreateTensorAsOrtValue(heap, shape, rank, FLOAT_TYPE, &tensor));
    if (count > 0) {
        memcpy(data_of(tensor), elements, count * sizeof *elements);
    }
    return tensor;
}

OrtValue *new_strings(const char *const *texts, size_t count)
{
    OrtValue *tensor = NULL;
    OK(ort->CreateTensorAsOrtValue(heap, SHAPE((int64_t)count), STRING_TYPE, &tensor));
    OK(ort->FillStringTensor(tensor, texts, count));
    return tensor;
}

OrtValue *run_one(OrtSession *session, const char *input_name, const OrtValue *input,
                  const char *output_name)
{
    OrtValue *output = NULL;
    OK(ort->Run(session, NULL, &input_name, &input, 1, &output_name, 1, &output));
    return output;
}

void *data_of(OrtValue *tensor)
{
    void *data = NULL;
    OK(ort->GetTensorMutableData(tensor, &data));
    return data;
}

OrtValue *item_of(const OrtValue *container, int index)
{
    OrtValue *item = NULL;
    OK(ort->GetValue(container, index, heap, &item));
    return item;
}

bool has_shape(const OrtValue *tensor, const int64_t *shape, size_t rank)
{
    OrtTensorTypeAndShapeInfo *info = NULL;
    size_t actual_rank = 0;
    int64_t sizes[MOST_AXES] = {0};
    OK(ort->GetTensorTypeAndShape(tensor, &info));
    OK(ort->GetDimensionsCount(info, &actual_rank));
    OK(ort->GetDimensions(info, sizes, MOST_AXES));

    ort->ReleaseTensorTypeAndShapeInfo(info);
    return actual_rank == rank && memcmp(sizes, shape, rank * sizeof *shape) == 0;
}

bool has_floats(OrtValue *tensor, const float *elements, size_t count)
{
    size_t size = 0;
    OK(ort->GetTensorSizeInBytes(tensor, &size));

    const float *actual = data_of(tensor);
    bool is_same = size == count * sizeof *elements;
    for (size_t i = 0; is_same && i < count; i++) {
        is_same = test_is_close(actual[i], elements[i], 1e-5);
    }
    return is_same;
}

bool has_strings(const OrtValue *tensor, const char *const *texts, size_t count)
{
    bool is_same = has_shape(tensor, SHAPE((int64_t)count));
    for (size_t i = 0; is_same && i < count; i++) {
        char text[LONGEST_TEXT] = "";
        size_t length = 0;
        OK(ort->GetStringTensorElementLength(tensor, i, &length));
        OK(ort->GetStringTensorElement(tensor, sizeof text - 1, i, text));
        is_same = length == strlen(texts[i]) && strcmp(text, texts[i]) == 0;
    }
    return is_same;
}

bool takes_text(char *text, const char *expected)
{
    bool is_same = text != NULL && strcmp(text, expected) == 0;
    OK(ort->AllocatorFree(heap, text));
    return is_same;
}

static void *count_allocation(OrtAllocator *allocator, size_t size)
{
    ((counting_allocator *)allocator)->allocations++;
    return heap->Alloc(heap, size);
}

static void count_release(OrtAllocator *allocator, void *memory)
{
    ((counting_allocator *)allocator)->releases += memory != NULL;
    heap->Free(heap, memory);
}

static const OrtMemoryInfo *describe_memory(const OrtAllocator *allocator)
{
    (void)allocator;
    return cpu;
}

void start_counting(counting_allocator *allocator)
{
    *allocator = (counting_allocator){
        .functions = {.version = 1, count_allocation, count_release, describe_memory},
    };
}
