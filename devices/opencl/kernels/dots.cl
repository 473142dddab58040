/* A MatMul of so few rows that a tile would be mostly empty. A team computes each element. */

KERNEL multiply_by_dots(PRODUCT_OPERANDS, problem job)
{
    local float numbers[GROUP];
    const team own = join_team(job.dots);

    int place = own.sequence;
    const int column = take(&place, job.product.columns);
    const int row = take(&place, job.product.rows);
    const int2 starts = find_matrix(&job, table + table_at, place);

    long_sum total = {0.0f, 0.0f};
    for (int k = own.first; k < own.end; k += job.dots.team_size) {
        add_to(&total, read_left(&job, left + left_at + starts.x, find_row(&job, row), k) *
                           read_right(&job, right + right_at + starts.y, k, column));
    }
    const float sum = share(numbers, own, job.dots.team_size, total.sum, false);

    if (own.exists && own.member == 0) {
        const destination target = {bias + bias_at, residual + residual_at, output + output_at};
        store_result(job.product.epilogue, target, find_result(&job, place, row, column), sum);
    }
}
