/* Orders and scales a picture's channels for a model, and back. */
#include "pipeline/image/pixels.h"

#include "loaders/data/failure.h"
#include "pipeline/base/element.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    FULL_RANK = 4,
    GRAY_BITS = 16,
};

/* ITU-R 601's weights for brightness, in units of 2^-16. */
static const uint32_t gray_weights[PICTURE_CHANNELS] = {19595, 38470, 7471};

static bool is_channel_count(int64_t size)
{
    return size == 1 || size == PICTURE_CHANNELS;
}

static bool read_shape(const int64_t *sizes, int rank, pixel_layout layout, pixel_shape *shape)
{
    TRY(rank >= 2 && rank <= FULL_RANK && (rank < FULL_RANK || sizes[0] < 0 || sizes[0] == 1));
    if (rank == 2) {
        *shape = (pixel_shape){LAYOUT_NCHW, rank, 1, sizes[0], sizes[1]};
        return true;
    }

    const int64_t *last = sizes + rank - 3;
    if (layout == LAYOUT_BY_SHAPE) {
        bool ends_with_channels = is_channel_count(last[2]) && !is_channel_count(last[0]);
        layout = ends_with_channels ? LAYOUT_NHWC : LAYOUT_NCHW;
    }

    *shape = layout == LAYOUT_NCHW ? (pixel_shape){layout, rank, last[0], last[1], last[2]}
                                   : (pixel_shape){layout, rank, last[2], last[0], last[1]};
    return shape->channels < 0 || is_channel_count(shape->channels);
}

bool pixels_shape_of(const rn_port *port, pixel_layout layout, pixel_shape *shape)
{
    int64_t sizes[FULL_RANK] = {-1, -1, -1, -1};
    int rank = rn_port_rank(port);
    for (int axis = 0; axis < rank && axis < FULL_RANK; axis++) {
        sizes[axis] = rn_port_size(port, axis);
    }

    return element_kind_of(rn_port_dtype(port)) != ELEMENT_UNKNOWN &&
           read_shape(sizes, rank < 0 ? FULL_RANK : rank, layout, shape);
}

static bool settle_channels(const pixel_form *form, pixel_shape *shape)
{
    bool is_gray = form->channels == CHANNELS_GRAY ||
                   (form->channels == CHANNELS_BY_SHAPE && shape->channels == 1);
    int64_t count = is_gray ? 1 : PICTURE_CHANNELS;
    TRY(shape->channels < 0 || shape->channels == count ||
        FAIL("the card's \"channels\" are %" PRId64 ", but the model's are %" PRId64, count,
             shape->channels));

    shape->channels = count;
    return true;
}

static bool settle_side(const char *key, int64_t needed, int64_t *side)
{
    TRY(needed < 0 || *side == 0 || *side == needed ||
        FAIL("the card's \"%s\" is %" PRId64 ", but the model's is %" PRId64, key, *side, needed));
    *side = needed < 0 ? *side : needed;
    return true;
}

static double full_scale_for(const pixel_form *form, rn_dtype dtype)
{
    if (form->full_scale > 0) {
        return form->full_scale;
    }
    return element_kind_of(dtype) == ELEMENT_FLOAT || dtype == RN_BOOL ? 1 : UINT8_MAX;
}

static size_t element_index(const pixel_shape *shape, int64_t pixel, int64_t channel)
{
    return (size_t)(shape->layout == LAYOUT_NCHW ? channel * shape->height * shape->width + pixel
                                                 : pixel * shape->channels + channel);
}

/* Which of a picture's channels one of the tensor's is, and the other way round. */
static int64_t counterpart(const pixel_form *form, int64_t channel)
{
    return form->channels == CHANNELS_BGR ? PICTURE_CHANNELS - 1 - channel : channel;
}

static void make_gray(uint8_t *pixels, int64_t count)
{
    for (int64_t i = 0; i < count; i++, pixels += PICTURE_CHANNELS) {
        uint32_t sum = 1U << (GRAY_BITS - 1);
        for (int channel = 0; channel < PICTURE_CHANNELS; channel++) {
            sum += gray_weights[channel] * pixels[channel];
        }
        memset(pixels, (int)(sum >> GRAY_BITS), PICTURE_CHANNELS);
    }
}

static bool create_floats(const pixel_shape *shape, rn_tensor **tensor)
{
    const int64_t first[] = {1, shape->channels, shape->height, shape->width};
    const int64_t last[] = {1, shape->height, shape->width, shape->channels};
    const int64_t *sizes = shape->layout == LAYOUT_NCHW ? first : last;
    return succeeded(
        rn_tensor_create(RN_F32, sizes + FULL_RANK - shape->rank, shape->rank, tensor));
}

static bool fill_tensor(const rgb_picture *picture, const pixel_form *form,
                        const pixel_shape *shape, rn_dtype dtype, rn_tensor **tensor)
{
    rn_tensor *floats = NULL;
    TRY(create_floats(shape, &floats));

    float *numbers = rn_tensor_mutable_data(floats);
    double full_scale = full_scale_for(form, dtype);
    bool is_whole = element_kind_of(dtype) != ELEMENT_FLOAT;

    for (int64_t channel = 0; channel < shape->channels; channel++) {
        const uint8_t *levels = picture->pixels + counterpart(form, channel);
        for (int64_t pixel = 0; pixel < shape->height * shape->width; pixel++) {
            double scaled = levels[pixel * PICTURE_CHANNELS] * full_scale / UINT8_MAX;
            double number = (scaled - form->mean[channel]) / form->deviation[channel];
            numbers[element_index(shape, pixel, channel)] =
                (float)(is_whole ? rint(number) : number);
        }
    }

    bool ok = elements_convert(floats, dtype, tensor);
    rn_tensor_free(floats);
    return ok;
}

bool pixels_to_tensor(rgb_picture *picture, picture_frame frame, const pixel_form *form,
                      const rn_port *input, rn_tensor **tensor)
{
    pixel_shape shape;
    TRY(pixels_shape_of(input, form->layout, &shape) ||
        FAIL("a picture does not fit input \"%s\", which is %s %s%s", rn_port_name(input),
             rn_port_type_text(input), rn_port_shape_text(input),
             form->layout == LAYOUT_BY_SHAPE ? "" : ", in the card's \"layout\""));
    TRY(settle_channels(form, &shape));
    TRY(settle_side("width", shape.width, &frame.width));
    TRY(settle_side("height", shape.height, &frame.height));

    if (shape.channels == 1) {
        make_gray(picture->pixels, picture->width * picture->height);
        make_gray(frame.fill, 1);
    }
    TRY(resize_to_frame(&frame, picture));

    shape.width = picture->width;
    shape.height = picture->height;
    return fill_tensor(picture, form, &shape, rn_port_dtype(input), tensor);
}

bool pixels_from_tensor(const rn_tensor *tensor, const pixel_form *form, rgb_picture *picture,
                        size_t *clipped)
{
    pixel_shape shape;
    TRY((element_kind_of(rn_tensor_dtype(tensor)) != ELEMENT_UNKNOWN &&
         read_shape(rn_tensor_shape(tensor), rn_tensor_rank(tensor), form->layout, &shape)) ||
        FAIL("it is not one picture of one channel or three"));
    TRY(settle_channels(form, &shape));
    TRY(picture_create(shape.width, shape.height, picture));

    rn_tensor *wide = NULL;
    TRY(elements_widen(tensor, &wide));
    double full_scale = full_scale_for(form, rn_tensor_dtype(tensor));

    bool has_nan = false;
    *clipped = 0;

    for (int64_t i = 0; i < shape.height * shape.width * PICTURE_CHANNELS; i++) {
        int64_t channel = counterpart(form, i % PICTURE_CHANNELS) % shape.channels;
        double number =
            (double)element_at(wide, element_index(&shape, i / PICTURE_CHANNELS, channel));
        double scaled = number * form->deviation[channel] + form->mean[channel];
        double level = rint(scaled / full_scale * UINT8_MAX);

        has_nan |= isnan(level);
        *clipped += level < 0 || level > UINT8_MAX;
        picture->pixels[i] = (uint8_t)fmin(fmax(level, 0), UINT8_MAX);
    }

    rn_tensor_free(wide);
    return !has_nan || FAIL("it holds NaN, which is no colour; name a .npy file");
}
