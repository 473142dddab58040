/* Sizes for the symbols that the flags leave open, for a model that is compiled whole. */
#ifndef CLI_BINDING_FIXING_H
#define CLI_BINDING_FIXING_H

#include "cli/binding/inputs.h"

/*
 * Adds to `dims` the sizes that the files of -i have, and else 1 for a batch. Those in `largest`
 * stay open. It loads the model for itself.
 */
bool fixing_choose_dims(model_settings model, const input_settings *inputs,
                        const setting_list *largest, setting_list *dims);

#endif
