/* Profiles, as traces that Chrome and Perfetto show. Any number of threads may add to one. */
#ifndef ORT_PROFILE_H
#define ORT_PROFILE_H

#include "bindings/onnxruntime/status.h"
#include "runnel/session.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#define ORT_CPU_PROVIDER "CPUExecutionProvider"

typedef struct {
    pthread_mutex_t lock;
    FILE *_Atomic file; /* NULL unless it is being written */
    char *path;
    bool has_events;
    int64_t start_ns; /* by ort_clock_ns */
    uint64_t start_since_epoch_ns;
} ort_profile;

#define ORT_NO_PROFILE                    \
    {                                     \
        .lock = PTHREAD_MUTEX_INITIALIZER \
    }

/* From when to when something went on, by ort_clock_ns. */
typedef struct {
    int64_t start_ns;
    int64_t end_ns;
} ort_span;

/* A clock that never goes back. */
int64_t ort_clock_ns(void);

/* Creates the file PREFIX_DATE_TIME.json. Times in it count from `start_ns`. */
OrtStatus *ort_profile_start(ort_profile *profile, const char *prefix, int64_t start_ns);

static inline bool ort_profile_is_on(const ort_profile *profile)
{
    return profile->file != NULL;
}

/* The next three do nothing unless it is on. */
void ort_profile_add_load(ort_profile *profile, ort_span span);

/* Adds the last run of `session`, which must have been profiled, with each of its nodes. */
OrtStatus *ort_profile_add_run(ort_profile *profile, const rn_session *session, ort_span span);

/* Completes the file. `path` becomes its path, as long as the profile lasts, or else "". */
OrtStatus *ort_profile_end(ort_profile *profile, const char **path);

/* Ends it, and frees what it holds. */
void ort_profile_release(ort_profile *profile);

#endif
