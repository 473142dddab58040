/*
 * What a model saw in a picture: boxes and masks, found in its outputs and drawn on the picture.
 * These functions are in the library runnel-pipeline. They keep nothing, so any number of threads
 * may call them at once.
 */
#ifndef RUNNEL_VISION_H
#define RUNNEL_VISION_H

#include "runnel/picture.h"
#include "runnel/result.h"

/* Later releases add fields at the end of this and of rn_mask, so only the library makes them. */
typedef struct rn_box {
    size_t output;
    size_t index;     /* the class */
    const char *name; /* NULL when classes have only numbers */
    double score;

    /* In the picture's pixels. Only DETR's boxes may reach past its edges. */
    double left;
    double top;
    double right;
    double bottom;
} rn_box;

enum {
    RN_NO_CLASS = -1
};

typedef struct rn_class_share {
    size_t index;
    const char *name; /* NULL when classes have only numbers */
    double share;     /* of the picture's pixels, from 0 to 1 */
} rn_class_share;

typedef struct rn_mask {
    size_t output;
    int64_t width; /* the picture's */
    int64_t height;
    const int32_t *classes;       /* in rows from the top; RN_NO_CLASS outside a crop */
    const rn_class_share *shares; /* of the classes that occur, with the largest first */
    size_t share_count;
    int32_t background; /* the class that is not drawn, or RN_NO_CLASS */
} rn_mask;

/* NULL when `index` is past the last one. Each output's boxes have the best first. */
RN_API const rn_box *rn_result_box(const rn_result *result, size_t index);
RN_API const rn_mask *rn_result_mask(const rn_result *result, size_t index);

/* A model's output for one picture. All is only read, and only during a call. */
typedef struct rn_vision_output {
    const rn_tensor *values;
    const rn_tensor *scores; /* for RN_BOXES_DETR */
    const rn_labels *labels; /* made from the section's `labels`; or NULL for only numbers */

    /* NULL leaves boxes in the model's own units, and a mask at its own size. */
    const rn_placement *placement;
    size_t output; /* is copied to each box and mask */
    uint64_t reserved[4];
} rn_vision_output;

/* The caller frees the result. An output that holds NaN is a failure. */
RN_API RN_MUST_CHECK rn_status rn_boxes_find(const rn_boxes_section *section,
                                             const rn_vision_output *output, rn_result **result);
RN_API RN_MUST_CHECK rn_status rn_mask_find(const rn_mask_section *section,
                                            const rn_vision_output *output, rn_result **result);

/*
 * Draws a result's masks and boxes, with their labels, on a copy of the picture. It makes uint8 RGB
 * pixels of shape [height, width, 3] for the caller to free. On failure `pixels` is set to NULL.
 */
RN_API RN_MUST_CHECK rn_status rn_result_draw(const rn_result *result, const rn_picture *picture,
                                              rn_tensor **pixels);

#endif
