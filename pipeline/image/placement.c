/* Works out a picture's scale and offset, rounding as torchvision and transformers do. */
#include "pipeline/image/placement.h"

#include "loaders/base/try.h"
#include "pipeline/base/bitmap.h"
#include "pipeline/base/element.h"
#include "pipeline/image/layout.h"

#include <inttypes.h>
#include <math.h>

enum {
    MARKING_RANK = 3
};

/* The other side's size once `side` becomes `target`. torchvision truncates it before a crop. */
static int64_t in_proportion(const rn_image_section *section, int64_t other, int64_t side,
                             double target)
{
    double size = (double)other * target / (double)side;
    return (int64_t)fmax(section->fit == RN_FIT_CROP ? size : nearbyint(size), 1);
}

static int64_t round_down(int64_t size, int64_t multiple)
{
    if (multiple == 0) {
        return size;
    }
    return size < multiple ? multiple : size - size % multiple;
}

/* Takes a picture's edges, and gives them scaled. */
static void scale_by_shorter_edge(const rn_image_section *section, int64_t *shorter,
                                  int64_t *longer)
{
    double target = (double)section->shorter_edge;
    double most = (double)section->longer_edge;
    if (most > 0 && (double)*longer / (double)*shorter * target > most) {
        target = most * (double)*shorter / (double)*longer;
    }

    int64_t edge = (int64_t)fmax(nearbyint(target), 1);
    if (edge != *shorter) {
        *longer = in_proportion(section, *longer, *shorter, target);
    }
    *longer = round_down(*longer, section->edge_multiple);
    *shorter = round_down(edge, section->edge_multiple);
}

static void scale_by_size(const rn_image_section *section, int64_t *width, int64_t *height)
{
    int64_t new_width = section->both_edges > 0 ? section->both_edges : section->width;
    int64_t new_height = section->both_edges > 0 ? section->both_edges : section->height;
    if (new_width == 0 && new_height == 0) {
        return;
    }

    if (new_width > 0 && new_height > 0 && section->fit != RN_FIT_STRETCH && !section->both_edges) {
        bool is_wider = *width * new_height > *height * new_width;
        bool matches_width = is_wider == (section->fit == RN_FIT_LETTERBOX);
        new_width = matches_width ? new_width : 0;
        new_height = matches_width ? 0 : new_height;
    }

    if (new_width == 0) {
        new_width = in_proportion(section, *width, *height, (double)new_height);
    } else if (new_height == 0) {
        new_height = in_proportion(section, *height, *width, (double)new_width);
    }
    *width = new_width;
    *height = new_height;
}

/* An odd pixel of padding goes to the right, or below. */
static int64_t centred(const rn_image_section *section, int64_t scaled, int64_t input)
{
    if (scaled <= input || section->rounds_crop_down) {
        return (input - scaled) / 2;
    }
    return (int64_t)nearbyint((double)(input - scaled) / 2);
}

rn_status rn_placement_choose(const rn_image_section *section, const rn_picture *picture,
                              rn_placement *placement)
{
    int64_t width = picture->width;
    int64_t height = picture->height;
    if (section->shorter_edge == 0) {
        scale_by_size(section, &width, &height);
    } else if (width <= height) {
        scale_by_shorter_edge(section, &width, &height);
    } else {
        scale_by_shorter_edge(section, &height, &width);
    }

    int64_t input_width = section->width > 0 ? section->width : width;
    int64_t input_height = section->height > 0 ? section->height : height;
    if (section->fit != RN_FIT_LETTERBOX && (input_width > width || input_height > height)) {
        return STATUS_REFUSE("a shorter edge of %" PRId64 " is too small for a crop of %" PRId64
                             " by %" PRId64,
                             width < height ? width : height, input_width, input_height);
    }

    *placement = (rn_placement){
        .picture_width = picture->width,
        .picture_height = picture->height,
        .input_width = input_width,
        .input_height = input_height,
        .scaled_width = width,
        .scaled_height = height,
        .left = centred(section, width, input_width),
        .top = centred(section, height, input_height),
    };
    return rn_bitmap_check_size(input_width, input_height);
}

rn_status rn_picture_place(const rn_picture *picture, const rn_image_section *section,
                           const rn_port *input, rn_placement *placement)
{
    rn_image_section complete;
    rn_picture_shape shape;
    STATUS_TRY(rn_bitmap_check_size(picture->width, picture->height));
    STATUS_TRY(rn_image_complete_section(section, rn_port_dtype(input), &complete));
    STATUS_TRY(rn_image_fit_input(input, &complete, &shape));
    return rn_placement_choose(&complete, picture, placement);
}

rn_status rn_placement_check(const rn_placement *placement)
{
    if (!placement) {
        return RN_OK;
    }
    if (placement->scaled_width <= 0 || placement->scaled_height <= 0) {
        return STATUS_REFUSE("a placement's scaled sizes must be above 0");
    }

    STATUS_TRY(rn_bitmap_check_size(placement->picture_width, placement->picture_height));
    return rn_bitmap_check_size(placement->input_width, placement->input_height);
}

/* Whether the middle of one of `count` cells, which span an input's axis, is on the picture. */
static bool is_covered(int64_t cell, int64_t count, int64_t input, int64_t offset, int64_t scaled)
{
    double position = ((double)cell + 0.5) * (double)input / (double)count - (double)offset;
    return position >= 0 && position < (double)scaled;
}

rn_status rn_placement_mark(const rn_placement *placement, const rn_port *input, rn_tensor **tensor)
{
    *tensor = NULL;
    STATUS_TRY(rn_placement_check(placement));
    if (rn_port_rank(input) != MARKING_RANK) {
        return STATUS_REFUSE("input \"%s\" is %s, but a mask_input must be [1, height, width]",
                             rn_port_name(input), rn_port_shape_text(input));
    }

    int64_t height = rn_port_size(input, 1) >= 0 ? rn_port_size(input, 1) : placement->input_height;
    int64_t width = rn_port_size(input, 2) >= 0 ? rn_port_size(input, 2) : placement->input_width;
    rn_tensor *marks = NULL;
    STATUS_TRY(rn_bitmap_check_size(width, height));
    STATUS_TRY(rn_tensor_create(RN_U8, (const int64_t[]){1, height, width}, MARKING_RANK, &marks));

    uint8_t *mark = rn_tensor_mutable_data(marks);
    for (int64_t row = 0; row < height; row++) {
        bool is_row_covered = is_covered(row, height, placement->input_height, placement->top,
                                         placement->scaled_height);
        for (int64_t column = 0; column < width; column++) {
            *mark++ = is_row_covered && is_covered(column, width, placement->input_width,
                                                   placement->left, placement->scaled_width);
        }
    }

    rn_status status = rn_elements_convert(marks, rn_port_dtype(input), tensor);
    rn_tensor_free(marks);
    return rn_concerning("input", rn_port_name(input), status);
}
