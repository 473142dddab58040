/* Finding the first value that the optimizer changes. */
#ifndef CLI_CHECKING_VERIFY_H
#define CLI_CHECKING_VERIFY_H

#include "cli/checking/compare.h"
#include "cli/running/runner.h"

/*
 * Runs one model without and with the optimizer, on inputs that are already bound, and compares the
 * values that both compute. Failure names the first that differs. Adds their number to `compared`.
 */
bool verify_run(cli_runner *unoptimized, cli_runner *optimized, float_tolerance tolerance,
                size_t *compared);

#endif
