/* The keys of `boxes` and `mask`. */
#include "loaders/card/sections/vision.h"

#include "loaders/card/sections/labels.h"
#include "loaders/card/sections/picture.h"

#include <float.h>

/* As Ultralytics has it for YOLO, and transformers for the others. */
#define YOLO_THRESHOLD 0.25
#define USUAL_THRESHOLD 0.5

static const char *const formats[] = {[RN_BOXES_YOLOV5] = "yolov5",
                                      [RN_BOXES_YOLOV8] = "yolov8",
                                      [RN_BOXES_ROWS] = "rows",
                                      [RN_BOXES_DETR] = "detr",
                                      NULL};
static const char *const units[] = {[RN_UNITS_BY_FORMAT] = "",
                                    [RN_UNITS_PIXELS] = "pixels",
                                    [RN_UNITS_FRACTIONS] = "fractions",
                                    NULL};

const card_rule rn_card_boxes_rules[] = {
    {"format", CHOICE(formats), .is_required = true},
    {"scores", .kind = RULE_TEXT},
    {"units", CHOICE(units)},
    CLASS_RULES,
    {"threshold", REAL(-FLT_MAX, FLT_MAX)},
    {"max_overlap", REAL(0.001, 1)},
    {"top_k", INTEGER(1, RN_MAX_BOXES)},
    {0},
};

const card_rule rn_card_mask_rules[] = {
    CLASS_RULES,
    {"layout", CHOICE(rn_card_layouts)},
    {"threshold", REAL(-FLT_MAX, FLT_MAX)},
    {"background", INTEGER(0, RN_MAX_MASK_CLASSES - 1)},
    {0},
};

rn_status rn_card_check_boxes(const card_node *boxes)
{
    const card_node *format = rn_card_member(boxes, "format");
    const card_node *scores = rn_card_member(boxes, "scores");
    const card_node *activation = rn_card_member(boxes, "activation");

    if (format->integer != RN_BOXES_DETR && (scores != NULL || activation != NULL)) {
        const card_node *spare = scores != NULL ? scores : activation;
        return CARD_MISTAKE(spare->place, "\"%s\" needs \"format: detr\"", spare->key);
    }
    if (format->integer == RN_BOXES_DETR && scores == NULL) {
        return CARD_MISTAKE(format->place,
                            "\"format: detr\" needs \"scores\", the output that holds them");
    }
    return rn_card_check_labels(boxes);
}

rn_status rn_card_read_boxes(const card_node *section, card_memory *memory, rn_boxes_section *boxes)
{
    rn_box_format format = (rn_box_format)rn_card_integer_of(section, "format");
    *boxes = (rn_boxes_section){
        .format = format,
        .units = (rn_box_units)rn_card_integer_of(section, "units"),
        .scores = rn_card_text_of(section, "scores"),
        .threshold = format == RN_BOXES_DETR ? USUAL_THRESHOLD : YOLO_THRESHOLD,
    };
    rn_card_read_real(section, "threshold", &boxes->threshold);
    rn_card_read_real(section, "max_overlap", &boxes->max_overlap);
    STATUS_TRY(rn_card_read_labels(section, memory, &boxes->labels));

    if (format == RN_BOXES_DETR && rn_card_member(section, "activation") == NULL) {
        boxes->labels.activation = RN_SCORES_SOFTMAX;
    }
    return RN_OK;
}

rn_status rn_card_read_mask(const card_node *section, card_memory *memory, rn_mask_section *mask)
{
    *mask = (rn_mask_section){
        .layout = (rn_image_layout)rn_card_integer_of(section, "layout"),
        .threshold = USUAL_THRESHOLD,
        .has_background = rn_card_member(section, "background") != NULL,
        .background = (size_t)rn_card_integer_of(section, "background"),
    };
    rn_card_read_real(section, "threshold", &mask->threshold);
    return rn_card_read_labels(section, memory, &mask->labels);
}
