/* A model loaded as the command line asks, with a session and the tensors bound to it. */
#ifndef CLI_RUNNING_RUNNER_H
#define CLI_RUNNING_RUNNER_H

#include "cli/arguments/arguments.h"
#include "runnel/session.h"

#define EVERY_OUTPUT SIZE_MAX

typedef struct {
    rn_model *model;
    rn_session *session;   /* NULL with --axis */
    rn_tensor **inputs;    /* one for each input that can be fed, NULL until it is bound */
    sound_reader **sounds; /* in their place, for sound that is read while it streams */
    bool has_whole_signal; /* whether a stream will get these inputs once, and no more */

    /* Test data numbers inputs as the file does, where pinned ones still have their places. */
    size_t *file_positions;
    size_t file_input_count;

    double load_seconds;
} cli_runner;

/* Close the runner whether or not this succeeds. One that is all zeros may be closed too. */
bool runner_open(const cli_arguments *arguments, cli_runner *runner);
void runner_close(cli_runner *runner);

/* Binds an input. The runner owns `tensor` from here on, even when this fails. */
bool runner_bind(cli_runner *runner, size_t index, rn_tensor *tensor);

/* Lets an input be given again, which it must be before the next run unless it has a default. */
void runner_unbind(cli_runner *runner, size_t index);

/* The output that --only names, or EVERY_OUTPUT. */
bool runner_find_chosen(const cli_arguments *arguments, const cli_runner *runner, size_t *output);

bool runner_run(cli_runner *runner);

/* Seconds on a clock that never goes back. */
double clock_seconds(void);

#endif
