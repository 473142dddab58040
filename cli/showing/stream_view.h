/* How a model streams, or why it cannot. */
#ifndef CLI_SHOWING_STREAM_VIEW_H
#define CLI_SHOWING_STREAM_VIEW_H

#include "cli/inputs/stream_settings.h"
#include "cli/running/runner.h"

#include <cJSON.h>

/*
 * Gives a tree for the caller to delete, also after a failure. The maps are by output name:
 *
 *     {"streamable", "obstacles": [{"name", "op", "reason"}], "state_bytes",
 *      "lookahead": {frames, or null}, "steady_lookahead": {the same},
 *      "rates": {[frames, input frames]}, "frames": {shape}}
 */
bool stream_describe(const stream_settings *streaming, const cli_runner *runner,
                     cJSON **description);

void stream_print_description(const cJSON *description);

#endif
