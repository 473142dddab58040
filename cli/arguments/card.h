/* What a model card adds to the flags. */
#ifndef CLI_ARGUMENTS_CARD_H
#define CLI_ARGUMENTS_CARD_H

#include "cli/arguments/arguments.h"

/*
 * Makes `merged` the flags of `given`, which it borrows, with the card at `path` behind them. The
 * path of a model adds nothing. Close it whether or not this succeeds.
 */
bool card_open(const cli_arguments *given, const char *path, cli_arguments *merged);
void card_close(cli_arguments *merged);

/* For a job that a bare model cannot do. The failure asks for a card with this section. */
bool card_is_given(const cli_arguments *arguments, const char *section);

#endif
