/* runnel bench: how long a model takes to load and to run, and in how much memory. */
#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/json.h"
#include "cli/memory.h"
#include "cli/profile.h"
#include "cli/seeded.h"
#include "cli/table.h"
#include "loaders/data/file.h"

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
};

/* The figures in the order of the report, by their keys in JSON. */
static const struct {
    const char *key;
    const char *label;
    const char *unit;
    int decimals;
} figures[] = {
    {"load_ms", "load", "ms", 3},     {"first_run_ms", "first run", "ms", 3},
    {"median_ms", "median", "ms", 4}, {"p99_ms", "p99", "ms", 4},
    {"runs", "timed", "runs", 0},     {"peak_rss_mib", "peak memory", "MiB", 1},
};

typedef struct {
    double *milliseconds;
    size_t count;
} timing_samples;

static bool time_run(cli_runner *runner, double *milliseconds)
{
    double start = clock_seconds();
    TRY(runner_run(runner));
    *milliseconds = (clock_seconds() - start) * MILLISECONDS_PER_SECOND;
    return true;
}

static bool has_enough(const cli_arguments *arguments, size_t runs, double elapsed_seconds)
{
    if (arguments->runs > 0) {
        return runs == (size_t)arguments->runs;
    }

    double seconds = arguments->seconds > 0 ? arguments->seconds : DEFAULT_SECONDS;
    return runs == MAX_TIMED_RUNS || (runs >= MIN_TIMED_RUNS && elapsed_seconds >= seconds);
}

static bool take_samples(const cli_arguments *arguments, cli_runner *runner,
                         timing_samples *samples)
{
    for (int i = 0; i < WARM_UP_RUNS; i++) {
        TRY(runner_run(runner));
    }

    double start = clock_seconds();
    do {
        samples->milliseconds = grow_array(samples->milliseconds, samples->count, sizeof(double));
        TRY(time_run(runner, &samples->milliseconds[samples->count++]));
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

static bool add_times(const cli_arguments *arguments, cli_runner *runner, cJSON *results)
{
    double first_run = 0;
    timing_samples samples = {0};

    bool ok = time_run(runner, &first_run) && take_samples(arguments, runner, &samples);
    if (ok) {
        qsort(samples.milliseconds, samples.count, sizeof(double), ascending);
        cJSON_AddNumberToObject(results, "load_ms", runner->load_seconds * MILLISECONDS_PER_SECOND);
        cJSON_AddNumberToObject(results, "first_run_ms", first_run);
        cJSON_AddNumberToObject(results, "median_ms", quantile(&samples, 0.5));
        cJSON_AddNumberToObject(results, "p99_ms", quantile(&samples, 0.99));
        cJSON_AddNumberToObject(results, "runs", (double)samples.count);
    }

    free(samples.milliseconds);
    return ok;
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

/* Profiled runs come after the timed ones, so that reading the clock at each node costs them
 * nothing. */
static bool add_profile(cli_runner *runner, cJSON *results)
{
    size_t runs = (size_t)fmin(json_number(results, "runs"), MAX_PROFILED_RUNS);

    cJSON *profile = NULL;
    bool ok = profile_measure(runner, runs, &profile);
    cJSON_AddItemToObject(results, "profile", profile);
    return ok;
}

static bool measure(const cli_arguments *arguments, cli_runner *runner, cJSON *results)
{
    TRY(arguments->inputs.count > 0 ? inputs_bind_files(arguments, runner)
                                    : seeded_bind_inputs(runner));
    TRY(add_times(arguments, runner, results));
    TRY(add_peak_memory(results));

    TRY(!arguments_have(arguments, FLAG_PROFILE) || add_profile(runner, results));
    return !arguments->trace_path || profile_save_trace(runner, arguments->trace_path);
}

static void print_results(const cJSON *results)
{
    text_table rows = {.alignment = "lrl"};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
        table_add(&rows, figures[i].label);
        table_add_number(&rows, json_number(results, figures[i].key), figures[i].decimals, "");
        table_add(&rows, figures[i].unit);
    }
    table_finish(&rows);

    if (json_member(results, "profile")) {
        profile_print(json_member(results, "profile"));
    }
}

static int bench(const cli_arguments *arguments)
{
    cli_runner runner;
    cJSON *results = cJSON_CreateObject();
    bool ok = runner_open(arguments, arguments->operands.items[0], &runner) &&
              measure(arguments, &runner, results);

    if (ok && arguments_have(arguments, FLAG_JSON)) {
        json_print(results);
    } else if (ok) {
        print_results(results);
    }

    cJSON_Delete(results);
    runner_close(&runner);
    return command_finish(ok);
}

const cli_command command_bench = {
    .name = "bench",
    .summary = "Time a model",
    .synopsis = "MODEL [-i [NAME=]FILE ...] [--profile] [--trace FILE] [--json]",
    .details = "Without -i it makes seeded inputs, whose sizes --dim can set.\n",
    .grammar =
        {
            .operand = "MODEL",
            .flags = FLAG_BIT(FLAG_INPUT) | FLAG_BIT(FLAG_RUNS) | FLAG_BIT(FLAG_SECONDS) |
                     FLAG_BIT(FLAG_PROFILE) | FLAG_BIT(FLAG_TRACE) | FLAG_BIT(FLAG_JSON),
            .exclusive = FLAG_BIT(FLAG_RUNS) | FLAG_BIT(FLAG_SECONDS),
        },
    .run = bench,
};
