/*
 * ONNX Runtime's DynamicTimeWarping, with which Whisper times its words: the cheapest path through
 * a matrix of costs from its first corner to its last, as a row of rows and a row of columns.
 */
#include "ops/shared/operators.h"

#include <math.h>

/* How the cheapest path came to a cell. */
enum {
    FROM_ROW_BEFORE = 1 << 0,
    FROM_COLUMN_BEFORE = 1 << 1,
};

typedef struct {
    size_t rows;
    size_t columns;
    uint8_t *moves;
} cell_grid;

static rn_status warping_infer(rn_infer *ctx)
{
    const rn_fact *costs = ctx->inputs[0];
    RN_REQUIRE(ctx,
               costs->rank == 2 ||
                   (costs->rank == 3 && rn_infer_may_equal(ctx, costs->shape[0], rn_dim_int(1))),
               "the input must be one matrix");
    return rn_infer_output(ctx, 0, RN_I32, (rn_dim[]){rn_dim_int(2), rn_dim_opaque_size(ctx->dims)},
                           2);
}

/* `totals` has room for a row. Any tie goes to the column before, as in Whisper. */
static void find_moves(const rn_tensor *costs, const cell_grid *grid, float *totals)
{
    for (size_t column = 0; column < grid->columns; column++) {
        totals[column] = INFINITY;
    }

    for (size_t row = 0, cell = 0; row < grid->rows; row++) {
        float corner = row == 0 ? 0 : INFINITY;
        float left = INFINITY;

        for (size_t column = 0; column < grid->columns; column++, cell++) {
            float above = totals[column];
            grid->moves[cell] = FROM_COLUMN_BEFORE;
            if (corner < above && corner < left) {
                grid->moves[cell] = FROM_ROW_BEFORE | FROM_COLUMN_BEFORE;
                left = corner;
            } else if (above < corner && above < left) {
                grid->moves[cell] = FROM_ROW_BEFORE;
                left = above;
            }

            left += ((const float *)costs->data)[cell];
            totals[column] = left;
            corner = above;
        }
    }
}

/* Returns the path's length. With that and an output, it writes the path too. */
static size_t trace_back(const cell_grid *grid, int32_t *path, size_t length)
{
    size_t count = 0;
    for (size_t row = grid->rows, column = grid->columns; row > 0 && column > 0; count++) {
        if (path != NULL) {
            path[length - 1 - count] = (int32_t)(row - 1);
            path[2 * length - 1 - count] = (int32_t)(column - 1);
        }

        uint8_t move = grid->moves[(row - 1) * grid->columns + column - 1];
        row -= (move & FROM_ROW_BEFORE) != 0;
        column -= (move & FROM_COLUMN_BEFORE) != 0;
    }
    return count;
}

static rn_status warping_run(const rn_run *ctx)
{
    const rn_tensor *costs = ctx->inputs[0];
    cell_grid grid = {0};
    if (rn_tensor_count(costs) > 0) {
        grid.rows = (size_t)costs->shape[costs->rank - 2];
        grid.columns = (size_t)costs->shape[costs->rank - 1];
    }

    grid.moves = RN_ARENA_NEW(ctx->services->work, uint8_t, grid.rows * grid.columns);
    float *totals = RN_ARENA_NEW(ctx->services->work, float, grid.columns);
    if (grid.moves == NULL || totals == NULL) {
        return RN_FAIL_MEMORY();
    }
    find_moves(costs, &grid, totals);

    size_t length = trace_back(&grid, NULL, 0);
    RN_TRY(rn_run_allocate_output(ctx, 0, RN_I32, (int64_t[]){2, (int64_t)length}, 2));
    trace_back(&grid, ctx->outputs[0]->data, length);
    return RN_OK;
}

const rn_op rn_op_dynamic_time_warping = {
    .id = RN_ID(dynamic_time_warping),
    .domain = RN_MICROSOFT_DOMAIN,
    .name = "DynamicTimeWarping",
    .flags = RN_OP_PURE,
    RN_OP_INPUTS({RN_SET(RN_F32), 0}),
    .infer = warping_infer,
    .run = warping_run,
};
