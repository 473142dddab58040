/* The boxes and masks of runnel-pipeline. The headers must agree. */
#include <runnel/pipeline.h>

#define FIELD_AT(type, field, offset) _Static_assert(offsetof(type, field) == (offset), #field)
#define FIXED(name, value) _Static_assert((name) == (value), #name)

/* NOLINTBEGIN(readability-redundant-declaration) */

const rn_labels_section *rn_card_port_labels(const rn_card_port *port);
rn_status rn_picture_place(const rn_picture *picture, const rn_image_section *section,
                           const rn_port *input, rn_placement *placement);
rn_status rn_placement_mark(const rn_placement *placement, const rn_port *input,
                            rn_tensor **tensor);
void rn_pipeline_set_threshold(rn_pipeline *pipeline, double threshold);
const rn_box *rn_result_box(const rn_result *result, size_t index);
const rn_mask *rn_result_mask(const rn_result *result, size_t index);
rn_status rn_boxes_find(const rn_boxes_section *section, const rn_vision_output *output,
                        rn_result **result);
rn_status rn_mask_find(const rn_mask_section *section, const rn_vision_output *output,
                       rn_result **result);
rn_status rn_result_draw(const rn_result *result, const rn_picture *picture, rn_tensor **pixels);

/* NOLINTEND(readability-redundant-declaration) */

FIXED(RN_FILTER_LANCZOS, 2);
FIXED(RN_BOXES_YOLOV5, 0);
FIXED(RN_BOXES_YOLOV8, 1);
FIXED(RN_BOXES_ROWS, 2);
FIXED(RN_BOXES_DETR, 3);
FIXED(RN_UNITS_BY_FORMAT, 0);
FIXED(RN_UNITS_PIXELS, 1);
FIXED(RN_UNITS_FRACTIONS, 2);
FIXED(RN_NO_CLASS + 1, 0);

#if UINTPTR_MAX == UINT64_MAX
FIELD_AT(rn_image_section, longer_edge, 104);
FIELD_AT(rn_image_section, edge_multiple, 112);
FIELD_AT(rn_image_section, both_edges, 120);
FIELD_AT(rn_image_section, mask_input, 128);
FIELD_AT(rn_image_section, rounds_crop_down, 136);
FIELD_AT(rn_image_section, does_cheaper_first, 137);

FIELD_AT(rn_boxes_section, labels, 0);
FIELD_AT(rn_boxes_section, format, 72);
FIELD_AT(rn_boxes_section, units, 76);
FIELD_AT(rn_boxes_section, scores, 80);
FIELD_AT(rn_boxes_section, threshold, 88);
FIELD_AT(rn_boxes_section, max_overlap, 96);
FIXED(sizeof(rn_boxes_section), 136);

FIELD_AT(rn_mask_section, labels, 0);
FIELD_AT(rn_mask_section, layout, 72);
FIELD_AT(rn_mask_section, threshold, 80);
FIELD_AT(rn_mask_section, has_background, 88);
FIELD_AT(rn_mask_section, background, 96);
FIXED(sizeof(rn_mask_section), 136);

FIELD_AT(rn_placement, picture_width, 0);
FIELD_AT(rn_placement, picture_height, 8);
FIELD_AT(rn_placement, input_width, 16);
FIELD_AT(rn_placement, input_height, 24);
FIELD_AT(rn_placement, scaled_width, 32);
FIELD_AT(rn_placement, scaled_height, 40);
FIELD_AT(rn_placement, left, 48);
FIELD_AT(rn_placement, top, 56);
FIXED(sizeof(rn_placement), 64);

FIELD_AT(rn_vision_output, values, 0);
FIELD_AT(rn_vision_output, scores, 8);
FIELD_AT(rn_vision_output, labels, 16);
FIELD_AT(rn_vision_output, placement, 24);
FIELD_AT(rn_vision_output, output, 32);
FIXED(sizeof(rn_vision_output), 72);

FIELD_AT(rn_box, output, 0);
FIELD_AT(rn_box, index, 8);
FIELD_AT(rn_box, name, 16);
FIELD_AT(rn_box, score, 24);
FIELD_AT(rn_box, left, 32);
FIELD_AT(rn_box, top, 40);
FIELD_AT(rn_box, right, 48);
FIELD_AT(rn_box, bottom, 56);

FIELD_AT(rn_class_share, index, 0);
FIELD_AT(rn_class_share, name, 8);
FIELD_AT(rn_class_share, share, 16);
FIXED(sizeof(rn_class_share), 24);

FIELD_AT(rn_mask, output, 0);
FIELD_AT(rn_mask, width, 8);
FIELD_AT(rn_mask, height, 16);
FIELD_AT(rn_mask, classes, 24);
FIELD_AT(rn_mask, shares, 32);
FIELD_AT(rn_mask, share_count, 40);
FIELD_AT(rn_mask, background, 48);

FIELD_AT(rn_card_port, boxes, 48);
FIELD_AT(rn_card_port, mask, 56);
#endif
