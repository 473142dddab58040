/* Sessions. Threads share one, so it has a runner for each run that has been under way at once. */
#ifndef ORT_SESSION_H
#define ORT_SESSION_H

#include "bindings/onnxruntime/profile.h"
#include "bindings/onnxruntime/runner.h"

/* The runs from RunAsync that are still to be done, and the thread that does them. */
typedef struct {
    struct ort_job *first;
    struct ort_job *last;
    bool has_worker;
    pthread_t worker;
    pthread_cond_t worker_left;
    bool worker_frees_session;
} ort_queue;

struct OrtSession {
    rn_model *model;
    ort_profile profile;

    pthread_mutex_t lock; /* for the rest */
    ort_runner *idle_runners;
    ort_queue queue;
};

/* Makes a session that owns `model`, which is freed on failure too. */
OrtStatus *ort_session_create(rn_model *model, OrtSession **session);

/* No run may be under way. */
void ort_session_free(OrtSession *session);

OrtStatus *ort_session_run(OrtSession *session, const ort_request *request);

#endif
