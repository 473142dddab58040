/* Records the values of an unoptimized run, and checks an optimized run against them. */
#include "cli/checking/verify.h"

#include "cli/base/memory.h"
#include "runnel/inspect.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    char *name;
    rn_tensor *tensor;
} recorded_value;

typedef struct {
    recorded_value *values;
    size_t count;
    size_t compared;
    float_tolerance tolerance;
    bool ok; /* an observer cannot stop a run, so after a failure it only waits for the end */
} value_recording;

static int by_name(const void *left, const void *right)
{
    return strcmp(((const recorded_value *)left)->name, ((const recorded_value *)right)->name);
}

static void record_value(void *user, const char *name, const rn_tensor *value)
{
    value_recording *recording = user;

    rn_tensor *copy = NULL;
    recording->ok = recording->ok && succeeded(rn_tensor_clone(value, &copy));
    if (recording->ok) {
        recording->values = grow_array(recording->values, recording->count, sizeof(recorded_value));
        recording->values[recording->count++] = (recorded_value){must_exist(strdup(name)), copy};
    }
}

static void check_value(void *user, const char *name, const rn_tensor *value)
{
    value_recording *recording = user;
    if (!recording->ok || recording->count == 0) {
        return;
    }

    const recorded_value key = {.name = (char *)name};
    const recorded_value *recorded =
        bsearch(&key, recording->values, recording->count, sizeof key, by_name);
    if (recorded) {
        recording->compared++;
        recording->ok = compare_tensors(value, recorded->tensor, recording->tolerance) ||
                        FAIL_WITHIN("\"%s\" is the first value that the optimizer changes", name);
    }
}

static bool run_observed(cli_runner *runner, rn_observer_fn *observer, value_recording *recording)
{
    rn_session_set_observer(runner->session, observer, recording);
    rn_status status = rn_session_run(runner->session);
    bool ok = recording->ok && succeeded(status);

    rn_session_set_observer(runner->session, NULL, NULL);
    return ok;
}

bool verify_run(cli_runner *unoptimized, cli_runner *optimized, float_tolerance tolerance,
                size_t *compared)
{
    /*
     * Tolerances are chosen for the outputs. An inner value may be far larger, and rounding then
     * disturbs its elements near zero as much as the others.
     */
    value_recording recording = {.tolerance = tolerance, .ok = true};
    recording.tolerance.is_relative_to_largest = true;

    bool ok = run_observed(unoptimized, record_value, &recording) ||
              FAIL_WITHIN("%s", "without the optimizer");
    if (ok && recording.count > 0) {
        qsort(recording.values, recording.count, sizeof *recording.values, by_name);
    }
    ok = ok && run_observed(optimized, check_value, &recording);
    *compared += recording.compared;

    for (size_t i = 0; i < recording.count; i++) {
        free(recording.values[i].name);
        rn_tensor_free(recording.values[i].tensor);
    }
    free(recording.values);
    return ok;
}
