/* Resize's attributes, what it does to each axis, and where each output element comes from. */
#ifndef RN_MOVEMENT_RESIZE_H
#define RN_MOVEMENT_RESIZE_H

#include "runtime/graph/op.h"

enum {
    RN_RESIZE_ROI = 1,
    RN_RESIZE_SCALES,
    RN_RESIZE_SIZES,
};

typedef enum {
    RN_RESIZE_NEAREST,
    RN_RESIZE_LINEAR,
    RN_RESIZE_CUBIC,
} rn_resize_mode;

typedef enum {
    RN_RESIZE_HALF_PIXEL,
    RN_RESIZE_HALF_PIXEL_SYMMETRIC,
    RN_RESIZE_PYTORCH_HALF_PIXEL,
    RN_RESIZE_ALIGN_CORNERS,
    RN_RESIZE_ASYMMETRIC,
    RN_RESIZE_TF_HALF_PIXEL_FOR_NN,
    RN_RESIZE_TF_CROP_AND_RESIZE,
} rn_resize_transform;

typedef enum {
    RN_RESIZE_ROUND_PREFER_FLOOR,
    RN_RESIZE_ROUND_PREFER_CEIL,
    RN_RESIZE_FLOOR,
    RN_RESIZE_CEIL,
    RN_RESIZE_CEIL_IF_SHRINKING, /* Runnel's own name for what opset 10 did; else floor */
} rn_resize_rounding;

typedef enum {
    RN_RESIZE_STRETCH,
    RN_RESIZE_NOT_LARGER,
    RN_RESIZE_NOT_SMALLER,
} rn_resize_aspect;

typedef struct {
    rn_resize_mode mode;
    rn_resize_transform coordinate_transformation_mode;
    rn_resize_rounding nearest_mode;
    rn_resize_aspect keep_aspect_ratio_policy;
    bool antialias;
    bool exclude_outside;
    float cubic_coeff_a;
    float extrapolation_value;
    rn_int_list axes; /* those that roi, scales and sizes speak of; all of them when empty */
} rn_resize_params;

typedef struct {
    rn_dim input_size;
    rn_dim output_size;
    double scale; /* 0 while it is not known, as when it is a ratio of symbolic sizes */

    /* The part that tf_crop_and_resize takes, as fractions of the axis; otherwise 0 and 1. */
    double start;
    double end;

    /* In a stream, where the segment and its window start in the signal; otherwise NULL. */
    const rn_segment *segment;
} rn_resize_axis;

/* Fills in one entry for each axis of a Resize's input, resized or not. */
RN_MUST_CHECK rn_status rn_resize_resolve(rn_infer *ctx, rn_resize_axis axes[RN_MAX_RANK]);

/* The simplest up / down that is `scale`, or else rounds to it in float32. False if none is. */
bool rn_resize_fraction(double scale, int64_t *up, int64_t *down);

/* output / input where that is one number for all sizes, else 0. */
double rn_resize_ratio(rn_dims *dims, rn_dim output, rn_dim input);

/* Whether the axis is sure to come through as it is. */
bool rn_resize_keeps(const rn_resize_axis *axis);

/*
 * Where in the input output element `index` lies. The scale must be known. So must the sizes, but
 * for the transforms half_pixel, asymmetric and tf_half_pixel_for_nn, which do not look at them.
 */
double rn_resize_coordinate(const rn_resize_params *params, const rn_resize_axis *axis,
                            int64_t index);

/* The input element that mode "nearest" takes for `index`, before it is clamped to the axis. */
int64_t rn_resize_nearest(const rn_resize_params *params, const rn_resize_axis *axis,
                          int64_t index);

/* Its `stream`. Segments get the scale in `pads`, as a numerator and a denominator. */
RN_MUST_CHECK rn_status rn_resize_stream(rn_timing *ctx);

#endif
