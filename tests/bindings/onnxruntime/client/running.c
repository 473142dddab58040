/* Runs: who owns their outputs, what they refuse, bindings, adapters, caches and profiles. */
#include "tests/bindings/onnxruntime/client/client.h"

#include <stdio.h>
#include <string.h>

enum {
    HEADS = 2,
    HEAD_SIZE = 16,
    TOKENS = 5,
};

static void outputs_outlive_later_runs_and_the_session(void)
{
    OrtSession *session = open_model("affine.onnx", NULL);
    OrtValue *steps[4] = {new_floats(SHAPE(1, 3), FLOATS(0, -10, -20))};
    for (int i = 1; i < 4; i++) {
        steps[i] = run_one(session, "x", steps[i - 1], "y");
    }
    OrtValue *positive = run_one(session, "x", steps[0], "positive");
    ort->ReleaseSession(session);

    CU_ASSERT(has_floats(steps[1], FLOATS(10, 0, -10)) && has_shape(steps[1], SHAPE(1, 3)));
    CU_ASSERT(has_floats(steps[2], FLOATS(30, 20, 10)) && has_floats(steps[3], FLOATS(70, 60, 50)));
    CU_ASSERT(has_floats(positive, FLOATS(10)));
    for (int i = 0; i < 4; i++) {
        ort->ReleaseValue(steps[i]);
    }
    ort->ReleaseValue(positive);
}

static void an_output_goes_into_the_programs_tensor_for_that_run_only(void)
{
    OrtSession *session = open_model("affine.onnx", NULL);
    OrtValue *x = new_floats(SHAPE(1, 3), FLOATS(1, 2, 3));
    OrtValue *y = new_floats(SHAPE(1, 3), FLOATS(0, 0, 0));
    OrtValue *outputs[] = {NULL, y};
    OK(ort->Run(session, NULL, NAMES("x"), VALUES(x), TEXTS("positive", "y"), outputs));
    CU_ASSERT(outputs[1] == y && has_floats(outputs[0], FLOATS(12, 24, 36)));

    ort->ReleaseValue(run_one(session, "x", y, "y"));
    CU_ASSERT(has_floats(y, FLOATS(12, 24, 36)));

    ort->ReleaseValue(outputs[0]);
    ort->ReleaseValue(y);
    ort->ReleaseValue(x);
    ort->ReleaseSession(session);
}

static void a_bad_run_fails_and_the_next_one_works(void)
{
    OrtSession *session = open_model("affine.onnx", NULL);
    OrtValue *x = new_floats(SHAPE(1, 3), FLOATS(1, 2, 3));
    OrtValue *wide = new_floats(SHAPE(1, 4), FLOATS(1, 2, 3, 4));
    OrtValue *text = new_strings(TEXTS("a"));
    OrtValue *y = NULL;
    ort->ReleaseValue(run_one(session, "x", x, "y"));

    FAILS(ort->Run(session, NULL, NAMES("z"), VALUES(x), TEXTS("y"), &y), ORT_INVALID_ARGUMENT,
          "z");
    FAILS(ort->Run(session, NULL, NAMES("x"), VALUES(x), TEXTS("z"), &y), ORT_INVALID_ARGUMENT,
          "z");
    FAILS(ort->Run(session, NULL, NAMES("x"), VALUES(wide), TEXTS("y"), &y), ORT_INVALID_ARGUMENT,
          "4");
    FAILS(ort->Run(session, NULL, NAMES("x"), VALUES(text), TEXTS("y"), &y), ORT_INVALID_ARGUMENT,
          "string");
    FAILS(ort->Run(session, NULL, NAMES("x"), VALUES(NULL), TEXTS("y"), &y), ORT_INVALID_ARGUMENT,
          "NULL");
    FAILS(ort->Run(session, NULL, NAMES("x"), VALUES(x), TEXTS("y"), &wide), ORT_INVALID_ARGUMENT,
          "4");
    FAILS(ort->Run(session, NULL, NAMES("x"), VALUES(x), TEXTS("y"), &text), ORT_INVALID_ARGUMENT,
          "string");
    FAILS(ort->Run(session, NULL, NAMES("x"), VALUES(x), NULL, 0, &y), ORT_INVALID_ARGUMENT,
          "output");
    FAILS(ort->Run(session, NULL, NULL, NULL, 0, TEXTS("y"), &y), ORT_FAIL, "issing");
    CU_ASSERT(y == NULL);

    y = run_one(session, "x", x, "y");
    CU_ASSERT(has_floats(y, FLOATS(12, 24, 36)));
    ort->ReleaseValue(y);
    ort->ReleaseValue(text);
    ort->ReleaseValue(wide);
    ort->ReleaseValue(x);
    ort->ReleaseSession(session);
}

static void a_default_is_overridden_by_a_feed_or_an_adapter(void)
{
    OrtSession *session = open_model("affine.onnx", NULL);
    OrtValue *x = new_floats(SHAPE(1, 3), FLOATS(1, 2, 3));
    OrtValue *gain = new_floats(SHAPE(1), FLOATS(-1));
    OrtValue *y = NULL;
    OK(ort->Run(session, NULL, NAMES("gain", "x"), VALUES(gain, x), TEXTS("y"), &y));
    CU_ASSERT(has_floats(y, FLOATS(9, 18, 27)));
    ort->ReleaseValue(gain);

    OrtLoraAdapter *adapter = NULL;
    OrtRunOptions *options = NULL;
    OK(ort->CreateLoraAdapter("gain.onnx_adapter", NULL, &adapter));
    OK(ort->CreateRunOptions(&options));
    OK(ort->RunOptionsAddActiveLoraAdapter(options, adapter));
    OK(ort->Run(session, options, NAMES("x"), VALUES(x), TEXTS("y"), &y));
    CU_ASSERT(has_floats(y, FLOATS(15, 30, 45)));
    ort->ReleaseRunOptions(options);
    ort->ReleaseLoraAdapter(adapter);

    OK(ort->Run(session, NULL, NAMES("x"), VALUES(x), TEXTS("y"), &y));
    CU_ASSERT(has_floats(y, FLOATS(12, 24, 36)));
    ort->ReleaseValue(y);
    ort->ReleaseValue(x);
    ort->ReleaseSession(session);
}

static void a_binding_holds_its_values_and_runs_again(void)
{
    OrtSession *session = open_model("affine.onnx", NULL);
    OrtValue *x = new_floats(SHAPE(1, 3), FLOATS(1, 2, 3));
    OrtValue *y = new_floats(SHAPE(1, 3), FLOATS(0, 0, 0));
    float *input = data_of(x);

    OrtIoBinding *binding = NULL;
    OK(ort->CreateIoBinding(session, &binding));
    OK(ort->BindInput(binding, "x", y));
    OK(ort->BindInput(binding, "x", x));
    OK(ort->BindOutputToDevice(binding, "positive", cpu));
    OK(ort->BindOutput(binding, "y", y));
    ort->ReleaseValue(x);
    OK(ort->RunWithBinding(session, NULL, binding));

    char *names = NULL;
    size_t *lengths = NULL;
    OrtValue **results = NULL;
    size_t count = 0;
    OK(ort->GetBoundOutputNames(binding, heap, &names, &lengths, &count));
    CU_ASSERT(count == 2 && lengths[0] == 8 && lengths[1] == 1 &&
              memcmp(names, "positivey", 9) == 0);
    OK(ort->GetBoundOutputValues(binding, heap, &results, &count));
    CU_ASSERT(count == 2 && data_of(results[1]) == data_of(y));

    input[0] = 5;
    OK(ort->RunWithBinding(session, NULL, binding));
    ort->ReleaseIoBinding(binding);
    CU_ASSERT(has_floats(y, FLOATS(20, 24, 36)) && has_floats(results[0], FLOATS(20, 24, 36)));

    ort->ReleaseValue(results[0]);
    ort->ReleaseValue(results[1]);
    ort->ReleaseValue(y);
    OK(ort->AllocatorFree(heap, results));
    OK(ort->AllocatorFree(heap, lengths));
    OK(ort->AllocatorFree(heap, names));
    ort->ReleaseSession(session);
}

/* Each token is its own index throughout. Queries are zeros, so attention averages the tokens. */
static void decode(OrtSession *session, int32_t token, OrtValue *const *past, OrtValue **present)
{
    float features[HEADS * HEAD_SIZE];
    for (int i = 0; i < HEADS * HEAD_SIZE; i++) {
        features[i] = (float)token;
    }

    OrtValue *x = new_floats(SHAPE(1, 1, HEADS * HEAD_SIZE), features, HEADS * HEAD_SIZE);
    OrtValue *last = NULL;
    OK(ort->CreateTensorWithDataAsOrtValue(cpu, &token, sizeof token, SHAPE(1), INT32_TYPE, &last));

    OrtValue *outputs[] = {NULL, present[0], present[1]};
    OK(ort->Run(session, NULL, NAMES("x", "last", "past_key", "past_value"),
                VALUES(x, last, past[0], past[1]), TEXTS("y", "present_key", "present_value"),
                outputs));
    CU_ASSERT(test_is_close(((float *)data_of(outputs[0]))[HEAD_SIZE], token / 2.0, 1e-5));

    present[0] = outputs[1];
    present[1] = outputs[2];
    ort->ReleaseValue(outputs[0]);
    ort->ReleaseValue(last);
    ort->ReleaseValue(x);
}

static bool last_head_counts_up(OrtValue *cache, int tokens)
{
    const float *head = (float *)data_of(cache) + (HEADS - 1) * tokens * HEAD_SIZE;
    bool counts_up = has_shape(cache, SHAPE(1, HEADS, tokens, HEAD_SIZE));
    for (int i = 0; counts_up && i < tokens * HEAD_SIZE; i++) {
        int token = i / HEAD_SIZE;
        counts_up = head[i] == (float)token;
    }
    return counts_up;
}

static void a_cache_that_is_fed_back_leaves_earlier_ones_as_they_were(void)
{
    OrtSession *session = open_model("decoder.onnx", NULL);
    OrtValue *caches[TOKENS + 1][2] = {{NULL}};
    for (int i = 0; i < 2; i++) {
        caches[0][i] = new_floats(SHAPE(1, HEADS, 0, HEAD_SIZE), NULL, 0);
    }

    for (int token = 0; token < TOKENS; token++) {
        decode(session, token, caches[token], caches[token + 1]);
    }
    ort->ReleaseSession(session);

    for (int tokens = 0; tokens <= TOKENS; tokens++) {
        CU_ASSERT(tokens == 0 || last_head_counts_up(caches[tokens][1], tokens));
        ort->ReleaseValue(caches[tokens][0]);
        ort->ReleaseValue(caches[tokens][1]);
    }
}

static void one_tensor_serves_as_past_and_present(void)
{
    static const float zeros[HEADS * TOKENS * HEAD_SIZE];
    OrtSession *session = open_model("decoder.onnx", NULL);
    OrtValue *cache[2];
    for (int i = 0; i < 2; i++) {
        cache[i] =
            new_floats(SHAPE(1, HEADS, TOKENS, HEAD_SIZE), zeros, HEADS * TOKENS * HEAD_SIZE);
    }

    for (int token = 0; token < TOKENS; token++) {
        decode(session, token, cache, cache);
    }
    CU_ASSERT(last_head_counts_up(cache[1], TOKENS));

    ort->ReleaseValue(cache[0]);
    ort->ReleaseValue(cache[1]);
    ort->ReleaseSession(session);
}

/* The test that starts this program reads the two files. */
static void profiles_are_written_for_a_session_and_for_a_run(void)
{
    OrtSessionOptions *options = new_options();
    OK(ort->EnableProfiling(options, "session"));
    OrtSession *session = open_model("affine.onnx", options);
    ort->ReleaseSessionOptions(options);

    OrtValue *x = new_floats(SHAPE(1, 3), FLOATS(1, 2, 3));
    OrtValue *y = run_one(session, "x", x, "y");
    ort->ReleaseValue(run_one(session, "x", x, "y"));

    char *path = NULL;
    uint64_t start_ns = 0;
    OK(ort->SessionGetProfilingStartTimeNs(session, &start_ns));
    OK(ort->SessionEndProfiling(session, heap, &path));
    CU_ASSERT(start_ns > 0 && rename(path, "session.json") == 0);
    OK(ort->AllocatorFree(heap, path));
    OK(ort->SessionEndProfiling(session, heap, &path));
    CU_ASSERT(takes_text(path, ""));

    OrtRunOptions *run_options = NULL;
    OK(ort->CreateRunOptions(&run_options));
    OK(ort->RunOptionsEnableProfiling(run_options, "run"));
    OK(ort->Run(session, run_options, NAMES("x"), VALUES(x), TEXTS("y"), &y));

    ort->ReleaseRunOptions(run_options);
    ort->ReleaseValue(y);
    ort->ReleaseValue(x);
    ort->ReleaseSession(session);
}

const test_case running_cases[] = {
    TEST(outputs_outlive_later_runs_and_the_session),
    TEST(an_output_goes_into_the_programs_tensor_for_that_run_only),
    TEST(a_bad_run_fails_and_the_next_one_works),
    TEST(a_default_is_overridden_by_a_feed_or_an_adapter),
    TEST(a_binding_holds_its_values_and_runs_again),
    TEST(a_cache_that_is_fed_back_leaves_earlier_ones_as_they_were),
    TEST(one_tensor_serves_as_past_and_present),
    TEST(profiles_are_written_for_a_session_and_for_a_run),
    {0},
};
