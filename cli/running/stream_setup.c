/* Turns the streaming flags into the library's options. */
#include "cli/running/stream_setup.h"

#include "cli/base/memory.h"
#include "cli/base/names.h"
#include "cli/inputs/blank.h"
#include "cli/inputs/roles.h"
#include "pipeline/base/shape_text.h"

#include <stdlib.h>
#include <string.h>

enum {
    DEFAULT_CAPACITY = 1024,
    UNSET = -1,
};

typedef struct {
    const stream_settings *streaming;
    const cli_runner *runner;
    rn_stream_options *options;
} setup_job;

static int64_t larger(int64_t left, int64_t right)
{
    return left > right ? left : right;
}

static bool bind_state(const setup_job *job, const char *word)
{
    const char *input = NULL;
    char *output = role_split_state(job->runner->model, word, &input);
    bool ok = succeeded(rn_stream_options_bind_state(job->options, output, input));
    free(output);
    return ok;
}

static bool check_names(const rn_model *model, const setting_list *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        size_t index = 0;
        const char *name = settings->items[i].name;
        TRY(!name || succeeded(rn_model_find_input(model, name, &index)) ||
            names_suggest(model, rn_model_input, name));
    }
    return true;
}

/* The last size that is given under this name, or under none if it is NULL. */
static int64_t size_for(const setting_list *settings, const char *name, int64_t otherwise)
{
    for (size_t i = settings->count; i-- > 0;) {
        const char *given = settings->items[i].name;
        if (given && name ? strcmp(given, name) == 0 : given == name) {
            return settings->items[i].size;
        }
    }
    return otherwise;
}

input_step stream_input_step(const stream_settings *streaming, const rn_port *input)
{
    const char *name = rn_port_name(input);
    int axis = role_time_axis(streaming, input);

    int64_t shared_window = axis < 0 ? UNSET : size_for(&streaming->windows, NULL, UNSET);
    int64_t shared_hop = axis < 0 ? UNSET : size_for(&streaming->hops, NULL, UNSET);
    int64_t window = size_for(&streaming->windows, name, shared_window);
    int64_t hop = size_for(&streaming->hops, name, shared_hop);
    int64_t rate = size_for(&streaming->rates, name, 0);
    if (window == UNSET && hop == UNSET) {
        return (input_step){.rate = rate};
    }

    if (window == UNSET) {
        window = axis >= 0 && rn_port_size(input, axis) > 0 ? rn_port_size(input, axis) : hop;
    }
    if (hop == UNSET) {
        hop = window == WINDOW_ALL ? larger(shared_window, 1) : window;
    }
    return (input_step){window, hop, rate};
}

static bool set_window(const setup_job *job, const rn_port *input)
{
    const char *name = rn_port_name(input);
    input_step step = stream_input_step(job->streaming, input);
    return step.hop == 0 ||
           succeeded(rn_stream_options_set_window(job->options, name, step.window, step.hop)) ||
           FAIL_WITHIN("input \"%s\"", name);
}

/* The axes beside time take the sizes that the data has. */
static bool pin_frame(const setup_job *job, const rn_port *input, const rn_tensor *signal)
{
    int rank = rn_port_rank(input);
    int time = role_time_axis(job->streaming, input);

    bool fits = rn_tensor_rank(signal) == rank && rn_tensor_dtype(signal) == rn_port_dtype(input);
    for (int axis = 0; fits && axis < rank; axis++) {
        int64_t size = rn_tensor_shape(signal)[axis];
        int64_t needed = rn_port_size(input, axis);
        fits = axis == time || needed < 0 || needed == size;

        if (axis != time && needed < 0) {
            char *place = format_string("%s:%d", rn_port_name(input), axis);
            bool ok = succeeded(rn_stream_options_pin_dim(job->options, place, size));
            free(place);
            TRY(ok);
        }
    }

    return fits || FAIL("input \"%s\" is %s %s, but the model needs %s %s", rn_port_name(input),
                        rn_dtype_name(rn_tensor_dtype(signal)), rn_shape_as_text(signal).text,
                        rn_dtype_name(rn_port_dtype(input)), rn_port_shape_text(input));
}

static bool set_zeros(const setup_job *job, const rn_port *input)
{
    const char *name = rn_port_name(input);
    TRY(rn_port_rank(input) >= 0 || FAIL("input \"%s\" has no shape; give it with -i", name));

    rn_tensor *zeros = NULL;
    blank_request request = {.input = input, .dtype = rn_port_dtype(input)};
    bool ok = blank_create(request, job->runner->settings.sources.memory_limit, &zeros) &&
              succeeded(rn_stream_options_set_input(job->options, name, zeros));
    rn_tensor_free(zeros);
    return ok;
}

static bool set_input(const setup_job *job, size_t index)
{
    const rn_model *model = job->runner->model;
    const rn_port *input = rn_model_input(model, index);
    const rn_tensor *value = job->runner->inputs[index];
    TRY(set_window(job, input));

    if (role_time_axis(job->streaming, input) >= 0) {
        return !value || pin_frame(job, input, value);
    }
    /* A file for whole runs has the length too, which the stream has no use for. */
    if (role_is_length(job->streaming, input)) {
        return true;
    }
    if (value) {
        return succeeded(rn_stream_options_set_input(job->options, rn_port_name(input), value));
    }
    return role_is_state(job->streaming, input) || role_shares_time(job->streaming, model, input) ||
           set_zeros(job, input);
}

/* The frames of the longest streamed input, with those that a state starts with; or UNSET. */
static int64_t signal_length(const setup_job *job)
{
    const cli_runner *runner = job->runner;
    int64_t length = UNSET;
    int64_t past = 0;

    for (size_t i = 0; i < rn_model_input_count(runner->model); i++) {
        const rn_port *input = rn_model_input(runner->model, i);
        const rn_tensor *value = runner->inputs[i];
        int time = role_time_axis(job->streaming, input);

        if (runner->sounds[i]) {
            length = larger(length, rn_sound_reader_length(sound_reader(runner->sounds[i])));
        } else if (value && time >= 0) {
            length = larger(length, rn_tensor_shape(value)[time]);
        } else if (value && role_is_state(job->streaming, input)) {
            for (int axis = 0; axis < rn_tensor_rank(value); axis++) {
                past = larger(past, rn_tensor_shape(value)[axis]);
            }
        }
    }
    return length == UNSET ? UNSET : length + past;
}

static int64_t choose_capacity(const setup_job *job)
{
    if (job->streaming->capacity > 0) {
        return job->streaming->capacity;
    }

    int64_t length = job->runner->has_whole_signal ? signal_length(job) : UNSET;
    if (length == UNSET) {
        return DEFAULT_CAPACITY;
    }

    /* Zeros fill the last step. */
    int64_t hop = 1;
    const rn_port *input = NULL;
    for (size_t i = 0; (input = rn_model_input(job->runner->model, i)); i++) {
        hop = larger(hop, stream_input_step(job->streaming, input).hop);
    }

    int64_t capacity = larger(length + hop - 1, 1);
    return capacity < INT32_MAX ? capacity : INT32_MAX;
}

static bool set_sizes(const setup_job *job)
{
    const stream_settings *streaming = job->streaming;
    rn_stream_options *options = job->options;
    int threads = job->runner->settings.threads;

    /* Whole inputs say nothing of the signal's length, and what needs a cache can run whole. */
    if (streaming->capacity > 0 || role_streams_inputs(streaming, job->runner->model)) {
        TRY(succeeded(rn_stream_options_set_capacity(options, choose_capacity(job))));
    }
    for (size_t i = 0; i < streaming->rates.count; i++) {
        const char *name = streaming->rates.items[i].name;
        TRY(succeeded(rn_stream_options_set_rate(options, name, streaming->rates.items[i].size)));
    }

    rn_stream_options_set_spread(options, streaming->spreads);
    TRY(succeeded(rn_stream_options_set_quantum(options, streaming->quantum)));
    TRY(threads == 0 || succeeded(rn_stream_options_set_threads(options, threads)));
    return streaming->modulus == 0 || succeeded(rn_stream_options_set_remainder(
                                          options, streaming->modulus, streaming->remainder));
}

bool stream_setup(const stream_settings *streaming, const cli_runner *runner,
                  rn_stream_options **options)
{
    TRY(succeeded(rn_stream_options_create(options)));
    const setup_job job = {streaming, runner, *options};

    for (size_t i = 0; i < streaming->axes.count; i++) {
        TRY(succeeded(rn_stream_options_add_axis(*options, streaming->axes.items[i])));
    }
    for (size_t i = 0; i < streaming->lengths.count; i++) {
        TRY(succeeded(rn_stream_options_set_length_input(*options, streaming->lengths.items[i])));
    }
    for (size_t i = 0; i < streaming->states.count; i++) {
        TRY(bind_state(&job, streaming->states.items[i]));
    }

    TRY(check_names(runner->model, &streaming->windows) || FAIL_WITHIN("%s", "--window"));
    TRY(check_names(runner->model, &streaming->hops) || FAIL_WITHIN("%s", "--hop"));
    for (size_t i = 0; i < rn_model_input_count(runner->model); i++) {
        TRY(set_input(&job, i));
    }
    for (size_t i = rn_model_input_count(runner->model); i < names_feedable_count(runner->model);
         i++) {
        const char *name = rn_port_name(names_feedable(runner->model, i));
        TRY(!runner->inputs[i] ||
            succeeded(rn_stream_options_set_input(*options, name, runner->inputs[i])));
    }
    return set_sizes(&job);
}
