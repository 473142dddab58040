/* Frames as JSON Lines, on stdout. */
#ifndef CLI_SHOWING_JSON_LINES_H
#define CLI_SHOWING_JSON_LINES_H

#include "cli/running/streamer.h"

/*
 * Prints a line for each frame, with "time" in seconds where the input's rate is known. The value
 * nests as the frame's shape does, and is null for a NaN or an infinity. "file" comes first unless
 * `file` is NULL:
 *
 *     {"output": "speech", "frame": 41, "time": 0.41, "value": [0.93]}
 */
bool json_lines_print(const cli_streamer *streamer, const frame_batch *batch, const char *file);

/* Prints an array for each row of a tensor of numbers. */
bool json_lines_print_rows(const rn_tensor *rows);

#endif
