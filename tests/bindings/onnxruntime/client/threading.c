/* Sharing a session among threads, running in the background, and stopping a run. */
#include "tests/bindings/onnxruntime/client/client.h"

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

enum {
    THREADS = 4,
    RUNS = 50,
};

typedef struct {
    OrtSession *session;
    const OrtValue *x;
    float expected;
    int right_results;
} caller;

/* CUnit is for one thread, so this only counts. */
static void *run_often(void *argument)
{
    caller *self = argument;
    for (int i = 0; i < RUNS; i++) {
        OrtValue *y = NULL;
        void *data = NULL;
        self->right_results +=
            ort->Run(self->session, NULL, NAMES("x"), &self->x, 1, TEXTS("y"), &y) == NULL &&
            ort->GetTensorMutableData(y, &data) == NULL && *(float *)data == self->expected;
        ort->ReleaseValue(y);
    }
    return NULL;
}

static void threads_share_a_session(void)
{
    OrtSession *session = open_model("affine.onnx", NULL);
    OrtValue *inputs[THREADS];
    caller callers[THREADS];
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++) {
        inputs[i] = new_floats(SHAPE(1, 3), FLOATS((float)i, 0, 0));
        callers[i] = (caller){session, inputs[i], .expected = (float)(2 * i + 10)};
        REQUIRE(pthread_create(&threads[i], NULL, run_often, &callers[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        CU_ASSERT(callers[i].right_results == RUNS);
        ort->ReleaseValue(inputs[i]);
    }
    ort->ReleaseSession(session);
}

/* One run in the background, with all that must last until its callback. */
typedef struct {
    const OrtValue *input;
    OrtValue *output;
    sem_t is_done;
    OrtStatus *status;
    size_t output_count;
} background_run;

static void note_result(void *user, OrtValue **outputs, size_t output_count, OrtStatus *status)
{
    background_run *run = user;
    run->status = status;
    run->output_count = outputs == &run->output ? output_count : SIZE_MAX;
    sem_post(&run->is_done);
}

static void start(OrtSession *session, const OrtRunOptions *options, background_run *run)
{
    static const char *const input_name = "x";
    static const char *const output_name = "y";

    REQUIRE(sem_init(&run->is_done, 0, 0) == 0);
    OK(ort->RunAsync(session, options, &input_name, &run->input, 1, &output_name, 1, &run->output,
                     note_result, run));
}

static OrtStatus *wait_for(background_run *run)
{
    REQUIRE(sem_wait(&run->is_done) == 0);
    return run->status;
}

/* ONNX Runtime does its background runs on a worker, so it needs one. */
static OrtSession *open_with_worker(const char *path)
{
    OrtSessionOptions *options = new_options();
    OK(ort->SetIntraOpNumThreads(options, 2));
    OrtSession *session = open_model(path, options);
    ort->ReleaseSessionOptions(options);
    return session;
}

static void background_runs_call_back_with_results_or_a_status(void)
{
    OrtSession *session = open_with_worker("affine.onnx");
    OrtValue *x = new_floats(SHAPE(1, 3), FLOATS(1, 2, 3));
    OrtValue *text = new_strings(TEXTS("a"));

    background_run runs[] = {{.input = x}, {.input = text}, {.input = x}};
    for (int i = 0; i < 3; i++) {
        start(session, NULL, &runs[i]);
    }

    FAILS(wait_for(&runs[1]), ORT_INVALID_ARGUMENT, "string");
    CU_ASSERT(runs[1].output_count == 0 && runs[1].output == NULL);
    for (int i = 0; i < 3; i += 2) {
        OK(wait_for(&runs[i]));
        CU_ASSERT(runs[i].output_count == 1 && has_floats(runs[i].output, FLOATS(12, 24, 36)));
        ort->ReleaseValue(runs[i].output);
    }

    ort->ReleaseSession(session);
    ort->ReleaseValue(text);
    ort->ReleaseValue(x);
}

static void terminating_stops_runs_until_it_is_undone(void)
{
    const useconds_t time_to_get_going = 20000;
    OrtSession *session = open_with_worker("count.onnx");
    OrtRunOptions *options = NULL;
    OrtValue *turns = NULL;
    int64_t turn_count = INT64_MAX;
    OK(ort->CreateRunOptions(&options));
    OK(ort->CreateTensorWithDataAsOrtValue(cpu, &turn_count, sizeof turn_count, NULL, 0, INT64_TYPE,
                                           &turns));

    background_run endless = {.input = turns};
    start(session, options, &endless);
    usleep(time_to_get_going);
    OK(ort->RunOptionsSetTerminate(options));
    FAILS(wait_for(&endless), ORT_FAIL, "terminate flag");

    turn_count = 3;
    OrtValue *y = run_one(session, "x", turns, "y");
    FAILS(ort->Run(session, options, NAMES("x"), VALUES(turns), TEXTS("y"), &y), ORT_FAIL,
          "terminate flag");

    turn_count = 4;
    OK(ort->RunOptionsUnsetTerminate(options));
    OK(ort->Run(session, options, NAMES("x"), VALUES(turns), TEXTS("y"), &y));
    CU_ASSERT(has_floats(y, FLOATS(4)));

    ort->ReleaseValue(y);
    ort->ReleaseValue(turns);
    ort->ReleaseRunOptions(options);
    ort->ReleaseSession(session);
}

static void run_options_are_read_back(void)
{
    OrtRunOptions *options = NULL;
    const char *tag = NULL;
    int severity = 0;
    int verbosity = 0;
    OK(ort->CreateRunOptions(&options));
    OK(ort->RunOptionsGetRunLogSeverityLevel(options, &severity));
    OK(ort->RunOptionsSetRunLogVerbosityLevel(options, 3));
    OK(ort->RunOptionsGetRunLogVerbosityLevel(options, &verbosity));
    OK(ort->RunOptionsSetRunTag(options, "mine"));
    OK(ort->RunOptionsGetRunTag(options, &tag));
    OK(ort->AddRunConfigEntry(options, "own.key", "1"));

    CU_ASSERT(severity == -1 && verbosity == 3);
    CU_ASSERT_STRING_EQUAL(tag, "mine");
    CU_ASSERT_STRING_EQUAL(ort->GetRunConfigEntry(options, "own.key"), "1");
    CU_ASSERT(ort->GetRunConfigEntry(options, "other") == NULL);
    ort->ReleaseRunOptions(options);
}

const test_case threading_cases[] = {
    TEST(threads_share_a_session),
    TEST(background_runs_call_back_with_results_or_a_status),
    TEST(terminating_stops_runs_until_it_is_undone),
    TEST(run_options_are_read_back),
    {0},
};
