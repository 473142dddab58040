/* DepthToSpace and SpaceToDepth: trading an image's channels for square blocks of pixels. */
#include "ops/movement/depth_to_space.h"

#include "ops/movement/copy.h"
#include "ops/shared/operators.h"

enum {
    BATCH,
    CHANNELS,
    HEIGHT,
    WIDTH,
    IMAGE_RANK,
};

static const char *const orders[] = {"DCR", "CRD", NULL};

static rn_status check_image(rn_infer *ctx)
{
    const rn_pixel_block_params *params = ctx->params;
    RN_REQUIRE(ctx, ctx->inputs[0]->rank == IMAGE_RANK, "the input has rank %d, but needs %d",
               ctx->inputs[0]->rank, IMAGE_RANK);
    RN_REQUIRE(ctx, params->blocksize > 0 && params->blocksize <= INT32_MAX,
               "blocksize is %" PRId64, params->blocksize);
    return RN_OK;
}

static rn_status divide_axis(rn_infer *ctx, rn_fact *image, int axis, int64_t divisor)
{
    rn_dim size = image->shape[axis];
    RN_REQUIRE(ctx, !rn_dim_is_int(size) || size.constant % divisor == 0,
               "the size of axis %d is not a multiple of %" PRId64, axis, divisor);

    image->shape[axis] = rn_dim_floor_div(ctx->dims, size, rn_dim_int(divisor));
    return RN_OK;
}

static const rn_attr_spec block_attrs[] = {
    RN_ATTR_REQUIRED_INT(rn_pixel_block_params, blocksize),
    RN_ATTR_CHOICE(rn_pixel_block_params, mode, orders),
    {0},
};

static rn_status depth_to_space_infer(rn_infer *ctx)
{
    RN_TRY(check_image(ctx));
    int64_t block = ((const rn_pixel_block_params *)ctx->params)->blocksize;

    rn_fact output = *ctx->inputs[0];
    RN_TRY(divide_axis(ctx, &output, CHANNELS, block * block));
    output.shape[HEIGHT] = rn_dim_affine(ctx->dims, output.shape[HEIGHT], block, 0);
    output.shape[WIDTH] = rn_dim_affine(ctx->dims, output.shape[WIDTH], block, 0);
    return rn_infer_output_like(ctx, 0, &output);
}

rn_region rn_depth_to_space_region(const rn_pixel_block_params *params, const rn_tensor *image)
{
    const int64_t *input = image->shape;
    int64_t block = params->blocksize;
    int64_t channels = input[CHANNELS] / (block * block);

    int64_t plane = input[HEIGHT] * input[WIDTH];
    int64_t per_channel = params->mode == RN_BLOCK_FIRST ? plane : block * block * plane;
    int64_t per_place = params->mode == RN_BLOCK_FIRST ? channels * plane : plane;

    return (rn_region){
        .rank = IMAGE_RANK + 2,
        .shape = {input[BATCH], channels, input[HEIGHT], block, input[WIDTH], block},
        .source.strides = {input[CHANNELS] * plane, per_channel, input[WIDTH], block * per_place, 1,
                           per_place},
    };
}

static rn_status depth_to_space_plan(rn_plan *ctx)
{
    rn_region region = rn_depth_to_space_region(ctx->params, ctx->inputs[0]);
    return rn_plan_rearrangement(ctx, &region);
}

/* Along a spatial axis, one frame becomes a block of them, or the other way round. */
static rn_status blocks_stream(rn_timing *ctx)
{
    int time = ctx->receptive_fields[0].axis;
    if (time < 2) {
        return rn_stream_outside_axes(ctx, 1, 2);
    }

    int64_t block = ((const rn_pixel_block_params *)ctx->infer->params)->blocksize;
    bool spreads = ctx->infer->op->id == RN_ID(depth_to_space);
    rn_timing_window(ctx, 0, spreads ? 1 : block, 0, spreads ? 0 : block - 1);
    ctx->receptive_fields[0].divisor = spreads ? block : 1;
    ctx->multiple = ctx->receptive_fields[0].divisor;
    return RN_OK;
}

const rn_op rn_op_depth_to_space = {
    .id = RN_ID(depth_to_space),
    .name = "DepthToSpace",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED}),
    RN_OP_PARAMS(rn_pixel_block_params, block_attrs),
    .infer = depth_to_space_infer,
    .plan = depth_to_space_plan,
    .run = rn_run_rearrangement,
    .stream = blocks_stream,
};

static rn_status space_to_depth_infer(rn_infer *ctx)
{
    RN_TRY(check_image(ctx));
    int64_t block = ((const rn_pixel_block_params *)ctx->params)->blocksize;

    rn_fact output = *ctx->inputs[0];
    RN_TRY(divide_axis(ctx, &output, HEIGHT, block));
    RN_TRY(divide_axis(ctx, &output, WIDTH, block));
    output.shape[CHANNELS] = rn_dim_affine(ctx->dims, output.shape[CHANNELS], block * block, 0);
    return rn_infer_output_like(ctx, 0, &output);
}

rn_region rn_space_to_depth_region(const rn_pixel_block_params *params, const rn_tensor *image)
{
    const int64_t *input = image->shape;
    int64_t block = params->blocksize;
    int64_t height = input[HEIGHT] / block;
    int64_t width = input[WIDTH] / block;
    int64_t plane = input[HEIGHT] * input[WIDTH];

    rn_region region = {
        .rank = IMAGE_RANK + 2,
        .shape = {input[BATCH], block, block, input[CHANNELS], height, width},
        .source.strides = {input[CHANNELS] * plane, input[WIDTH], 1, plane, block * input[WIDTH],
                           block},
    };
    if (params->mode == RN_CHANNEL_FIRST) {
        region = (rn_region){
            .rank = IMAGE_RANK + 2,
            .shape = {input[BATCH], input[CHANNELS], block, block, height, width},
            .source.strides = {input[CHANNELS] * plane, plane, input[WIDTH], 1,
                               block * input[WIDTH], block},
        };
    }
    return region;
}

static rn_status space_to_depth_plan(rn_plan *ctx)
{
    rn_region region = rn_space_to_depth_region(ctx->params, ctx->inputs[0]);
    return rn_plan_rearrangement(ctx, &region);
}

const rn_op rn_op_space_to_depth = {
    .id = RN_ID(space_to_depth),
    .name = "SpaceToDepth",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_ANY_TENSOR, RN_MOVED}),
    RN_OP_PARAMS(rn_pixel_block_params, block_attrs),
    .infer = space_to_depth_infer,
    .plan = space_to_depth_plan,
    .run = rn_run_rearrangement,
    .stream = blocks_stream,
};
