/* The window that convolutions and pools slide over their input: its attributes and geometry. */
#ifndef RN_CONV_WINDOW_H
#define RN_CONV_WINDOW_H

#include "ops/kernels/window.h"
#include "ops/linalg/relayout.h"
#include "runtime/graph/op.h"

typedef enum {
    RN_AUTO_PAD_NOTSET,
    RN_AUTO_PAD_VALID,
    RN_AUTO_PAD_SAME_UPPER,
    RN_AUTO_PAD_SAME_LOWER,
} rn_auto_pad;

extern const char *const rn_auto_pad_names[];

/* The first member of the params of every operator with a window. An empty list is a default. */
typedef struct {
    rn_auto_pad auto_pad;
    rn_int_list kernel_shape;
    rn_int_list strides;
    rn_int_list dilations;
    rn_int_list pads;
    bool ceil_mode;             /* pools only */
    rn_int_list output_padding; /* ConvTranspose only */
    rn_int_list output_shape;   /* ConvTranspose only */

    /* Set by the layout rule: the input, the output and any residual are [N, spatial..., C]. */
    bool channels_last;
} rn_window;

#define RN_WINDOW_ATTRS                                                                  \
    RN_ATTR_CHOICE(rn_window, auto_pad, rn_auto_pad_names),                              \
        RN_ATTR_INT_LIST(rn_window, kernel_shape), RN_ATTR_INT_LIST(rn_window, strides), \
        RN_ATTR_INT_LIST(rn_window, dilations), RN_ATTR_INT_LIST(rn_window, pads)

/* What the `data` of each of these operators begins with. */
typedef enum {
    RN_WINDOW_CONV,
    RN_WINDOW_TRANSPOSED,
    RN_WINDOW_POOL,
    RN_WINDOW_GLOBAL,
} rn_window_kind;

static inline rn_window_kind rn_window_kind_of(const rn_op *op)
{
    return *(const rn_window_kind *)op->data;
}

static inline int rn_window_channel_axis(const rn_window *window, int tensor_rank)
{
    return window->channels_last ? tensor_rank - 1 : 1;
}

static inline int rn_window_first_spatial_axis(const rn_window *window)
{
    return window->channels_last ? 1 : 2;
}

/*
 * Checks the attributes for `rank` spatial axes, and fills in their defaults. `kernel` may be NULL
 * for the attribute's. Where its size is a formula, that in `taps` is 0.
 */
RN_MUST_CHECK rn_status rn_window_taps(const rn_window *window, int rank, const rn_dim *kernel,
                                       rn_taps *taps);

/* With auto_pad, ceil_mode and output_shape resolved. The arrays are over the spatial axes. */
typedef struct {
    rn_taps taps;
    rn_dim batch;
    rn_dim channels; /* of the input */
    rn_dim input[RN_MAX_WINDOW_RANK];
    rn_dim output[RN_MAX_WINDOW_RANK];
    rn_dim pads[RN_MAX_WINDOW_RANK];
    rn_dim pads_after[RN_MAX_WINDOW_RANK];
} rn_geometry;

/*
 * Works out the geometry of the node that is being inferred. Reads only its op, params and inputs.
 */
RN_MUST_CHECK rn_status rn_window_resolve(rn_infer *ctx, rn_geometry *geometry);

RN_MUST_CHECK rn_status rn_window_infer_output(rn_infer *ctx, int index, rn_dtype dtype,
                                               const rn_geometry *geometry, rn_dim channels);

/* The sizes and pads of a geometry that is all integers. The pointers are left NULL. */
rn_window_problem rn_geometry_problem(const rn_geometry *geometry);

/* Plans a channels-last copy of a tensor, unless it is NULL or the node is channels-last already.
 */
RN_MUST_CHECK rn_status rn_window_plan_relayout(rn_plan *ctx, const rn_tensor *tensor,
                                                bool is_output, rn_relayout *relayout);

/*
 * Where a tap of the window at `point` lies, counted through a box of `sizes` that has `pads`
 * before it; -1 in the padding.
 */
static inline int64_t rn_window_locate(const rn_taps *taps, const int64_t *sizes,
                                       const int64_t *pads, const int64_t *point,
                                       const int64_t *tap)
{
    size_t index = 0;
    for (int axis = 0; axis < taps->rank; axis++) {
        int64_t along =
            point[axis] * taps->strides[axis] + tap[axis] * taps->dilations[axis] - pads[axis];
        if (along < 0 || along >= sizes[axis]) {
            return -1;
        }
        index = index * (size_t)sizes[axis] + (size_t)along;
    }
    return (int64_t)index;
}

/* The `stream` rule of the convolutions and pools. */
RN_MUST_CHECK rn_status rn_window_stream(rn_timing *ctx);

#endif
