/* What each part of the command needs of the arguments. The results borrow from them. */
#ifndef CLI_ARGUMENTS_SETTINGS_H
#define CLI_ARGUMENTS_SETTINGS_H

#include "cli/arguments/arguments.h"
#include "cli/binding/turns.h"
#include "cli/saving/outputs.h"
#include "cli/showing/views.h"

model_settings settings_for_model(const cli_arguments *arguments);
input_settings settings_for_inputs(const cli_arguments *arguments);
turn_settings settings_for_turns(const cli_arguments *arguments);
view_settings settings_for_views(const cli_arguments *arguments);
save_settings settings_for_saving(const cli_arguments *arguments);
named_files settings_for_originals(const cli_arguments *arguments);

#endif
