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
    free(result->labels);
    free(result->segments);
    free(result);
}

rn_status rn_result_add_label(rn_result *result, rn_scored_label label)
{
    rn_scored_label *labels = make_room(result->labels, result->label_count, sizeof label);
    if (!labels) {
        return STATUS_FAIL_MEMORY();
    }
    result->labels = labels;

    if (label.name) {
        label.name = strdup(label.name);
        if (!label.name) {
            return STATUS_FAIL_MEMORY();
        }
    }
    labels[result->label_count++] = label;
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
