/* Reading a command line. Failure means wrong usage. */
#ifndef CLI_ARGUMENTS_COMMAND_LINE_H
#define CLI_ARGUMENTS_COMMAND_LINE_H

#include "cli/arguments/arguments.h"

/* `words` starts with the command's name. Free the result whether or not this succeeds. */
bool command_line_parse(const cli_grammar *grammar, int count, char **words, cli_arguments *result);

/* Whether each flag has those that it needs. With cards, this waits until they are open. */
bool command_line_check_needs(const cli_arguments *arguments);

#endif
