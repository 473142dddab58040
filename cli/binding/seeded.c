/* Makes up shapes and values for a model's inputs. */
#include "cli/binding/seeded.h"

#include "cli/base/text.h"
#include "cli/inputs/blank.h"
#include "cli/inputs/roles.h"
#include "pipeline/base/element.h"
#include "pipeline/base/shape_text.h"
#include "runnel/picture.h"

#include <stdlib.h>
#include <string.h>

enum {
    BATCH_SIZE = 1,
    COLOUR_CHANNELS = 3,
    WAVEFORM_SIZE = 16000,
    OTHER_SIZE = 128,
};

/* A batch is the first of several axes, in this input or under the same name in another. */
static bool is_batch(const rn_model *model, const rn_port *input, int axis)
{
    for (size_t i = 0; i < rn_model_input_count(model); i++) {
        const rn_port *other = rn_model_input(model, i);
        if (rn_port_rank(other) > 1 &&
            is_same_symbol(rn_port_dim(other, 0), rn_port_dim(input, axis))) {
            return true;
        }
    }
    return axis == 0 && rn_port_rank(input) > 1;
}

bool seeded_is_waveform(const rn_model *model, const rn_port *input, int axis)
{
    for (int other = 0; other < rn_port_rank(input); other++) {
        int64_t size = rn_port_size(input, other);
        TRY(other == axis || size == 1 || (size < 0 && is_batch(model, input, other)));
    }
    return rn_element_kind_of(rn_port_dtype(input)) == ELEMENT_FLOAT;
}

typedef struct {
    const stream_settings *streaming;
    const rn_model *model;
    const source_settings *sources;
    unsigned short *random_state;
} seeding_job;

static int64_t picture_size(const rn_image_section *image, const rn_port *input, int axis)
{
    rn_picture_shape shape;
    if (!rn_picture_shape_of(input, image->layout, &shape)) {
        return 0;
    }

    int64_t channels = image->channels == RN_CHANNELS_GRAY ? 1 : COLOUR_CHANNELS;
    const int64_t first[] = {1, channels, image->height, image->width};
    const int64_t last[] = {1, image->height, image->width, channels};

    int skipped = (int)(sizeof first / sizeof *first) - shape.rank;
    return (shape.layout == RN_LAYOUT_NCHW ? first : last)[skipped + axis];
}

/* One step of a stream has the window along time, and state as it starts. */
static int64_t step_size(const rn_card_stream *stream, const rn_port *input, int axis)
{
    const char *name = rn_port_name(input);
    for (size_t i = 0; i < stream->state_count; i++) {
        if (strcmp(stream->states[i].input, name) == 0) {
            return 1;
        }
    }

    bool is_time = false;
    for (size_t i = 0; i < stream->axis_count; i++) {
        is_time |= role_names_axis(stream->axes[i], input, axis);
    }
    for (size_t i = 0; is_time && i < stream->input_count; i++) {
        if (strcmp(stream->inputs[i].name, name) == 0) {
            return stream->inputs[i].window;
        }
    }
    return 0;
}

/* The size that the card implies for an axis that varies, if that is above 0. */
static int64_t size_by_card(const seeding_job *job, const rn_port *input, int axis)
{
    const rn_card *card = job->sources->card;
    const rn_image_section *image = rn_card_input(card, rn_port_name(input))->image;
    if (image) {
        return picture_size(image, input, axis);
    }
    return job->streaming->axes.count > 0 ? 0
                                          : step_size(rn_card_stream_section(card), input, axis);
}

static int64_t choose_size(const void *context, const rn_port *input, int axis)
{
    const seeding_job *job = context;

    int64_t by_card = size_by_card(job, input, axis);
    if (by_card > 0) {
        return by_card;
    }
    if (is_batch(job->model, input, axis)) {
        return BATCH_SIZE;
    }

    /* Models of sound refuse a handful of samples. */
    return seeded_is_waveform(job->model, input, axis) ? WAVEFORM_SIZE : OTHER_SIZE;
}

static bool make_input(const seeding_job *job, const rn_port *input, rn_tensor **tensor)
{
    const char *name = rn_port_name(input);
    TRY(rn_port_rank(input) >= 0 || FAIL("input \"%s\" has no shape; give it with -i", name));
    TRY(rn_element_kind_of(rn_port_dtype(input)) != ELEMENT_UNKNOWN ||
        FAIL("input \"%s\" is %s, which cannot be made up; give it with -i", name,
             rn_port_type_text(input)));

    rn_tensor *values = NULL;
    blank_request request = {input, RN_F32, choose_size, job};
    TRY(blank_create(request, job->sources->memory_limit, &values));

    /* One is safe as an index, a mask and a divisor. */
    bool is_float = rn_element_kind_of(rn_port_dtype(input)) == ELEMENT_FLOAT;
    float *data = rn_tensor_mutable_data(values);
    for (size_t i = 0; i < rn_tensor_count(values); i++) {
        data[i] = is_float ? (float)(2 * erand48(job->random_state) - 1) : 1;
    }

    bool ok = succeeded(rn_tensor_convert(values, rn_port_dtype(input), tensor));
    rn_tensor_free(values);
    return ok;
}

bool seeded_bind_inputs(const stream_settings *streaming, cli_runner *runner)
{
    unsigned short random_state[] = {0x330E, 1, 0}; /* as srand48(1) sets it */
    const seeding_job job = {streaming, runner->model, &runner->settings.sources, random_state};

    for (size_t i = 0; i < rn_model_input_count(runner->model); i++) {
        const rn_port *input = rn_model_input(runner->model, i);
        if (role_is_state(streaming, input) || role_is_length(streaming, input)) {
            continue;
        }

        rn_tensor *tensor = NULL;
        TRY(make_input(&job, input, &tensor));
        PRINT_NOTE("input \"%s\" is made up, with shape %s; --dim or -i changes that",
                   rn_port_name(input), rn_shape_as_text(tensor).text);
        TRY(runner_bind(runner, i, tensor));
    }
    return true;
}
