/* Det, and ONNX Runtime's Inverse, by Gaussian elimination with partial pivoting. */
#include "ops/shared/operators.h"
#include "ops/shared/running.h"

#include <math.h>
#include <string.h>

enum {
    THREAD_GRAIN = 4 * 1024
};

/* Rows of `width`, whose first `order` columns are the square that is being reduced. */
typedef struct {
    double *data;
    size_t order;
    size_t width;
} tableau;

static bool inverts(const rn_op *op)
{
    return op->id == RN_ID(inverse);
}

static rn_status square_infer(rn_infer *ctx)
{
    const rn_fact *input = ctx->inputs[0];
    int rank = input->rank;
    RN_REQUIRE(ctx,
               rank >= 2 && rn_infer_may_equal(ctx, input->shape[rank - 2], input->shape[rank - 1]),
               "the input must hold square matrices");
    return rn_infer_output(ctx, 0, input->dtype, input->shape, inverts(ctx->op) ? rank : rank - 2);
}

/* To find an inverse, the identity stands beside the matrix and goes through the same steps. */
static tableau tableau_of(const rn_op *op, const rn_tensor *input)
{
    size_t order = (size_t)input->shape[input->rank - 1];
    return (tableau){.order = order, .width = inverts(op) ? 2 * order : order};
}

static size_t tableau_size(tableau rows)
{
    return rn_size_mul(rows.order * rows.width, sizeof(double));
}

static rn_status square_plan(rn_plan *ctx)
{
    rn_plan_thread_scratch(ctx, tableau_size(tableau_of(ctx->op, ctx->inputs[0])));
    return RN_OK;
}

/* Brings up the row whose element in the column is largest, and returns whether that moved it. */
static bool raise_pivot(tableau rows, size_t column)
{
    double *top = rows.data + column * rows.width;
    double *best = top;
    for (size_t i = column + 1; i < rows.order; i++) {
        double *row = rows.data + i * rows.width;
        if (fabs(row[column]) > fabs(best[column]) || isnan(row[column])) {
            best = row;
        }
    }

    for (size_t i = column; i < rows.width; i++) {
        double held = top[i];
        top[i] = best[i];
        best[i] = held;
    }
    return best != top;
}

/* Makes the square a triangle, and returns its determinant. */
static double eliminate(const rn_run *ctx, tableau rows)
{
    double determinant = 1;
    for (size_t column = 0; column < rows.order && rn_run_goes_on(ctx); column++) {
        const double *top = rows.data + column * rows.width;
        double sign = raise_pivot(rows, column) ? -1 : 1;
        determinant *= sign * top[column];

        for (size_t below = column + 1; below < rows.order && top[column] != 0; below++) {
            double *row = rows.data + below * rows.width;
            double factor = row[column] / top[column];
            for (size_t i = column + 1; i < rows.width; i++) {
                row[i] -= factor * top[i];
            }
        }
    }
    return determinant;
}

/* Solves the triangle from the bottom up. A singular matrix gives infinities and NaN. */
static void substitute(const rn_run *ctx, tableau rows, double *inverse)
{
    for (size_t i = rows.order; i-- > 0 && rn_run_goes_on(ctx);) {
        const double *row = rows.data + i * rows.width;
        double *solved = inverse + i * rows.order;
        memcpy(solved, row + rows.order, rows.order * sizeof *solved);

        for (size_t later = i + 1; later < rows.order; later++) {
            for (size_t j = 0; j < rows.order; j++) {
                solved[j] -= row[later] * inverse[later * rows.order + j];
            }
        }
        for (size_t j = 0; j < rows.order; j++) {
            solved[j] /= row[i];
        }
    }
}

static void load_matrix(tableau rows, const double *matrix)
{
    for (size_t i = 0; i < rows.order; i++) {
        double *row = rows.data + i * rows.width;
        memcpy(row, matrix + i * rows.order, rows.order * sizeof *row);
        for (size_t j = rows.order; j < rows.width; j++) {
            row[j] = j - rows.order == i;
        }
    }
}

static void reduce_matrices(void *context, size_t begin, size_t end, int thread)
{
    const rn_run *ctx = context;
    tableau rows = tableau_of(ctx->op, ctx->inputs[0]);
    size_t count = rows.order * rows.order;
    double *output = ctx->outputs[0]->data;
    rows.data = rn_thread_scratch(ctx->scratch, tableau_size(rows), thread);

    for (size_t i = begin; i < end; i++) {
        load_matrix(rows, (const double *)ctx->inputs[0]->data + i * count);
        double determinant = eliminate(ctx, rows);
        if (inverts(ctx->op)) {
            substitute(ctx, rows, output + i * count);
        } else {
            output[i] = determinant;
        }
    }
}

static rn_status square_run(const rn_run *ctx)
{
    const rn_tensor *input = ctx->inputs[0];
    size_t count = rn_tensor_extent(input, input->rank - 2, input->rank);
    rn_workers_for(ctx->machine->workers, rn_tensor_extent(input, 0, input->rank - 2),
                   rn_workers_grain(THREAD_GRAIN, count), reduce_matrices, (void *)ctx);
    return RN_OK;
}

static rn_status square_stream(rn_timing *ctx)
{
    int rank = ctx->infer->inputs[0]->rank;
    return rn_stream_outside_axes(ctx, rank - 2, rank);
}

#define ELIMINATION                                                                              \
    .flags = RN_OP_PURE | RN_OP_UNMEASURED, .compute = RN_COMPUTE_DOUBLE,                        \
    RN_OP_INPUTS({RN_FLOATS, 0}), .infer = square_infer, .plan = square_plan, .run = square_run, \
    .stream = square_stream

const rn_op rn_op_det = {
    .id = RN_ID(det),
    .name = "Det",
    .first_opset = 11,
    ELIMINATION,
};

const rn_op rn_op_inverse = {
    .id = RN_ID(inverse),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "Inverse",
    ELIMINATION,
};
