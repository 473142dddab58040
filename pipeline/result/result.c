/* Holds the lists of a result. */
#include "pipeline/result/result.h"

#include "loaders/base/try.h"

#include <stdlib.h>
#include <string.h>

struct rn_result {
    rn_scored_label *labels;
    size_t label_count;
    rn_time_segment *segments;
    size_t segment_count;
    rn_box *boxes;
    size_t box_count;
    rn_mask *masks;
    size_t mask_count;
};

/* Makes room for one more item, by doubling at each power of two. NULL leaves `items` as it was. */
static void *make_room(void *items, size_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? reallocarray(items, count > 0 ? 2 * count : 1, size) : items;
}

rn_status rn_result_create(rn_result **result)
{
    *result = calloc(1, sizeof **result);
    return *result ? RN_OK : STATUS_FAIL_MEMORY();
}

rn_status rn_result_finish(rn_status status, rn_result **result)
{
    if (status != RN_OK) {
        rn_result_free(*result);
        *result = NULL;
    }
    return status;
}

void rn_result_free(rn_result *result)
{
    if (!result) {
        return;
    }

    for (size_t i = 0; i < result->label_count; i++) {
        free((char *)result->labels[i].name);
    }
    for (size_t i = 0; i < result->box_count; i++) {
        free((char *)result->boxes[i].name);
    }
    for (size_t i = 0; i < result->mask_count; i++) {
        rn_mask_release(&result->masks[i]);
    }

    free(result->boxes);
    free(result->masks);
    free(result->labels);
    free(result->segments);
    free(result);
}

rn_status rn_result_copy_name(const char **name)
{
    if (!*name) {
        return RN_OK;
    }
    *name = strdup(*name);
    return *name ? RN_OK : STATUS_FAIL_MEMORY();
}

rn_status rn_result_add_label(rn_result *result, rn_scored_label label)
{
    rn_scored_label *labels = make_room(result->labels, result->label_count, sizeof label);
    if (!labels) {
        return STATUS_FAIL_MEMORY();
    }
    result->labels = labels;

    STATUS_TRY(rn_result_copy_name(&label.name));
    labels[result->label_count++] = label;
    return RN_OK;
}

rn_status rn_result_add_box(rn_result *result, rn_box box)
{
    rn_box *boxes = make_room(result->boxes, result->box_count, sizeof box);
    if (!boxes) {
        return STATUS_FAIL_MEMORY();
    }
    result->boxes = boxes;

    STATUS_TRY(rn_result_copy_name(&box.name));
    boxes[result->box_count++] = box;
    return RN_OK;
}

void rn_mask_release(const rn_mask *mask)
{
    for (size_t i = 0; i < mask->share_count; i++) {
        free((char *)mask->shares[i].name);
    }
    free((void *)mask->shares);
    free((void *)mask->classes);
}

rn_status rn_result_add_mask(rn_result *result, rn_mask mask)
{
    rn_mask *masks = make_room(result->masks, result->mask_count, sizeof mask);
    if (!masks) {
        rn_mask_release(&mask);
        return STATUS_FAIL_MEMORY();
    }

    result->masks = masks;
    masks[result->mask_count++] = mask;
    return RN_OK;
}

rn_status rn_result_add_segment(rn_result *result, const rn_time_segment *segment)
{
    if (!segment) {
        return RN_OK;
    }

    rn_time_segment *segments = make_room(result->segments, result->segment_count, sizeof *segment);
    if (!segments) {
        return STATUS_FAIL_MEMORY();
    }
    result->segments = segments;
    segments[result->segment_count++] = *segment;
    return RN_OK;
}

const rn_scored_label *rn_result_label(const rn_result *result, size_t index)
{
    return index < result->label_count ? &result->labels[index] : NULL;
}

const rn_time_segment *rn_result_segment(const rn_result *result, size_t index)
{
    return index < result->segment_count ? &result->segments[index] : NULL;
}

const rn_box *rn_result_box(const rn_result *result, size_t index)
{
    return index < result->box_count ? &result->boxes[index] : NULL;
}

const rn_mask *rn_result_mask(const rn_result *result, size_t index)
{
    return index < result->mask_count ? &result->masks[index] : NULL;
}
