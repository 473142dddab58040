/* The options of a stream, from the command line and the inputs that it gave. */
#ifndef CLI_STREAM_SETUP_H
#define CLI_STREAM_SETUP_H

#include "cli/runner.h"
#include "runnel/stream_options.h"

/* Static inputs that the runner lacks are zeros. The caller frees the options either way. */
bool stream_setup(const cli_arguments *arguments, const cli_runner *runner,
                  rn_stream_options **options);

/* How fast an input advances beside the others, by its --rate or --hop. */
int64_t stream_input_rate(const cli_arguments *arguments, const char *name);

#endif
