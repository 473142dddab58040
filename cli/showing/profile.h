/* Where the time of a run goes. */
#ifndef CLI_SHOWING_PROFILE_H
#define CLI_SHOWING_PROFILE_H

#include "cli/running/runner.h"

#include <cJSON.h>

/*
 * Profiles `runs` runs, at least one, and gives their means, slowest first, for the caller to
 * delete:
 *
 *     {"operators": [{"op", "count", "ms", "flops"}], "nodes": [{"name", "op", "ms", "flops"}]}
 */
bool profile_measure(cli_runner *runner, size_t runs, cJSON **profile);

/* Prints a table of the operators, and one of the slowest nodes. */
void profile_print(const cJSON *profile);

/* Profiles one run, and saves it in the Trace Event format that Chrome and Perfetto open. */
bool profile_save_trace(cli_runner *runner, const char *path);

#endif
