/* Saving a model's results for -o. */
#ifndef CLI_SAVING_OUTPUTS_H
#define CLI_SAVING_OUTPUTS_H

#include "cli/arguments/arguments.h"

/*
 * `outputs` has an entry for each of the model's, and those that are NULL are left out. The path's
 * extension chooses among NumPy's files, sound and PNG.
 */
bool outputs_save(const cli_arguments *arguments, const char *path, const rn_model *model,
                  const rn_tensor *const *outputs);

/* Whether those that are not NULL could be saved there, for asking before a signal is spent. */
bool outputs_check(const cli_arguments *arguments, const char *path, const rn_model *model,
                   const rn_tensor *const *outputs);

#endif
