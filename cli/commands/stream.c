/* runnel stream: a signal pushed in chunks, with results written as they come. */
#include "cli/arguments/settings.h"
#include "cli/base/memory.h"
#include "cli/binding/turns.h"
#include "cli/commands/command.h"
#include "cli/os/stopping.h"
#include "cli/os/terminal.h"
#include "cli/running/recording.h"
#include "cli/saving/outputs.h"
#include "cli/showing/json_lines.h"
#include "cli/showing/views.h"
#include "loaders/data/byte_source.h"
#include "loaders/data/os/input.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct {
    const cli_arguments *arguments;
    cli_streamer streamer;
    size_t chosen; /* the output to write, or EVERY_OUTPUT */
    view_list views;
    const char *file; /* NULL when there is only one */
} stream_job;

static bool pump(cli_streamer *streamer, frame_sink sink)
{
    stops_catch_first(inputs_interrupt);

    while (!streamer_is_spent(streamer)) {
        if (inputs_are_interrupted()) {
            streamer_cut_short(streamer);
        }
        TRY(streamer_advance(streamer, sink));

        /* main() reports it when the results cannot be written. */
        if (fflush(stdout) != 0) {
            return true;
        }
    }
    return streamer_flush(streamer, sink);
}

static bool is_chosen(const stream_job *job, size_t output)
{
    bool is_outshone = job->views.shown > 0 && job->views.items[output].kind == VIEW_NONE;
    return job->streamer.batches[output].frame && !is_outshone &&
           (job->chosen == EVERY_OUTPUT || job->chosen == output);
}

/* Returns how many outputs are to be written. When that is one, it becomes the chosen one. */
static size_t count_chosen(stream_job *job)
{
    size_t count = 0;
    size_t last = 0;
    for (size_t i = 0; i < rn_model_output_count(job->streamer.model); i++) {
        count += is_chosen(job, i);
        last = is_chosen(job, i) ? i : last;
    }

    job->chosen = count == 1 ? last : job->chosen;
    return count;
}

static bool choose_outputs(stream_job *job)
{
    const cli_arguments *arguments = job->arguments;
    size_t count = count_chosen(job);
    TRY(count > 0 ||
        FAIL("there is nothing to write: outputs that are bound as state stay inside"));

    bool lacks_segments = arguments_have(arguments, FLAG_SEGMENTS) && job->views.shown == 0;
    TRY(count == 1 || (!arguments_have(arguments, FLAG_RAW) && !lacks_segments) ||
        FAIL("the model has %zu outputs: choose one with --only", count));

    if (lacks_segments) {
        views_add_segments(&job->views, job->chosen);
    }
    return true;
}

static bool print_batch(void *context, const frame_batch *batch)
{
    stream_job *job = context;
    if (!is_chosen(job, batch->output)) {
        return true;
    }

    if (arguments_have(job->arguments, FLAG_RAW)) {
        fwrite(batch->data, rn_tensor_bytes(batch->frame), batch->count, stdout);
        return true;
    }
    return job->views.shown > 0
               ? view_show_batch(&job->views.items[batch->output], &job->streamer, batch)
               : json_lines_print(&job->streamer, batch, job->file);
}

static bool print_results(stream_job *job)
{
    TRY(!arguments_have(job->arguments, FLAG_RAW) || !terminal_is(stdout) ||
        FAIL("--raw writes binary samples: send them to a pipe or a file"));

    view_list *views = &job->views;
    views_begin(views, job->file);
    for (size_t i = 0; views->shown > 0 && i < views->count; i++) {
        TRY(!is_chosen(job, i) || view_start_stream(&views->items[i], &job->streamer, i));
    }

    TRY(pump(&job->streamer, (frame_sink){print_batch, job}));
    for (size_t i = 0; i < views->count; i++) {
        view_finish_stream(&views->items[i]);
    }
    return true;
}

static bool save_results(stream_job *job, const char *path)
{
    const rn_model *model = job->streamer.model;
    const rn_tensor **frames = allocate_array(rn_model_output_count(model), sizeof *frames);

    cli_recording recording;
    frame_sink sink = recording_start(&job->streamer, &recording);
    for (size_t i = 0; i < rn_model_output_count(model); i++) {
        recording.buffers[i].is_kept = is_chosen(job, i);
        frames[i] = is_chosen(job, i) ? job->streamer.batches[i].frame : NULL;
    }

    save_settings saving = settings_for_saving(job->arguments);
    bool ok = outputs_check(&saving, path, model, frames) && pump(&job->streamer, sink) &&
              recording_finish(&recording) &&
              outputs_save(&saving, path, model, (const rn_tensor *const *)recording.outputs);
    recording_free(&recording);
    free(frames);
    return ok;
}

static bool stream_once(void *context, cli_runner *runner, file_turn *turn)
{
    stream_job *job = context;
    job->file = turn->file;

    bool ok = streamer_open(&job->arguments->stream, runner, &job->streamer) &&
              choose_outputs(job) &&
              (turn->output_path ? save_results(job, turn->output_path) : print_results(job));
    streamer_close(&job->streamer);

    turn->is_last = inputs_are_interrupted();
    return ok;
}

static int stream(const cli_arguments *arguments)
{
    stream_job job = {.arguments = arguments};
    model_settings model = settings_for_model(arguments);
    view_settings views = settings_for_views(arguments);
    turn_settings turns = settings_for_turns(arguments);

    cli_runner runner;
    bool ok = runner_open(&model, &runner);
    runner.has_whole_signal = true;

    ok = ok && runner_find_chosen(&runner, arguments->only, &job.chosen) &&
         views_open(&views, runner.model, &job.views) &&
         turns_take(&turns, &runner, stream_once, &job);

    views_close(&job.views);
    runner_close(&runner);
    return command_finish(ok);
}

const cli_command command_stream = {
    .name = "stream",
    .summary = "Run a model on a signal chunk by chunk",
    .synopsis =
        "MODEL -i [NAME=]FILE ... --axis AXIS [--chunk N] [-o OUT.npz | --raw | --segments]",
    .details =
        "AXIS is the name of the time axis, or INPUT:INDEX. The FILE \"-\" is sound on stdin.\n"
        "With OUTPUT:INDEX the inputs are whole, and that output comes a chunk at a time.\n"
        "A .yaml card as MODEL gives the axis, and may have labels or segments printed.\n"
        "Otherwise each frame of output is a line of JSON, as soon as it is final.\n"
        "Ctrl-C ends the signal, and the tail is still written.\n",
    .grammar =
        {
            .operand = "MODEL",
            .flags = FLAG_LIST(FLAG_INPUT, FLAG_OUTPUT, STREAM_FLAGS, FLAG_CHUNK, FLAG_PCM,
                               FLAG_ONLY, FLAG_RAW, FLAG_SEGMENTS, FLAG_THRESHOLD, FLAG_TOP_K,
                               FLAG_JSON, FLAG_TIME_LIMIT),
            .required = FLAG_LIST(FLAG_AXIS),
            .exclusive = FLAG_LIST(FLAG_OUTPUT, FLAG_RAW, FLAG_SEGMENTS, FLAG_JSON),
        },
    .run = stream,
};
