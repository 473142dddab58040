/* runnel run: a run on the user's files, with the outputs printed or saved. */
#include "cli/arguments/settings.h"
#include "cli/base/excerpt.h"
#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "cli/binding/turns.h"
#include "cli/commands/command.h"
#include "cli/commands/run_text.h"
#include "cli/saving/outputs.h"
#include "cli/showing/views.h"

#include <stdlib.h>

typedef struct {
    const cli_arguments *arguments;
    view_list views;
    size_t chosen;   /* by --only, or EVERY_OUTPUT */
    size_t excerpts; /* printed so far */
} run_job;

/* NULL for an output that --only leaves out. */
static const rn_tensor *chosen_output(const run_job *job, const cli_runner *runner, size_t index)
{
    bool is_chosen = job->chosen == EVERY_OUTPUT || job->chosen == index;
    return is_chosen ? rn_session_output_at(runner->session, index) : NULL;
}

static void suggest_saving(const rn_card_port *sections)
{
    if (sections->audio) {
        PRINT_NOTE("output \"%s\" is sound, which -o FILE.wav saves", sections->name);
    } else if (sections->image) {
        PRINT_NOTE("output \"%s\" is a picture, which -o FILE.png saves", sections->name);
    }
}

static bool print_excerpts(run_job *job, const cli_runner *runner, const char *file)
{
    for (size_t i = 0; i < rn_model_output_count(runner->model); i++) {
        const rn_tensor *output = chosen_output(job, runner, i);
        const char *name = rn_port_name(rn_model_output(runner->model, i));
        if (!output) {
            continue;
        }

        status_make_way();
        if (job->excerpts++ > 0) {
            putchar('\n');
        }
        print_line(stdout, "%s%s%s: %s %s", file ? file : "", file ? ": " : "", name,
                   rn_dtype_name(rn_tensor_dtype(output)), rn_shape_as_text(output).text);
        TRY(excerpt_print(output));

        if (!file) {
            suggest_saving(rn_card_output(job->arguments->card, name));
        }
    }
    return true;
}

/* How long the first input with "audio" in the card lasts, or 0. */
static double sound_seconds(const cli_runner *runner)
{
    const source_settings *sources = &runner->settings.sources;

    for (size_t i = 0; i < rn_model_input_count(runner->model); i++) {
        const char *name = rn_port_name(rn_model_input(runner->model, i));
        if (rn_card_input(sources->card, name)->audio) {
            rn_audio_section audio = source_audio_section(sources, name);
            return (double)rn_tensor_count(runner->inputs[i]) / audio.channels / audio.sample_rate;
        }
    }
    return 0;
}

static bool print_views(run_job *job, const cli_runner *runner, const char *file)
{
    views_begin(&job->views, file);

    for (size_t i = 0; i < job->views.count; i++) {
        output_view *view = &job->views.items[i];
        TRY(view->kind == VIEW_NONE ||
            view_show_whole(view, rn_session_output_at(runner->session, i), sound_seconds(runner)));
    }
    return true;
}

static bool save_outputs(const run_job *job, const cli_runner *runner, const char *path)
{
    size_t count = rn_model_output_count(runner->model);
    const rn_tensor **outputs = allocate_array(count, sizeof *outputs);
    for (size_t i = 0; i < count; i++) {
        outputs[i] = chosen_output(job, runner, i);
    }

    save_settings saving = settings_for_saving(job->arguments);
    bool ok = outputs_save(&saving, path, runner->model, outputs);
    free(outputs);
    return ok;
}

static bool run_once(void *context, cli_runner *runner, file_turn *turn)
{
    run_job *job = context;
    TRY(runner_run(runner));

    if (turn->output_path) {
        return save_outputs(job, runner, turn->output_path);
    }
    return job->views.shown > 0 ? print_views(job, runner, turn->file)
                                : print_excerpts(job, runner, turn->file);
}

static int run(const cli_arguments *arguments)
{
    /* Only a card can have asked for this. */
    if (arguments_have(arguments, FLAG_AXIS)) {
        return command_stream.run(arguments);
    }

    if (run_text_is_wanted(arguments)) {
        return command_finish(run_text(arguments));
    }

    run_job job = {.arguments = arguments};
    model_settings model = settings_for_model(arguments);
    view_settings views = settings_for_views(arguments);
    turn_settings turns = settings_for_turns(arguments);

    cli_runner runner;
    bool ok =
        runner_open(&model, &runner) && runner_find_chosen(&runner, arguments->only, &job.chosen) &&
        views_open(&views, runner.model, &job.views) && turns_take(&turns, &runner, run_once, &job);

    views_close(&job.views);
    runner_close(&runner);
    return command_finish(ok);
}

const cli_command command_run = {
    .name = "run",
    .summary = "Run a model on input files",
    .synopsis = "MODEL -i [NAME=]FILE ... [-o OUT.npz]",
    .details =
        "MODEL is a .onnx file, a Hugging Face folder, or a .yaml card that says how to prepare\n"
        "inputs and show outputs. With a tokenizer, each line of a .txt file gets a run.\n"
        "A .npz gives inputs by name, and files without a name fill the other inputs in order.\n"
        "Several files for one input get a run each; {} in -o then stands for each one's name.\n"
        "-o - writes the .npz to stdout.\n"
        "Without -o, it prints the card's labels or segments, or else an excerpt of each output.\n",
    .grammar =
        {
            .operand = "MODEL",
            .flags = FLAG_BIT(FLAG_INPUT) | FLAG_BIT(FLAG_OUTPUT) | FLAG_BIT(FLAG_ONLY) |
                     FLAG_BIT(FLAG_TEXT) | FLAG_BIT(FLAG_QUERY) | FLAG_BIT(FLAG_TOP_K) |
                     FLAG_BIT(FLAG_THRESHOLD) | FLAG_BIT(FLAG_TIME_LIMIT),
        },
    .run = run,
};
