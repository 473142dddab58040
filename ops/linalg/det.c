/* Det: the determinant of each matrix, by Gaussian elimination with partial pivoting. */
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

#include <math.h>
#include <string.h>

enum {
    THREAD_GRAIN = 4 * 1024
};

static rn_status det_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];
    int rank = input->rank;
    RN_REQUIRE(ctx,
               rank >= 2 && rn_infer_may_equal(ctx, input->shape[rank - 2], input->shape[rank - 1]),
               "the input must hold square matrices");
    return rn_infer_output(ctx, 0, input->dtype, input->shape, rank - 2);
}

static size_t matrix_elements(const rn_tensor *input)
{
    return rn_tensor_extent(input, input->rank - 2, input->rank);
}

static rn_status det_plan(rn_plan *ctx)
{
    rn_plan_thread_scratch(ctx, matrix_elements(ctx->inputs[0]) * sizeof(double));
    return RN_OK;
}

/* Brings up the row whose element in the column is largest, and returns whether that moved it. */
static bool raise_pivot(double *matrix, size_t order, size_t column)
{
    double *top = matrix + column * order;
    double *best = top;
    for (double *row = top + order; row < matrix + order * order; row += order) {
        if (fabs(row[column]) > fabs(best[column]) || isnan(row[column])) {
            best = row;
        }
    }

    for (size_t i = column; i < order; i++) {
        double held = top[i];
        top[i] = best[i];
        best[i] = held;
    }
    return best != top;
}

static double eliminate(const rn_run *ctx, double *matrix, size_t order)
{
    double determinant = 1;
    for (size_t column = 0; column < order && rn_run_goes_on(ctx); column++) {
        const double *top = matrix + column * order;
        double sign = raise_pivot(matrix, order, column) ? -1 : 1;
        determinant *= sign * top[column];

        for (size_t row = column + 1; row < order && top[column] != 0; row++) {
            double factor = matrix[row * order + column] / top[column];
            for (size_t i = column + 1; i < order; i++) {
                matrix[row * order + i] -= factor * top[i];
            }
        }
    }
    return determinant;
}

static void det_matrices(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    const rn_tensor *input = ctx->inputs[0];
    size_t order = (size_t)input->shape[input->rank - 1];
    size_t size = order * order * sizeof(double);
    double *matrix = rn_thread_scratch(ctx->scratch, size, thread);

    for (size_t i = begin; i < end; i++) {
        if (size > 0) {
            memcpy(matrix, (const char *)input->data + i * size, size);
        }
        ((double *)ctx->outputs[0]->data)[i] = eliminate(ctx, matrix, order);
    }
}

static rn_status det_run(const rn_run *ctx)
{
    rn_workers_for(ctx->machine->workers, rn_tensor_count(ctx->outputs[0]),
                   rn_workers_grain(THREAD_GRAIN, matrix_elements(ctx->inputs[0])), det_matrices,
                   (void *)ctx);
    return RN_OK;
}

const rn_op rn_op_det = {
    .id = RN_ID(det),
    .name = "Det",
    .first_opset = 11,
    .flags = RN_OP_PURE | RN_OP_UNMEASURED,
    .compute = RN_COMPUTE_DOUBLE,
    RN_OP_INPUTS({RN_FLOATS, 0}),
    .infer = det_infer,
    .plan = det_plan,
    .run = det_run,
    .stream = rn_stream_each_frame,
};
