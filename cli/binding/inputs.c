/* Matches the files of -i with the model's inputs. */
#include "cli/binding/inputs.h"

#include "cli/base/memory.h"
#include "cli/base/names.h"
#include "cli/base/text.h"
#include "cli/inputs/roles.h"
#include "cli/inputs/source.h"
#include "cli/running/pictures.h"
#include "loaders/data/file.h"
#include "loaders/data/json_array.h"
#include "loaders/data/npz.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_NOTED_NAMES = 8
};

/* Completes the message with what the model expects. */
static bool fail_showing_inputs(const rn_model *model)
{
    size_t count = rn_model_input_count(model);
    failure_set("%s; the model takes%s", failure_message(), count == 0 ? " no inputs" : "");

    for (size_t i = 0; i < count; i++) {
        const rn_port *input = rn_model_input(model, i);
        failure_set("%s%s \"%s\" %s %s", failure_message(), i > 0 ? "," : "", rn_port_name(input),
                    rn_port_type_text(input), rn_port_shape_text(input));
    }
    return false;
}

static bool is_given(const cli_runner *runner, size_t index)
{
    return runner->inputs[index] || runner->sounds[index];
}

/* From `index` on, the first input that needs a value and has none, or the number of inputs. */
static size_t next_unbound(const input_settings *settings, const cli_runner *runner, size_t index)
{
    while (index < rn_model_input_count(runner->model) &&
           (is_given(runner, index) || pictures_will_fill(runner, index) ||
            role_is_length(settings->streaming, rn_model_input(runner->model, index)) ||
            role_is_state(settings->streaming, rn_model_input(runner->model, index)))) {
        index++;
    }
    return index;
}

static bool check_not_given(const cli_runner *runner, size_t index, const char *path)
{
    return !is_given(runner, index) || FAIL("%s: input \"%s\" is given twice", path,
                                            rn_port_name(names_feedable(runner->model, index)));
}

/* Takes `tensor`, whose reading may have failed. */
static bool bind_once(cli_runner *runner, size_t index, const char *path, rn_tensor *tensor,
                      bool ok)
{
    if (!ok || !check_not_given(runner, index, path)) {
        rn_tensor_free(tensor);
        return false;
    }
    return runner_bind(runner, index, tensor) || FAIL_WITHIN("%s", path);
}

/* A file that holds more values than the one that is taken from it. */
typedef struct {
    const input_settings *settings;
    cli_runner *runner;
    const char *path;
    size_t input; /* the one that it is read for */
    size_t others;
} shared_file;

/* Whether the run would go on without a value for the input, and has none so far. */
static bool may_be_missed(const shared_file *file, size_t index)
{
    const rn_port *input = rn_model_input(file->runner->model, index);
    return index != file->input && !is_given(file->runner, index) &&
           (rn_port_dtype(input) == RN_DTYPE_OPTIONAL ||
            role_is_state(file->settings->streaming, input));
}

/* Whether the path is a whole word of -i, and not what follows the NAME= that picks one value. */
static bool is_unnamed(const input_settings *settings, const char *path)
{
    for (size_t i = 0; i < settings->words.count; i++) {
        if (settings->words.items[i] == path) {
            return true;
        }
    }
    return false;
}

static bool bind_default(const shared_file *file, size_t index)
{
    const rn_port *input = names_feedable(file->runner->model, index);
    value_request request = {.name = rn_port_name(input)};

    rn_tensor *tensor = NULL;
    bool ok = source_read(&file->runner->settings.sources, file->path, &request, input, &tensor);
    return bind_once(file->runner, index, file->path, tensor, ok);
}

/* A value is fed in place of a default, or else must not be one that was meant for the result. */
static bool take_other_value(void *context, const char *name)
{
    shared_file *file = context;
    const rn_model *model = file->runner->model;
    if (!is_unnamed(file->settings, file->path)) {
        return true;
    }

    size_t index = 0;
    if (names_find_default(model, name, &index)) {
        return is_given(file->runner, index) || bind_default(file, index);
    }
    if (rn_model_find_input(model, name, &index) == RN_OK) {
        return !may_be_missed(file, index) ||
               FAIL("its \"%s\" would be left out: give it with -i %s=FILE", name, name);
    }

    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        TRY(!may_be_missed(file, i) ||
            FAIL("its \"%s\" is not an input, and input \"%s\" has no value; -i NAME=FILE takes "
                 "one value and leaves the rest",
                 name, rn_port_name(rn_model_input(model, i))));
    }

    if (file->others++ < MAX_NOTED_NAMES) {
        PRINT_NOTE("%.60s: its \"%s\" is not an input, and is left out", file->path, name);
    }
    return true;
}

bool inputs_bind_file(const input_settings *settings, cli_runner *runner, size_t index,
                      const char *path)
{
    const rn_port *input = names_feedable(runner->model, index);
    const char *name = rn_port_name(input);
    const source_settings *sources = &runner->settings.sources;
    bool is_listed = index < rn_model_input_count(runner->model);

    if (is_listed && runner->has_whole_signal && source_is_sound(sources, path, name) &&
        role_time_axis(settings->streaming, input) >= 0) {
        return check_not_given(runner, index, path) &&
               source_open_sound(sources, path, name, &runner->sounds[index]);
    }

    if (source_is_picture(sources, path, name)) {
        return check_not_given(runner, index, path) && pictures_bind(runner, index, path);
    }

    shared_file file = {settings, runner, path, .input = index};
    rn_tensor *tensor = NULL;
    bool ok =
        source_read(sources, path, &(value_request){name, take_other_value, &file}, input, &tensor);
    return bind_once(runner, index, path, tensor, ok);
}

static bool find_array_input(const rn_model *model, const npz_arrays *arrays, size_t array,
                             size_t *index)
{
    if (rn_model_find_input(model, arrays->names[array], index) == RN_OK ||
        names_find_default(model, arrays->names[array], index)) {
        return true;
    }

    /* One array for one input is clear under any name, such as the "arr_0" of numpy.savez. */
    *index = 0;
    if (arrays->count == 1 && rn_model_input_count(model) == 1) {
        return true;
    }

    failure_set("its array \"%s\" is not an input", arrays->names[array]);
    return fail_showing_inputs(model) || names_suggest(model, names_feedable, arrays->names[array]);
}

static bool bind_archive(cli_runner *runner, const char *path)
{
    npz_arrays arrays;
    TRY(npz_read(path, runner->settings.sources.memory_limit, &arrays));

    bool ok = true;
    for (size_t i = 0; ok && i < arrays.count; i++) {
        rn_tensor *tensor = arrays.tensors[i];
        arrays.tensors[i] = NULL;

        size_t index = 0;
        ok = (find_array_input(runner->model, &arrays, i, &index) || FAIL_WITHIN("%s", path)) &&
             source_fit(path, names_feedable(runner->model, index), &tensor);
        ok = bind_once(runner, index, path, tensor, ok);
    }

    npz_arrays_free(&arrays);
    return ok;
}

/* For a word that names no input. */
static bool check_not_misnamed(const rn_model *model, const char *word)
{
    if (!strchr(word, '=') || file_exists(word) || json_array_is_inline(word)) {
        return true;
    }

    char *name = must_exist(strndup(word, strcspn(word, "=")));
    failure_set("there is no file \"%s\", and no input \"%s\"", word, name);
    fail_showing_inputs(model);
    names_suggest(model, names_feedable, name);
    free(name);
    return false;
}

/* Binds the words that say which inputs they are for, and lists the files of the others. */
static bool bind_by_name(const input_settings *settings, cli_runner *runner, word_list *unnamed)
{
    const word_list *words = &settings->words;
    bool has_one_input = rn_model_input_count(runner->model) == 1;

    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        input_source source = source_split(runner->model, word);
        bool is_one_of_many = has_one_input && words->count > 1;
        TRY(source.input || is_one_of_many || check_not_misnamed(runner->model, word));

        bool has_default = source.input && source.index >= rn_model_input_count(runner->model);
        if (source.input && (has_default || !has_one_input)) {
            TRY(inputs_bind_file(settings, runner, source.index, source.value));
        } else if (!source.input && !is_one_of_many && file_has_extension(word, ".npz")) {
            TRY(bind_archive(runner, word));
        } else {
            words_append(unnamed, source.value);
        }
    }
    return true;
}

static bool leave_optionals_empty(cli_runner *runner)
{
    for (size_t i = 0; i < rn_model_input_count(runner->model); i++) {
        if (!runner->inputs[i] &&
            rn_port_dtype(rn_model_input(runner->model, i)) == RN_DTYPE_OPTIONAL) {
            rn_tensor *empty = NULL;
            TRY(succeeded(rn_tensor_create_container(RN_DTYPE_OPTIONAL, NULL, 0, &empty)));
            TRY(runner_bind(runner, i, empty));
        }
    }
    return true;
}

static bool bind_in_order(const input_settings *settings, cli_runner *runner,
                          const word_list *files)
{
    for (size_t i = 0; i < files->count; i++) {
        size_t index = next_unbound(settings, runner, 0);
        if (index == rn_model_input_count(runner->model)) {
            failure_set("%s is one input too many", files->items[i]);
            return fail_showing_inputs(runner->model);
        }
        TRY(inputs_bind_file(settings, runner, index, files->items[i]));
    }
    return leave_optionals_empty(runner);
}

bool inputs_bind_files(const input_settings *settings, cli_runner *runner)
{
    word_list unnamed = {0};
    bool ok = bind_by_name(settings, runner, &unnamed) && bind_in_order(settings, runner, &unnamed);
    free(unnamed.items);
    return ok;
}

bool inputs_bind_shared(const input_settings *settings, cli_runner *runner, input_choice *choice)
{
    *choice = (input_choice){0};
    TRY(bind_by_name(settings, runner, &choice->files));

    size_t count = rn_model_input_count(runner->model);
    choice->input = next_unbound(settings, runner, 0);
    if (choice->files.count > 0 && choice->input < count &&
        next_unbound(settings, runner, choice->input + 1) == count) {
        return true;
    }

    bool ok = bind_in_order(settings, runner, &choice->files);
    choice->files.count = 0;
    return ok;
}

bool inputs_check_complete(const input_settings *settings, const cli_runner *runner)
{
    const rn_port *missing = rn_model_input(runner->model, next_unbound(settings, runner, 0));
    if (missing) {
        rn_dtype dtype = rn_port_dtype(missing);
        bool may_be_length = settings->streaming->axes.count > 0 && rn_port_rank(missing) <= 1 &&
                             (dtype == RN_I64 || dtype == RN_I32);
        failure_set("input \"%s\" is missing: give it with -i%s", rn_port_name(missing),
                    may_be_length ? ", or name it with --length if it holds the signal's length"
                                  : "");
        return fail_showing_inputs(runner->model);
    }
    return true;
}
