/* Keeps the best boxes that do not repeat each other, and maps them back to the picture. */
#include "pipeline/vision/boxes.h"

#include "loaders/base/try.h"
#include "pipeline/image/placement.h"
#include "pipeline/result/labels.h"
#include "pipeline/result/result.h"
#include "pipeline/vision/candidates.h"

#include <math.h>
#include <stdlib.h>

#define YOLO_MAX_OVERLAP 0.45

enum {
    USUAL_MOST_BOXES = 300
};

static rn_status complete_section(const rn_boxes_section *given, rn_boxes_section *section)
{
    if ((unsigned)given->format > RN_BOXES_DETR || (unsigned)given->units > RN_UNITS_FRACTIONS ||
        (unsigned)given->labels.activation > RN_SCORES_SIGMOID) {
        return STATUS_REFUSE("a boxes section has an unknown format, units or activation");
    }
    if (isnan(given->threshold) || !isgreaterequal(given->max_overlap, 0)) {
        return STATUS_REFUSE("a boxes section needs a threshold, and a max_overlap of 0 or more");
    }
    if (given->labels.top_k > RN_MAX_BOXES) {
        return STATUS_FAIL(RN_LIMIT, "%zu boxes are past the limit of %d", given->labels.top_k,
                           RN_MAX_BOXES);
    }

    *section = *given;
    bool is_yolo = given->format == RN_BOXES_YOLOV5 || given->format == RN_BOXES_YOLOV8;
    if (given->max_overlap == 0) {
        section->max_overlap = is_yolo ? YOLO_MAX_OVERLAP : 1;
    }
    if (given->units == RN_UNITS_BY_FORMAT) {
        section->units = given->format == RN_BOXES_DETR ? RN_UNITS_FRACTIONS : RN_UNITS_PIXELS;
    }
    if (given->labels.top_k == 0) {
        section->labels.top_k = USUAL_MOST_BOXES;
    }
    return RN_OK;
}

static int best_first(const void *first, const void *second)
{
    const box_candidate *one = first;
    const box_candidate *other = second;
    if (one->score != other->score) {
        return one->score > other->score ? -1 : 1;
    }
    return one->order < other->order ? -1 : 1;
}

static double area_of(const box_candidate *box)
{
    return (box->right - box->left) * (box->bottom - box->top);
}

/* The intersection over the union. */
static double overlap_of(const box_candidate *one, const box_candidate *other)
{
    double width = fmin(one->right, other->right) - fmax(one->left, other->left);
    double height = fmin(one->bottom, other->bottom) - fmax(one->top, other->top);
    if (width <= 0 || height <= 0) {
        return 0;
    }
    return width * height / (area_of(one) + area_of(other) - width * height);
}

static bool repeats(const box_candidate *box, const candidate_list *kept, double max_overlap)
{
    for (size_t i = 0; max_overlap < 1 && i < kept->count; i++) {
        if (kept->items[i].index == box->index && overlap_of(&kept->items[i], box) > max_overlap) {
            return true;
        }
    }
    return false;
}

/* Non-maximum suppression, in place. */
static void keep_best(const rn_boxes_section *section, candidate_list *list)
{
    size_t count = list->count;
    qsort(list->items, count, sizeof *list->items, best_first);

    list->count = 0;
    for (size_t i = 0; i < count && list->count < section->labels.top_k; i++) {
        if (!repeats(&list->items[i], list, section->max_overlap)) {
            list->items[list->count++] = list->items[i];
        }
    }
}

static double map_back(const rn_boxes_section *section, const rn_placement *place, bool is_across,
                       double position)
{
    if (!place) {
        return position;
    }

    double size = (double)(is_across ? place->picture_width : place->picture_height);
    if (section->units == RN_UNITS_FRACTIONS) {
        position *= (double)(is_across ? place->input_width : place->input_height);
    }
    position -= (double)(is_across ? place->left : place->top);
    position *= size / (double)(is_across ? place->scaled_width : place->scaled_height);

    /* Ultralytics cuts its boxes at the picture's edges, and transformers does not. */
    return section->format == RN_BOXES_DETR ? position : fmin(fmax(position, 0), size);
}

static rn_status add_boxes(const rn_boxes_section *section, const rn_vision_output *output,
                           const candidate_list *list, rn_result *result)
{
    for (size_t i = 0; i < list->count; i++) {
        const box_candidate *kept = &list->items[i];
        rn_box box = {
            .output = output->output,
            .index = kept->index,
            .score = kept->score,
            .left = map_back(section, output->placement, true, kept->left),
            .top = map_back(section, output->placement, false, kept->top),
            .right = map_back(section, output->placement, true, kept->right),
            .bottom = map_back(section, output->placement, false, kept->bottom),
        };
        STATUS_TRY(rn_labels_name(output->labels, list->classes, box.index, &box.name));
        STATUS_TRY(rn_result_add_box(result, box));
    }
    return RN_OK;
}

rn_status rn_boxes_find_into(const rn_boxes_section *section, const rn_vision_output *output,
                             rn_result *result)
{
    rn_boxes_section complete;
    STATUS_TRY(complete_section(section, &complete));
    STATUS_TRY(rn_placement_check(output->placement));

    candidate_list list = {0};
    rn_status status = rn_candidates_read(&complete, output, &list);
    if (status == RN_OK && list.count > 0) {
        keep_best(&complete, &list);
        status = add_boxes(&complete, output, &list, result);
    }

    free(list.items);
    return status;
}

rn_status rn_boxes_find(const rn_boxes_section *section, const rn_vision_output *output,
                        rn_result **result)
{
    STATUS_TRY(rn_result_create(result));
    return rn_result_finish(rn_boxes_find_into(section, output, *result), result);
}
