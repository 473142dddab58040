/* Goes through the files of -i, with progress on a terminal. */
#include "cli/binding/turns.h"

#include "cli/base/memory.h"
#include "cli/base/names.h"
#include "cli/base/text.h"
#include "loaders/data/save.h"
#include "loaders/os/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define NAME_SLOT "{}"

/* The pattern of -o with this in each slot: the file's name, less its folder and its extension. */
static char *fill_slots(const char *pattern, const char *file, const char *suffix)
{
    const char *slot = file ? strstr(pattern, NAME_SLOT) : NULL;
    if (!slot) {
        return must_exist(strdup(pattern));
    }

    const char *name = rn_path_last_part(file);
    const char *dot = strrchr(name, '.');
    int length = (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));

    char *rest = fill_slots(slot + strlen(NAME_SLOT), file, suffix);
    char *path =
        format_string("%.*s%.*s%s%s", (int)(slot - pattern), pattern, length, name, suffix, rest);
    free(rest);
    return path;
}

static char *output_path_for(const char *pattern, const char *file)
{
    return fill_slots(pattern, file, "");
}

bool turns_name_frame(const turn_settings *settings, const rn_model *model,
                      const picture_file *video, char **path)
{
    const char *pattern = settings->output_pattern;
    TRY(strstr(pattern, NAME_SLOT) ||
        FAIL("a video's frames would all be saved as %s; put {} where each one's name goes, as in "
             "-o 'frames/{}.png'",
             pattern));

    bool has_name = strcmp(picture_path(video), FILE_STANDARD_STREAM) != 0;
    char *suffix = format_string("-%06" PRId64, picture_current(video)->number);
    *path = fill_slots(pattern, has_name ? picture_path(video) : "frame", suffix);
    free(suffix);
    return originals_check_destination(&settings->originals, model, *path);
}

typedef struct {
    char *path;
    char *real_path; /* the same for all names of one file */
} destination;

static int by_real_path(const void *left, const void *right)
{
    return strcmp(((const destination *)left)->real_path, ((const destination *)right)->real_path);
}

/* No result may be lost to another, nor a file that is read to any result. */
static bool check_destinations(const turn_settings *settings, const rn_model *model,
                               const word_list *files)
{
    const char *pattern = settings->output_pattern;
    TRY(strstr(pattern, NAME_SLOT) || files->count <= 1 ||
        FAIL("%zu files would all be saved as %s; put {} where each one's name goes, as in "
             "-o 'results/{}.npz'",
             files->count, pattern));

    original_list originals = originals_find(&settings->originals, model);
    size_t count = files->count > 0 ? files->count : 1;
    destination *places = allocate_array(count, sizeof *places);

    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        char *path = output_path_for(pattern, files->count > 0 ? files->items[i] : NULL);
        char *real_path = save_real_path(path);
        places[i] = (destination){path, real_path ? real_path : must_exist(strdup(path))};
        ok = ok && originals_check(&originals, path);
    }

    qsort(places, count, sizeof *places, by_real_path);
    for (size_t i = 0; i < count; i++) {
        ok = ok && (i + 1 == count || by_real_path(&places[i], &places[i + 1]) != 0 ||
                    FAIL("two files would both be saved as %s", places[i].path));
        free(places[i].path);
        free(places[i].real_path);
    }

    free(places);
    free(originals.items);
    return ok;
}

typedef struct {
    const turn_settings *settings;
    cli_runner *runner;
    turn_fn *work;
    void *context;
} turn_job;

/* `file` fills the slot of -o, and may be NULL. */
static bool do_work(const turn_job *job, const char *file, file_turn *turn)
{
    const char *pattern = job->settings->output_pattern;
    char *output_path = pattern ? output_path_for(pattern, file) : NULL;
    turn->output_path = output_path;

    bool ok = (!output_path || save_check_access(output_path)) &&
              job->work(job->context, job->runner, turn);
    turn->output_path = NULL;
    free(output_path);
    return ok;
}

/* Which inputs have a value that all turns share. The caller frees the list. */
static bool *list_shared_inputs(const cli_runner *runner)
{
    bool *is_shared = allocate_array(names_feedable_count(runner->model), sizeof *is_shared);
    for (size_t i = 0; i < names_feedable_count(runner->model); i++) {
        is_shared[i] = runner->inputs[i] || runner->sounds[i];
    }
    return is_shared;
}

static void unbind_turn(cli_runner *runner, const bool *is_shared)
{
    for (size_t i = 0; i < names_feedable_count(runner->model); i++) {
        if (!is_shared[i]) {
            runner_unbind(runner, i);
        }
    }
}

static bool take_each(const turn_job *job, const input_choice *choice)
{
    const word_list *files = &choice->files;
    bool *is_shared = list_shared_inputs(job->runner);
    size_t failures = 0;
    size_t taken = 0;

    for (file_turn turn = {0}; taken < files->count && !turn.is_last && !ferror(stdout); taken++) {
        turn.file = files->items[taken];
        status_show("[%zu/%zu] %.50s", taken + 1, files->count, rn_path_last_part(turn.file));

        bool ok = inputs_bind_file(&job->settings->inputs, job->runner, choice->input, turn.file) &&
                  (do_work(job, turn.file, &turn) || FAIL_WITHIN("%s", turn.file));
        unbind_turn(job->runner, is_shared);

        /* Results and failures stay in order when both go to one place. */
        fflush(stdout);
        if (!ok) {
            PRINT_FAILURE();
            failures++;
        }
    }

    free(is_shared);
    status_erase();
    TRY(failures == 0 || FAIL("%zu of %zu files failed", failures, files->count));
    return taken == files->count || FAIL("stopped after %zu of %zu files", taken, files->count);
}

bool turns_take(const turn_settings *settings, cli_runner *runner, turn_fn *work, void *context)
{
    const turn_job job = {settings, runner, work, context};

    /* Reading an input may use up a pipe, so a plain path is checked before even that. */
    const char *pattern = settings->output_pattern;
    TRY(!pattern || strstr(pattern, NAME_SLOT) ||
        originals_check_destination(&settings->originals, runner->model, pattern));

    input_choice choice;
    bool ok = inputs_bind_shared(&settings->inputs, runner, &choice) &&
              (!pattern || check_destinations(settings, runner->model, &choice.files));

    if (ok && choice.files.count > 1) {
        ok = take_each(&job, &choice);
    } else if (ok) {
        const char *file = choice.files.count == 1 ? choice.files.items[0] : NULL;
        ok = (!file || inputs_bind_file(&settings->inputs, runner, choice.input, file)) &&
             inputs_check_complete(&settings->inputs, runner) &&
             do_work(&job, file, &(file_turn){0});
    }

    free(choice.files.items);
    return ok;
}
