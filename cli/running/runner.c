/* Loads a model with the shared flags, and holds what running it takes. */
#include "cli/running/runner.h"

#include "cli/base/memory.h"
#include "cli/base/names.h"
#include "cli/base/text.h"
#include "cli/inputs/pin.h"
#include "runnel/cache.h"
#include "runnel/device.h"
#include "runnel/load.h"
#include "runtime/os/clock.h"

#include <stdio.h>
#include <stdlib.h>

double clock_seconds(void)
{
    return (double)rn_clock_ns() * 1e-9;
}

/* A command may load many models, which would all say the same. */
static void tell_of_cache_problem(void *user, const rn_model *model)
{
    static bool has_told;
    (void)user;
    if (has_told || rn_model_cache_problem(model)[0] == '\0') {
        return;
    }

    char *problem = text_escape(rn_model_cache_problem(model));
    fprintf(stderr, "runnel: note: the model is not cached: %s\n", problem);
    free(problem);
    has_told = true;
}

static bool set_options(const model_settings *settings, rn_options *options)
{
    rn_options_set_isa(options, settings->isa);
    rn_options_set_gemm(options, settings->gemm);
    rn_options_set_half_caches(options, settings->has_half_caches);
    rn_options_set_map_files(options, settings->maps_files);
    rn_options_set_memory_limit(options, settings->memory_limit);
    rn_options_set_cache_listener(options, tell_of_cache_problem, NULL);
    TRY(succeeded(rn_options_set_cache_folder(options, settings->cache_folder)));
    TRY(succeeded(rn_options_set_load_time_limit(options, settings->load_time_limit)));

    for (size_t i = 0; i < settings->gradients.count; i++) {
        const gradient_setting *gradient = &settings->gradients.items[i];
        TRY(succeeded(rn_options_add_gradient(options, gradient->name, gradient->y, gradient->x,
                                              gradient->seed)));
    }
    return succeeded(rn_options_set_threads(options, settings->threads));
}

bool runner_make_options(const model_settings *settings, rn_options **options)
{
    TRY(succeeded(rn_options_create(options)));
    rn_options_set_optimize(*options, settings->optimizes);

    if (settings->codegen) {
        rn_codegen_adjust_options(settings->codegen, *options);
    }
    if (settings->device) {
        const rn_device *device = NULL;
        TRY(succeeded(rn_device_find(settings->device, &device)));
        rn_options_set_device(*options, device);
    }
    return set_options(settings, *options);
}

static bool load_model(const model_settings *settings, const rn_options *options, rn_model **model)
{
    const rn_card *card = settings->sources.card;
    return succeeded(card ? rn_card_read_model(card, options, model)
                          : rn_model_load(settings->path, options, model));
}

/* The flags come last, and so win over the card. */
static bool set_dims(const model_settings *settings, rn_options *options)
{
    const rn_card_dim *in_card = NULL;
    for (size_t i = 0; (in_card = rn_card_dim_at(settings->sources.card, i)); i++) {
        TRY(succeeded(rn_options_supply_dim(options, in_card->name, in_card->size)));
    }

    for (size_t i = 0; i < settings->dims.count; i++) {
        const size_setting *dim = &settings->dims.items[i];
        TRY(succeeded(rn_options_pin_dim(options, dim->name, dim->size)));
    }
    return true;
}

/* A quick load, in which no input is pinned. */
static bool load_unpinned(const model_settings *settings, bool has_dims, rn_model **unpinned)
{
    rn_options *options = NULL;
    TRY(succeeded(rn_options_create(&options)));
    rn_options_set_optimize(options, false);

    bool ok = set_options(settings, options) && (!has_dims || set_dims(settings, options)) &&
              load_model(settings, options, unpinned);
    rn_options_free(options);
    return ok;
}

/* Only the model knows the dtype of a pinned input, and where it stands among the others. */
static bool set_pins(const model_settings *settings, rn_options *options, rn_model **unpinned)
{
    TRY(!settings->sources.card || succeeded(rn_card_apply_pins(settings->sources.card, options)));
    TRY(set_dims(settings, options));

    bool has_pins = settings->pins.count > 0 || rn_card_has_pins(settings->sources.card);
    return !has_pins || (load_unpinned(settings, true, unpinned) &&
                         pins_apply(&settings->sources, &settings->pins, *unpinned, options));
}

/* --dim and --pin take names out of a model, which the card may still use. */
static bool check_card(const model_settings *settings, const rn_model *model)
{
    rn_model *plain = NULL;
    bool hides_names = settings->dims.count > 0 || settings->pins.count > 0;
    bool ok = (!hides_names || load_unpinned(settings, false, &plain)) &&
              succeeded(rn_card_check_model(settings->sources.card, plain ? plain : model));
    rn_model_free(plain);
    return ok;
}

static bool open_session(const model_settings *settings, cli_runner *runner)
{
    TRY(succeeded(rn_session_create(runner->model, &runner->session)));
    TRY(succeeded(rn_session_set_time_limit(runner->session, settings->time_limit)));

    if (settings->has_seed) {
        rn_session_set_seed(runner->session, settings->seed);
    }
    return true;
}

static bool load(const model_settings *settings, rn_options *options, cli_runner *runner)
{
    double start = clock_seconds();
    TRY(load_model(settings, options, &runner->model));
    TRY(settings->is_streamed || open_session(settings, runner));
    runner->load_seconds = clock_seconds() - start;
    return true;
}

static bool list_inputs(const rn_model *unpinned, cli_runner *runner)
{
    size_t count = rn_model_input_count(runner->model);
    size_t feedable_count = names_feedable_count(runner->model);
    runner->inputs = allocate_array(feedable_count, sizeof *runner->inputs);
    runner->sounds = allocate_array(feedable_count, sizeof *runner->sounds);
    runner->pictures = allocate_array(feedable_count, sizeof *runner->pictures);
    runner->file_positions = allocate_array(count, sizeof *runner->file_positions);
    runner->file_input_count = unpinned ? rn_model_input_count(unpinned) : count;

    for (size_t i = 0; i < count; i++) {
        const char *name = rn_port_name(rn_model_input(runner->model, i));
        runner->file_positions[i] = i;
        TRY(!unpinned ||
            succeeded(rn_model_find_input(unpinned, name, &runner->file_positions[i])));
    }
    return true;
}

bool runner_open(const model_settings *settings, cli_runner *opened)
{
    *opened = (cli_runner){.settings = *settings};

    rn_options *options = NULL;
    rn_model *unpinned = NULL;
    bool ok = runner_make_options(settings, &options) && set_pins(settings, options, &unpinned) &&
              load(settings, options, opened) && list_inputs(unpinned, opened) &&
              (!settings->sources.card || check_card(settings, opened->model));

    rn_model_free(unpinned);
    rn_options_free(options);
    return ok;
}

void runner_close(cli_runner *runner)
{
    for (size_t i = 0; runner->inputs && i < names_feedable_count(runner->model); i++) {
        runner_unbind(runner, i);
    }

    rn_session_free(runner->session);
    free(runner->inputs);
    free(runner->sounds);
    free(runner->pictures);
    free(runner->file_positions);
    rn_model_free(runner->model);
}

bool runner_bind(cli_runner *runner, size_t index, rn_tensor *tensor)
{
    if (runner->session && !succeeded(rn_session_bind_tensor(runner->session, index, tensor))) {
        rn_tensor_free(tensor);
        return false;
    }

    rn_tensor_free(runner->inputs[index]);
    runner->inputs[index] = tensor;
    return true;
}

void runner_unbind(cli_runner *runner, size_t index)
{
    if (runner->session) {
        const char *name = rn_port_name(names_feedable(runner->model, index));
        succeeded(rn_session_unbind(runner->session, name));
    }

    rn_tensor_free(runner->inputs[index]);
    sound_close(runner->sounds[index]);
    picture_close(runner->pictures[index].file);
    runner->pictures[index] = (bound_picture){0};
    runner->inputs[index] = NULL;
    runner->sounds[index] = NULL;
}

bool runner_find_chosen(const cli_runner *runner, const char *only, size_t *output)
{
    *output = EVERY_OUTPUT;
    return !only || succeeded(rn_model_find_output(runner->model, only, output)) ||
           names_suggest(runner->model, rn_model_output, only);
}

bool runner_run(cli_runner *runner)
{
    return succeeded(rn_session_run(runner->session));
}
