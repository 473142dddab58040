/* A stream's outputs, kept until they can be put together as a whole-signal run gives them. */
#ifndef CLI_RUNNING_RECORDING_H
#define CLI_RUNNING_RECORDING_H

#include "cli/running/streamer.h"
#include "loaders/data/file.h"

typedef struct {
    bool is_kept; /* at first, all but bound state */
    byte_buffer frames;
    size_t capacity;
} recorded_output;

typedef struct {
    const cli_streamer *streamer;
    recorded_output *buffers; /* one for each output */
    rn_tensor **outputs;      /* once finished; NULL for what is not kept */
} cli_recording;

/* The sink is valid while the recording stays where it is. */
frame_sink recording_start(const cli_streamer *streamer, cli_recording *recording);

/* After the flush. Time goes where the model has it, and steps stack on a new first axis. */
bool recording_finish(cli_recording *recording);

/* One that is all zeros may be freed too. */
void recording_free(cli_recording *recording);

#endif
