/* runnel embed: a vector for each line of text. */
#include "runnel/embed.h"
#include "cli/arguments/card.h"
#include "cli/arguments/settings.h"
#include "cli/base/text.h"
#include "cli/commands/command.h"
#include "cli/inputs/lines.h"
#include "cli/saving/rows.h"
#include "cli/showing/json_lines.h"
#include "loaders/data/npy.h"

#include <string.h>

enum {
    /* Enough for batches of about one length, and few enough for the progress to move. */
    LINES_PER_RUN = 512
};

typedef struct {
    const cli_arguments *arguments;
    rn_embedder *embedder;
    line_list texts;
    rn_tensor *vectors; /* all of them, if they are to be saved */
    size_t cut_count;
} embed_job;

static bool embed_part(embed_job *job, size_t first, size_t count)
{
    const word_list *lines = &job->texts.lines;
    const char *const *texts = count > 0 ? lines->items + first : NULL;
    status_show("%zu of %zu lines", first, lines->count);

    rn_tensor *part = NULL;
    TRY(succeeded(rn_embedder_run(job->embedder, texts, count, &part)));
    job->cut_count += rn_embedder_cut_count(job->embedder);

    bool ok = job->arguments->output_path
                  ? rows_store(part, count, first, lines->count, &job->vectors)
                  : json_lines_print_rows(part);
    rn_tensor_free(part);
    return ok;
}

static bool embed_all(embed_job *job)
{
    /* A file without lines still gets a run, which tells the width of its empty array. */
    size_t total = job->texts.lines.count;
    size_t first = 0;
    do {
        TRY(embed_part(job, first, total - first < LINES_PER_RUN ? total - first : LINES_PER_RUN));
        first += LINES_PER_RUN;
    } while (first < total);

    status_erase();
    if (job->cut_count > 0) {
        PRINT_NOTE("%zu of the lines had more tokens than the model takes, and were cut",
                   job->cut_count);
    }
    return !job->arguments->output_path || npy_write(job->arguments->output_path, job->vectors);
}

static bool check_arguments(const cli_arguments *arguments)
{
    const char *path = arguments->output_path;
    TRY(card_is_given(arguments, "text"));
    TRY(arguments->inputs.count + arguments->text.texts.count > 0 ||
        FAIL("give lines of text with -i FILE, or one with --text TEXT"));
    return !path || strcmp(path, FILE_STANDARD_STREAM) == 0 || file_has_extension(path, ".npy") ||
           FAIL("%s: vectors are saved as .npy; without -o they are printed as JSON Lines", path);
}

static bool open_embedder(const rn_model *model, embed_job *job)
{
    const cli_arguments *arguments = job->arguments;
    named_files named = settings_for_originals(arguments);
    TRY(!arguments->output_path ||
        originals_check_destination(&named, model, arguments->output_path));

    const char *prompt = arguments->text.prompt;
    return succeeded(rn_embedder_create(arguments->card, model, &job->embedder)) &&
           succeeded(rn_session_set_time_limit(rn_embedder_session(job->embedder),
                                               arguments->time_limit)) &&
           (!prompt || succeeded(rn_embedder_set_prompt(job->embedder, prompt)));
}

static int embed(const cli_arguments *arguments)
{
    embed_job job = {.arguments = arguments};
    model_settings settings = settings_for_model(arguments);
    cli_runner runner = {0};

    bool ok = check_arguments(arguments) &&
              lines_gather(&arguments->text.texts, &arguments->inputs, &job.texts) &&
              runner_open(&settings, &runner) && open_embedder(runner.model, &job) &&
              embed_all(&job);

    rn_tensor_free(job.vectors);
    rn_embedder_free(job.embedder);
    lines_free(&job.texts);
    runner_close(&runner);
    return command_finish(ok);
}

const cli_command command_embed = {
    .name = "embed",
    .summary = "Turn each line of text into a vector",
    .synopsis = "FOLDER -i LINES.txt [-o OUT.npy]",
    .details = "FOLDER is a model as Hugging Face lays it out, or a card. It says how to pool and\n"
               "whether to normalize; otherwise a vector is the mean of its tokens' vectors.\n"
               "Each line gets a row, or without -o a line of JSON. --prompt goes before each.\n",
    .grammar =
        {
            .operand = "FOLDER",
            .flags = FLAG_LIST(FLAG_INPUT, FLAG_OUTPUT, FLAG_TEXT, FLAG_PROMPT, FLAG_TIME_LIMIT),
        },
    .run = embed,
};
