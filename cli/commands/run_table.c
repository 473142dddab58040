/* Pumps a file through a table scorer, and its results into another. */
#include "cli/commands/run_table.h"

#include "cli/arguments/settings.h"
#include "cli/base/memory.h"
#include "cli/base/text.h"
#include "cli/os/stopping.h"
#include "loaders/data/byte_source.h"
#include "loaders/data/save.h"
#include "loaders/os/files.h"
#include "runnel/table.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PROGRESS_SECONDS 0.2

enum {
    PIECE_BYTES = 1 << 16,
    PERCENT = 100,
};

typedef struct {
    const cli_arguments *arguments;
    const char *path;
    cli_runner runner;
    rn_table_scorer *scorer;
    byte_source source;
    save_draft *draft; /* NULL for standard output */
    double next_progress;
} table_job;

static const save_draft *volatile unfinished;

/* RN_TABLE_AS_INPUT for a path that is not a table's. */
static rn_table_format format_of(const char *path)
{
    if (file_has_extension(path, ".csv")) {
        return RN_TABLE_CSV;
    }
    if (file_has_extension(path, ".tsv")) {
        return RN_TABLE_TSV;
    }
    bool is_json = file_has_extension(path, ".jsonl") || file_has_extension(path, ".ndjson");
    return is_json ? RN_TABLE_JSON_LINES : RN_TABLE_AS_INPUT;
}

bool run_table_is_wanted(const cli_arguments *arguments)
{
    if (arguments_have_any(arguments, FLAG_LIST(TABLE_FLAGS))) {
        return true;
    }

    const char *path = arguments->inputs.count > 0 ? arguments->inputs.items[0] : "";
    if (format_of(path) != RN_TABLE_AS_INPUT) {
        return true;
    }

    const rn_table_section *card = rn_card_table(arguments->card);
    bool expects_table = card->column_count + card->kept_count > 0 ||
                         (arguments->output_path && format_of(arguments->output_path));
    return expects_table &&
           (strcmp(path, FILE_STANDARD_STREAM) == 0 || file_has_extension(path, ".txt"));
}

static rn_table_format format_of_results(const cli_arguments *arguments)
{
    rn_table_format named = format_of(arguments->output_path ? arguments->output_path : "");
    bool wants_json = named == RN_TABLE_AS_INPUT && arguments_have(arguments, FLAG_JSON);
    return wants_json ? RN_TABLE_JSON_LINES : named;
}

/* The caller frees the names, and their list. */
static word_list split_names(const word_list *words)
{
    word_list names = {0};
    for (size_t i = 0; i < words->count; i++) {
        const char *next = words->items[i];
        do {
            size_t length = strcspn(next, ",");
            words_append(&names, must_exist(strndup(next, length)));
            next += length;
        } while (*next++ == ',');
    }
    return names;
}

static bool create_scorer(table_job *job)
{
    const cli_arguments *arguments = job->arguments;
    word_list columns = split_names(&arguments->table.columns);
    word_list kept = split_names(&arguments->table.kept);

    rn_table_options options = {
        .table.columns = columns.items,
        .table.column_count = columns.count,
        .table.kept = kept.items,
        .table.kept_count = kept.count,
        .table.decimal = arguments->table.decimal,
        .format = format_of_results(arguments),
        .output = arguments->only,
    };
    bool ok = succeeded(
        rn_table_scorer_create(arguments->card, job->runner.model, &options, &job->scorer));

    words_free_owned(&columns);
    words_free_owned(&kept);
    return ok;
}

/* A long job is often stopped, and must then leave no large hidden file behind. */
static void discard_unfinished(void)
{
    if (unfinished) {
        save_discard(unfinished);
    }
}

static bool open_destination(table_job *job)
{
    const char *path = job->arguments->output_path;
    named_files named = settings_for_originals(job->arguments);
    TRY(originals_check_destination(&named, job->runner.model, path ? path : FILE_STANDARD_STREAM));
    if (!path || save_is_standard_output(path)) {
        return true;
    }

    bool has_extension = strchr(rn_path_last_part(path), '.') != NULL;
    TRY(!has_extension || format_of(path) != RN_TABLE_AS_INPUT ||
        FAIL("%s: a table's results are saved as .csv, .tsv or .jsonl", path));

    stops_clean_up_with(discard_unfinished);
    TRY(save_begin(path, &job->draft));
    unfinished = job->draft;
    return true;
}

static bool open_job(table_job *job)
{
    const cli_arguments *arguments = job->arguments;
    model_settings model = settings_for_model(arguments);
    TRY(runner_open(&model, &job->runner) && create_scorer(job));

    rn_session *session = rn_table_scorer_session(job->scorer);
    TRY(succeeded(rn_session_set_time_limit(session, model.time_limit)));
    if (model.has_seed) {
        rn_session_set_seed(session, model.seed);
    }

    job->next_progress = clock_seconds() + PROGRESS_SECONDS;
    return open_destination(job);
}

static bool write_results(table_job *job, rn_string results)
{
    if (job->draft) {
        return save_write(job->draft, results.bytes, results.length);
    }
    if (results.length > 0) {
        print_prose(results);
    }

    /* main reports a failure. */
    fflush(stdout);
    return true;
}

static void show_progress(table_job *job, int64_t offset)
{
    if (clock_seconds() < job->next_progress) {
        return;
    }
    job->next_progress = clock_seconds() + PROGRESS_SECONDS;

    size_t rows = rn_table_scorer_summary(job->scorer)->rows;
    if (job->source.is_pipe) {
        status_show("%zu rows", rows);
    } else {
        status_show("%zu rows, %" PRId64 "%%", rows, offset * PERCENT / job->source.size);
    }
}

static bool pump(table_job *job)
{
    static char piece[PIECE_BYTES];
    byte_source_stop_keeping(&job->source);

    int64_t offset = 0;
    for (bool has_ended = false; !has_ended && !ferror(stdout);) {
        size_t size = byte_source_read_some(&job->source, offset, piece, sizeof piece);
        TRY(job->source.error == 0 || FAIL("%s: %s", job->path, strerror(job->source.error)));
        offset += (int64_t)size;
        has_ended = size == 0;

        rn_string results;
        TRY(succeeded(has_ended ? rn_table_scorer_finish(job->scorer, &results)
                                : rn_table_scorer_push(job->scorer, piece, size, &results)) ||
            FAIL_WITHIN("%s", job->path));
        TRY(write_results(job, results));
        show_progress(job, offset);
    }
    return true;
}

static void print_notes(const rn_table_summary *summary)
{
    if (summary->goes_by_order) {
        PRINT_NOTE("the columns were taken in their order; --columns or a card picks them by name");
    }
    if (summary->empty_rows > 0) {
        PRINT_NOTE(
            "empty rows have no results, and there were %zu; --keep shows which row is which",
            summary->empty_rows);
    }
    if (summary->nan_rows > 0) {
        PRINT_NOTE("the model gave NaN for %zu of the rows, so it may not take missing values",
                   summary->nan_rows);
    }
}

bool run_table(const cli_arguments *arguments)
{
    TRY(arguments->inputs.count == 1 || FAIL("give one table, with -i FILE"));

    table_job job = {.arguments = arguments, .path = arguments->inputs.items[0]};
    bool ok = (byte_source_open(job.path, &job.source) || FAIL_WITHIN("%s", job.path)) &&
              open_job(&job) && pump(&job);

    status_erase();
    unfinished = NULL;
    ok = job.draft ? save_end(job.draft, ok) : ok;
    if (ok) {
        print_notes(rn_table_scorer_summary(job.scorer));
    }

    rn_table_scorer_free(job.scorer);
    runner_close(&job.runner);
    byte_source_close(&job.source);
    return ok;
}
