/* The first draft of a model's card. */
#ifndef CLI_SHOWING_DRAFT_H
#define CLI_SHOWING_DRAFT_H

#include "cli/inputs/stream_settings.h"
#include "cli/running/runner.h"

/* Prints a valid card, with the flags that were given, and guesses from shapes marked as such. */
void draft_print(const stream_settings *streaming, const cli_runner *runner);

/* Prints the card that says the same as a Hugging Face folder. `variant` may be NULL. */
bool draft_print_folder(const char *path, const char *variant);

#endif
