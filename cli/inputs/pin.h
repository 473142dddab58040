/* --pin NAME=VALUE, which turns an input into a constant. */
#ifndef CLI_INPUTS_PIN_H
#define CLI_INPUTS_PIN_H

#include "cli/arguments/arguments.h"
#include "runnel/model.h"

/* Adds every pin to `options`. `unpinned` is the model without them, and gives the dtypes. */
bool pins_apply(const cli_arguments *arguments, const rn_model *unpinned, rn_options *options);

#endif
