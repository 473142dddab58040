/* Giving a model all of its inputs. */
#ifndef CLI_INPUTS_H
#define CLI_INPUTS_H

#include "cli/runner.h"

/*
 * Binds the files of -i. Named files and the arrays of a .npz go to the inputs of those names, and
 * the other files to the remaining inputs, in order. A spare one is a failure.
 */
bool inputs_bind_files(const cli_arguments *arguments, cli_runner *runner);

/* Fails when an input has no value. Bound state needs none. */
bool inputs_check_complete(const cli_arguments *arguments, const cli_runner *runner);

#endif
