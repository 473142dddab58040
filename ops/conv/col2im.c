/* Col2Im: adds up sliding blocks, given as columns, into the image that they overlap in. */
#include "ops/conv/window.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

#include <string.h>

enum {
    COLUMNS,
    IMAGE_SHAPE,
    BLOCK_SHAPE,
};

enum {
    THREAD_GRAIN = 4 * 1024
};

static const rn_attr_spec fold_attrs[] = {
    RN_ATTR_INT_LIST(rn_window, dilations),
    RN_ATTR_INT_LIST(rn_window, strides),
    RN_ATTR_INT_LIST(rn_window, pads),
    {0},
};

/* The geometry of the convolution that would cut the image into these blocks. */
static rn_status infer_geometry(rn_infer *ctx, int rank, rn_geometry *geometry)
{
    const rn_fact *columns = ctx->inputs[COLUMNS];
    rn_dim_list sizes;
    rn_dim_list block;
    RN_TRY(rn_infer_exact_sizes(ctx, IMAGE_SHAPE, rank, &sizes));
    RN_TRY(rn_infer_exact_sizes(ctx, BLOCK_SHAPE, rank, &block));

    rn_dim taps = rn_dim_product(ctx->dims, block.at, rank);
    RN_REQUIRE(ctx, !rn_dim_is(taps, 0), "a block cannot be empty");
    rn_dim channels = rn_dim_floor_div(ctx->dims, columns->shape[1], taps);
    RN_REQUIRE(ctx,
               rn_infer_may_equal(ctx, rn_dim_mul(ctx->dims, channels, taps), columns->shape[1]),
               "a column is not a whole number of blocks");

    rn_fact image = {.rank = rank + 2, .shape = {columns->shape[0], channels}};
    rn_fact kernel = {.rank = rank + 2};
    memcpy(image.shape + 2, sizes.at, (size_t)rank * sizeof(rn_dim));
    memcpy(kernel.shape + 2, block.at, (size_t)rank * sizeof(rn_dim));

    rn_infer convolution = *ctx;
    convolution.inputs = (const rn_fact *[]){&image, &kernel};
    convolution.segment = NULL;
    return rn_window_resolve(&convolution, geometry);
}

static rn_status fold_infer(rn_infer *ctx)
{
    const rn_fact *columns = ctx->inputs[COLUMNS];
    RN_REQUIRE(ctx, columns->rank == 3, "the input must be [batch, channels * block size, blocks]");

    int64_t rank = rn_fact_count(ctx->inputs[IMAGE_SHAPE]);
    if (rank < 0) {
        return rn_infer_output_unranked(ctx, 0, columns->dtype);
    }
    RN_REQUIRE(ctx, rank >= 1 && rank <= RN_MAX_WINDOW_RANK, "the image must have 1 to %d axes",
               RN_MAX_WINDOW_RANK);

    rn_geometry geometry;
    RN_TRY(infer_geometry(ctx, (int)rank, &geometry));
    RN_REQUIRE(ctx,
               rn_infer_may_equal(ctx, rn_dim_product(ctx->dims, geometry.output, rank),
                                  columns->shape[2]),
               "the number of columns is not that of the blocks in the image");

    memcpy(geometry.output, geometry.input, (size_t)rank * sizeof(rn_dim));
    return rn_window_infer_output(ctx, 0, columns->dtype, &geometry, geometry.channels);
}

static rn_status fold_plan(rn_plan *ctx)
{
    rn_geometry *geometry = RN_PLAN_NEW(ctx, rn_geometry, 1);
    ctx->plan = geometry;
    return geometry != NULL ? infer_geometry(ctx->infer, ctx->outputs[0]->rank - 2, geometry)
                            : RN_FAIL_MEMORY();
}

static void add_element(const rn_tensor *image, size_t target, const rn_tensor *columns,
                        size_t source)
{
    if (image->dtype == RN_F32) {
        ((float *)image->data)[target] += ((const float *)columns->data)[source];
    } else if (image->dtype == RN_F64) {
        ((double *)image->data)[target] += ((const double *)columns->data)[source];
    } else {
        ((uint64_t *)image->data)[target] += ((const uint64_t *)columns->data)[source];
    }
}

static void fold_planes(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const rn_taps *taps = &((const rn_geometry *)ctx->plan)->taps;
    rn_window_problem sizes = rn_geometry_problem(ctx->plan);
    size_t pixels = rn_box_volume(sizes.input_size, taps->rank);
    size_t tap_count = rn_box_volume(taps->kernel, taps->rank);
    size_t blocks = rn_box_volume(sizes.output_size, taps->rank);

    for (size_t row = begin * tap_count; row < end * tap_count; row++) {
        int64_t tap[RN_MAX_WINDOW_RANK];
        int64_t block[RN_MAX_WINDOW_RANK] = {0};
        size_t plane = rn_box_point(row, taps->kernel, taps->rank, tap);

        for (size_t i = 0; i < blocks; i++) {
            int64_t pixel = rn_window_locate(taps, sizes.input_size, sizes.pads, block, tap);
            if (pixel >= 0) {
                add_element(ctx->outputs[0], plane * pixels + (size_t)pixel, ctx->inputs[COLUMNS],
                            row * blocks + i);
            }
            rn_box_step(block, sizes.output_size, taps->rank);
        }
    }
}

static rn_status fold_run(const rn_run *ctx)
{
    const rn_tensor *image = ctx->outputs[0];
    size_t planes = rn_tensor_extent(image, 0, 2);
    size_t plane_work = rn_tensor_count(ctx->inputs[COLUMNS]) / planes;

    memset(image->data, 0, rn_tensor_bytes(image));
    if (plane_work > 0) {
        rn_workers_for(ctx->machine->workers, planes, rn_workers_grain(THREAD_GRAIN, plane_work),
                       fold_planes, (void *)ctx);
    }
    return RN_OK;
}

/* Along an axis of the image, a rewrite rule has put other operators in its place. */
static rn_status fold_stream(rn_timing *ctx)
{
    if (ctx->output_axis > 0) {
        return RN_CANNOT_STREAM("Runnel has a rule only where time is the batch, or an axis of an "
                                "image of up to three axes whose blocks have a constant shape");
    }
    return rn_stream_outside_axes(ctx, 1, RN_MAX_RANK);
}

const rn_op rn_op_col2im = {
    .id = RN_ID(col2im),
    .name = "Col2Im",
    .first_opset = 18,
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_NUMBERS | RN_SET(RN_BOOL), 0}, {RN_SET(RN_I64), 0}, {RN_SET(RN_I64), 0}),
    RN_OP_PARAMS(rn_window, fold_attrs),
    .data = &(const rn_window_kind){RN_WINDOW_CONV},
    .infer = fold_infer,
    .plan = fold_plan,
    .run = fold_run,
    .stream = fold_stream,
};
