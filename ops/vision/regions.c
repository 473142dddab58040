/* Checking the regions of interest, and the shape that pooling them gives. */
#include "ops/vision/regions.h"

rn_status rn_regions_infer(rn_infer *ctx, int columns, const rn_dim bins[2])
{
    const rn_fact *images = ctx->inputs[0];
    const rn_fact *regions = ctx->inputs[1];
    RN_REQUIRE(ctx, images->rank == 4, "the input must be [batch, channels, height, width]");
    RN_REQUIRE(
        ctx, regions->rank == 2 && rn_infer_may_equal(ctx, regions->shape[1], rn_dim_int(columns)),
        "the regions must be rows of %d numbers", columns);
    RN_REQUIRE(ctx,
               rn_infer_may_be_at_most(ctx, rn_dim_int(1), rn_dim_min(ctx->dims, bins[0], bins[1])),
               "the output's height and width must be positive");

    rn_dim shape[] = {regions->shape[0], images->shape[1], bins[0], bins[1]};
    return rn_infer_output(ctx, 0, images->dtype, shape, 4);
}

rn_status rn_regions_check_images(const rn_run *ctx, const rn_tensor *indices, size_t stride)
{
    int64_t batch = ctx->inputs[0]->shape[0];
    for (size_t i = 0; i < rn_tensor_count(indices); i += stride) {
        int64_t image = rn_tensor_int(indices, i);
        if (image < 0 || image >= batch) {
            return RN_FAIL(RN_BAD_INPUT,
                           "region %zu is in image %" PRId64 ", but the batch has %" PRId64,
                           i / stride, image, batch);
        }
    }
    return RN_OK;
}
