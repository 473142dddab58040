/* Version 1 of the card format. docs/cards.md says what each key means. */
#include "loaders/card/schema.h"
#include "runnel/card_sections.h"

#include <float.h>
#include <string.h>

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define SECTION(...) .kind = RULE_SECTION, .members = ((const card_rule[]){__VA_ARGS__, {0}})
#define NAMES(...) .kind = RULE_NAMES, .members = (&(const card_rule){__VA_ARGS__})
#define CHOICE(list) .kind = RULE_CHOICE, .words = (list)
#define INTEGER(from, to) .kind = RULE_INTEGER, .low = (from), .high = (to)
#define REAL(from, to) .kind = RULE_REAL, .low = (from), .high = (to)
#define PER_CHANNEL(from, to) REAL(from, to), .is_list = true, .check = check_per_channel

enum {
    MAX_RATIO = 65536
};

/* A choice's value is its position, so these follow the enums. "" stands for no word. */
static const char *const fits[] = {
    [RN_FIT_STRETCH] = "stretch", [RN_FIT_CROP] = "crop", [RN_FIT_LETTERBOX] = "letterbox", NULL};
static const char *const filters[] = {
    [RN_FILTER_BILINEAR] = "bilinear", [RN_FILTER_BICUBIC] = "bicubic", NULL};
static const char *const channel_orders[] = {[RN_CHANNELS_BY_SHAPE] = "",
                                             [RN_CHANNELS_RGB] = "rgb",
                                             [RN_CHANNELS_BGR] = "bgr",
                                             [RN_CHANNELS_GRAY] = "gray",
                                             NULL};
static const char *const layouts[] = {
    [RN_LAYOUT_BY_SHAPE] = "", [RN_LAYOUT_NCHW] = "nchw", [RN_LAYOUT_NHWC] = "nhwc", NULL};
static const char *const activations[] = {[RN_SCORES_RAW] = "none",
                                          [RN_SCORES_SOFTMAX] = "softmax",
                                          [RN_SCORES_SIGMOID] = "sigmoid",
                                          NULL};

static rn_status check_per_channel(const card_node *list)
{
    if (list->count != 1 && list->count != 3) {
        return CARD_MISTAKE(list->place, "\"%s\" needs one number or three, not %zu", list->key,
                            list->count);
    }
    return RN_OK;
}

static rn_status check_only_one(const card_node *section)
{
    if (section->count > 1) {
        const card_node *second = section->first->next;
        return CARD_MISTAKE(second->place, "\"%s\" and \"%s\" do not go together",
                            section->first->key, second->key);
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

static rn_status check_image(const card_node *image)
{
    CARD_EACH (deviation, rn_card_member(image, "std")) {
        if (deviation->real < FLT_MIN) {
            return CARD_MISTAKE(deviation->place, "\"std\" must be above 0");
        }
    }

    CARD_TRY(check_goes_with_fit(image, "shorter_edge", "crop"));
    return check_goes_with_fit(image, "fill", "letterbox");
}

static rn_status check_labels(const card_node *labels)
{
    const card_node *names = rn_card_member(labels, "names");
    if (names != NULL && rn_card_member(labels, "file") != NULL) {
        return CARD_MISTAKE(names->place, "\"file\" and \"names\" do not go together");
    }
    return RN_OK;
}

static rn_status check_steps(const card_node *input)
{
    const card_node *window = rn_card_member(input, "window");
    const card_node *hop = rn_card_member(input, "hop");

    if (hop != NULL && window == NULL) {
        return CARD_MISTAKE(hop->place, "\"hop\" needs \"window\"");
    }
    if (hop != NULL && window->kind == NODE_INTEGER && hop->integer > window->integer) {
        return CARD_MISTAKE(hop->place, "a hop of %s is more than the window of %s", hop->text,
                            window->text);
    }
    return RN_OK;
}

static rn_status check_length(const card_node *length)
{
    const card_node *remainder = rn_card_member(length, "remainder");
    if (remainder->integer >= rn_card_member(length, "modulus")->integer) {
        return CARD_MISTAKE(remainder->place, "the remainder must be less than the modulus");
    }
    return RN_OK;
}

/* How pixels and numbers correspond, in either direction. */
#define PIXEL_RULES                                                                           \
    {"channels", CHOICE(channel_orders)}, {"layout", CHOICE(layouts)},                        \
        {"full_scale", REAL(FLT_EPSILON, FLT_MAX)}, {"mean", PER_CHANNEL(-FLT_MAX, FLT_MAX)}, \
    {                                                                                         \
        "std", PER_CHANNEL(-FLT_MAX, FLT_MAX)                                                 \
    }

static const card_rule input_image[] = {
    {"width", INTEGER(1, RN_MAX_IMAGE_SIDE)},
    {"height", INTEGER(1, RN_MAX_IMAGE_SIDE)},
    {"fit", CHOICE(fits)},
    {"shorter_edge", INTEGER(1, RN_MAX_IMAGE_SIDE)},
    {"fill", PER_CHANNEL(0, UINT8_MAX)},
    {"filter", CHOICE(filters)},
    PIXEL_RULES,
    {0},
};

static const card_rule audio[] = {
    {"sample_rate", INTEGER(1, RN_MAX_SAMPLE_RATE), .is_required = true},
    {"channels", INTEGER(1, RN_MAX_AUDIO_CHANNELS)},
    {0},
};

static const card_rule input[] = {
    {"image", RULE_SECTION, .members = input_image, .check = check_image},
    {"audio", RULE_SECTION, .members = audio},
    {0},
};

static const card_rule labels[] = {
    {"file", .kind = RULE_PATH},
    {"names", RULE_TEXT, .is_list = true, .may_be_blank = true},
    {"activation", CHOICE(activations)},
    {"top_k", INTEGER(1, INT32_MAX)},
    {0},
};

static const card_rule output[] = {
    {"labels", RULE_SECTION, .members = labels, .check = check_labels},
    {"segments", SECTION({"threshold", REAL(-FLT_MAX, FLT_MAX)}, {"max_gap", REAL(0, FLT_MAX)})},
    {"audio", RULE_SECTION, .members = audio},
    {"image", SECTION(PIXEL_RULES), .check = check_image},
    {0},
};

static const card_rule streamed_input[] = {
    {"window", INTEGER(1, INT32_MAX), .words = WORDS("all")},
    {"hop", INTEGER(1, INT32_MAX)},
    {"rate", INTEGER(1, MAX_RATIO)},
    {0},
};

static const card_rule length[] = {
    {"modulus", INTEGER(1, MAX_RATIO), .is_required = true},
    {"remainder", INTEGER(0, MAX_RATIO), .is_required = true},
    {0},
};

static const card_rule stream[] = {
    {"axis", RULE_TEXT, .is_list = true, .is_required = true},
    {"state", NAMES(.kind = RULE_TEXT)},
    {"inputs", NAMES(.kind = RULE_SECTION, .members = streamed_input, .check = check_steps)},
    {"length_input", RULE_TEXT, .is_list = true},
    {"capacity", INTEGER(1, INT32_MAX)},
    {"quantum", INTEGER(1, INT32_MAX)},
    {"length", RULE_SECTION, .members = length, .check = check_length},
    {0},
};

static const card_rule card[] = {
    {"version", INTEGER(1, CARD_VERSION), .is_required = true},
    {"model", RULE_PATH, .is_required = true},
    {"description", RULE_TEXT, .may_be_blank = true},
    {"dims", NAMES(INTEGER(0, INT32_MAX))},
    {"pins", NAMES(.kind = RULE_ARRAY)},
    {"inputs", NAMES(.kind = RULE_SECTION, .members = input, .check = check_only_one)},
    {"outputs", NAMES(.kind = RULE_SECTION, .members = output, .check = check_only_one)},
    {"stream", RULE_SECTION, .members = stream},
    {0},
};

const card_rule rn_card_format = {.kind = RULE_SECTION, .members = card};
