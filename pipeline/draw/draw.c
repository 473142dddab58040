/* Draws a result on its picture, and finds each label a place where it hides no other. */
#include "loaders/base/try.h"
#include "pipeline/draw/lettering.h"
#include "pipeline/draw/overlay.h"
#include "pipeline/image/colour.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Letters grow with the picture, and the rest is measured by them. */
#define SMALLEST_LETTERS 9.0
#define LETTERS_TO_A_SIDE 52.0
#define TAG_HEIGHT 1.9
#define TAG_MARGIN 0.55
#define LINE_WIDTH 0.22
#define CORNER_RADIUS 0.3

enum {
    NAME_CAPACITY = 32,
    TAG_CAPACITY = 48,
    MOST_TAGS = 300,
};

/* A label on a patch of its class's colour. */
typedef struct {
    char text[TAG_CAPACITY];
    size_t index;
    rectangle area;
} label_tag;

typedef struct {
    rgb_bitmap canvas;
    double letters; /* the height of capitals */
    double line;
    label_tag *tags; /* with room for MOST_TAGS, the most important first */
    size_t tag_count;
} drawing;

/* A name that the letters cannot spell gives way to its number. A score of NaN is left out. */
static label_tag make_tag(const drawing *job, size_t index, const char *name, double score)
{
    label_tag tag = {.index = index};
    if (!name || !rn_lettering_spell(name, tag.text, NAME_CAPACITY)) {
        snprintf(tag.text, sizeof tag.text, "#%zu", index);
    }

    size_t length = strlen(tag.text);
    if (score >= 0 && score <= 1) {
        snprintf(tag.text + length, sizeof tag.text - length, " %ld%%", lrint(100 * score));
    }

    tag.area.right =
        ceil(rn_lettering_width(tag.text, job->letters) + 2 * TAG_MARGIN * job->letters);
    tag.area.bottom = ceil(TAG_HEIGHT * job->letters);
    return tag;
}

/* Moves an area to a corner, or as near to it as the picture allows. */
static rectangle moved(const drawing *job, rectangle area, double left, double top)
{
    double width = area.right - area.left;
    double height = area.bottom - area.top;
    left = fmax(fmin(rint(left), (double)job->canvas.width - width), 0);
    top = fmax(fmin(rint(top), (double)job->canvas.height - height), 0);
    return (rectangle){left, top, left + width, top + height};
}

static bool is_free(const drawing *job, rectangle area)
{
    for (size_t i = 0; i < job->tag_count; i++) {
        rectangle taken = job->tags[i].area;
        if (area.left < taken.right && taken.left < area.right && area.top < taken.bottom &&
            taken.top < area.bottom) {
            return false;
        }
    }
    return true;
}

/* Takes the first of the places that is free, or else the first. */
static void add_tag(drawing *job, label_tag tag, const rectangle *places, size_t count)
{
    size_t chosen = 0;
    while (chosen < count && !is_free(job, places[chosen])) {
        chosen++;
    }

    tag.area = places[chosen < count ? chosen : 0];
    if (job->tag_count < MOST_TAGS) {
        job->tags[job->tag_count++] = tag;
    }
}

/* The outer edge of a box's line, in whole pixels, and kept in sight. */
static rectangle frame_of(const drawing *job, const rn_box *box)
{
    double half = job->line / 2;
    return (rectangle){fmax(rint(box->left - half), 0), fmax(rint(box->top - half), 0),
                       fmin(rint(box->right + half), (double)job->canvas.width),
                       fmin(rint(box->bottom + half), (double)job->canvas.height)};
}

static void tag_box(drawing *job, const rn_box *box)
{
    label_tag tag = make_tag(job, box->index, box->name, box->score);
    rectangle frame = frame_of(job, box);
    if (frame.left >= frame.right || frame.top >= frame.bottom) {
        return;
    }

    double height = tag.area.bottom;
    double at_right = frame.right - tag.area.right;
    const rectangle places[] = {
        moved(job, tag.area, frame.left, frame.top + job->line - height),
        moved(job, tag.area, frame.left, frame.top),
        moved(job, tag.area, at_right, frame.top + job->line - height),
        moved(job, tag.area, frame.left, frame.bottom - job->line),
        moved(job, tag.area, frame.left, frame.bottom - height),
        moved(job, tag.area, at_right, frame.bottom - height),
    };
    add_tag(job, tag, places, sizeof places / sizeof *places);
}

static void draw_boxes(drawing *job, const rn_result *result)
{
    size_t count = 0;
    for (; rn_result_box(result, count); count++) {
        tag_box(job, rn_result_box(result, count));
    }

    while (count-- > 0) {
        const rn_box *box = rn_result_box(result, count);
        rn_paint_frame(&job->canvas, frame_of(job, box), CORNER_RADIUS * job->letters, job->line,
                       rn_paint_class_colour(box->index));
    }
}

/* A label would hide a region that is smaller than its letters. */
static void tag_region(drawing *job, const rn_class_share *share, rectangle room)
{
    if (room.right - room.left < job->letters) {
        return;
    }

    label_tag tag = make_tag(job, share->index, share->name, NAN);
    double left = (room.left + room.right - tag.area.right) / 2;
    double top = (room.top + room.bottom - tag.area.bottom) / 2;
    const rectangle places[] = {
        moved(job, tag.area, left, top),
        moved(job, tag.area, left, top - tag.area.bottom),
        moved(job, tag.area, left, top + tag.area.bottom),
    };
    add_tag(job, tag, places, sizeof places / sizeof *places);
}

static rn_status draw_mask(drawing *job, const rn_mask *mask)
{
    if (mask->width != job->canvas.width || mask->height != job->canvas.height) {
        return STATUS_REFUSE("a mask of %" PRId64 " by %" PRId64
                             " is not that of a picture of %" PRId64 " by %" PRId64,
                             mask->width, mask->height, job->canvas.width, job->canvas.height);
    }
    rn_overlay_paint(&job->canvas, mask, (int64_t)ceil(job->line / 2));

    rectangle *squares = NULL;
    STATUS_TRY(rn_overlay_find_room(mask, &squares));
    for (size_t i = 0; i < mask->share_count; i++) {
        const rn_class_share *share = &mask->shares[i];
        if ((int32_t)share->index != mask->background) {
            tag_region(job, share, squares[share->index]);
        }
    }
    free(squares);
    return RN_OK;
}

static rn_status draw_result(drawing *job, const rn_result *result)
{
    for (size_t i = 0; rn_result_mask(result, i); i++) {
        STATUS_TRY(draw_mask(job, rn_result_mask(result, i)));
    }
    draw_boxes(job, result);

    for (size_t i = job->tag_count; i-- > 0;) {
        const label_tag *tag = &job->tags[i];
        paint_colour ground = rn_paint_class_colour(tag->index);
        rn_paint_frame(&job->canvas, tag->area, CORNER_RADIUS * job->letters, INFINITY, ground);
        STATUS_TRY(rn_lettering_paint(&job->canvas, tag->area, tag->text, job->letters,
                                      rn_paint_ink_for(ground)));
    }
    return RN_OK;
}

rn_status rn_result_draw(const rn_result *result, const rn_picture *picture, rn_tensor **pixels)
{
    *pixels = NULL;
    rn_picture checked;
    STATUS_TRY(rn_colour_check(picture, &checked));

    const int64_t sizes[] = {checked.height, checked.width, BITMAP_CHANNELS};
    STATUS_TRY(rn_tensor_create(RN_U8, sizes, sizeof sizes / sizeof *sizes, pixels));

    double side = sqrt((double)(checked.width * checked.height));
    drawing job = {
        .canvas = {checked.width, checked.height, rn_tensor_mutable_data(*pixels)},
        .letters = fmax(rint(side / LETTERS_TO_A_SIDE), SMALLEST_LETTERS),
        .tags = calloc(MOST_TAGS, sizeof *job.tags),
    };
    job.line = rint(LINE_WIDTH * job.letters);
    rn_colour_copy_as_rgb(&checked, job.canvas.pixels);

    rn_status status = job.tags ? draw_result(&job, result) : STATUS_FAIL_MEMORY();
    free(job.tags);
    if (status != RN_OK) {
        rn_tensor_free(*pixels);
        *pixels = NULL;
    }
    return status;
}
