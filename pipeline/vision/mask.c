/*
 * Gives each pixel of a picture a class. As in transformers, scores are interpolated to the
 * picture's size before the best is taken, so that edges are smoother than the output's cells.
 */
#include "pipeline/vision/mask.h"

#include "loaders/base/try.h"
#include "pipeline/base/bitmap.h"
#include "pipeline/base/element.h"
#include "pipeline/base/shape_text.h"
#include "pipeline/image/placement.h"
#include "pipeline/result/labels.h"
#include "pipeline/result/result.h"
#include "pipeline/vision/numbers.h"

#include <math.h>
#include <stdlib.h>

/* Where a row or a column of the picture lies between two of the output's. */
typedef struct {
    bool is_seen;
    size_t before;
    size_t after;
    float weight; /* of the one after */
} grid_point;

typedef struct {
    const float *items;
    size_t channels;
    size_t height;
    size_t width;
    bool has_channels_last;
    bool holds_classes; /* in place of scores */
    float threshold;    /* for a single score, before any activation */
    rn_placement place;

    /* One row of the picture at the output's width: its scores by column, and each one's best. */
    float *scores;
    int32_t *best;
    grid_point *columns; /* one for each of the picture's */
} mask_job;

static grid_point locate(const mask_job *job, bool is_across, int64_t pixel)
{
    const rn_placement *place = &job->place;
    double scale = is_across ? (double)place->scaled_width / (double)place->picture_width
                             : (double)place->scaled_height / (double)place->picture_height;
    double in_input =
        ((double)pixel + 0.5) * scale + (double)(is_across ? place->left : place->top);
    double share = in_input / (double)(is_across ? place->input_width : place->input_height);

    size_t cells = is_across ? job->width : job->height;
    double position = share * (double)cells - (job->holds_classes ? 0 : 0.5);
    position = fmin(fmax(position, 0), (double)cells - 1);

    size_t before = (size_t)position;
    float weight = job->holds_classes ? 0 : (float)(position - (double)before);
    return (grid_point){share >= 0 && share < 1, before, before + (weight > 0), weight};
}

static float mix(float before, float after, float weight)
{
    return weight > 0 ? (1 - weight) * before + weight * after : before;
}

static int32_t best_between(const mask_job *job, grid_point point)
{
    const float *before = job->scores + point.before * job->channels;
    const float *after = job->scores + point.after * job->channels;

    float highest = mix(before[0], after[0], point.weight);
    if (job->channels == 1) {
        return job->holds_classes ? (int32_t)highest : highest > job->threshold;
    }

    size_t best = 0;
    for (size_t channel = 1; channel < job->channels; channel++) {
        float score = mix(before[channel], after[channel], point.weight);
        if (score > highest) {
            highest = score;
            best = channel;
        }
    }
    return (int32_t)best;
}

static void blend_rows(const mask_job *job, grid_point row)
{
    size_t cell_step = job->has_channels_last ? job->channels : 1;
    size_t channel_step = job->has_channels_last ? 1 : job->height * job->width;
    const float *before = job->items + row.before * job->width * cell_step;
    const float *after = job->items + row.after * job->width * cell_step;

    for (size_t channel = 0; channel < job->channels; channel++) {
        for (size_t cell = 0; cell < job->width; cell++) {
            size_t at = channel * channel_step + cell * cell_step;
            job->scores[cell * job->channels + channel] = mix(before[at], after[at], row.weight);
        }
    }
    for (size_t cell = 0; cell < job->width; cell++) {
        job->best[cell] = best_between(job, (grid_point){true, cell, cell, 0});
    }
}

static void classify(const mask_job *job, int32_t *classes)
{
    for (int64_t column = 0; column < job->place.picture_width; column++) {
        job->columns[column] = locate(job, true, column);
    }

    for (int64_t row = 0; row < job->place.picture_height; row++) {
        grid_point down = locate(job, false, row);
        blend_rows(job, down);

        for (int64_t column = 0; column < job->place.picture_width; column++) {
            grid_point across = job->columns[column];

            /* A class that is best in both neighbours is best between them. */
            int32_t best = job->best[across.before];
            best = best == job->best[across.after] ? best : best_between(job, across);
            *classes++ = down.is_seen && across.is_seen ? best : RN_NO_CLASS;
        }
    }
}

static int largest_first(const void *first, const void *second)
{
    const rn_class_share *one = first;
    const rn_class_share *other = second;
    if (one->share != other->share) {
        return one->share > other->share ? -1 : 1;
    }
    return one->index < other->index ? -1 : 1;
}

static rn_status name_class(const mask_job *job, const rn_labels *labels, rn_class_share *share)
{
    if (job->holds_classes || job->channels > 1 || !rn_labels_suit(labels, 1)) {
        size_t classes = job->channels > 1 ? job->channels : 2;
        return rn_labels_name(labels, job->holds_classes ? 0 : classes, share->index, &share->name);
    }

    /* A single label is that of what the single score finds. */
    share->name = "background";
    return share->index == 0 ? RN_OK : rn_labels_name(labels, 1, 0, &share->name);
}

/* `shares` has room for every class below `end`, and is zeros. */
static rn_status measure(const mask_job *job, const rn_labels *labels, size_t end,
                         rn_class_share *shares, rn_mask *mask)
{
    int64_t pixels = mask->width * mask->height;
    for (int64_t i = 0; i < pixels; i++) {
        if (mask->classes[i] != RN_NO_CLASS) {
            shares[mask->classes[i]].share++;
        }
    }

    for (size_t index = 0; index < end; index++) {
        rn_class_share found = {.index = index, .share = shares[index].share / (double)pixels};
        if (found.share > 0) {
            STATUS_TRY(name_class(job, labels, &found));
            STATUS_TRY(rn_result_copy_name(&found.name));
            shares[mask->share_count++] = found;
        }
    }
    qsort(shares, mask->share_count, sizeof *shares, largest_first);
    return RN_OK;
}

/* Labels tell which axis has the classes, or else the output has its input's proportions. */
static bool has_channels_last(const rn_mask_section *section, const rn_vision_output *output,
                              const size_t *sizes)
{
    if (section->layout != RN_LAYOUT_BY_SHAPE) {
        return section->layout == RN_LAYOUT_NHWC && rn_tensor_rank(output->values) > 2;
    }
    if (sizes[0] == 1 || sizes[2] == 1) {
        return sizes[0] != 1;
    }
    if (rn_labels_suit(output->labels, sizes[0]) != rn_labels_suit(output->labels, sizes[2])) {
        return rn_labels_suit(output->labels, sizes[2]);
    }

    const rn_placement *place = output->placement;
    double slope = place ? (double)place->input_height / (double)place->input_width : 1;
    return fabs(log((double)sizes[0] / (double)sizes[1] / slope)) <
           fabs(log((double)sizes[1] / (double)sizes[2] / slope));
}

static float raw_threshold(const rn_mask_section *section)
{
    if (section->labels.activation != RN_SCORES_SIGMOID) {
        return (float)section->threshold;
    }

    double chance = fmin(fmax(section->threshold, 0), 1);
    return (float)(log(chance) - log1p(-chance));
}

static rn_status plan(const rn_mask_section *section, const rn_vision_output *output,
                      const output_numbers *numbers, mask_job *job)
{
    const size_t *sizes = numbers->sizes;
    bool is_last = has_channels_last(section, output, sizes);
    *job = (mask_job){
        .items = numbers->items,
        .channels = sizes[is_last ? 2 : 0],
        .height = sizes[is_last ? 0 : 1],
        .width = sizes[is_last ? 1 : 2],
        .has_channels_last = is_last,
        .threshold = raw_threshold(section),
    };
    job->holds_classes =
        job->channels == 1 && rn_element_kind_of(rn_tensor_dtype(output->values)) != ELEMENT_FLOAT;

    int64_t width = (int64_t)job->width;
    int64_t height = (int64_t)job->height;
    STATUS_TRY(rn_bitmap_check_size(width, height));
    job->place = output->placement
                     ? *output->placement
                     : (rn_placement){width, height, width, height, width, height, 0, 0};

    if (job->channels == 0 || job->channels > RN_MAX_MASK_CLASSES) {
        return STATUS_REFUSE("its shape %s has %zu classes, but a mask has from 1 to %d",
                             rn_shape_as_text(output->values).text, job->channels,
                             RN_MAX_MASK_CLASSES);
    }
    if (job->holds_classes || (job->channels == 1 && rn_labels_suit(output->labels, 2))) {
        return RN_OK;
    }
    return rn_labels_check_classes(output->labels, output->values, job->channels);
}

/* Finds a number that every class is below. */
static rn_status bound_classes(const mask_job *job, size_t *end)
{
    *end = job->channels + 1;
    for (size_t i = 0; job->holds_classes && i < job->height * job->width; i++) {
        size_t index = 0;
        STATUS_TRY(rn_output_class(job->items[i], &index));
        *end = index >= *end ? index + 1 : *end;
    }
    return RN_OK;
}

/* The caller releases the mask either way. */
static rn_status fill_mask(mask_job *job, const rn_labels *labels, rn_mask *mask)
{
    size_t end = 0;
    STATUS_TRY(bound_classes(job, &end));

    mask->width = job->place.picture_width;
    mask->height = job->place.picture_height;
    int32_t *classes = calloc((size_t)(mask->width * mask->height), sizeof *classes);
    rn_class_share *shares = calloc(end, sizeof *shares);
    mask->classes = classes;
    mask->shares = shares;

    job->scores = calloc(job->width * job->channels, sizeof *job->scores);
    job->best = calloc(job->width, sizeof *job->best);
    job->columns = calloc((size_t)mask->width, sizeof *job->columns);
    bool has_memory = classes && shares && job->scores && job->best && job->columns;
    if (has_memory) {
        classify(job, classes);
    }

    free(job->scores);
    free(job->best);
    free(job->columns);
    return has_memory ? measure(job, labels, end, shares, mask) : STATUS_FAIL_MEMORY();
}

static rn_status add_mask(const rn_mask_section *section, const rn_vision_output *output,
                          const output_numbers *numbers, rn_result *result)
{
    mask_job job;
    STATUS_TRY(plan(section, output, numbers, &job));

    rn_mask mask = {
        .output = output->output,
        .background = section->has_background ? (int32_t)section->background : RN_NO_CLASS,
    };
    if (job.channels == 1 && !job.holds_classes) {
        mask.background = 0;
    }

    rn_status status = fill_mask(&job, output->labels, &mask);
    if (status != RN_OK) {
        rn_mask_release(&mask);
        return status;
    }
    return rn_result_add_mask(result, mask);
}

rn_status rn_mask_find_into(const rn_mask_section *section, const rn_vision_output *output,
                            rn_result *result)
{
    if ((unsigned)section->layout > RN_LAYOUT_NHWC || isnan(section->threshold) ||
        section->background >= RN_MAX_MASK_CLASSES) {
        return STATUS_REFUSE("a mask section has an unknown layout, threshold or background");
    }
    STATUS_TRY(rn_placement_check(output->placement));

    output_numbers numbers = {0};
    rn_status status = rn_output_numbers_read(output->values, MOST_OUTPUT_AXES, &numbers);
    if (status == RN_OK) {
        status = add_mask(section, output, &numbers, result);
    }

    rn_tensor_free(numbers.copy);
    return status;
}

rn_status rn_mask_find(const rn_mask_section *section, const rn_vision_output *output,
                       rn_result **result)
{
    STATUS_TRY(rn_result_create(result));
    return rn_result_finish(rn_mask_find_into(section, output, *result), result);
}
