/* runnel bench: how long a model takes to load and to run, and in how much memory. */
#include "cli/arguments/settings.h"
#include "cli/base/json.h"
#include "cli/base/memory.h"
#include "cli/base/table.h"
#include "cli/binding/inputs.h"
#include "cli/binding/seeded.h"
#include "cli/commands/command.h"
#include "cli/running/player.h"
#include "cli/running/streamer.h"
#include "cli/saving/originals.h"
#include "cli/showing/profile.h"
#include "loaders/data/save.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_SECONDS 1.0
#define PEAK_MEMORY_FIELD "VmHWM:"

enum {
    WARM_UP_RUNS = 2,
    MIN_TIMED_RUNS = 10,
    MAX_TIMED_RUNS = 100000, /* so that the samples do not show in the peak memory */
    MAX_PROFILED_RUNS = 20,
    MILLISECONDS_PER_SECOND = 1000,
    KIB_PER_MIB = 1024,
    PERCENT = 100,
};

/* The figures in the order of the report, by their keys in JSON. Only streams have them all. */
static const struct {
    const char *key;
    const char *label;
    const char *unit;
    int decimals;
} figures[] = {
    {"load_ms", "load", "ms", 3},
    {"first_frames_ms", "first frames", "ms", 3},
    {"first_run_ms", "first run", "ms", 3},
    {"median_ms", "median", "ms", 4},
    {"mean_ms", "mean", "ms", 4},
    {"p99_ms", "p99", "ms", 4},
    {"p999_ms", "p99.9", "ms", 4},
    {"worst_ms", "worst", "ms", 4},
    {"real_time_percent", "mean share", "% of real time", 2},
    {"worst_real_time_percent", "worst share", "% of real time", 2},
    {"latency_frames", "latency", "frames", 0},
    {"runs", "timed", "runs", 0},
    {"peak_rss_mib", "peak memory", "MiB", 1},
};

typedef struct {
    double *milliseconds;
    size_t count;
} timing_samples;

/* What is timed: a block of the player, a push of the streamer with its pulls, or else a run. */
typedef struct {
    cli_runner runner;
    cli_streamer streamer;
    cli_player player;
    size_t pushes;   /* since the stream began */
    int sample_rate; /* of what is pushed, or 0 when that is not known */

    /* With whole inputs, a run is a whole signal. This is when its first chunk came, in each. */
    timing_samples first_frames;
} bench_subject;

static bool time_signal(bench_subject *subject, double *milliseconds)
{
    cli_streamer *streamer = &subject->streamer;
    timing_samples *first = &subject->first_frames;
    first->milliseconds = grow_array(first->milliseconds, first->count, sizeof(double));

    double start = clock_seconds();
    streamer_restart(streamer);
    while (!streamer_has_frames(streamer) && !streamer_is_spent(streamer)) {
        TRY(streamer_advance(streamer, (frame_sink){0}));
    }
    first->milliseconds[first->count++] = (clock_seconds() - start) * MILLISECONDS_PER_SECOND;

    while (!streamer_is_spent(streamer)) {
        TRY(streamer_advance(streamer, (frame_sink){0}));
    }
    *milliseconds = (clock_seconds() - start) * MILLISECONDS_PER_SECOND;
    return true;
}

/* Whether each timed call is a push or a block. */
static bool times_calls(const bench_subject *subject)
{
    const cli_streamer *streamer = &subject->streamer;
    return subject->player.processor || (streamer->stream && !streamer_has_whole_inputs(streamer));
}

static bool time_once(bench_subject *subject, double *milliseconds)
{
    double start = clock_seconds();
    TRY(subject->player.processor  ? player_advance(&subject->player)
        : subject->streamer.stream ? streamer_advance(&subject->streamer, (frame_sink){0})
                                   : runner_run(&subject->runner));
    *milliseconds = (clock_seconds() - start) * MILLISECONDS_PER_SECOND;
    return true;
}

static bool time_run(bench_subject *subject, double *milliseconds)
{
    if (!times_calls(subject)) {
        return subject->streamer.stream ? time_signal(subject, milliseconds)
                                        : time_once(subject, milliseconds);
    }

    /* The signal repeats. One that outgrows a cache or a table of positions starts anew. */
    streamer_repeat(&subject->streamer);
    if (time_once(subject, milliseconds)) {
        subject->pushes++;
        return true;
    }
    TRY(subject->pushes > 0 && failure_library_status() != RN_CANCELLED);

    subject->pushes = 0;
    if (subject->player.processor) {
        rn_processor_reset(subject->player.processor);
    } else {
        streamer_restart(&subject->streamer);
    }
    return time_run(subject, milliseconds);
}

static bool has_enough(const cli_arguments *arguments, size_t runs, double elapsed_seconds)
{
    if (arguments->runs > 0) {
        return runs == (size_t)arguments->runs;
    }

    double seconds = arguments->seconds > 0 ? arguments->seconds : DEFAULT_SECONDS;
    return runs == MAX_TIMED_RUNS || (runs >= MIN_TIMED_RUNS && elapsed_seconds >= seconds);
}

static bool take_samples(const cli_arguments *arguments, bench_subject *subject,
                         timing_samples *samples)
{
    for (int i = 0; i < WARM_UP_RUNS; i++) {
        double unused = 0;
        TRY(time_run(subject, &unused));
    }

    double start = clock_seconds();
    do {
        samples->milliseconds = grow_array(samples->milliseconds, samples->count, sizeof(double));
        TRY(time_run(subject, &samples->milliseconds[samples->count++]));
    } while (!has_enough(arguments, samples->count, clock_seconds() - start));
    return true;
}

static int ascending(const void *left, const void *right)
{
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

/* Interpolates between the two nearest samples, as NumPy does. */
static double quantile(const timing_samples *sorted, double fraction)
{
    double position = fraction * (double)(sorted->count - 1);
    double below = sorted->milliseconds[(size_t)floor(position)];
    double above = sorted->milliseconds[(size_t)ceil(position)];
    return below + (above - below) * (position - floor(position));
}

/* A callback must keep its deadline every time, so its slowest calls matter most. */
static void add_call_times(const cli_arguments *arguments, const bench_subject *subject,
                           const timing_samples *sorted, cJSON *results)
{
    double mean = 0;
    for (size_t i = 0; i < sorted->count; i++) {
        mean += sorted->milliseconds[i] / (double)sorted->count;
    }

    double worst = fmax(quantile(sorted, 1), json_number(results, "first_run_ms"));
    cJSON_AddNumberToObject(results, "mean_ms", mean);
    cJSON_AddNumberToObject(results, "p999_ms", quantile(sorted, 0.999));
    cJSON_AddNumberToObject(results, "worst_ms", worst);

    if (subject->sample_rate > 0 && arguments->stream.chunk > 0) {
        double duration =
            (double)arguments->stream.chunk * MILLISECONDS_PER_SECOND / subject->sample_rate;
        cJSON_AddNumberToObject(results, "real_time_percent", PERCENT * mean / duration);
        cJSON_AddNumberToObject(results, "worst_real_time_percent", PERCENT * worst / duration);
    }
    if (subject->player.processor) {
        cJSON_AddNumberToObject(results, "latency_frames",
                                (double)rn_processor_latency(subject->player.processor));
    }
}

static bool add_times(const cli_arguments *arguments, bench_subject *subject, cJSON *results)
{
    double first_run = 0;
    timing_samples samples = {0};

    bool ok = time_run(subject, &first_run) && take_samples(arguments, subject, &samples);
    if (ok) {
        qsort(samples.milliseconds, samples.count, sizeof(double), ascending);
        cJSON_AddNumberToObject(results, "load_ms",
                                subject->runner.load_seconds * MILLISECONDS_PER_SECOND);
        cJSON_AddNumberToObject(results, "first_run_ms", first_run);
        cJSON_AddNumberToObject(results, "median_ms", quantile(&samples, 0.5));
        cJSON_AddNumberToObject(results, "p99_ms", quantile(&samples, 0.99));
        cJSON_AddNumberToObject(results, "runs", (double)samples.count);
    }
    if (ok && times_calls(subject)) {
        add_call_times(arguments, subject, &samples, results);
    }

    free(samples.milliseconds);
    return ok;
}

static void add_first_frames(timing_samples *samples, cJSON *results)
{
    if (samples->count > 0) {
        qsort(samples->milliseconds, samples->count, sizeof(double), ascending);
        cJSON_AddNumberToObject(results, "first_frames_ms", quantile(samples, 0.5));
    }
}

/* getrusage will not do: its peak includes that of the program that started this one. */
static bool add_peak_memory(cJSON *results)
{
    byte_buffer status;
    TRY(file_read("/proc/self/status", &status));

    const char *field = strstr(status.data, PEAK_MEMORY_FIELD);
    bool ok = field || FAIL("the system does not report peak memory");
    if (ok) {
        double kibibytes = strtod(field + strlen(PEAK_MEMORY_FIELD), NULL);
        cJSON_AddNumberToObject(results, "peak_rss_mib", kibibytes / KIB_PER_MIB);
    }

    free(status.data);
    return ok;
}

/*
 * Profiled runs come after the timed ones, so that reading the clock at each node costs them
 * nothing.
 */
static bool add_profile(cli_runner *runner, cJSON *results)
{
    size_t runs = (size_t)fmin(json_number(results, "runs"), MAX_PROFILED_RUNS);

    cJSON *profile = NULL;
    bool ok = profile_measure(runner, runs, &profile);
    cJSON_AddItemToObject(results, "profile", profile);
    return ok;
}

static bool open_player(const cli_arguments *arguments, bench_subject *subject)
{
    int model_rate = subject->sample_rate;
    if (arguments->host_rate > 0) {
        TRY(model_rate > 0 ||
            FAIL("%s", "--host-rate needs the model's rate, from a card, a file or --sample-rate"));
        subject->sample_rate = (int)arguments->host_rate;
    }
    return player_open(&arguments->stream, &subject->runner, model_rate, subject->sample_rate,
                       &subject->player);
}

static bool open_stream(const cli_arguments *arguments, bench_subject *subject)
{
    /* Reading a sound file has set the rate already, by the same preferences. */
    if (subject->sample_rate == 0) {
        subject->sample_rate = arguments->sample_rate > 0 ? (int)arguments->sample_rate
                                                          : rn_card_sample_rate(arguments->card);
    }

    double start = clock_seconds();
    TRY(arguments_have(arguments, FLAG_BLOCK)
            ? open_player(arguments, subject)
            : streamer_open(&arguments->stream, &subject->runner, &subject->streamer));
    subject->runner.load_seconds += clock_seconds() - start;

    for (size_t i = 0; i < subject->streamer.feed_count; i++) {
        input_feed *feed = &subject->streamer.feeds[i];
        TRY(feed->length > 0 || FAIL("input \"%s\" has no frames to push", feed->name));
        feed_fill_chunks(
            feed, arguments->stream.chunk == CHUNK_RANDOM ? 1 : (size_t)arguments->stream.chunk);
    }
    return true;
}

static bool measure(const cli_arguments *arguments, bench_subject *subject, cJSON *results)
{
    cli_runner *runner = &subject->runner;
    named_files originals = settings_for_originals(arguments);
    input_settings inputs = settings_for_inputs(arguments);

    TRY(!arguments->trace_path ||
        originals_check_destination(&originals, runner->model, arguments->trace_path));
    TRY(arguments->inputs.count > 0 ? inputs_bind_files(&inputs, runner)
                                    : seeded_bind_inputs(&arguments->stream, runner));
    TRY(inputs_check_complete(&inputs, runner));

    TRY(!arguments_have(arguments, FLAG_AXIS) || open_stream(arguments, subject));
    TRY(add_times(arguments, subject, results));
    add_first_frames(&subject->first_frames, results);
    TRY(add_peak_memory(results));

    TRY(!arguments_have(arguments, FLAG_PROFILE) || add_profile(runner, results));
    return !arguments->trace_path || profile_save_trace(runner, arguments->trace_path);
}

static void print_results(const cJSON *results)
{
    text_table rows = {.alignment = "lrl"};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
        if (!json_member(results, figures[i].key)) {
            continue;
        }
        table_add(&rows, figures[i].label);
        table_add_number(&rows, json_number(results, figures[i].key), figures[i].decimals, "");
        table_add(&rows, figures[i].unit);
    }
    table_finish(&rows);

    if (json_member(results, "profile")) {
        profile_print(json_member(results, "profile"));
    }
}

/* The results would then spoil it as JSON. */
static bool is_trace_printed(const cli_arguments *arguments)
{
    return arguments->trace_path && save_is_standard_output(arguments->trace_path);
}

static int bench(const cli_arguments *arguments)
{
    model_settings model = settings_for_model(arguments);
    bench_subject subject = {0};
    model.sources.sound_rate = &subject.sample_rate;

    cJSON *results = cJSON_CreateObject();
    bool ok = runner_open(&model, &subject.runner) && measure(arguments, &subject, results);

    bool prints = ok && !is_trace_printed(arguments);
    if (prints && arguments_have(arguments, FLAG_JSON)) {
        json_print(results);
    } else if (prints) {
        print_results(results);
    }

    cJSON_Delete(results);
    free(subject.first_frames.milliseconds);
    streamer_close(&subject.streamer);
    player_close(&subject.player);
    runner_close(&subject.runner);
    return command_finish(ok);
}

const cli_command command_bench = {
    .name = "bench",
    .summary = "Time a model",
    .synopsis = "MODEL [-i [NAME=]FILE ...] [--axis AXIS --chunk N] [--profile] [--json]",
    .details =
        "Without -i it makes seeded inputs, whose sizes --dim can set. With --axis it times\n"
        "each push of a stream, together with its pulls, or with --block an audio callback.\n"
        "Their share of real time needs a rate, from a card, a sound file or --sample-rate.\n"
        "With an output's axis it times the whole signal, and how soon its first chunk comes.\n",
    .grammar =
        {
            .operand = "MODEL",
            .flags =
                FLAG_LIST(FLAG_INPUT, FLAG_RUNS, FLAG_SECONDS, FLAG_PROFILE, FLAG_TRACE, FLAG_JSON,
                          STREAM_FLAGS, FLAG_CHUNK, FLAG_BLOCK, FLAG_HOST_RATE, FLAG_TIME_LIMIT),
            .exclusive = FLAG_LIST(FLAG_RUNS, FLAG_SECONDS),
        },
    .run = bench,
};
