/* The options of a stream, from the command line and the inputs that it gave. */
#ifndef CLI_RUNNING_STREAM_SETUP_H
#define CLI_RUNNING_STREAM_SETUP_H

#include "cli/inputs/stream_settings.h"
#include "cli/running/runner.h"
#include "runnel/stream_options.h"

/* Static inputs that the runner lacks are zeros. The caller frees the options either way. */
bool stream_setup(const stream_settings *streaming, const cli_runner *runner,
                  rn_stream_options **options);

/* How one input advances. The hop and the rate are 0 where the settings say nothing. */
typedef struct {
    int64_t window;
    int64_t hop;
    int64_t rate;
} input_step;

input_step stream_input_step(const stream_settings *streaming, const rn_port *input);

#endif
