/* runnel run on a table, whose rows a model scores. */
#ifndef CLI_COMMANDS_RUN_TABLE_H
#define CLI_COMMANDS_RUN_TABLE_H

#include "cli/arguments/arguments.h"

bool run_table_is_wanted(const cli_arguments *arguments);
bool run_table(const cli_arguments *arguments);

#endif
