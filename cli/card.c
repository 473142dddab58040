/* Puts a card's settings behind the flags. The card library has checked every value. */
#include "cli/card.h"

#include "cli/json.h"
#include "cli/memory.h"
#include "cli/roles.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool shows_segments(const cli_arguments *arguments)
{
    const cJSON *outputs = json_member(arguments->card_tree, "outputs");
    const cJSON *output = NULL;
    cJSON_ArrayForEach (output, outputs) {
        if (json_member(output, "segments")) {
            return true;
        }
    }
    return false;
}

/* `run` has no flags for streams. It streams only what a whole run would not give. */
static bool uses_stream(const cli_arguments *arguments, const cJSON *stream)
{
    bool must_stream = arguments->grammar->required & FLAG_BIT(FLAG_AXIS);
    TRY(stream && (must_stream || !(arguments->given & SESSION_FLAGS)));

    return (arguments->grammar->flags & FLAG_BIT(FLAG_AXIS)) || json_member(stream, "state") ||
           json_member(stream, "inputs") || shows_segments(arguments);
}

/* Settings are the card's for each input, unless a flag is for all, and then those of the flags. */
static setting_list merge_settings(const cJSON *stream, const char *key, const setting_list *given)
{
    bool is_replaced = false;
    for (size_t i = 0; i < given->count; i++) {
        is_replaced |= !given->items[i].name;
    }

    setting_list merged = {0};
    const cJSON *inputs = is_replaced ? NULL : json_member(stream, "inputs");
    const cJSON *input = NULL;
    cJSON_ArrayForEach (input, inputs) {
        const cJSON *size = json_member(input, key);
        if (size) {
            settings_add(&merged, input->string,
                         cJSON_IsNumber(size) ? (int64_t)size->valuedouble : WINDOW_ALL);
        }
    }

    for (size_t i = 0; i < given->count; i++) {
        settings_add(&merged, given->items[i].name, given->items[i].size);
    }
    return merged;
}

/* The words of the flags if there are any, and else the card's: AXIS, or OUTPUT=INPUT. */
static word_list merge_words(const cJSON *items, const word_list *given)
{
    word_list merged = {0};
    for (size_t i = 0; i < given->count; i++) {
        words_append(&merged, must_exist(strdup(given->items[i])));
    }

    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, (given->count == 0 ? items : NULL)) {
        words_append(&merged, item->string ? format_string("%s=%s", item->string, item->valuestring)
                                           : must_exist(strdup(item->valuestring)));
    }
    return merged;
}

/* A push of less than a step would do no work, which would make nonsense of its time. */
static void choose_chunk(cli_arguments *arguments)
{
    const setting_list *steps = arguments->hops.count > 0 ? &arguments->hops : &arguments->windows;
    if (steps->count > 0 && !arguments_have(arguments, FLAG_CHUNK)) {
        int64_t step = steps->items[steps->count - 1].size;
        arguments->chunk = step > 0 && step <= MAX_CHUNK ? step : arguments->chunk;
    }
}

/* `stream` may be NULL. Either way, the lists become the arguments' own. */
static void merge_stream(const cJSON *stream, cli_arguments *arguments)
{
    arguments->axes = merge_words(json_member(stream, "axis"), &arguments->axes);
    arguments->states = merge_words(json_member(stream, "state"), &arguments->states);
    arguments->windows = merge_settings(stream, "window", &arguments->windows);
    arguments->hops = merge_settings(stream, "hop", &arguments->hops);
    arguments->rates = merge_settings(stream, "rate", &arguments->rates);

    if (stream) {
        arguments->given |= FLAG_BIT(FLAG_AXIS);
        choose_chunk(arguments);
    }
    if (!arguments_have(arguments, FLAG_CAPACITY)) {
        arguments->capacity = (int64_t)json_number(stream, "capacity");
    }
    if (!arguments_have(arguments, FLAG_QUANTUM)) {
        arguments->quantum = (int64_t)json_number(stream, "quantum");
    }
    if (!arguments_have(arguments, FLAG_REMAINDER)) {
        arguments->modulus = (int64_t)json_number(json_member(stream, "length"), "modulus");
        arguments->remainder = (int64_t)json_number(json_member(stream, "length"), "remainder");
    }
}

bool card_open(const cli_arguments *given, const char *path, cli_arguments *merged)
{
    *merged = *given;
    merged->model_path = path;

    bool ok = !rn_path_is_card(path) || succeeded(rn_card_load(path, &merged->card));
    if (merged->card) {
        merged->model_path = rn_card_model_path(merged->card);
        merged->card_tree = must_exist(cJSON_Parse(rn_card_json(merged->card)));
        merged->implied = shows_segments(merged) ? FLAG_BIT(FLAG_SEGMENTS) : 0;
    }

    const cJSON *stream = json_member(merged->card_tree, "stream");
    merge_stream(uses_stream(merged, stream) ? stream : NULL, merged);
    return ok;
}

static void free_words(word_list *words)
{
    for (size_t i = 0; i < words->count; i++) {
        free((char *)words->items[i]);
    }
    free(words->items);
}

void card_close(cli_arguments *merged)
{
    free_words(&merged->axes);
    free_words(&merged->states);
    settings_free(&merged->windows);
    settings_free(&merged->hops);
    settings_free(&merged->rates);

    cJSON_Delete(merged->card_tree);
    rn_card_free(merged->card);
}

const cJSON *card_input(const cli_arguments *arguments, const char *name, const char *section)
{
    return json_member(json_member(json_member(arguments->card_tree, "inputs"), name), section);
}

const cJSON *card_output(const cli_arguments *arguments, const char *name, const char *section)
{
    return json_member(json_member(json_member(arguments->card_tree, "outputs"), name), section);
}

static int64_t picture_size(const cJSON *image, const rn_port *input, int axis)
{
    pixel_form form = card_pixel_form(image);
    pixel_shape shape;
    if (!pixels_shape_of(input, form.layout, &shape)) {
        return 0;
    }

    double channels = form.channels == CHANNELS_GRAY ? 1 : PICTURE_CHANNELS;
    double height = json_number(image, "height");
    double width = json_number(image, "width");
    const double first[] = {1, channels, height, width};
    const double last[] = {1, height, width, channels};

    int skipped = (int)(sizeof first / sizeof *first) - shape.rank;
    return (int64_t)(shape.layout == LAYOUT_NCHW ? first : last)[skipped + axis];
}

/* One step of a stream has the window along time, and state as it starts. */
static int64_t step_size(const cJSON *stream, const rn_port *input, int axis)
{
    const cJSON *states = json_member(stream, "state");
    const cJSON *item = NULL;
    cJSON_ArrayForEach (item, states) {
        if (strcmp(item->valuestring, rn_port_name(input)) == 0) {
            return 1;
        }
    }

    const cJSON *axes = json_member(stream, "axis");
    const cJSON *steps = json_member(json_member(stream, "inputs"), rn_port_name(input));
    cJSON_ArrayForEach (item, axes) {
        if (role_names_axis(item->valuestring, input, axis)) {
            return (int64_t)json_number(steps, "window");
        }
    }
    return 0;
}

int64_t card_input_size(const cli_arguments *arguments, const rn_port *input, int axis)
{
    const cJSON *image = card_input(arguments, rn_port_name(input), "image");
    if (image) {
        return picture_size(image, input, axis);
    }
    return arguments_have(arguments, FLAG_AXIS)
               ? 0
               : step_size(json_member(arguments->card_tree, "stream"), input, axis);
}

double card_number(const cJSON *section, const char *key, double otherwise)
{
    return json_member(section, key) ? json_number(section, key) : otherwise;
}

/* One number stands for all channels. */
static double channel_number(const cJSON *image, const char *key, int channel, double otherwise)
{
    const cJSON *list = json_member(image, key);
    return list ? cJSON_GetArrayItem(list, channel % cJSON_GetArraySize(list))->valuedouble
                : otherwise;
}

/* The position of the section's word among `words`, which end with NULL; 0 when it has none. */
static int choice(const cJSON *section, const char *key, const char *const *words)
{
    for (int i = 0; words[i]; i++) {
        if (strcmp(json_string(section, key), words[i]) == 0) {
            return i;
        }
    }
    return 0;
}

picture_frame card_picture_frame(const cJSON *image)
{
    static const char *const fits[] = {
        [FIT_STRETCH] = "stretch", [FIT_CROP] = "crop", [FIT_LETTERBOX] = "letterbox", NULL};
    static const char *const filters[] = {
        [FILTER_BILINEAR] = "bilinear", [FILTER_BICUBIC] = "bicubic", NULL};

    picture_frame frame = {
        .width = (int64_t)json_number(image, "width"),
        .height = (int64_t)json_number(image, "height"),
        .fit = (picture_fit)choice(image, "fit", fits),
        .shorter_edge = (int64_t)json_number(image, "shorter_edge"),
        .filter = (picture_filter)choice(image, "filter", filters),
    };
    for (int channel = 0; channel < PICTURE_CHANNELS; channel++) {
        frame.fill[channel] = (uint8_t)rint(channel_number(image, "fill", channel, 0));
    }
    return frame;
}

pixel_form card_pixel_form(const cJSON *image)
{
    static const char *const channels[] = {
        [CHANNELS_BY_SHAPE] = "",
        [CHANNELS_RGB] = "rgb",
        [CHANNELS_BGR] = "bgr",
        [CHANNELS_GRAY] = "gray",
        NULL,
    };
    static const char *const layouts[] = {
        [LAYOUT_BY_SHAPE] = "", [LAYOUT_NCHW] = "nchw", [LAYOUT_NHWC] = "nhwc", NULL};

    pixel_form form = {
        .channels = (pixel_channels)choice(image, "channels", channels),
        .layout = (pixel_layout)choice(image, "layout", layouts),
        .full_scale = json_number(image, "full_scale"),
    };
    for (int channel = 0; channel < PICTURE_CHANNELS; channel++) {
        form.mean[channel] = channel_number(image, "mean", channel, 0);
        form.deviation[channel] = channel_number(image, "std", channel, 1);
    }
    return form;
}

sound_form card_input_sound(const cli_arguments *arguments, const char *name)
{
    const cJSON *audio = card_input(arguments, name, "audio");
    int rate = (int)arguments->sample_rate;

    return (sound_form){
        .rate = rate > 0 ? rate : (int)json_number(audio, "sample_rate"),
        .channels = (int)card_number(audio, "channels", 1),
    };
}
