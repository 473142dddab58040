/* Goes through the files of -i, with progress on a terminal. */
#include "cli/turns.h"

#include "cli/command.h"
#include "cli/inputs.h"
#include "cli/memory.h"
#include "cli/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define NAME_SLOT "{}"

/* The pattern of -o with the file's name, less its folder and its extension, in the slot. */
static char *output_path_for(const char *pattern, const char *file)
{
    const char *slot = strstr(pattern, NAME_SLOT);
    if (!slot) {
        return must_exist(strdup(pattern));
    }

    const char *name = basename(file);
    const char *dot = strrchr(name, '.');
    int length = (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));
    return format_string("%.*s%.*s%s", (int)(slot - pattern), pattern, length, name,
                         slot + strlen(NAME_SLOT));
}

static int by_text(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool is_same_file(const char *left, const char *right)
{
    struct stat first;
    struct stat second;
    return stat(left, &first) == 0 && stat(right, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

/* A pattern must not lose a result to another, nor a file to its own result. */
static bool check_pattern(const char *pattern, const word_list *files)
{
    if (!strstr(pattern, NAME_SLOT)) {
        return files->count <= 1 ||
               FAIL("%zu files would all be saved as %s; put {} where each one's name goes, as in "
                    "-o 'results/{}.npz'",
                    files->count, pattern);
    }

    bool ok = true;
    char **paths = allocate_array(files->count, sizeof *paths);
    for (size_t i = 0; i < files->count; i++) {
        paths[i] = output_path_for(pattern, files->items[i]);
        ok = ok && (!is_same_file(paths[i], files->items[i]) ||
                    FAIL("the result of %s would replace it", files->items[i]));
    }

    qsort(paths, files->count, sizeof *paths, by_text);
    for (size_t i = 0; i < files->count; i++) {
        ok = ok && (i + 1 == files->count || strcmp(paths[i], paths[i + 1]) != 0 ||
                    FAIL("two files would both be saved as %s", paths[i]));
        free(paths[i]);
    }
    free(paths);
    return ok;
}

typedef struct {
    const cli_arguments *arguments;
    cli_runner *runner;
    turn_fn *work;
    void *context;
} turn_job;

/* `file` fills the slot of -o, and may be NULL. */
static bool do_work(const turn_job *job, const char *file, file_turn *turn)
{
    const char *pattern = job->arguments->output_path;
    char *output_path = pattern && file ? output_path_for(pattern, file) : NULL;
    turn->output_path = output_path ? output_path : pattern;

    bool ok = job->work(job->context, job->runner, turn);
    turn->output_path = NULL;
    free(output_path);
    return ok;
}

static bool take_each(const turn_job *job, const input_choice *choice)
{
    const word_list *files = &choice->files;
    size_t failures = 0;
    size_t taken = 0;

    for (file_turn turn = {0}; taken < files->count && !turn.is_last && !ferror(stdout); taken++) {
        turn.file = files->items[taken];
        status_show("[%zu/%zu] %.50s", taken + 1, files->count, basename(turn.file));

        bool ok = inputs_bind_file(job->arguments, job->runner, choice->input, turn.file) &&
                  (do_work(job, turn.file, &turn) || FAIL_WITHIN("%s", turn.file));
        runner_unbind(job->runner, choice->input);

        /* Results and failures stay in order when both go to one place. */
        fflush(stdout);
        failures += command_finish(ok) != EXIT_SUCCESS;
    }

    status_erase();
    TRY(failures == 0 || FAIL("%zu of %zu files failed", failures, files->count));
    return taken == files->count || FAIL("stopped after %zu of %zu files", taken, files->count);
}

bool turns_take(const cli_arguments *arguments, cli_runner *runner, turn_fn *work, void *context)
{
    const turn_job job = {arguments, runner, work, context};

    input_choice choice;
    bool ok = inputs_bind_shared(arguments, runner, &choice) &&
              (!arguments->output_path || check_pattern(arguments->output_path, &choice.files));

    if (ok && choice.files.count > 1) {
        ok = take_each(&job, &choice);
    } else if (ok) {
        const char *file = choice.files.count == 1 ? choice.files.items[0] : NULL;
        ok = (!file || inputs_bind_file(arguments, runner, choice.input, file)) &&
             inputs_check_complete(arguments, runner) && do_work(&job, file, &(file_turn){0});
    }

    free(choice.files.items);
    return ok;
}
