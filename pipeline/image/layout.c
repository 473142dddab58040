/* Reads shapes as pictures, and settles a section against them. */
#include "pipeline/image/layout.h"

#include "loaders/base/try.h"
#include "pipeline/base/bitmap.h"
#include "pipeline/base/element.h"

#include <inttypes.h>
#include <math.h>

enum {
    FULL_RANK = 4
};

static bool is_side(int64_t size)
{
    return size >= 0 && size <= RN_MAX_IMAGE_SIDE;
}

static rn_status check_section(const rn_image_section *section)
{
    if (!is_side(section->width) || !is_side(section->height) || !is_side(section->shorter_edge) ||
        !is_side(section->longer_edge) || !is_side(section->edge_multiple) ||
        !is_side(section->both_edges)) {
        return STATUS_REFUSE("an image section's sizes must be from 0 to %d", RN_MAX_IMAGE_SIDE);
    }
    if ((unsigned)section->fit > RN_FIT_LETTERBOX ||
        (unsigned)section->filter > RN_FILTER_LANCZOS ||
        (unsigned)section->channels > RN_CHANNELS_GRAY ||
        (unsigned)section->layout > RN_LAYOUT_NHWC) {
        return STATUS_REFUSE("an image section has an unknown fit, filter, channels or layout");
    }
    if ((section->shorter_edge > 0 || section->both_edges > 0) && section->fit != RN_FIT_CROP) {
        return STATUS_REFUSE("an image section's shorter_edge or both_edges needs RN_FIT_CROP");
    }

    bool is_valid = isfinite(section->full_scale) && section->full_scale >= 0;
    for (int i = 0; i < BITMAP_CHANNELS; i++) {
        is_valid &= isfinite(section->mean[i]) && isfinite(section->std[i]) && section->std[i] >= 0;
    }
    return is_valid ? RN_OK
                    : STATUS_REFUSE("an image section's numbers must be finite, and only its "
                                    "mean may be negative");
}

rn_status rn_image_complete_section(const rn_image_section *given, rn_dtype dtype,
                                    rn_image_section *section)
{
    *section = given ? *given : (rn_image_section){0};
    STATUS_TRY(check_section(section));

    if (section->full_scale == 0) {
        bool is_fraction = rn_element_kind_of(dtype) == ELEMENT_FLOAT || dtype == RN_BOOL;
        section->full_scale = is_fraction ? 1 : UINT8_MAX;
    }
    for (int i = 0; i < BITMAP_CHANNELS; i++) {
        section->std[i] = section->std[i] == 0 ? 1 : section->std[i];
    }
    return RN_OK;
}

static bool is_channel_count(int64_t size)
{
    return size == 1 || size == BITMAP_CHANNELS;
}

static bool read_shape(const int64_t *sizes, int rank, rn_image_layout layout,
                       rn_picture_shape *shape)
{
    if (rank < 2 || rank > FULL_RANK || (rank == FULL_RANK && sizes[0] >= 0 && sizes[0] != 1)) {
        return false;
    }
    if (rank == 2) {
        *shape = (rn_picture_shape){RN_LAYOUT_NCHW, rank, 1, sizes[0], sizes[1]};
        return true;
    }

    const int64_t *last = sizes + rank - 3;
    if (layout == RN_LAYOUT_BY_SHAPE) {
        bool ends_with_channels = is_channel_count(last[2]) && !is_channel_count(last[0]);
        layout = ends_with_channels ? RN_LAYOUT_NHWC : RN_LAYOUT_NCHW;
    }

    *shape = layout == RN_LAYOUT_NCHW ? (rn_picture_shape){layout, rank, last[0], last[1], last[2]}
                                      : (rn_picture_shape){layout, rank, last[2], last[0], last[1]};
    return shape->channels < 0 || is_channel_count(shape->channels);
}

bool rn_picture_shape_of(const rn_port *port, rn_image_layout layout, rn_picture_shape *shape)
{
    int64_t sizes[FULL_RANK] = {-1, -1, -1, -1};
    int rank = rn_port_rank(port);
    for (int axis = 0; axis < rank && axis < FULL_RANK; axis++) {
        sizes[axis] = rn_port_size(port, axis);
    }

    return rn_element_kind_of(rn_port_dtype(port)) != ELEMENT_UNKNOWN &&
           read_shape(sizes, rank < 0 ? FULL_RANK : rank, layout, shape);
}

static rn_status settle_channels(const rn_image_section *section, rn_picture_shape *shape)
{
    bool is_gray = section->channels == RN_CHANNELS_GRAY ||
                   (section->channels == RN_CHANNELS_BY_SHAPE && shape->channels == 1);
    int64_t count = is_gray ? 1 : BITMAP_CHANNELS;
    if (shape->channels >= 0 && shape->channels != count) {
        return STATUS_REFUSE("the card's \"channels\" are %" PRId64
                             ", but the model's are %" PRId64,
                             count, shape->channels);
    }

    shape->channels = count;
    return RN_OK;
}

static rn_status settle_side(const char *key, int64_t needed, int64_t *side)
{
    if (needed >= 0 && *side != 0 && *side != needed) {
        return STATUS_REFUSE("the card's \"%s\" is %" PRId64 ", but the model's is %" PRId64, key,
                             *side, needed);
    }

    *side = needed < 0 ? *side : needed;
    return RN_OK;
}

rn_status rn_image_fit_input(const rn_port *input, rn_image_section *section,
                             rn_picture_shape *shape)
{
    if (!rn_picture_shape_of(input, section->layout, shape)) {
        return STATUS_REFUSE(
            "a picture does not fit input \"%s\", which is %s %s%s", rn_port_name(input),
            rn_port_type_text(input), rn_port_shape_text(input),
            section->layout == RN_LAYOUT_BY_SHAPE ? "" : ", in the card's \"layout\"");
    }

    STATUS_TRY(settle_channels(section, shape));
    STATUS_TRY(settle_side("width", shape->width, &section->width));
    STATUS_TRY(settle_side("height", shape->height, &section->height));

    /* A model can declare any size, and the resizing multiplies sizes. */
    return rn_bitmap_check_size(section->width > 0 ? section->width : 1,
                                section->height > 0 ? section->height : 1);
}

rn_status rn_image_fit_tensor(const rn_tensor *tensor, const rn_image_section *section,
                              rn_picture_shape *shape)
{
    if (rn_element_kind_of(rn_tensor_dtype(tensor)) == ELEMENT_UNKNOWN ||
        !read_shape(rn_tensor_shape(tensor), rn_tensor_rank(tensor), section->layout, shape)) {
        return STATUS_REFUSE("it is not one picture of one channel or three");
    }

    STATUS_TRY(settle_channels(section, shape));
    return rn_bitmap_check_size(shape->width, shape->height);
}

rn_status rn_image_create_floats(const rn_picture_shape *shape, rn_tensor **tensor)
{
    const int64_t first[] = {1, shape->channels, shape->height, shape->width};
    const int64_t last[] = {1, shape->height, shape->width, shape->channels};
    const int64_t *sizes = shape->layout == RN_LAYOUT_NCHW ? first : last;
    return rn_tensor_create(RN_F32, sizes + FULL_RANK - shape->rank, shape->rank, tensor);
}
