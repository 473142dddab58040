/*
 * Checks test cases with nothing but ISO C and the engine's public API, so that it runs on any
 * port.
 *
 *     port_runner JOBS
 *
 * Each line of the file JOBS is "FOLDER DATA_SETS RTOL ATOL AXIS", where an AXIS of "-" runs the
 * model whole. Each gets a line on stdout: "ok FOLDER" or "FAIL FOLDER: REASON".
 */
#include "tests/ports/runner/case.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    EXIT_USAGE = 2,
    MEMORY_LIMIT = 1 << 29, /* some cases ask for far too much, on purpose */
};

typedef struct {
    const char *folder;
    long data_sets;
    tolerance allowed;
    const char *axis;
} job;

static job parse_job(char *line)
{
    char *rest = line + strcspn(line, " ");
    *rest++ = '\0';

    job parsed = {.folder = line};
    parsed.data_sets = strtol(rest, &rest, 10);
    parsed.allowed.relative = strtod(rest, &rest);
    parsed.allowed.absolute = strtod(rest, &rest);
    parsed.axis = strtok(rest, " \r\n");
    return parsed;
}

static bool check_data_set(const job *task, const rn_model *model, int number)
{
    bool is_whole = strcmp(task->axis, "-") == 0;
    data_set set = {.model = model, .allowed = task->allowed};
    bool ok = data_set_read(&set, task->folder, number) == RN_OK &&
              (is_whole ? data_set_run(&set) : data_set_stream(&set, task->axis)) == RN_OK;

    data_set_free(&set);
    return ok;
}

static void do_job(const job *task, const rn_options *options)
{
    char path[2 * PATH_CAPACITY];
    snprintf(path, sizeof path, "%s/model.onnx", task->folder);

    rn_model *model = NULL;
    bool ok = rn_model_load(path, options, &model) == RN_OK;
    for (int number = 0; ok && number < task->data_sets; number++) {
        ok = check_data_set(task, model, number);
    }

    if (ok) {
        printf("ok %s\n", task->folder);
    } else {
        printf("FAIL %s: %s\n", task->folder, rn_last_error());
    }
    fflush(stdout);
    rn_model_free(model);
}

int main(int argc, char **argv)
{
    FILE *jobs = argc == 2 ? fopen(argv[1], "r") : NULL;
    if (jobs == NULL) {
        fputs("Usage: port_runner JOBS\n", stderr);
        return EXIT_USAGE;
    }

    rn_options *options = NULL;
    if (rn_options_create(&options) != RN_OK) {
        fclose(jobs);
        return EXIT_FAILURE;
    }
    rn_options_set_memory_limit(options, MEMORY_LIMIT);

    char line[PATH_CAPACITY];
    while (fgets(line, sizeof line, jobs) != NULL) {
        job task = parse_job(line);
        do_job(&task, options);
    }

    rn_options_free(options);
    fclose(jobs);
    return EXIT_SUCCESS;
}
