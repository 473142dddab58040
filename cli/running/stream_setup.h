/* The options of a stream, from the command line and the inputs that it gave. */
#ifndef CLI_RUNNING_STREAM_SETUP_H
#define CLI_RUNNING_STREAM_SETUP_H

#include "cli/running/runner.h"
#include "runnel/stream_options.h"

/* Static inputs that the runner lacks are zeros. The caller frees the options either way. */
bool stream_setup(const cli_arguments *arguments, const cli_runner *runner,
                  rn_stream_options **options);

/* What the flags make of one input. The hop and the rate are 0 where they say nothing. */
typedef struct {
    int64_t window;
    int64_t hop;
    int64_t rate;
} input_pace;

input_pace stream_input_pace(const cli_arguments *arguments, const rn_port *input);

#endif
