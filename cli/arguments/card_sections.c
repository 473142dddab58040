/* Reads what a card says of each input and output. The card library has checked every value. */
#include "cli/arguments/card_sections.h"

#include "cli/base/json.h"
#include "cli/inputs/roles.h"

#include <math.h>
#include <string.h>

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
