/*
 * The tiled matrix product. The host defines ROW_VECTORS and COLUMN_VECTORS.
 *
 * A work-group computes a tile of the result, and each of its items a block of that, in registers.
 * The group steps through the depth SIDE at a time. Each step's slices of the two operands go
 * through local memory, and those of the next step are fetched while they are multiplied.
 */
#define BLOCK_ROWS (ROW_VECTORS * OCL_VECTOR)
#define BLOCK_COLUMNS (COLUMN_VECTORS * OCL_VECTOR)
#define TILE_ROWS (SIDE * BLOCK_ROWS)
#define TILE_COLUMNS (SIDE * BLOCK_COLUMNS)

/* A vector to spare in each line of a slice spreads its columns over the banks of local memory. */
#define LEFT_LINE (SIDE * ROW_VECTORS + 1)
#define RIGHT_LINE (SIDE * COLUMN_VECTORS + 1)

/* What a work item fetches of a slice: every SIDE-th element from `first` on, at one depth. */
typedef struct {
    int first;
    int k;
} errand;

errand errand_for(bool runs_along_depth)
{
    const int fast = get_local_id(0) % SIDE;
    const int slow = get_local_id(0) / SIDE;
    const errand own = {runs_along_depth ? slow : fast, runs_along_depth ? fast : slow};
    return own;
}

/* Where element i of an item's block lies along its tile. Neighbours have neighbouring vectors. */
int place_in_tile(int item, int i)
{
    return (i / OCL_VECTOR * SIDE + item) * OCL_VECTOR + i % OCL_VECTOR;
}

void multiply_slices(local const float4 *lefts, local const float4 *rights,
                     float4 sums[BLOCK_ROWS][COLUMN_VECTORS])
{
    for (int k = 0; k < SIDE; k++) {
#pragma unroll
        for (int i = 0; i < ROW_VECTORS; i++) {
            const float4 left = lefts[k * LEFT_LINE + i * SIDE + get_local_id(0) / SIDE];
#pragma unroll
            for (int j = 0; j < COLUMN_VECTORS; j++) {
                const float4 right = rights[k * RIGHT_LINE + j * SIDE + get_local_id(0) % SIDE];
                sums[i * OCL_VECTOR + 0][j] += left.x * right;
                sums[i * OCL_VECTOR + 1][j] += left.y * right;
                sums[i * OCL_VECTOR + 2][j] += left.z * right;
                sums[i * OCL_VECTOR + 3][j] += left.w * right;
            }
        }
    }
}

typedef struct {
    int matrix;
    int part;
    int first_row;
    int first_column;
} tile;

tile find_tile(ocl_product product)
{
    int place = get_group_id(0);
    tile own;
    own.first_column = take(&place, pieces(product.columns, TILE_COLUMNS)) * TILE_COLUMNS;
    own.first_row = take(&place, pieces(product.rows, TILE_ROWS)) * TILE_ROWS;
    own.matrix = take(&place, product.matrices);
    own.part = place;
    return own;
}

/* With several parts, the sums are left for join_parts to finish. */
void store_block(const problem *job, tile own, float4 sums[BLOCK_ROWS][COLUMN_VECTORS],
                 global float *partial, destination target)
{
    /* A copy can be indexed by a loop that is not unrolled, while the sums stay in registers. */
    float results[BLOCK_ROWS * BLOCK_COLUMNS];
#pragma unroll
    for (int i = 0; i < BLOCK_ROWS * COLUMN_VECTORS; i++) {
        vstore4(sums[i / COLUMN_VECTORS][i % COLUMN_VECTORS], i, results);
    }

    const ocl_product product = job->product;
#pragma unroll 1
    for (int i = 0; i < BLOCK_ROWS * BLOCK_COLUMNS; i++) {
        const int row = own.first_row + place_in_tile(get_local_id(0) / SIDE, i / BLOCK_COLUMNS);
        const int column =
            own.first_column + place_in_tile(get_local_id(0) % SIDE, i % BLOCK_COLUMNS);
        if (row >= product.rows || column >= product.columns) {
            continue;
        }

        if (product.parts > 1) {
            const int matrix = own.part * product.matrices + own.matrix;
            partial[(matrix * product.rows + row) * product.columns + column] = results[i];
        } else {
            store_result(product.epilogue, target, find_result(job, own.matrix, row, column),
                         results[i]);
        }
    }
}

KERNEL multiply_tiles(PRODUCT_OPERANDS, problem job)
{
    local float4 lefts[SIDE * LEFT_LINE];
    local float4 rights[SIDE * RIGHT_LINE];

    const ocl_product product = job.product;
    const tile own = find_tile(product);
    const int2 starts = find_matrix(&job, table + table_at, own.matrix);
    left += left_at + starts.x;
    right += right_at + starts.y;

    /* Past the edges, the last row and column are read again. Those sums are never stored. */
    const errand to_left = errand_for(left_runs_along_depth(&job));
    const errand to_right = errand_for(right_runs_along_depth(&job));
    left_row rows[BLOCK_ROWS];
#pragma unroll
    for (int i = 0; i < BLOCK_ROWS; i++) {
        rows[i] = find_row(&job, min(own.first_row + to_left.first + i * SIDE, product.rows - 1));
    }

    float4 sums[BLOCK_ROWS][COLUMN_VECTORS];
#pragma unroll
    for (int i = 0; i < BLOCK_ROWS * COLUMN_VECTORS; i++) {
        sums[i / COLUMN_VECTORS][i % COLUMN_VECTORS] = 0.0f;
    }

    /* The first round only fetches, and the last only multiplies. */
    const int first = own.part * product.part_depth;
    const int end = min(first + product.part_depth, product.depth);
    for (int depth = first; depth < end + SIDE; depth += SIDE) {
        float next_left[BLOCK_ROWS];
        float next_right[BLOCK_COLUMNS];
#pragma unroll
        for (int i = 0; i < BLOCK_ROWS; i++) {
            const int k = depth + to_left.k;
            next_left[i] = k < end ? read_left(&job, left, rows[i], k) : 0.0f;
        }
#pragma unroll
        for (int j = 0; j < BLOCK_COLUMNS; j++) {
            const int k = depth + to_right.k;
            const int column =
                min(own.first_column + to_right.first + j * SIDE, product.columns - 1);
            next_right[j] = k < end ? read_right(&job, right, k, column) : 0.0f;
        }

        if (depth > first) {
            multiply_slices(lefts, rights, sums);
        }
        barrier(CLK_LOCAL_MEM_FENCE);

#pragma unroll
        for (int i = 0; i < BLOCK_ROWS; i++) {
            ((local float *)(lefts + to_left.k * LEFT_LINE))[to_left.first + i * SIDE] =
                next_left[i];
        }
#pragma unroll
        for (int j = 0; j < BLOCK_COLUMNS; j++) {
            ((local float *)(rights + to_right.k * RIGHT_LINE))[to_right.first + j * SIDE] =
                next_right[j];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    const destination target = {bias + bias_at, residual + residual_at, output + output_at};
    store_block(&job, own, sums, partial + partial_at, target);
}
