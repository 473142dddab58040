/* Pad's attributes, and what it adds to each axis. */
#ifndef RN_MOVEMENT_PAD_H
#define RN_MOVEMENT_PAD_H

#include "runtime/graph/op.h"

enum {
    RN_PAD_PADS = 1,
    RN_PAD_VALUE,
    RN_PAD_AXES,
};

typedef enum {
    RN_PAD_CONSTANT,
    RN_PAD_REFLECT,
    RN_PAD_EDGE,
    RN_PAD_WRAP,
} rn_pad_mode;

typedef struct {
    rn_pad_mode mode;
} rn_pad_params;

/* Negative amounts crop, before anything is reflected or repeated. Unknown ones are opaque. */
typedef struct {
    rn_dim before;
    rn_dim after;
} rn_pad_axis;

/* Fills in one entry for each axis of a Pad's input, padded or not. */
RN_MUST_CHECK rn_status rn_pad_resolve(rn_infer *ctx, rn_pad_axis axes[RN_MAX_RANK]);

/* How many of an axis's elements the cropping leaves. The amounts are integers. */
int64_t rn_pad_kept_size(int64_t size, rn_pad_axis pads);

/* Its `stream`. Segments get in `pads` what is added at the start, and cropped at the end. */
RN_MUST_CHECK rn_status rn_pad_stream(rn_timing *ctx);

#endif
