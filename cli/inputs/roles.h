/* What --axis, --length and --state make of each of a model's inputs. */
#ifndef CLI_INPUTS_ROLES_H
#define CLI_INPUTS_ROLES_H

#include "cli/inputs/stream_settings.h"
#include "runnel/model.h"

/* Whether `word`, a symbol or INPUT:INDEX, names this axis. */
bool role_names_axis(const char *word, const rn_port *input, int axis);

/* The axis of an input that --axis names, or -1. State has none. */
int role_time_axis(const stream_settings *streaming, const rn_port *input);

/* Whether any input has one. Otherwise time may be an output's axis. */
bool role_streams_inputs(const stream_settings *streaming, const rn_model *model);

/* Whether an input has the symbol of an axis that is named as INPUT:INDEX on another. */
bool role_shares_time(const stream_settings *streaming, const rn_model *model,
                      const rn_port *input);

/* Splits OUTPUT=INPUT. Returns the output's name, which the caller frees. */
char *role_split_state(const rn_model *model, const char *word, const char **input);

bool role_is_state(const stream_settings *streaming, const rn_port *input);

bool role_is_length(const stream_settings *streaming, const rn_port *input);

/* Whether two axes vary under one name. */
bool is_same_symbol(rn_dim left, rn_dim right);

#endif
