/* A processor opened as the command line asks, which is played its inputs over and over. */
#ifndef CLI_RUNNING_PLAYER_H
#define CLI_RUNNING_PLAYER_H

#include "cli/inputs/stream_settings.h"
#include "cli/running/runner.h"
#include "runnel/processor.h"

typedef struct {
    rn_processor *processor;
    float *signal; /* interleaved */
    size_t length; /* a multiple of the block */
    size_t next;
    size_t block;
    float *output;
} cli_player;

/* A rate of 0 is unknown. The runner must outlive the player, which is closed even after a failure.
 */
bool player_open(const stream_settings *streaming, const cli_runner *runner, int model_rate,
                 int host_rate, cli_player *player);
void player_close(cli_player *player);

/* Runs the next block. */
bool player_advance(cli_player *player);

#endif
