/* Which frames a Resize reads along a time axis. */
#include "ops/movement/resize.h"

/* Output j lies at the input's (2 down j + offset) / (2 up). */
static rn_status find_offset(rn_resize_transform transform, int64_t up, int64_t down,
                             int64_t *offset)
{
    *offset = down - up;
    if (transform == RN_RESIZE_ASYMMETRIC || transform == RN_RESIZE_TF_HALF_PIXEL_FOR_NN) {
        *offset = transform == RN_RESIZE_ASYMMETRIC ? 0 : down;
        return RN_OK;
    }

    /* The symmetric one is plain half_pixel when no fraction of a frame is lost. */
    if (transform == RN_RESIZE_HALF_PIXEL || transform == RN_RESIZE_PYTORCH_HALF_PIXEL ||
        (transform == RN_RESIZE_HALF_PIXEL_SYMMETRIC && down == 1)) {
        return RN_OK;
    }
    return RN_CANNOT_STREAM(
        "its coordinates, as with align_corners, depend on the signal's total length");
}

/* What to add to the coordinate's numerator so that rounding down gives the nearest frame. */
static int64_t rounding_offset(rn_resize_rounding rounding, int64_t up, int64_t down)
{
    switch (rounding) {
    case RN_RESIZE_ROUND_PREFER_FLOOR:
        return up - 1;
    case RN_RESIZE_ROUND_PREFER_CEIL:
        return up;
    case RN_RESIZE_CEIL:
        return 2 * up - 1;
    case RN_RESIZE_CEIL_IF_SHRINKING:
        return up < down ? 2 * up - 1 : 0;
    default:
        return 0;
    }
}

rn_status rn_resize_stream(rn_timing *ctx)
{
    const rn_resize_params *params = ctx->infer->params;
    int time = ctx->receptive_fields[0].axis;

    rn_resize_axis axes[RN_MAX_RANK];
    RN_TRY(rn_resize_resolve(ctx->infer, axes));

    int64_t up = 1;
    int64_t down = 1;
    if (time == RN_NO_AXIS || time != ctx->output_axis ||
        !rn_resize_fraction(axes[time].scale, &up, &down)) {
        return RN_CANNOT_STREAM("its scale depends on the total length of the signal: give it a "
                                "scale and not sizes, or promise the length's remainder");
    }
    RN_TRY(rn_stream_outside_axes(ctx, 0, 0));

    ctx->receptive_fields[RN_RESIZE_SIZES].is_shape = true;
    ctx->pads[0] = up;
    ctx->pads[1] = down;
    if (rn_resize_keeps(&axes[time])) {
        return RN_OK;
    }

    int64_t low = 0;
    RN_TRY(find_offset(params->coordinate_transformation_mode, up, down, &low));
    int64_t taps = 1;
    if (params->mode == RN_RESIZE_NEAREST) {
        low += rounding_offset(params->nearest_mode, up, down);
    } else {
        /* In the same unit as the offset. Antialiasing widens the filter when it shrinks. */
        int64_t radius =
            (params->mode == RN_RESIZE_CUBIC ? 4 : 2) * (params->antialias ? RN_MAX(up, down) : up);
        low += 2 * up - radius;
        taps = rn_ceil_div(radius, up);
    }

    /* A scale or a widened filter that floats do not hold exactly may read one frame further. */
    bool is_widened = params->antialias && params->mode != RN_RESIZE_NEAREST && up < down;
    int64_t margin = (down & (down - 1)) != 0 || (is_widened && up > 1) ? 2 * up : 0;
    rn_timing_window(ctx, 0, 2 * down, low - margin, low + (taps - 1) * 2 * up + margin);
    ctx->receptive_fields[0].divisor = 2 * up;

    /* With pytorch_half_pixel, an output of one frame is the input's first. */
    bool minds_one_frame = params->coordinate_transformation_mode == RN_RESIZE_PYTORCH_HALF_PIXEL;
    int64_t held = minds_one_frame ? rn_ceil_div(2 * down, up) : 1;
    ctx->receptive_fields[0].wait_for = held;
    ctx->receptive_fields[0].keep_last = held;
    ctx->may_end_early = true;
    ctx->is_positional = true;
    return RN_OK;
}
