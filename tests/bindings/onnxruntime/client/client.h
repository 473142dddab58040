/*
 * A program for ONNX Runtime's C API, which loads whichever library it is given. All that it
 * expects holds for ONNX Runtime itself, but for the suite `runnel_cases`. models.py makes its
 * files.
 */
#ifndef TESTS_ONNXRUNTIME_CLIENT_H
#define TESTS_ONNXRUNTIME_CLIENT_H

#include "bindings/onnxruntime/api.h"
#include "tests/support/harness.h"

#include <stdatomic.h>

#define FLOAT_TYPE ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT
#define INT32_TYPE ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32
#define INT64_TYPE ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64
#define STRING_TYPE ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING

/* Each of these stands for two arguments: a list, and its length. */
#define LIST(type, ...) (type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}) / sizeof(type)
#define SHAPE(...) LIST(int64_t, __VA_ARGS__)
#define FLOATS(...) LIST(float, __VA_ARGS__)
#define TEXTS(...) LIST(const char *, __VA_ARGS__)
#define VALUES(...) LIST(const OrtValue *, __VA_ARGS__)

#define NAMES(...) ((const char *[]){__VA_ARGS__})

extern const OrtApiBase *api_base;
extern const OrtApi *ort;
extern OrtEnv *env; /* it has a global thread pool */
extern OrtAllocator *heap;
extern OrtMemoryInfo *cpu;

extern const test_case value_cases[];
extern const test_case description_cases[];
extern const test_case loading_cases[];
extern const test_case running_cases[];
extern const test_case threading_cases[];
extern const test_case runnel_cases[];

/* The call must succeed, or the test ends. */
#define OK(call) require_success(call, __FILE__, __LINE__)
void require_success(OrtStatus *status, const char *file, int line);

/* The call must fail with `code`, and with a message that holds `fragment`. */
#define FAILS(call, code, fragment) check_failure(call, code, fragment, __FILE__, __LINE__)
void check_failure(OrtStatus *status, OrtErrorCode code, const char *fragment, const char *file,
                   int line);

/* `options` may be NULL. */
OrtSession *open_model(const char *path, const OrtSessionOptions *options);
OrtSessionOptions *new_options(void);

/* The result is the caller's to free. A NUL follows it. */
char *read_file(const char *path, size_t *size);

OrtValue *new_floats(const int64_t *shape, size_t rank, const float *elements, size_t count);
OrtValue *new_strings(const char *const *texts, size_t count);

/* Runs a model on one input, for one output. */
OrtValue *run_one(OrtSession *session, const char *input_name, const OrtValue *input,
                  const char *output_name);

void *data_of(OrtValue *tensor);
OrtValue *item_of(const OrtValue *container, int index);

bool has_shape(const OrtValue *tensor, const int64_t *shape, size_t rank);
bool has_floats(OrtValue *tensor, const float *elements, size_t count);
bool has_strings(const OrtValue *tensor, const char *const *texts, size_t count);

/* Compares a text from `heap`, and frees it. */
bool takes_text(char *text, const char *expected);

/* An allocator of the program's own. */
typedef struct {
    OrtAllocator functions;
    atomic_int allocations;
    atomic_int releases;
} counting_allocator;

void start_counting(counting_allocator *allocator);

#endif
