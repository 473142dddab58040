/* Opens a processor on a runner's inputs, and runs blocks as an audio host does. */
#include "cli/running/player.h"

#include "cli/base/memory.h"
#include "cli/running/feed.h"
#include "cli/running/stream_setup.h"

#include <stdlib.h>
#include <string.h>

/* The first input sets the signal's length, and each repeats to fill it. */
static bool add_channels(cli_player *player, const input_feed *feed, size_t *first_channel)
{
    size_t channels = rn_processor_input_channels(player->processor);
    size_t frame_size = rn_tensor_bytes(feed->frame);
    TRY(feed->length > 0 || FAIL("input \"%s\" has no frames to push", feed->name));

    if (!player->signal) {
        player->length = (feed->length + player->block - 1) / player->block * player->block;
        player->signal = allocate_array(player->length, channels * sizeof(float));
    }

    for (size_t i = 0; i < player->length; i++) {
        memcpy(player->signal + i * channels + *first_channel,
               feed->frames + i % feed->length * frame_size, frame_size);
    }
    *first_channel += rn_tensor_count(feed->frame);
    return true;
}

static bool gather_signal(const cli_runner *runner, cli_player *player)
{
    const rn_stream *stream = rn_processor_stream(player->processor);
    size_t channel = 0;

    for (size_t i = 0; i < rn_model_input_count(runner->model); i++) {
        if (rn_stream_input_frame(stream, i)) {
            input_feed feed;
            bool ok = feed_open(runner, stream, i, player->block, &feed) &&
                      add_channels(player, &feed, &channel);
            feed_close(&feed);
            TRY(ok);
        }
    }
    return true;
}

bool player_open(const stream_settings *streaming, const cli_runner *runner, int model_rate,
                 int host_rate, cli_player *player)
{
    *player = (cli_player){.block = (size_t)streaming->chunk};
    TRY(streaming->chunk > 0 || FAIL("%s", "--block needs a --chunk of one length"));

    rn_stream_options *options = NULL;
    bool ok = stream_setup(streaming, runner, &options) &&
              succeeded(rn_processor_open(runner->model, options, model_rate, host_rate,
                                          &player->processor));
    rn_stream_options_free(options);
    TRY(ok && succeeded(rn_stream_set_time_limit(rn_processor_stream(player->processor),
                                                 runner->settings.time_limit)));

    size_t channels = rn_processor_output_channels(player->processor);
    player->output = allocate_array(player->block, channels * sizeof(float));
    return gather_signal(runner, player);
}

void player_close(cli_player *player)
{
    rn_processor_close(player->processor);
    free(player->signal);
    free(player->output);
}

bool player_advance(cli_player *player)
{
    const float *input =
        player->signal + player->next * rn_processor_input_channels(player->processor);
    player->next = (player->next + player->block) % player->length;
    return succeeded(
        rn_processor_run_interleaved(player->processor, input, player->output, player->block));
}
