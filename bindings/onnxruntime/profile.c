/* Writes profiles with ONNX Runtime's events, as the runs go, so that they take no memory. */
#include "bindings/onnxruntime/profile.h"

#include "runnel/inspect.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    NS_PER_US = 1000,
    NS_PER_MS = 1000 * NS_PER_US,
    NS_PER_SECOND = 1000 * NS_PER_MS,
};

/* A part of a JSON string, with its escapes and without its quotes. */
typedef struct {
    const char *start;
    int length;
} json_text;

static int64_t read_clock_ns(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int64_t ort_clock_ns(void)
{
    return read_clock_ns(CLOCK_MONOTONIC);
}

static OrtStatus *name_file(ort_profile *profile, const char *prefix, int64_t since_epoch_ns)
{
    time_t seconds = (time_t)(since_epoch_ns / NS_PER_SECOND);
    int milliseconds = (int)(since_epoch_ns % NS_PER_SECOND / NS_PER_MS);

    struct tm local;
    char stamp[sizeof "2000-01-01_00-00-00"] = "";
    strftime(stamp, sizeof stamp, "%Y-%m-%d_%H-%M-%S", localtime_r(&seconds, &local));

    free(profile->path);
    if (asprintf(&profile->path, "%s_%s_%03d.json", prefix, stamp, milliseconds) < 0) {
        profile->path = NULL;
        return ort_fail_memory();
    }
    return NULL;
}

OrtStatus *ort_profile_start(ort_profile *profile, const char *prefix, int64_t start_ns)
{
    int64_t since_epoch_ns = read_clock_ns(CLOCK_REALTIME);
    profile->start_ns = start_ns;
    profile->start_since_epoch_ns = (uint64_t)(since_epoch_ns - (ort_clock_ns() - start_ns));

    /* A profile that starts in the same millisecond as another takes a later name. */
    do {
        ORT_TRY(name_file(profile, prefix, since_epoch_ns));
        profile->file = fopen(profile->path, "wxe");
        since_epoch_ns += NS_PER_MS;
    } while (profile->file == NULL && errno == EEXIST);

    if (profile->file == NULL) {
        return ort_fail(ORT_FAIL, "cannot write %s: %s", profile->path, strerror(errno));
    }
    fputs("[", profile->file);
    return NULL;
}

/* The caller holds the lock, and writes the rest of the event. */
static void begin_event(ort_profile *profile, const char *category, ort_span span)
{
    fprintf(profile->file,
            "%s\n{\"cat\":\"%s\",\"pid\":%ld,\"tid\":%ld,\"dur\":%" PRId64 ",\"ts\":%" PRId64
            ",\"ph\":\"X\",",
            profile->has_events ? "," : "", category, (long)getpid(), syscall(SYS_gettid),
            (span.end_ns - span.start_ns) / NS_PER_US,
            (span.start_ns - profile->start_ns) / NS_PER_US);
    profile->has_events = true;
}

static void write_session_event(ort_profile *profile, const char *name, ort_span span)
{
    begin_event(profile, "Session", span);
    fprintf(profile->file, "\"name\":\"%s\",\"args\":{}}", name);
}

/*
 * Moves `*rest` past the next `marker`, and returns the text before it. A quote within a string of
 * the report is escaped, so a marker that has a quote after a comma or a brace never lies in one.
 */
static json_text read_until(const char **rest, const char *marker)
{
    const char *start = *rest;
    const char *end = start;
    while (*end != '\0' && strncmp(end, marker, strlen(marker)) != 0) {
        end++;
    }

    *rest = *end != '\0' ? end + strlen(marker) : end;
    return (json_text){start, (int)(end - start)};
}

/* `report` is from rn_session_report. */
static void write_node_events(ort_profile *profile, const char *report, int64_t run_start_ns)
{
    static const char next_node[] = "{\"name\":\"";

    for (read_until(&report, next_node); *report != '\0'; read_until(&report, next_node)) {
        json_text name = read_until(&report, "\",\"op\":\"");
        json_text op = read_until(&report, "\",\"start_ns\":");
        int64_t start_ns = run_start_ns + strtoll(report, NULL, 10);
        read_until(&report, ",\"duration_ns\":");

        begin_event(profile, "Node", (ort_span){start_ns, start_ns + strtoll(report, NULL, 10)});
        fprintf(
            profile->file,
            "\"name\":\"%.*s_kernel_time\",\"args\":{\"op_name\":\"%.*s\",\"provider\":\"%s\"}}",
            name.length, name.start, op.length, op.start, ORT_CPU_PROVIDER);
    }
}

void ort_profile_add_load(ort_profile *profile, ort_span span)
{
    pthread_mutex_lock(&profile->lock);
    if (ort_profile_is_on(profile)) {
        write_session_event(profile, "session_initialization", span);
    }
    pthread_mutex_unlock(&profile->lock);
}

OrtStatus *ort_profile_add_run(ort_profile *profile, const rn_session *session, ort_span span)
{
    if (!ort_profile_is_on(profile)) {
        return NULL;
    }

    size_t size = rn_session_report(session, NULL, 0) + 1;
    char *report = malloc(size);
    ORT_TRY(ort_check_memory(report));
    rn_session_report(session, report, size);

    pthread_mutex_lock(&profile->lock);
    if (ort_profile_is_on(profile)) {
        write_node_events(profile, report, span.start_ns);
        write_session_event(profile, "model_run", span);
    }
    pthread_mutex_unlock(&profile->lock);

    free(report);
    return NULL;
}

OrtStatus *ort_profile_end(ort_profile *profile, const char **path)
{
    pthread_mutex_lock(&profile->lock);
    FILE *file = atomic_exchange(&profile->file, NULL);
    pthread_mutex_unlock(&profile->lock);

    *path = file != NULL ? profile->path : "";
    if (file == NULL) {
        return NULL;
    }

    bool is_written = fputs("\n]\n", file) >= 0 && !ferror(file);
    if (fclose(file) != 0 || !is_written) {
        return ort_fail(ORT_FAIL, "cannot write all of %s: %s", *path, strerror(errno));
    }
    return NULL;
}

void ort_profile_release(ort_profile *profile)
{
    const char *path = NULL;
    ReleaseStatus(ort_profile_end(profile, &path));
    free(profile->path);
    pthread_mutex_destroy(&profile->lock);
}
