/* What a program asks of its runs. Any number of runs may use one at once. */
#ifndef ORT_RUN_OPTIONS_H
#define ORT_RUN_OPTIONS_H

#include "bindings/onnxruntime/named_values.h"
#include "bindings/onnxruntime/pairs.h"
#include "runnel/session.h"

#include <pthread.h>

struct OrtRunOptions {
    pthread_mutex_t lock; /* for the next two */
    bool is_terminated;
    struct ort_active_run *active_runs;

    ort_named_values adapted_inputs; /* the parameters of the active adapters */
    char *profile_prefix;            /* NULL unless each run writes a profile */

    /* These only come back when they are asked for. */
    OrtKeyValuePairs config;
    char *tag;
    int log_verbosity;
    int log_severity;
};

/* Runs a session, which RunOptionsSetTerminate can stop meanwhile. `options` may be NULL. */
rn_status ort_run_until_terminated(rn_session *session, const OrtRunOptions *options);

#endif
