/* Helping with a name that a model lacks. */
#ifndef CLI_NAMES_H
#define CLI_NAMES_H

#include "runnel/model.h"

#include <stdbool.h>

/* rn_model_input or rn_model_output. */
typedef const rn_port *port_getter(const rn_model *model, size_t index);

/* Adds the nearest name to the failure's message, if one is near. Returns false. */
bool names_suggest(const rn_model *model, port_getter *get_port, const char *typed);

#endif
