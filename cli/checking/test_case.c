/* Runs one test case, and checks its outputs. */
#include "cli/checking/test_case.h"

#include "cli/base/json.h"
#include "cli/base/memory.h"
#include "cli/checking/verify.h"
#include "cli/running/recording.h"
#include "loaders/base/folder_names.h"
#include "loaders/base/json_text.h"
#include "loaders/base/whole_file.h"
#include "loaders/data/file.h"
#include "runnel/load.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define DATA_SET_PREFIX "test_data_set_"

enum {
    MAX_SETTINGS_MIB = 1
};

static const float_tolerance onnx_tolerance = {.relative = 1e-3, .absolute = 1e-7};

typedef struct {
    const test_settings *settings;
    cli_runner tested;
    cli_runner unoptimized; /* open only with --verify */
    float_tolerance tolerance;
    size_t verified;
} test_case;

static bool holds(const char *folder, const char *name)
{
    char *path = format_string("%s/%s", folder, name);
    bool exists = file_exists(path);
    free(path);
    return exists;
}

bool test_case_is_in(const char *folder)
{
    return holds(folder, "model.onnx") || holds(folder, DATA_SET_PREFIX "0");
}

static bool read_bound(const cJSON *settings, const char *key, double *bound)
{
    const cJSON *member = json_member(settings, key);
    if (member) {
        TRY((cJSON_IsNumber(member) && member->valuedouble >= 0) ||
            FAIL("data.json: \"%s\" must be a number that is not negative", key));
        *bound = member->valuedouble;
    }
    return true;
}

static bool read_tolerance(const char *folder, float_tolerance *tolerance)
{
    *tolerance = onnx_tolerance;
    if (!holds(folder, "data.json")) {
        return true;
    }

    char *path = format_string("%s/data.json", folder);
    char *text = NULL;
    bool ok = succeeded(rn_read_text_file(path, MAX_SETTINGS_MIB, &text));

    cJSON *settings = NULL;
    ok = ok &&
         (succeeded(rn_json_parse(text, &settings)) ||
          FAIL_WITHIN("%s", "data.json is not a JSON object")) &&
         (cJSON_IsObject(settings) || FAIL("data.json is not a JSON object, such as "
                                           "{\"rtol\": 1e-3, \"atol\": 1e-7}")) &&
         read_bound(settings, "rtol", &tolerance->relative) &&
         read_bound(settings, "atol", &tolerance->absolute);

    cJSON_Delete(settings);
    free(text);
    free(path);
    return ok;
}

/* `role` is "input" or "output". */
static bool read_value(const char *data_set, const char *role, size_t position, const rn_port *port,
                       rn_tensor **tensor)
{
    char *path = format_string("%s/%s_%zu.pb", data_set, role, position);
    bool ok = succeeded(rn_tensor_load_pb(path, port, tensor));
    free(path);
    return ok || FAIL_WITHIN("%s \"%s\"", role, rn_port_name(port));
}

/* A file that nothing reads would let a case pass that was made for another model. */
static bool check_none_left(const char *data_set, const char *role, size_t count)
{
    char *name = format_string("%s_%zu.pb", role, count);
    bool ok = !holds(data_set, name) || FAIL("the model has no %s for %s", role, name);
    free(name);
    return ok;
}

static bool bind_inputs(cli_runner *runner, const char *data_set)
{
    for (size_t i = 0; i < rn_model_input_count(runner->model); i++) {
        const rn_port *input = rn_model_input(runner->model, i);

        rn_tensor *tensor = NULL;
        TRY(read_value(data_set, "input", runner->file_positions[i], input, &tensor));
        TRY(runner_bind(runner, i, tensor));
    }
    return check_none_left(data_set, "input", runner->file_input_count);
}

/* The outputs are those of the recording if there is one, and else the session's. */
static bool check_outputs(const test_case *test, const cli_recording *recording,
                          const char *data_set)
{
    const cli_runner *runner = &test->tested;
    size_t count = rn_model_output_count(runner->model);

    for (size_t i = 0; i < count; i++) {
        const rn_port *output = rn_model_output(runner->model, i);
        const rn_tensor *actual =
            recording ? recording->outputs[i] : rn_session_output_at(runner->session, i);
        if (!actual) {
            continue; /* Bound state never leaves a stream. */
        }

        rn_tensor *expected = NULL;
        TRY(read_value(data_set, "output", i, output, &expected));

        bool ok = compare_tensors(actual, expected, test->tolerance);
        rn_tensor_free(expected);
        TRY(ok || FAIL_WITHIN("output \"%s\"", rn_port_name(output)));
    }
    return check_none_left(data_set, "output", count);
}

static bool record_stream(cli_streamer *streamer, cli_recording *recording)
{
    frame_sink sink = recording_start(streamer, recording);
    while (!streamer_is_spent(streamer)) {
        TRY(streamer_advance(streamer, sink));
    }
    return streamer_flush(streamer, sink) && recording_finish(recording);
}

static bool check_stream(test_case *test, const char *data_set)
{
    test->tested.has_whole_signal = true;

    cli_streamer streamer;
    cli_recording recording = {0};
    bool ok = streamer_open(test->settings->streaming, &test->tested, &streamer) &&
              record_stream(&streamer, &recording) && check_outputs(test, &recording, data_set);

    recording_free(&recording);
    streamer_close(&streamer);
    return ok;
}

static bool check_data_set(test_case *test, const char *data_set)
{
    TRY(bind_inputs(&test->tested, data_set));
    if (test->settings->model.is_streamed) {
        return check_stream(test, data_set);
    }

    if (test->unoptimized.model) {
        TRY(bind_inputs(&test->unoptimized, data_set));
        TRY(verify_run(&test->unoptimized, &test->tested, test->tolerance, &test->verified));
    } else {
        TRY(runner_run(&test->tested));
    }
    return check_outputs(test, NULL, data_set);
}

/* Of two numbers, the shorter is the smaller. */
static int by_number(const void *left, const void *right)
{
    const char *one = *(char *const *)left;
    const char *other = *(char *const *)right;
    return strlen(one) != strlen(other) ? (int)strlen(one) - (int)strlen(other)
                                        : strcmp(one, other);
}

static bool check_data_sets(test_case *test, const char *folder)
{
    folder_names list;
    TRY(rn_folder_names_read(folder, &list) || FAIL("%s", strerror(errno)));
    if (list.count > 0) {
        qsort(list.names, list.count, sizeof *list.names, by_number);
    }

    bool ok = true;
    bool has_any = false;
    for (size_t i = 0; ok && i < list.count; i++) {
        if (strncmp(list.names[i], DATA_SET_PREFIX, strlen(DATA_SET_PREFIX)) == 0) {
            char *data_set = format_string("%s/%s", folder, list.names[i]);
            ok = check_data_set(test, data_set) || FAIL_WITHIN("%s", list.names[i]);
            has_any = true;
            free(data_set);
        }
    }

    rn_folder_names_free(&list);
    return has_any ? ok : FAIL("it has no " DATA_SET_PREFIX "N folder");
}

static bool open_models(test_case *test)
{
    TRY(runner_open(&test->settings->model, &test->tested));

    model_settings without_optimizer = test->settings->model;
    without_optimizer.optimizes = false;
    return !test->settings->verifies || runner_open(&without_optimizer, &test->unoptimized);
}

bool test_case_check(const test_settings *settings, const char *folder, size_t *verified)
{
    test_case test = {.settings = settings};
    bool ok = read_tolerance(folder, &test.tolerance) && open_models(&test) &&
              check_data_sets(&test, folder);
    *verified += test.verified;

    runner_close(&test.tested);
    runner_close(&test.unoptimized);
    return ok;
}
