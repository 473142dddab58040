/* A run's options, and stopping the runs that use them. */
#include "bindings/onnxruntime/run_options.h"

#include "bindings/onnxruntime/adapter.h"

#include <stdlib.h>

typedef struct ort_active_run {
    rn_session *session;
    struct ort_active_run *next;
} ort_active_run;

static void enlist(OrtRunOptions *options, ort_active_run *run)
{
    pthread_mutex_lock(&options->lock);
    run->next = options->active_runs;
    options->active_runs = run;
    rn_session_set_cancelled(run->session, options->is_terminated);
    pthread_mutex_unlock(&options->lock);
}

static void delist(OrtRunOptions *options, ort_active_run *run)
{
    pthread_mutex_lock(&options->lock);
    ort_active_run **link = &options->active_runs;
    while (*link != run) {
        link = &(*link)->next;
    }
    *link = run->next;
    pthread_mutex_unlock(&options->lock);

    rn_session_set_cancelled(run->session, false);
}

rn_status ort_run_until_terminated(rn_session *session, const OrtRunOptions *options)
{
    if (options == NULL) {
        return rn_session_run(session);
    }

    ort_active_run run = {.session = session};
    enlist((OrtRunOptions *)options, &run);
    rn_status status = rn_session_run(session);
    delist((OrtRunOptions *)options, &run);
    return status;
}

static OrtStatus *set_terminated(OrtRunOptions *options, bool is_terminated)
{
    pthread_mutex_lock(&options->lock);
    options->is_terminated = is_terminated;
    for (const ort_active_run *run = options->active_runs; run != NULL; run = run->next) {
        rn_session_set_cancelled(run->session, is_terminated);
    }
    pthread_mutex_unlock(&options->lock);
    return NULL;
}

OrtStatus *RunOptionsSetTerminate(OrtRunOptions *options)
{
    return set_terminated(options, true);
}

OrtStatus *RunOptionsUnsetTerminate(OrtRunOptions *options)
{
    return set_terminated(options, false);
}

OrtStatus *CreateRunOptions(OrtRunOptions **options)
{
    *options = malloc(sizeof **options);
    ORT_TRY(ort_check_memory(*options));

    **options = (OrtRunOptions){.lock = PTHREAD_MUTEX_INITIALIZER, .log_severity = -1};
    return NULL;
}

void ReleaseRunOptions(OrtRunOptions *options)
{
    if (options != NULL) {
        pthread_mutex_destroy(&options->lock);
        ort_named_clear(&options->adapted_inputs);
        ort_pairs_clear(&options->config);
        free(options->profile_prefix);
        free(options->tag);
        free(options);
    }
}

OrtStatus *RunOptionsAddActiveLoraAdapter(OrtRunOptions *options, const OrtLoraAdapter *adapter)
{
    return ort_named_append_all(&options->adapted_inputs, &adapter->parameters);
}

OrtStatus *RunOptionsEnableProfiling(OrtRunOptions *options, const char *prefix)
{
    return ort_replace_text(&options->profile_prefix, prefix);
}

OrtStatus *RunOptionsDisableProfiling(OrtRunOptions *options)
{
    return ort_replace_text(&options->profile_prefix, NULL);
}

OrtStatus *AddRunConfigEntry(OrtRunOptions *options, const char *key, const char *value)
{
    return ort_pairs_configure(&options->config, key, value);
}

const char *GetRunConfigEntry(const OrtRunOptions *options, const char *key)
{
    return GetKeyValue(&options->config, key);
}

OrtStatus *RunOptionsSetRunTag(OrtRunOptions *options, const char *tag)
{
    return ort_replace_text(&options->tag, tag);
}

OrtStatus *RunOptionsGetRunTag(const OrtRunOptions *options, const char **tag)
{
    *tag = options->tag != NULL ? options->tag : "";
    return NULL;
}

OrtStatus *RunOptionsSetRunLogVerbosityLevel(OrtRunOptions *options, int level)
{
    options->log_verbosity = level;
    return NULL;
}

OrtStatus *RunOptionsGetRunLogVerbosityLevel(const OrtRunOptions *options, int *level)
{
    *level = options->log_verbosity;
    return NULL;
}

OrtStatus *RunOptionsSetRunLogSeverityLevel(OrtRunOptions *options, int level)
{
    options->log_severity = level;
    return NULL;
}

OrtStatus *RunOptionsGetRunLogSeverityLevel(const OrtRunOptions *options, int *level)
{
    *level = options->log_severity;
    return NULL;
}
