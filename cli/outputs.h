/* Saving a model's results for -o. */
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "runnel/model.h"

/* `outputs` has an entry for each of the model's, and those that are NULL are left out. */
bool outputs_save(const char *path, const rn_model *model, const rn_tensor *const *outputs);

/* Whether `count` outputs could be saved there, for asking before a signal is spent on them. */
bool outputs_check_path(const char *path, size_t count);

#endif
