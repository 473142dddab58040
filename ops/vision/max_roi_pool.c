/* MaxRoiPool: the largest pixel in each bin of a region, whose corners are rounded to pixels. */
#include "ops/kernels/window.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"
#include "ops/vision/regions.h"
#include "ops/vision/sampling.h"

#include <math.h>

enum {
    IMAGES,
    REGIONS,
};

enum {
    REGION_NUMBERS = 5, /* image, left, top, right, bottom */
    THREAD_GRAIN = 512,
};

typedef struct {
    rn_int_list pooled_shape;
    float spatial_scale;
} roi_params;

static const rn_attr_spec roi_attrs[] = {
    RN_ATTR_INT_LIST(roi_params, pooled_shape),
    RN_ATTR_FLOAT(roi_params, spatial_scale, 1.0f),
    {0},
};

static rn_status roi_infer(rn_infer *ctx)
{
    const roi_params *params = ctx->params;
    RN_REQUIRE(ctx, params->pooled_shape.count == 2, "pooled_shape must be a height and a width");

    const int64_t *bins = params->pooled_shape.at;
    return rn_regions_infer(ctx, REGION_NUMBERS,
                            (rn_dim[]){rn_dim_int(bins[0]), rn_dim_int(bins[1])});
}

/* The pixels along one of the two axes that an output element covers. */
static rn_tap_range bin_pixels(const rn_run *ctx, const int64_t *element, int axis)
{
    const roi_params *params = ctx->params;
    const rn_tensor *regions = ctx->inputs[REGIONS];
    rn_dtype dtype = regions->dtype;

    size_t place = (size_t)(element[0] * REGION_NUMBERS + 2 - axis);
    double first = round(rn_round_as(dtype, rn_wide_get(regions, place) * params->spatial_scale));
    double last =
        round(rn_round_as(dtype, rn_wide_get(regions, place + 2) * params->spatial_scale));
    double bin_size =
        rn_round_as(dtype, fmax(last - first + 1, 1) / (double)params->pooled_shape.at[axis]);

    double bin = (double)element[2 + axis];
    double size = (double)ctx->inputs[IMAGES]->shape[2 + axis];
    double start = first + floor(rn_round_as(dtype, bin * bin_size));
    double end = first + ceil(rn_round_as(dtype, (bin + 1) * bin_size));
    return (rn_tap_range){(int64_t)fmin(fmax(start, 0), size), (int64_t)fmin(fmax(end, 0), size)};
}

static void pool_bins(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const rn_tensor *images = ctx->inputs[IMAGES];

    for (size_t i = begin; i < end && rn_run_goes_on(ctx); i++) {
        int64_t element[4];
        rn_box_point(i, ctx->outputs[0]->shape, 4, element);
        int64_t image = rn_tensor_int(ctx->inputs[REGIONS], (size_t)element[0] * REGION_NUMBERS);
        int64_t top = (image * images->shape[1] + element[1]) * images->shape[2];
        rn_tap_range rows = bin_pixels(ctx, element, 0);
        rn_tap_range columns = bin_pixels(ctx, element, 1);

        bool has_pixels = rows.first < rows.end && columns.first < columns.end;
        double largest = has_pixels ? -INFINITY : 0;
        for (int64_t row = top + rows.first; has_pixels && row < top + rows.end; row++) {
            for (int64_t column = columns.first; column < columns.end; column++) {
                largest =
                    fmax(largest, rn_wide_get(images, (size_t)(row * images->shape[3] + column)));
            }
        }
        rn_wide_set(ctx->outputs[0], i, largest);
    }
}

static rn_status roi_run(const rn_run *ctx)
{
    RN_TRY(rn_regions_check_images(ctx, ctx->inputs[REGIONS], REGION_NUMBERS));
    rn_workers_for(ctx->machine->workers, rn_tensor_count(ctx->outputs[0]), THREAD_GRAIN, pool_bins,
                   (void *)ctx);
    return RN_OK;
}

const rn_op rn_op_max_roi_pool = {
    .id = RN_ID(max_roi_pool),
    .name = "MaxRoiPool",
    .flags = RN_OP_PURE | RN_OP_UNMEASURED,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_FLOATS, RN_SAME_DTYPE}, {RN_FLOATS, RN_SAME_DTYPE}),
    RN_OP_PARAMS(roi_params, roi_attrs),
    .infer = roi_infer,
    .run = roi_run,
};
