/* runnel run on text: a classifier's labels for each line, or a reranker's order of the lines. */
#ifndef CLI_COMMANDS_RUN_TEXT_H
#define CLI_COMMANDS_RUN_TEXT_H

#include "cli/arguments/arguments.h"

/* Whether the inputs are text for a tokenizer, rather than tensors. */
bool run_text_is_wanted(const cli_arguments *arguments);

bool run_text(const cli_arguments *arguments);

#endif
