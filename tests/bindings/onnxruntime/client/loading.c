/* Making sessions, and the options for that. */
#include "tests/bindings/onnxruntime/client/client.h"

#include <stdlib.h>
#include <string.h>

/* Gives what an affine model makes of three ones, and releases the session. */
static bool turns_ones_into(OrtSession *session, const float *expected, size_t count)
{
    OrtValue *x = new_floats(SHAPE(1, 3), FLOATS(1, 1, 1));
    OrtValue *y = run_one(session, "x", x, "y");
    bool is_expected = has_floats(y, expected, count);

    ort->ReleaseValue(x);
    ort->ReleaseValue(y);
    ort->ReleaseSession(session);
    return is_expected;
}

static OrtSession *open_bytes(const char *path, const OrtSessionOptions *options)
{
    size_t size = 0;
    char *bytes = read_file(path, &size);
    OrtSession *session = NULL;
    OrtStatus *status = ort->CreateSessionFromArray(env, bytes, size, options, &session);

    memset(bytes, 0, size);
    free(bytes);
    OK(status);
    return session;
}

static void a_models_bytes_may_be_freed_after_the_load(void)
{
    CU_ASSERT(turns_ones_into(open_bytes("affine.onnx", NULL), FLOATS(12, 22, 32)));
}

static void each_kind_of_bad_file_has_its_code(void)
{
    OrtSession *session = NULL;
    FAILS(ort->CreateSession(env, "absent.onnx", NULL, &session), ORT_NO_SUCHFILE, "absent.onnx");
    FAILS(ort->CreateSession(env, "truncated.onnx", NULL, &session), ORT_INVALID_PROTOBUF, "");
    FAILS(ort->CreateSession(env, "page.onnx", NULL, &session), ORT_INVALID_PROTOBUF, "");
    FAILS(ort->CreateSession(env, "invalid.onnx", NULL, &session), ORT_INVALID_GRAPH, "Relu");
    CU_ASSERT(session == NULL);
}

static void a_config_entry_names_a_cache_whose_key_covers_supplied_data(void)
{
    for (int round = 0; round < 4; round++) {
        float bias[] = {1, 2, (float)(round % 2)};
        OrtSessionOptions *options = new_options();
        OK(ort->AddSessionConfigEntry(options, "runnel.cache_folder", "cache"));
        OK(ort->AddExternalInitializersFromFilesInMemory(
            options, NAMES("bias.bin"), &(char *){(char *)bias}, LIST(size_t, sizeof bias)));

        CU_ASSERT(
            turns_ones_into(open_bytes("apart/affine.onnx", options), FLOATS(3, 4, 2 + bias[2])));
        ort->ReleaseSessionOptions(options);
    }
}

static void external_data_comes_from_a_folder_or_from_memory(void)
{
    CU_ASSERT(turns_ones_into(open_model("apart/affine.onnx", NULL), FLOATS(12, 22, 32)));

    OrtSessionOptions *options = new_options();
    OK(ort->AddSessionConfigEntry(options, "session.model_external_initializers_file_folder_path",
                                  "apart"));
    CU_ASSERT(turns_ones_into(open_bytes("apart/affine.onnx", options), FLOATS(12, 22, 32)));
    ort->ReleaseSessionOptions(options);

    float bias[] = {1, 2, 3};
    options = new_options();
    OK(ort->AddExternalInitializersFromFilesInMemory(
        options, NAMES("bias.bin"), &(char *){(char *)bias}, LIST(size_t, sizeof bias)));
    CU_ASSERT(turns_ones_into(open_bytes("apart/affine.onnx", options), FLOATS(3, 4, 5)));
    ort->ReleaseSessionOptions(options);
}

static void a_clone_has_the_options_weights_and_sizes(void)
{
    float elements[] = {4, 5, 6};
    OrtValue *bias = NULL;
    OK(ort->CreateTensorWithDataAsOrtValue(cpu, elements, sizeof elements, SHAPE(3), FLOAT_TYPE,
                                           &bias));

    OrtSessionOptions *options = new_options();
    OrtSessionOptions *clone = NULL;
    OK(ort->AddInitializer(options, "bias", bias));
    OK(ort->AddFreeDimensionOverrideByName(options, "batch", 1));
    OK(ort->AddFreeDimensionOverrideByName(options, "absent", 5));
    OK(ort->SetSessionGraphOptimizationLevel(options, ORT_DISABLE_ALL));
    OK(ort->CloneSessionOptions(options, &clone));
    ort->ReleaseSessionOptions(options);

    OrtSession *session = open_model("affine.onnx", clone);
    OrtValue *rows = new_floats(SHAPE(2, 3), FLOATS(1, 1, 1, 1, 1, 1));
    FAILS(ort->Run(session, NULL, NAMES("x"), VALUES(rows), TEXTS("y"), &(OrtValue *){NULL}),
          ORT_INVALID_ARGUMENT, "");
    CU_ASSERT(turns_ones_into(session, FLOATS(6, 7, 8)));

    ort->ReleaseValue(rows);
    ort->ReleaseSessionOptions(clone);
    ort->ReleaseValue(bias);
}

static void options_are_checked_and_read_back(void)
{
    OrtSessionOptions *options = new_options();
    FAILS(ort->SetSessionGraphOptimizationLevel(options, 50), ORT_INVALID_ARGUMENT, "");
    FAILS(ort->AddSessionConfigEntry(options, "", "1"), ORT_INVALID_ARGUMENT, "");
    OK(ort->AddSessionConfigEntry(options, "own.key", "value"));

    char value[sizeof "value"];
    size_t size = 1;
    FAILS(ort->GetSessionConfigEntry(options, "own.key", value, &size), ORT_INVALID_ARGUMENT, "");
    OK(ort->GetSessionConfigEntry(options, "own.key", value, &size));
    CU_ASSERT(size == sizeof value && strcmp(value, "value") == 0);
    FAILS(ort->GetSessionConfigEntry(options, "other", NULL, &size), ORT_INVALID_ARGUMENT, "other");

    OrtKeyValuePairs *entries = NULL;
    OK(ort->GetSessionOptionsConfigEntries(options, &entries));
    CU_ASSERT_STRING_EQUAL(ort->GetKeyValue(entries, "own.key"), "value");
    ort->ReleaseKeyValuePairs(entries);

    int has_pattern = true;
    ExecutionMode mode = ORT_SEQUENTIAL;
    OK(ort->DisableMemPattern(options));
    OK(ort->SetSessionExecutionMode(options, ORT_PARALLEL));
    OK(ort->GetMemPatternEnabled(options, &has_pattern));
    OK(ort->GetSessionExecutionMode(options, &mode));
    CU_ASSERT(!has_pattern && mode == ORT_PARALLEL);

    OrtSession *session = NULL;
    OK(ort->SessionOptionsSetLoadCancellationFlag(options, true));
    FAILS(ort->CreateSession(env, "affine.onnx", options, &session), ORT_MODEL_LOAD_CANCELED, "");
    ort->ReleaseSessionOptions(options);
}

static void the_saved_model_gives_the_same_results(void)
{
    OrtSessionOptions *options = new_options();
    OK(ort->SetOptimizedModelFilePath(options, "saved.onnx"));
    ort->ReleaseSession(open_model("affine.onnx", options));
    ort->ReleaseSession(open_model("saved.onnx", options));
    ort->ReleaseSessionOptions(options);

    CU_ASSERT(turns_ones_into(open_model("saved.onnx", NULL), FLOATS(12, 22, 32)));
}

static void a_session_uses_the_registered_allocator(void)
{
    counting_allocator allocator;
    start_counting(&allocator);
    OrtAllocator *shared = NULL;
    OK(ort->RegisterAllocator(env, &allocator.functions));
    OK(ort->GetSharedAllocator(env, cpu, &shared));
    CU_ASSERT(shared == &allocator.functions);

    OrtSessionOptions *options = new_options();
    CU_ASSERT(turns_ones_into(open_model("affine.onnx", options), FLOATS(12, 22, 32)));
    CU_ASSERT(allocator.allocations == 0);

    OK(ort->AddSessionConfigEntry(options, "session.use_env_allocators", "1"));
    CU_ASSERT(turns_ones_into(open_model("affine.onnx", options), FLOATS(12, 22, 32)));
    CU_ASSERT(allocator.allocations > 0 && allocator.releases == allocator.allocations);

    ort->ReleaseSessionOptions(options);
    OK(ort->UnregisterAllocator(env, cpu));
    FAILS(ort->UnregisterAllocator(env, cpu), ORT_INVALID_ARGUMENT, "");
}

static void a_second_environment_is_the_first_with_its_thread_pool(void)
{
    OrtEnv *second = NULL;
    OK(ort->CreateEnv(ORT_LOGGING_LEVEL_FATAL, "second", &second));
    CU_ASSERT(second == env);
    ort->ReleaseEnv(second);

    OrtSessionOptions *options = new_options();
    OK(ort->DisablePerSessionThreads(options));
    CU_ASSERT(turns_ones_into(open_model("affine.onnx", options), FLOATS(12, 22, 32)));
    ort->ReleaseSessionOptions(options);
}

const test_case loading_cases[] = {
    TEST(a_models_bytes_may_be_freed_after_the_load),
    TEST(each_kind_of_bad_file_has_its_code),
    TEST(a_config_entry_names_a_cache_whose_key_covers_supplied_data),
    TEST(external_data_comes_from_a_folder_or_from_memory),
    TEST(a_clone_has_the_options_weights_and_sizes),
    TEST(options_are_checked_and_read_back),
    TEST(the_saved_model_gives_the_same_results),
    TEST(a_session_uses_the_registered_allocator),
    TEST(a_second_environment_is_the_first_with_its_thread_pool),
    {0},
};
