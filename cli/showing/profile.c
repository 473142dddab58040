/* Gathers the library's profile reports into tables and traces. */
#include "cli/showing/profile.h"

#include "cli/base/json.h"
#include "cli/base/table.h"
#include "loaders/data/failure.h"

#include <stdio.h>
#include <string.h>

#define NANOSECONDS_PER_MILLISECOND 1e6
#define NANOSECONDS_PER_MICROSECOND 1e3

enum {
    MAX_PRINTED_NODES = 30
};

/* Gives the "nodes" of one run's report. */
static bool run_profiled(cli_runner *runner, cJSON **executed)
{
    cJSON *report = NULL;

    rn_session_set_profiling(runner->session, true);
    bool ok = runner_run(runner) && json_session_report(runner->session, &report);
    rn_session_set_profiling(runner->session, false);

    *executed = cJSON_DetachItemFromObject(report, "nodes");
    cJSON_Delete(report);
    return ok;
}

/* Every run executes the same nodes in the same order. The first adds their rows. */
static void add_run(cJSON *nodes, const cJSON *executed, size_t runs)
{
    cJSON *row = nodes->child;

    const cJSON *node = NULL;
    cJSON_ArrayForEach (node, executed) {
        if (!row) {
            row = json_append_object(nodes);
            cJSON_AddStringToObject(row, "name", json_string(node, "name"));
            cJSON_AddStringToObject(row, "op", json_string(node, "op"));
            cJSON_AddNumberToObject(row, "flops", json_number(node, "flops"));
        }

        double milliseconds = json_number(node, "duration_ns") / NANOSECONDS_PER_MILLISECOND;
        json_accumulate(row, "ms", milliseconds / (double)runs);
        row = row->next;
    }
}

static void add_to_operator(cJSON *operators, const cJSON *node)
{
    const char *op = json_string(node, "op");

    cJSON *row = operators->child;
    while (row && strcmp(json_string(row, "op"), op) != 0) {
        row = row->next;
    }
    if (!row) {
        row = json_append_object(operators);
        cJSON_AddStringToObject(row, "op", op);
    }

    json_accumulate(row, "count", 1);
    json_accumulate(row, "flops", json_number(node, "flops"));
    json_accumulate(row, "ms", json_number(node, "ms"));
}

static double time_of(const cJSON *row)
{
    return json_number(row, "ms");
}

bool profile_measure(cli_runner *runner, size_t runs, cJSON **profile)
{
    *profile = cJSON_CreateObject();
    cJSON *operators = cJSON_AddArrayToObject(*profile, "operators");
    cJSON *nodes = cJSON_AddArrayToObject(*profile, "nodes");

    for (size_t i = 0; i < runs; i++) {
        cJSON *executed = NULL;
        TRY(run_profiled(runner, &executed));
        add_run(nodes, executed, runs);
        cJSON_Delete(executed);
    }

    const cJSON *node = NULL;
    cJSON_ArrayForEach (node, nodes) {
        add_to_operator(operators, node);
    }

    json_sort(operators, time_of);
    json_sort(nodes, time_of);
    return true;
}

static void add_costs(text_table *cells, const cJSON *row, double total_ms)
{
    double milliseconds = time_of(row);
    double flops = json_number(row, "flops");

    table_add_number(cells, milliseconds, 4, "");
    table_add_number(cells, total_ms > 0 ? 100 * milliseconds / total_ms : 0, 1, "%");
    if (flops > 0 && milliseconds > 0) {
        /* One operation per nanosecond is one GFLOP/s. */
        table_add_number(cells, flops / (milliseconds * NANOSECONDS_PER_MILLISECOND), 1, "");
    } else {
        table_add(cells, "-");
    }
}

static text_table start_table(const char *alignment, const char *last_heading)
{
    const char *const headings[] = {"operator", "ms", "share", "GFLOP/s", last_heading};

    text_table cells = {.alignment = alignment};
    for (size_t i = 0; i < sizeof headings / sizeof *headings; i++) {
        table_add(&cells, headings[i]);
    }
    return cells;
}

static void print_operators(const cJSON *operators, double total_ms)
{
    puts("\nBy operator");

    text_table cells = start_table("lrrrr", "nodes");
    for (const cJSON *row = operators->child; row; row = row->next) {
        table_add(&cells, json_string(row, "op"));
        add_costs(&cells, row, total_ms);
        table_add_number(&cells, json_number(row, "count"), 0, "");
    }
    table_finish(&cells);
}

static void print_nodes(const cJSON *nodes, double total_ms)
{
    int count = cJSON_GetArraySize(nodes);
    if (count > MAX_PRINTED_NODES) {
        printf("\nBy node: the slowest %d of %d (--json has all)\n", MAX_PRINTED_NODES, count);
    } else {
        puts("\nBy node");
    }

    text_table cells = start_table("lrrrl", "node");
    const cJSON *row = nodes->child;
    for (int i = 0; row && i < MAX_PRINTED_NODES; i++, row = row->next) {
        table_add(&cells, json_string(row, "op"));
        add_costs(&cells, row, total_ms);
        table_add(&cells, json_string(row, "name"));
    }
    table_finish(&cells);
}

void profile_print(const cJSON *profile)
{
    const cJSON *operators = json_member(profile, "operators");

    double total_ms = 0;
    for (const cJSON *row = operators->child; row; row = row->next) {
        total_ms += time_of(row);
    }

    print_operators(operators, total_ms);
    print_nodes(json_member(profile, "nodes"), total_ms);
}

/* A "complete" event, whose times are in microseconds. */
static void add_event(cJSON *events, const cJSON *node)
{
    cJSON *event = json_append_object(events);
    cJSON_AddStringToObject(event, "name", json_string(node, "op"));
    cJSON_AddStringToObject(event, "ph", "X");
    cJSON_AddNumberToObject(event, "ts",
                            json_number(node, "start_ns") / NANOSECONDS_PER_MICROSECOND);
    cJSON_AddNumberToObject(event, "dur",
                            json_number(node, "duration_ns") / NANOSECONDS_PER_MICROSECOND);
    cJSON_AddNumberToObject(event, "pid", 1);
    cJSON_AddNumberToObject(event, "tid", 1);

    cJSON *details = cJSON_AddObjectToObject(event, "args");
    cJSON_AddStringToObject(details, "node", json_string(node, "name"));
    cJSON_AddNumberToObject(details, "flops", json_number(node, "flops"));
}

bool profile_save_trace(cli_runner *runner, const char *path)
{
    cJSON *executed = NULL;
    TRY(run_profiled(runner, &executed));

    cJSON *trace = cJSON_CreateObject();
    cJSON *events = cJSON_AddArrayToObject(trace, "traceEvents");
    const cJSON *node = NULL;
    cJSON_ArrayForEach (node, executed) {
        add_event(events, node);
    }

    bool ok = json_save(trace, path);
    cJSON_Delete(trace);
    cJSON_Delete(executed);
    return ok;
}
