/* A MatMul as a `problem` of tiles.cl: strided matrices, whose batches broadcast. */

typedef ocl_matmul problem;

/* Where one matrix starts in the left and in the right operand. */
int2 find_matrix(const problem *job, global const int *table, int matrix)
{
    return locate(table, job->batch.rank, matrix);
}

/* Which way each operand's neighbours lie, and so which way neighbouring work items must read. */
bool left_runs_along_depth(const problem *job)
{
    return job->left_depth_stride == 1;
}

bool right_runs_along_depth(const problem *job)
{
    return job->right_column_stride != 1;
}

typedef int left_row;

left_row find_row(const problem *job, int row)
{
    return row * job->left_row_stride;
}

float read_left(const problem *job, global const float *left, left_row row, int k)
{
    return left[row + k * job->left_depth_stride];
}

float read_right(const problem *job, global const float *right, int k, int column)
{
    return right[k * job->right_depth_stride + column * job->right_column_stride];
}

/* An element's place in the output, and its channel. */
int2 find_result(const problem *job, int matrix, int row, int column)
{
    const int place = (matrix * job->product.rows + row) * job->product.columns + column;
    return (int2)(place, job->channels == job->product.columns ? column : place % job->channels);
}
