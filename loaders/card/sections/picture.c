/* The keys of `image`. */
#include "loaders/card/sections/picture.h"

#include <float.h>
#include <math.h>
#include <string.h>

#define PER_CHANNEL(from, to) REAL(from, to), .is_list = true, .check = check_per_channel

enum {
    COLOURS = 3
};

static const char *const fits[] = {
    [RN_FIT_STRETCH] = "stretch", [RN_FIT_CROP] = "crop", [RN_FIT_LETTERBOX] = "letterbox", NULL};
static const char *const filters[] = {[RN_FILTER_BILINEAR] = "bilinear",
                                      [RN_FILTER_BICUBIC] = "bicubic",
                                      [RN_FILTER_LANCZOS] = "lanczos",
                                      NULL};
static const char *const channel_orders[] = {[RN_CHANNELS_BY_SHAPE] = "",
                                             [RN_CHANNELS_RGB] = "rgb",
                                             [RN_CHANNELS_BGR] = "bgr",
                                             [RN_CHANNELS_GRAY] = "gray",
                                             NULL};
const char *const rn_card_layouts[] = {
    [RN_LAYOUT_BY_SHAPE] = "", [RN_LAYOUT_NCHW] = "nchw", [RN_LAYOUT_NHWC] = "nhwc", NULL};

static rn_status check_per_channel(const card_node *list)
{
    if (list->count != 1 && list->count != 3) {
        return CARD_MISTAKE(list->place, "\"%s\" needs one number or three, not %zu", list->key,
                            list->count);
    }
    return RN_OK;
}

static rn_status check_goes_with_fit(const card_node *image, const char *key, const char *needed)
{
    const card_node *member = rn_card_member(image, key);
    const card_node *fit = rn_card_member(image, "fit");
    if (member != NULL && (fit == NULL || strcmp(fit->text, needed) != 0)) {
        return CARD_MISTAKE(member->place, "\"%s\" needs \"fit: %s\"", key, needed);
    }
    return RN_OK;
}

static rn_status check_goes_with_shorter_edge(const card_node *image, const char *key, bool does)
{
    const card_node *member = rn_card_member(image, key);
    if (member != NULL && (rn_card_member(image, "shorter_edge") != NULL) != does) {
        return CARD_MISTAKE(member->place, "\"%s\" %s \"shorter_edge\"", key,
                            does ? "needs" : "does not go with");
    }
    return RN_OK;
}

rn_status rn_card_check_image(const card_node *image)
{
    CARD_EACH (deviation, rn_card_member(image, "std")) {
        if (deviation->real < FLT_MIN) {
            return CARD_MISTAKE(deviation->place, "\"std\" must be above 0");
        }
    }

    STATUS_TRY(check_goes_with_fit(image, "shorter_edge", "crop"));
    STATUS_TRY(check_goes_with_fit(image, "both_edges", "crop"));
    STATUS_TRY(check_goes_with_fit(image, "crop_rounding", "crop"));
    STATUS_TRY(check_goes_with_shorter_edge(image, "longer_edge", true));
    STATUS_TRY(check_goes_with_shorter_edge(image, "edge_multiple", true));
    STATUS_TRY(check_goes_with_shorter_edge(image, "both_edges", false));
    return check_goes_with_fit(image, "fill", "letterbox");
}

/* How pixels and numbers correspond, in either direction. */
#define PIXEL_RULES                                                                           \
    {"channels", CHOICE(channel_orders)}, {"layout", CHOICE(rn_card_layouts)},                \
        {"full_scale", REAL(FLT_EPSILON, FLT_MAX)}, {"mean", PER_CHANNEL(-FLT_MAX, FLT_MAX)}, \
    {                                                                                         \
        "std", PER_CHANNEL(-FLT_MAX, FLT_MAX)                                                 \
    }

const card_rule rn_card_input_image_rules[] = {
    {"width", INTEGER(1, RN_MAX_IMAGE_SIDE)},
    {"height", INTEGER(1, RN_MAX_IMAGE_SIDE)},
    {"fit", CHOICE(fits)},
    {"shorter_edge", INTEGER(1, RN_MAX_IMAGE_SIDE)},
    {"longer_edge", INTEGER(1, RN_MAX_IMAGE_SIDE)},
    {"edge_multiple", INTEGER(1, RN_MAX_IMAGE_SIDE)},
    {"both_edges", INTEGER(1, RN_MAX_IMAGE_SIDE)},
    {"crop_rounding", CHOICE(WORDS("even", "down"))},
    {"mask_input", .kind = RULE_TEXT},
    {"fill", PER_CHANNEL(0, UINT8_MAX)},
    {"filter", CHOICE(filters)},
    {"first_axis", CHOICE(WORDS("width", "cheaper"))},
    PIXEL_RULES,
    {0},
};

const card_rule rn_card_output_image_rules[] = {PIXEL_RULES, {0}};

/* One number stands for all colours. */
static void read_colours(const card_node *section, const char *key, double colours[COLOURS])
{
    const card_node *list = rn_card_member(section, key);
    const card_node *item = list != NULL ? list->first : NULL;

    for (int i = 0; item != NULL && i < COLOURS; i++) {
        colours[i] = item->real;
        item = item->next != NULL ? item->next : item;
    }
}

rn_image_section rn_card_read_image(const card_node *section)
{
    rn_image_section image = {
        .width = rn_card_integer_of(section, "width"),
        .height = rn_card_integer_of(section, "height"),
        .shorter_edge = rn_card_integer_of(section, "shorter_edge"),
        .longer_edge = rn_card_integer_of(section, "longer_edge"),
        .edge_multiple = rn_card_integer_of(section, "edge_multiple"),
        .both_edges = rn_card_integer_of(section, "both_edges"),
        .rounds_crop_down = rn_card_integer_of(section, "crop_rounding") != 0,
        .does_cheaper_first = rn_card_integer_of(section, "first_axis") != 0,
        .mask_input = rn_card_text_of(section, "mask_input"),
        .fit = (rn_image_fit)rn_card_integer_of(section, "fit"),
        .filter = (rn_image_filter)rn_card_integer_of(section, "filter"),
        .channels = (rn_image_channels)rn_card_integer_of(section, "channels"),
        .layout = (rn_image_layout)rn_card_integer_of(section, "layout"),
    };
    rn_card_read_real(section, "full_scale", &image.full_scale);
    read_colours(section, "mean", image.mean);
    read_colours(section, "std", image.std);

    double fill[COLOURS] = {0};
    read_colours(section, "fill", fill);
    for (int i = 0; i < COLOURS; i++) {
        image.fill[i] = (uint8_t)rint(fill[i]);
    }
    return image;
}
