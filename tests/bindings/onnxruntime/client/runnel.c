/* What holds for Runnel alone: its refusals, and what it promises beyond ONNX Runtime. */
#include "tests/bindings/onnxruntime/client/client.h"

#include <semaphore.h>
#include <stdlib.h>
#include <string.h>

static void every_refused_entry_names_itself(void)
{
#define SERVED_AS(type, name, ...)
#define ACCEPTED(name, ...)
#define REFUSED(name) FAILS(ort->name(), ORT_NOT_IMPLEMENTED, #name " is not implemented");
#define INERT(name) CU_ASSERT(ort->name() == NULL);
#include "bindings/onnxruntime/entries.def"
}

static void what_cannot_be_loaded_or_saved_is_named(void)
{
    OrtSession *session = NULL;
    FAILS(ort->CreateSession(env, "foreign.onnx", NULL, &session), ORT_NOT_IMPLEMENTED, "Divine");
    FAILS(ort->CreateSession(env, "affine.ort", NULL, &session), ORT_NOT_IMPLEMENTED, ".ort files");
    FAILS(ort->CreateSession(env, "apart", NULL, &session), ORT_NO_SUCHFILE, "not a regular file");

    OrtSessionOptions *options = new_options();
    OK(ort->SetOptimizedModelFilePath(options, "saved.ort"));
    FAILS(ort->CreateSession(env, "affine.onnx", options, &session), ORT_NOT_IMPLEMENTED,
          ".ort format");
    OK(ort->SetOptimizedModelFilePath(options, "saved.onnx"));
    FAILS(ort->CreateSession(env, "apart/affine.onnx", options, &session), ORT_NOT_IMPLEMENTED,
          "external data");
    OK(ort->SetOptimizedModelFilePath(options, "absent/saved.onnx"));
    FAILS(ort->CreateSession(env, "affine.onnx", options, &session), ORT_FAIL, "cannot write");

    CU_ASSERT(session == NULL);
    ort->ReleaseSessionOptions(options);
}

/* The bytes get a block of just their size, for the sanitizer. */
static bool reads_as_adapter(const char *bytes, size_t size)
{
    char *copy = malloc(size);
    REQUIRE(copy != NULL);

    OrtLoraAdapter *adapter = NULL;
    OrtStatus *status =
        ort->CreateLoraAdapterFromArray(memcpy(copy, bytes, size), size, NULL, &adapter);
    bool is_read = adapter != NULL;
    CU_ASSERT(is_read == (status == NULL));

    ort->ReleaseStatus(status);
    ort->ReleaseLoraAdapter(adapter);
    free(copy);
    return is_read;
}

static void a_damaged_adapter_gives_an_adapter_or_a_failure(void)
{
    const size_t most_padding = 4;
    size_t size = 0;
    char *bytes = read_file("gain.onnx_adapter", &size);
    CU_ASSERT(reads_as_adapter(bytes, size));

    for (size_t length = 1; length < size - most_padding; length++) {
        CU_ASSERT(!reads_as_adapter(bytes, length));
    }
    for (size_t i = 0; i < size * 8; i++) {
        bytes[i / 8] = (char)(bytes[i / 8] ^ (1 << i % 8));
        reads_as_adapter(bytes, size);
        bytes[i / 8] = (char)(bytes[i / 8] ^ (1 << i % 8));
    }
    free(bytes);
}

static void a_bound_output_may_change_its_shape(void)
{
    OrtSession *session = open_model("affine.onnx", NULL);
    OrtValue *x = new_floats(SHAPE(1, 3), FLOATS(1, 2, 3));
    OrtIoBinding *binding = NULL;
    OrtValue **results = NULL;
    size_t count = 0;
    OK(ort->CreateIoBinding(session, &binding));
    OK(ort->BindInput(binding, "x", x));
    OK(ort->BindOutputToDevice(binding, "positive", cpu));
    FAILS(ort->GetBoundOutputValues(binding, heap, &results, &count), ORT_FAIL, "has been run");

    OK(ort->RunWithBinding(session, NULL, binding));
    *(float *)data_of(x) = -9;
    OK(ort->RunWithBinding(session, NULL, binding));
    OK(ort->GetBoundOutputValues(binding, heap, &results, &count));
    CU_ASSERT(has_floats(results[0], FLOATS(24, 36)));

    ort->ReleaseValue(results[0]);
    OK(ort->AllocatorFree(heap, results));
    ort->ReleaseIoBinding(binding);
    ort->ReleaseValue(x);
    ort->ReleaseSession(session);
}

typedef struct {
    OrtSession *session;
    sem_t is_done;
} last_run;

static void release_session(void *user, OrtValue **outputs, size_t output_count, OrtStatus *status)
{
    (void)outputs;
    (void)output_count;
    last_run *run = user;
    ort->ReleaseStatus(status);
    ort->ReleaseSession(run->session);
    sem_post(&run->is_done);
}

static void a_session_may_be_released_before_or_within_a_callback(void)
{
    OrtValue *x = new_floats(SHAPE(1, 3), FLOATS(1, 2, 3));
    const OrtValue *input = x;
    const char *names[] = {"x", "y"};

    for (int is_within = 0; is_within < 2; is_within++) {
        OrtSession *session = open_model("affine.onnx", NULL);
        OrtValue *y = NULL;
        last_run run = {.session = is_within ? session : NULL};
        REQUIRE(sem_init(&run.is_done, 0, 0) == 0);
        OK(ort->RunAsync(session, NULL, &names[0], &input, 1, &names[1], 1, &y, release_session,
                         &run));

        ort->ReleaseSession(is_within ? NULL : session);
        REQUIRE((is_within ? sem_wait : sem_trywait)(&run.is_done) == 0);
        CU_ASSERT(has_floats(y, FLOATS(12, 24, 36)));
        ort->ReleaseValue(y);
    }
    ort->ReleaseValue(x);
}

static void strings_replace_those_of_the_programs_output(void)
{
    OrtSession *session = open_model("strings.onnx", NULL);
    OrtValue *x = new_strings(TEXTS("ab", ""));
    OrtValue *y = new_strings(TEXTS("old", "older"));
    OK(ort->Run(session, NULL, NAMES("x"), VALUES(x), TEXTS("twice"), &y));
    CU_ASSERT(has_strings(y, TEXTS("abab", "")));

    ort->ReleaseValue(y);
    ort->ReleaseValue(x);
    ort->ReleaseSession(session);
}

static void tensors_are_copied_only_into_their_like(void)
{
    OrtValue *source = new_floats(SHAPE(2), FLOATS(1, 2));
    OrtValue *target = new_floats(SHAPE(2), FLOATS(0, 0));
    OrtValue *text = new_strings(TEXTS("a", "b"));
    const OrtValue *sources[] = {source};

    FAILS(ort->CopyTensors(env, sources, &text, NULL, 1), ORT_INVALID_ARGUMENT, "differs");
    OK(ort->CopyTensors(env, sources, &target, NULL, 1));
    CU_ASSERT(has_floats(target, FLOATS(1, 2)));

    ort->ReleaseValue(text);
    ort->ReleaseValue(target);
    ort->ReleaseValue(source);
}

const test_case runnel_cases[] = {
    TEST(every_refused_entry_names_itself),
    TEST(what_cannot_be_loaded_or_saved_is_named),
    TEST(a_damaged_adapter_gives_an_adapter_or_a_failure),
    TEST(a_bound_output_may_change_its_shape),
    TEST(a_session_may_be_released_before_or_within_a_callback),
    TEST(strings_replace_those_of_the_programs_output),
    TEST(tensors_are_copied_only_into_their_like),
    {0},
};
