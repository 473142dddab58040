/* A model's inputs by name, and help with a name that it lacks. */
#ifndef CLI_BASE_NAMES_H
#define CLI_BASE_NAMES_H

#include "runnel/model.h"

#include <stdbool.h>

/* The inputs that can be fed: those that the model lists, and then those that have a default. */
size_t names_feedable_count(const rn_model *model);

/* NULL past the last. */
const rn_port *names_feedable(const rn_model *model, size_t index);

/* Finds the input with a default that can be fed under this name. It sets no message. */
bool names_find_default(const rn_model *model, const char *name, size_t *index);

/* rn_model_input, names_feedable or rn_model_output. */
typedef const rn_port *port_getter(const rn_model *model, size_t index);

/* Adds the nearest name to the failure's message, if one is near. Returns false. */
bool names_suggest(const rn_model *model, port_getter *get_port, const char *typed);

#endif
