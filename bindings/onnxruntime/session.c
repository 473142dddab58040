/* The life of a session, and its runs. */
#include "bindings/onnxruntime/session.h"

#include "bindings/onnxruntime/run_options.h"
#include "runnel/inspect.h"

#include <stdlib.h>

OrtStatus *ort_session_create(rn_model *model, OrtSession **session)
{
    *session = malloc(sizeof **session);
    if (*session == NULL) {
        rn_model_free(model);
        return ort_fail_memory();
    }

    **session = (OrtSession){
        .model = model,
        .profile = ORT_NO_PROFILE,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .queue.worker_left = PTHREAD_COND_INITIALIZER,
    };
    return NULL;
}

void ort_session_free(OrtSession *session)
{
    while (session->idle_runners != NULL) {
        ort_runner *runner = session->idle_runners;
        session->idle_runners = runner->next;
        ort_runner_free(runner);
    }

    rn_model_free(session->model);
    ort_profile_release(&session->profile);
    pthread_cond_destroy(&session->queue.worker_left);
    pthread_mutex_destroy(&session->lock);
    free(session);
}

/* The one that ran last comes first, so a program with one thread always gets the same. */
static OrtStatus *take_runner(OrtSession *session, ort_runner **runner)
{
    pthread_mutex_lock(&session->lock);
    *runner = session->idle_runners;
    session->idle_runners = *runner != NULL ? (*runner)->next : NULL;
    pthread_mutex_unlock(&session->lock);

    return *runner != NULL ? NULL : ort_runner_create(session->model, runner);
}

static void give_back(OrtSession *session, ort_runner *runner)
{
    pthread_mutex_lock(&session->lock);
    runner->next = session->idle_runners;
    session->idle_runners = runner;
    pthread_mutex_unlock(&session->lock);
}

static OrtStatus *write_own_profile(const rn_session *engine, const char *prefix, ort_span span)
{
    ort_profile profile = ORT_NO_PROFILE;
    const char *path = NULL;

    OrtStatus *status = ort_profile_start(&profile, prefix, span.start_ns);
    status = status != NULL ? status : ort_profile_add_run(&profile, engine, span);
    status = status != NULL ? status : ort_profile_end(&profile, &path);
    ort_profile_release(&profile);
    return status;
}

static OrtStatus *compute(OrtSession *session, rn_session *engine, const OrtRunOptions *options)
{
    const char *own_prefix = options != NULL ? options->profile_prefix : NULL;
    bool is_profiled = own_prefix != NULL || ort_profile_is_on(&session->profile);
    rn_session_set_profiling(engine, is_profiled);

    ort_span span = {.start_ns = is_profiled ? ort_clock_ns() : 0};
    rn_status status = ort_run_until_terminated(engine, options);
    if (status == RN_CANCELLED) {
        return ort_fail(ORT_FAIL, "the run stopped, since its options have the terminate flag");
    }
    if (status != RN_OK || !is_profiled) {
        return ort_check(status);
    }

    span.end_ns = ort_clock_ns();
    ORT_TRY(ort_profile_add_run(&session->profile, engine, span));
    return own_prefix != NULL ? write_own_profile(engine, own_prefix, span) : NULL;
}

OrtStatus *ort_session_run(OrtSession *session, const ort_request *request)
{
    ort_runner *runner = NULL;
    ORT_TRY(take_runner(session, &runner));

    OrtStatus *status = ort_runner_bind(runner, request);
    status = status != NULL ? status : compute(session, runner->session, request->options);
    status = status != NULL ? status : ort_runner_deliver(runner, request);

    give_back(session, runner);
    return status;
}

OrtStatus *Run(OrtSession *session, const OrtRunOptions *options, const char *const *input_names,
               const OrtValue *const *inputs, size_t input_count, const char *const *output_names,
               size_t output_count, OrtValue **outputs)
{
    ort_request request = {
        options, input_names, inputs, input_count, output_names, outputs, output_count,
    };
    return ort_session_run(session, &request);
}

OrtStatus *SessionEndProfiling(OrtSession *session, OrtAllocator *allocator, char **path)
{
    const char *own_path = NULL;
    ORT_TRY(ort_profile_end(&session->profile, &own_path));
    return ort_give_text(allocator, own_path, path);
}

OrtStatus *SessionGetProfilingStartTimeNs(const OrtSession *session, uint64_t *start_ns)
{
    *start_ns = session->profile.start_since_epoch_ns;
    return NULL;
}
