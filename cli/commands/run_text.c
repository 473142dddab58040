/* Runs a card's pipeline on each line of text. */
#include "cli/commands/run_text.h"
#include "cli/arguments/card.h"

#include "cli/arguments/settings.h"
#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "cli/inputs/lines.h"
#include "cli/saving/rows.h"
#include "runnel/pipeline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double score;
    size_t line;
} ranked_line;

typedef struct {
    const cli_arguments *arguments;
    cli_runner runner;
    rn_pipeline *pipeline;
    line_list texts;
    size_t cut_count;

    /* One of these takes the results. */
    rn_tensor **saved;
    ranked_line *ranking;
    view_list views;
} text_job;

bool run_text_is_wanted(const cli_arguments *arguments)
{
    if (arguments_have(arguments, FLAG_TEXT) || arguments_have(arguments, FLAG_QUERY)) {
        return true;
    }

    const char *path = arguments->inputs.count > 0 ? arguments->inputs.items[0] : "";
    return rn_card_text(arguments->card) &&
           (file_has_extension(path, ".txt") || strcmp(path, FILE_STANDARD_STREAM) == 0);
}

static bool keep_outputs(text_job *job, size_t line)
{
    const rn_model *model = job->runner.model;
    size_t chosen = EVERY_OUTPUT;
    TRY(runner_find_chosen(&job->runner, job->arguments->only, &chosen));

    for (size_t i = 0; i < rn_model_output_count(model); i++) {
        const rn_tensor *output = rn_session_output_at(rn_pipeline_session(job->pipeline), i);
        TRY((chosen != EVERY_OUTPUT && chosen != i) ||
            rows_store(output, 1, line, job->texts.lines.count, &job->saved[i]) ||
            FAIL_WITHIN("output \"%s\"", rn_port_name(rn_model_output(model, i))));
    }
    return true;
}

static bool show_labels(text_job *job, size_t line)
{
    char *number = format_string("%zu", line + 1);
    views_begin(&job->views, job->texts.lines.count > 1 ? number : NULL);
    free(number);

    for (size_t i = 0; i < job->views.count; i++) {
        const rn_tensor *output = rn_session_output_at(rn_pipeline_session(job->pipeline), i);
        TRY(job->views.items[i].kind == VIEW_NONE ||
            view_show_whole(&job->views.items[i], output, 0));
    }
    return true;
}

/* A model that gives a pair several scores, as one for entailment does, has them shown as labels.
 */
static bool take_result(text_job *job, size_t line, const rn_result *result)
{
    if (job->saved) {
        return keep_outputs(job, line);
    }
    TRY(rn_result_label(result, 0) || FAIL("the model has no labels to print; -o saves its "
                                           "outputs, and `runnel embed` pools them"));

    if (line == 0 && job->arguments->text.query && !rn_result_label(result, 1)) {
        job->ranking = allocate_array(job->texts.lines.count, sizeof *job->ranking);
    }
    if (job->ranking) {
        job->ranking[line] = (ranked_line){rn_result_label(result, 0)->score, line};
        return true;
    }
    return show_labels(job, line);
}

static bool run_line(text_job *job, size_t line)
{
    const char *query = job->arguments->text.query;
    const char *text = job->texts.lines.items[line];
    status_show("%zu of %zu lines", line, job->texts.lines.count);

    bool is_cut = false;
    rn_result *result = NULL;
    bool ok = succeeded(rn_pipeline_set_text(job->pipeline, query ? query : text,
                                             query ? text : NULL, &is_cut)) &&
              succeeded(rn_pipeline_run(job->pipeline, &result));
    ok = ok ? take_result(job, line, result) : FAIL_WITHIN("line %zu", line + 1);

    job->cut_count += is_cut;
    rn_result_free(result);
    return ok;
}

static int best_first(const void *first, const void *second)
{
    const ranked_line *left = first;
    const ranked_line *right = second;
    if (!isnan(left->score) != !isnan(right->score)) {
        return isnan(left->score) ? -1 : 1;
    }
    if (islessgreater(left->score, right->score)) {
        return left->score > right->score ? -1 : 1;
    }
    return left->line < right->line ? -1 : 1;
}

static void print_ranking(const text_job *job)
{
    const word_list *lines = &job->texts.lines;
    size_t top_k = (size_t)job->arguments->top_k;
    qsort(job->ranking, lines->count, sizeof *job->ranking, best_first);

    for (size_t i = 0; i < lines->count && (top_k == 0 || i < top_k); i++) {
        printf("%zu\t%.4f\t", job->ranking[i].line + 1, job->ranking[i].score);
        print_line(stdout, "%s", lines->items[job->ranking[i].line]);
    }
}

static bool run_lines(text_job *job)
{
    for (size_t line = 0; line < job->texts.lines.count; line++) {
        TRY(run_line(job, line));
    }

    status_erase();
    if (job->cut_count > 0) {
        PRINT_NOTE("%zu of the lines had more tokens than the model takes, and were cut",
                   job->cut_count);
    }
    if (job->ranking) {
        print_ranking(job);
    }

    save_settings saving = settings_for_saving(job->arguments);
    return !job->saved || outputs_save(&saving, job->arguments->output_path, job->runner.model,
                                       (const rn_tensor *const *)job->saved);
}

static bool open_job(text_job *job)
{
    const cli_arguments *arguments = job->arguments;
    TRY(card_is_given(arguments, "text"));
    TRY(!arguments_have(arguments, FLAG_JSON) ||
        FAIL("--json is not for text; -o saves its outputs"));
    TRY(lines_gather(&arguments->text.texts, &arguments->inputs, &job->texts));
    TRY(job->texts.lines.count > 0 || FAIL("there is no text: give -i LINES.txt, or --text TEXT"));

    model_settings model = settings_for_model(arguments);
    view_settings views = settings_for_views(arguments);
    TRY(runner_open(&model, &job->runner) && views_open(&views, job->runner.model, &job->views));
    TRY(succeeded(rn_pipeline_create(arguments->card, job->runner.model, &job->pipeline)));
    TRY(succeeded(rn_pipeline_set_time_limit(job->pipeline, arguments->time_limit)));

    /* Two labels are enough to tell a reranker from a classifier of pairs. */
    rn_pipeline_set_top_k(job->pipeline, 2);
    if (!arguments->output_path) {
        return true;
    }

    named_files named = settings_for_originals(arguments);
    job->saved = allocate_array(rn_model_output_count(job->runner.model), sizeof(rn_tensor *));
    return originals_check_destination(&named, job->runner.model, arguments->output_path);
}

bool run_text(const cli_arguments *arguments)
{
    text_job job = {.arguments = arguments};
    bool ok = open_job(&job) && run_lines(&job);

    for (size_t i = 0; job.saved && i < rn_model_output_count(job.runner.model); i++) {
        rn_tensor_free(job.saved[i]);
    }
    free(job.saved);
    free(job.ranking);
    views_close(&job.views);
    rn_pipeline_free(job.pipeline);
    lines_free(&job.texts);
    runner_close(&job.runner);
    return ok;
}
