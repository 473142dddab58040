/* Prepares each frame for its input, and keeps the picture for the results to lie on. */
#include "cli/running/pictures.h"

#include "cli/base/names.h"
#include "loaders/data/failure.h"

#include <string.h>

bool pictures_will_fill(const cli_runner *runner, size_t index)
{
    const char *name = rn_port_name(rn_model_input(runner->model, index));

    const rn_card_port *port = NULL;
    for (size_t i = 0; (port = rn_card_input_at(runner->settings.sources.card, i)); i++) {
        if (port->image && port->image->mask_input && strcmp(port->image->mask_input, name) == 0) {
            return true;
        }
    }
    return false;
}

/* A value that the user gave stays. */
static bool fill_mask_input(cli_runner *runner, const char *name, bound_picture *picture)
{
    size_t index = 0;
    if (!name || rn_model_find_input(runner->model, name, &index) != RN_OK ||
        (runner->inputs[index] && !picture->fills_mask)) {
        return true;
    }

    rn_tensor *marks = NULL;
    picture->fills_mask = true;
    return succeeded(rn_placement_mark(&picture->placement, rn_model_input(runner->model, index),
                                       &marks)) &&
           runner_bind(runner, index, marks);
}

static bool bind_frame(cli_runner *runner, size_t index)
{
    const source_settings *sources = &runner->settings.sources;
    const rn_port *input = names_feedable(runner->model, index);
    const rn_image_section *image = rn_card_input(sources->card, rn_port_name(input))->image;
    bound_picture *picture = &runner->pictures[index];

    rn_tensor *tensor = NULL;
    TRY(source_prepare_picture(sources, picture->file, input, &tensor));
    TRY(runner_bind(runner, index, tensor) || FAIL_WITHIN("%s", picture_path(picture->file)));

    rn_picture pixels = source_pixels(picture->file);
    return succeeded(rn_picture_place(&pixels, image, input, &picture->placement)) &&
           fill_mask_input(runner, image ? image->mask_input : NULL, picture);
}

/* The input that has a video, or the number of those that can be fed. */
static size_t find_video(const cli_runner *runner)
{
    size_t index = 0;
    while (index < names_feedable_count(runner->model) &&
           !(runner->pictures[index].file &&
             picture_current(runner->pictures[index].file)->is_of_video)) {
        index++;
    }
    return index;
}

picture_file *pictures_video(const cli_runner *runner)
{
    size_t index = find_video(runner);
    return index < names_feedable_count(runner->model) ? runner->pictures[index].file : NULL;
}

bool pictures_bind(cli_runner *runner, size_t index, const char *path)
{
    const char *name = rn_port_name(names_feedable(runner->model, index));
    bool has_video = pictures_video(runner) != NULL;
    picture_file **file = &runner->pictures[index].file;
    TRY(source_open_picture(&runner->settings.sources, path, name, file));

    if (picture_current(*file)->is_of_video) {
        TRY(runner->takes_video || FAIL("%s is a video, which only `runnel run` takes", path));
        TRY(!has_video || FAIL("%s: only one input can be a video", path));
    }
    return bind_frame(runner, index);
}

const bound_picture *pictures_first(const cli_runner *runner)
{
    for (size_t i = 0; i < names_feedable_count(runner->model); i++) {
        if (runner->pictures[i].file) {
            return &runner->pictures[i];
        }
    }
    return NULL;
}

bool pictures_advance(cli_runner *runner, bool *has_frame)
{
    TRY(picture_advance(pictures_video(runner), has_frame));
    return !*has_frame || bind_frame(runner, find_video(runner));
}
