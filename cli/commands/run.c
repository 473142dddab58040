/* runnel run: a run on the user's files, with the outputs printed or saved. */
#include "cli/arguments/settings.h"
#include "cli/base/excerpt.h"
#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "cli/binding/turns.h"
#include "cli/commands/command.h"
#include "cli/commands/run_table.h"
#include "cli/commands/run_text.h"
#include "cli/running/pictures.h"
#include "cli/saving/outputs.h"
#include "cli/showing/findings.h"
#include "loaders/data/save.h"
#include "loaders/os/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const cli_arguments *arguments;
    turn_settings turns;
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

static bool print_frame_excerpts(run_job *job, const cli_runner *runner, const picture_file *video)
{
    char *origin =
        format_string("%s: frame %" PRId64, picture_path(video), picture_current(video)->number);
    bool ok = print_excerpts(job, runner, origin);
    free(origin);
    return ok;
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

static bool print_view(output_view *view, const cli_runner *runner, size_t output)
{
    if (view->kind == VIEW_SEGMENTS) {
        return view_show_whole(view, rn_session_output_at(runner->session, output),
                               sound_seconds(runner));
    }

    rn_result *result = NULL;
    TRY(view_find(view, runner, output, &result));
    view_print(view, result);
    rn_result_free(result);
    return true;
}

/* `video` is NULL for other inputs. */
static bool print_views(run_job *job, const cli_runner *runner, const char *file,
                        const picture_file *video)
{
    if (video) {
        views_begin_frame(&job->views, file, picture_current(video));
    } else {
        views_begin(&job->views, file);
    }

    for (size_t i = 0; i < job->views.count; i++) {
        output_view *view = &job->views.items[i];
        TRY(view->kind == VIEW_NONE || print_view(view, runner, i));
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

static bool save_results(const run_job *job, const cli_runner *runner, const char *path)
{
    return picture_can_write(path) && findings_can_be_drawn(&job->views)
               ? findings_draw(&job->views, runner, path)
               : save_outputs(job, runner, path);
}

static bool run_once(run_job *job, cli_runner *runner, const file_turn *turn,
                     const picture_file *video)
{
    TRY(runner_run(runner));
    TRY(!turn->output_path || save_results(job, runner, turn->output_path));

    if (arguments_have(job->arguments, FLAG_JSON)) {
        return findings_print_json(&job->views, runner, turn->file);
    }
    if (turn->output_path) {
        return true;
    }
    if (job->views.shown > 0) {
        return print_views(job, runner, turn->file, video);
    }
    return video ? print_frame_excerpts(job, runner, video)
                 : print_excerpts(job, runner, turn->file);
}

static void show_progress(const picture_file *video)
{
    const picture_frame *frame = picture_current(video);
    const char *name = rn_path_last_part(picture_path(video));

    if (frame->total_seconds > 0) {
        status_show("%.40s: frame %" PRId64 ", %.1f of %.1f s", name, frame->number, frame->seconds,
                    frame->total_seconds);
    } else {
        status_show("%.40s: frame %" PRId64 ", %.1f s", name, frame->number, frame->seconds);
    }
}

static bool run_frame(run_job *job, cli_runner *runner, file_turn turn, const picture_file *video)
{
    show_progress(video);

    char *path = NULL;
    bool ok = !turn.output_path || turns_name_frame(&job->turns, runner->model, video, &path);
    turn.output_path = path;
    ok = ok && (run_once(job, runner, &turn, video) ||
                FAIL_WITHIN("frame %" PRId64, picture_current(video)->number));
    free(path);

    /* Whoever reads a pipe gets each frame's results at once. */
    fflush(stdout);
    return ok;
}

static bool run_turn(void *context, cli_runner *runner, file_turn *turn)
{
    const picture_file *video = pictures_video(runner);
    if (!video) {
        return run_once(context, runner, turn, NULL);
    }
    TRY(!turn->file || strcmp(turn->file, picture_path(video)) == 0 ||
        FAIL("the video %s can serve only one of several files", picture_path(video)));

    for (bool has_frame = true; has_frame && !ferror(stdout);) {
        TRY(run_frame(context, runner, *turn, video));
        TRY(pictures_advance(runner, &has_frame) ||
            FAIL_WITHIN("after frame %" PRId64, picture_current(video)->number));
    }
    status_erase();
    return true;
}

static bool open_views(run_job *job, const rn_model *model)
{
    const char *path = job->arguments->output_path;
    bool wants_json = arguments_have(job->arguments, FLAG_JSON);

    view_settings settings = settings_for_views(job->arguments);
    settings.takes_vision = true;
    settings.wants_numbers =
        path && !wants_json && !(picture_can_write(path) && findings_are_in(settings.card));
    TRY(views_open(&settings, model, &job->views));

    TRY(!wants_json || findings_suit_json(&job->views) ||
        FAIL("--json is for a card's labels, boxes or mask; -o saves other outputs"));
    return !wants_json || !path || !save_is_standard_output(path) ||
           FAIL("--json and -o %s would both write to stdout", path);
}

static int run(const cli_arguments *arguments)
{
    /* Only a card can have asked for this. */
    if (arguments_have(arguments, FLAG_AXIS)) {
        return command_stream.run(arguments);
    }

    if (run_table_is_wanted(arguments)) {
        return command_finish(run_table(arguments));
    }
    if (run_text_is_wanted(arguments)) {
        return command_finish(run_text(arguments));
    }

    run_job job = {.arguments = arguments, .turns = settings_for_turns(arguments)};
    model_settings model = settings_for_model(arguments);

    cli_runner runner;
    bool ok = runner_open(&model, &runner);
    runner.takes_video = true;
    ok = ok && runner_find_chosen(&runner, arguments->only, &job.chosen) &&
         open_views(&job, runner.model) && turns_take(&job.turns, &runner, run_turn, &job);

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
        "A table (.csv, .tsv or .jsonl) gets a row of results for each row, in any of those "
        "forms.\n"
        "A .npz gives inputs by name, and files without a name fill the other inputs in order.\n"
        "Several files for one input get a run each; {} in -o then stands for each one's name.\n"
        "-o - writes the .npz to stdout.\n"
        "Without -o, it prints what the card finds, or else an excerpt of each output.\n"
        "-o OUT.png draws a card's boxes or mask on the picture. A video gets a run for each "
        "frame.\n",
    .grammar =
        {
            .operand = "MODEL",
            .flags = FLAG_LIST(FLAG_INPUT, FLAG_OUTPUT, FLAG_ONLY, FLAG_TEXT, FLAG_QUERY,
                               FLAG_TOP_K, FLAG_THRESHOLD, FLAG_JSON, FLAG_TIME_LIMIT, TABLE_FLAGS),
        },
    .run = run,
};
