/*
 * Runs in the background, and the release of a session that may still have some. A session does
 * them in order, on a thread that lasts while there are any. Each still uses the thread pool.
 */
#include "bindings/onnxruntime/session.h"

#include <stdlib.h>
#include <string.h>

typedef struct ort_job {
    ort_request request;
    RunAsyncCallbackFn callback;
    void *user;
    struct ort_job *next;
} ort_job;

/* The callback gets the status to keep. */
static void do_job(OrtSession *session, ort_job *job)
{
    OrtStatus *status = ort_session_run(session, &job->request);
    size_t output_count = status == NULL ? job->request.output_count : 0;
    job->callback(job->user, job->request.outputs, output_count, status);
    free(job);
}

static void *work(void *argument)
{
    OrtSession *session = argument;
    ort_queue *queue = &session->queue;

    pthread_mutex_lock(&session->lock);
    while (queue->first != NULL) {
        ort_job *job = queue->first;
        queue->first = job->next;

        pthread_mutex_unlock(&session->lock);
        do_job(session, job);
        pthread_mutex_lock(&session->lock);
    }

    bool frees_session = queue->worker_frees_session;
    queue->has_worker = false;
    pthread_cond_broadcast(&queue->worker_left);
    pthread_mutex_unlock(&session->lock);

    if (frees_session) {
        ort_session_free(session);
    }
    return NULL;
}

/* The caller holds the lock. It returns an error number. */
static int enqueue(OrtSession *session, ort_job *job)
{
    ort_queue *queue = &session->queue;
    if (!queue->has_worker) {
        int fault = pthread_create(&queue->worker, NULL, work, session);
        if (fault != 0) {
            return fault;
        }
        pthread_detach(queue->worker);
        queue->has_worker = true;
    }

    *(queue->first != NULL ? &queue->last->next : &queue->first) = job;
    queue->last = job;
    return 0;
}

/* The program keeps all of the arguments alive until the callback. */
OrtStatus *RunAsync(OrtSession *session, const OrtRunOptions *options,
                    const char *const *input_names, const OrtValue *const *inputs,
                    size_t input_count, const char *const *output_names, size_t output_count,
                    OrtValue **outputs, RunAsyncCallbackFn callback, void *user)
{
    ort_job *job = malloc(sizeof *job);
    ORT_TRY(ort_check_memory(job));
    *job = (ort_job){
        .request = {options, input_names, inputs, input_count, output_names, outputs, output_count},
        .callback = callback,
        .user = user,
    };

    pthread_mutex_lock(&session->lock);
    int fault = enqueue(session, job);
    pthread_mutex_unlock(&session->lock);

    if (fault != 0) {
        free(job);
        return ort_fail(ORT_FAIL, "cannot start a thread for the run: %s", strerror(fault));
    }
    return NULL;
}

/* It waits for the runs that are queued, unless a callback of theirs is calling. */
void ReleaseSession(OrtSession *session)
{
    if (session == NULL) {
        return;
    }

    ort_queue *queue = &session->queue;
    pthread_mutex_lock(&session->lock);
    bool is_in_callback = queue->has_worker && pthread_equal(queue->worker, pthread_self());
    queue->worker_frees_session = is_in_callback;
    while (queue->has_worker && !is_in_callback) {
        pthread_cond_wait(&queue->worker_left, &session->lock);
    }
    pthread_mutex_unlock(&session->lock);

    if (!is_in_callback) {
        ort_session_free(session);
    }
}
