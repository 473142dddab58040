/* AffineGrid: the coordinates, for GridSample, of a regular grid under an affine map. */
#include "ops/kernels/window.h"
#include "ops/shared/operands.h"
#include "ops/shared/operators.h"
#include "runtime/tensor/wide.h"

enum {
    THETA,
    SIZE,
};

enum {
    MOST_AXES = 3,
    THREAD_GRAIN = 2 * 1024,
};

typedef struct {
    bool align_corners;
} grid_params;

static const rn_attr_spec grid_attrs[] = {
    RN_ATTR_BOOL(grid_params, align_corners, false),
    {0},
};

static rn_status grid_infer(rn_infer *ctx)
{
    const rn_fact *theta = ctx->inputs[THETA];
    rn_dim_list sizes;
    RN_TRY(rn_infer_sizes(ctx, SIZE, &sizes));
    if (sizes.count < 0) {
        return rn_infer_output_unranked(ctx, 0, theta->dtype);
    }

    int rank = sizes.count - 2;
    RN_REQUIRE(ctx, rank == 2 || rank == MOST_AXES, "the size must be that of a 2-D or 3-D batch");
    rn_dim maps[] = {sizes.at[0], rn_dim_int(rank), rn_dim_int(rank + 1)};
    RN_REQUIRE(ctx, rn_infer_may_have_shape(ctx, theta, maps, 3), "theta must be [batch, %d, %d]",
               rank, rank + 1);

    rn_dim shape[MOST_AXES + 2] = {theta->shape[0]};
    for (int axis = 0; axis < rank; axis++) {
        shape[1 + axis] = sizes.at[2 + axis];
    }
    shape[1 + rank] = rn_dim_int(rank);
    return rn_infer_output(ctx, 0, theta->dtype, shape, rank + 2);
}

/* Where a pixel's center lies, when its axis runs from -1 to 1. */
static double normalized(const grid_params *params, int64_t pixel, int64_t size)
{
    if (params->align_corners) {
        return 2 * (double)pixel / (double)RN_MAX(size - 1, 1) - 1;
    }
    return (2 * (double)pixel + 1) / (double)size - 1;
}

static void map_points(void *context, size_t begin, size_t end, int thread)
{
    (void)thread;
    const rn_run *ctx = context;
    const rn_tensor *output = ctx->outputs[0];
    size_t rank = (size_t)output->rank - 2;

    int64_t point[MOST_AXES + 1] = {0}; /* with the batch entry first */
    rn_box_point(begin, output->shape, output->rank - 1, point);

    for (size_t i = begin; i < end; i++) {
        for (size_t row = 0; row < rank; row++) {
            size_t start = ((size_t)point[0] * rank + row) * (rank + 1);
            double sum = rn_wide_get(ctx->inputs[THETA], start + rank);
            for (size_t column = 0; column < rank; column++) {
                sum += rn_wide_get(ctx->inputs[THETA], start + column) *
                       normalized(ctx->params, point[rank - column], output->shape[rank - column]);
            }
            rn_wide_set(output, i * rank + row, sum);
        }
        rn_box_step(point, output->shape, output->rank - 1);
    }
}

static rn_status grid_run(const rn_run *ctx)
{
    const rn_tensor *output = ctx->outputs[0];
    rn_workers_for(ctx->machine->workers, rn_tensor_extent(output, 0, output->rank - 1),
                   THREAD_GRAIN, map_points, (void *)ctx);
    return RN_OK;
}

static rn_status grid_stream(rn_timing *ctx)
{
    if (ctx->output_axis != 0) {
        return RN_CANNOT_STREAM(
            RN_NEEDS_ALL_OF_TIME("its coordinates depend on the total length of the signal",
                                 "make time the batch axis"));
    }

    ctx->receptive_fields[SIZE].is_shape = true;
    return RN_OK;
}

const rn_op rn_op_affine_grid = {
    .id = RN_ID(affine_grid),
    .name = "AffineGrid",
    .first_opset = 20,
    .flags = RN_OP_PURE,
    .compute = RN_COMPUTE_WIDE,
    RN_OP_INPUTS({RN_FLOATS, 0}, {RN_SET(RN_I64), 0}),
    RN_OP_PARAMS(grid_params, grid_attrs),
    .infer = grid_infer,
    .run = grid_run,
    .stream = grid_stream,
};
