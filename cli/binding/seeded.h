/* Made-up inputs, the same on every run, for timing a model without files. */
#ifndef CLI_BINDING_SEEDED_H
#define CLI_BINDING_SEEDED_H

#include "cli/inputs/stream_settings.h"
#include "cli/running/runner.h"

/*
 * Binds every input but bound state, with a note of its shape. Floats are uniform in [-1, 1), and
 * other types are all 1. An axis that varies gets size 1 as a batch, 16,000 as a waveform, and 128
 * otherwise.
 */
bool seeded_bind_inputs(const stream_settings *streaming, cli_runner *runner);

/* Whether an input is floats along this one axis, in a batch. */
bool seeded_is_waveform(const rn_model *model, const rn_port *input, int axis);

#endif
