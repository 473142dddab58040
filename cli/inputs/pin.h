/* --pin NAME=VALUE, which turns an input into a constant. */
#ifndef CLI_INPUTS_PIN_H
#define CLI_INPUTS_PIN_H

#include "cli/base/lists.h"
#include "cli/inputs/source.h"

/* Adds every pin to `options`. `unpinned` is the model without them, and gives the dtypes. */
bool pins_apply(const source_settings *settings, const word_list *pins, const rn_model *unpinned,
                rn_options *options);

#endif
