/* The packed product against three plain loops, bit for bit. */
#include "tests/support/products.h"

enum {
    MAX_PROBLEMS = 70
};

typedef struct {
    size_t k;
    size_t n;
    size_t groups;
    size_t problems;
    size_t rows; /* the most that a problem has */
} sizes;

static size_t random_size(int64_t low, int64_t high)
{
    return (size_t)test_random_int(low, high);
}

/* The floats from the first element of a strided matrix to its last. */
static size_t span(size_t rows, size_t row_stride, size_t row_span)
{
    return rows == 0 || row_span == 0 ? 0 : (rows - 1) * row_stride + row_span;
}

/* Row-major, column-major, or with gaps along both axes. */
static rn_matrix random_matrix(sizes size, const float **values)
{
    rn_matrix matrix = {.k = size.k, .n = size.n, .groups = size.groups};
    size_t step = test_random_int(0, 3) ? 1 : 2;
    bool by_rows = test_random_int(0, 1);

    matrix.row_stride = by_rows ? size.n * step + random_size(0, 2) : step;
    matrix.column_stride = by_rows ? step : size.k * step + random_size(0, 2);
    matrix.group_stride = span(size.k, matrix.row_stride, span(size.n, matrix.column_stride, 1));
    matrix.data = test_unaligned_floats(size.groups * matrix.group_stride, values);
    return matrix;
}

static rn_gemm_problem random_problem(sizes size, bool has_residual)
{
    size_t width = size.groups * size.n;
    size_t depth = size.groups * size.k;

    rn_gemm_problem problem = {.rows = size.problems == 1 ? size.rows
                                                          : random_size(0, (int64_t)size.rows)};
    problem.input_stride = depth + random_size(0, 1);
    problem.output_stride = width + random_size(0, 1);
    problem.residual_stride = width * random_size(0, 1);
    problem.input = test_guarded_floats(problem.rows * problem.input_stride);
    problem.output = test_guarded(span(problem.rows, problem.output_stride, width) * sizeof(float));
    if (has_residual) {
        problem.residual = test_guarded_floats(span(problem.rows, problem.residual_stride, width));
    }
    return problem;
}

static float plain_element(const rn_gemm *gemm, const rn_matrix *matrix,
                           const rn_gemm_problem *problem, size_t row, size_t column)
{
    size_t group = column / matrix->n;
    const float *input = problem->input + row * problem->input_stride + group * matrix->k;
    size_t start = group * matrix->group_stride + column % matrix->n * matrix->column_stride;

    test_sum sum = test_sum_start(gemm->kernels, matrix->k);
    for (size_t k = 0; k < matrix->k; k++) {
        float weight = ((const float *)matrix->data)[start + k * matrix->row_stride];
        test_sum_add_product(&sum, input[k], weight);
    }

    const float *residual = problem->residual;
    return test_finish(gemm->kernels, &gemm->epilogue, column, test_sum_total(&sum),
                       residual != NULL ? residual + row * problem->residual_stride + column
                                        : NULL);
}

static void check_product(const rn_kernels *kernels, rn_workers *workers, sizes size)
{
    const float *values = NULL;
    rn_matrix matrix = random_matrix(size, &values);
    size_t width = size.groups * size.n;

    rn_gemm gemm = {
        .kernels = kernels, .workers = workers, .epilogue = test_random_epilogue(width)};
    gemm.weights = rn_pack(kernels, workers, &matrix, test_guarded(rn_pack_size(kernels, &matrix)));
    matrix.data = values;

    rn_gemm_problem problems[MAX_PROBLEMS];
    bool has_residual = test_random_int(0, 1);
    for (size_t i = 0; i < size.problems; i++) {
        problems[i] = random_problem(size, has_residual);
    }

    rn_gemm_run(&gemm, problems, size.problems);

    for (const rn_gemm_problem *problem = problems; problem < problems + size.problems; problem++) {
        size_t count = span(problem->rows, problem->output_stride, width);

        /* The gaps between rows must still be zero. */
        float *expected = test_guarded(count * sizeof(float));
        for (size_t row = 0; row < problem->rows; row++) {
            for (size_t column = 0; column < width; column++) {
                expected[row * problem->output_stride + column] =
                    plain_element(&gemm, &matrix, problem, row, column);
            }
        }
        CU_ASSERT(test_same_bits(problem->output, expected, count));
    }
}

static void check_small(const rn_kernels *kernels, rn_workers *workers)
{
    sizes size = {.groups = 1, .problems = 1};
    size.k = random_size(0, 20);
    size.n = random_size(0, 90);
    size.rows = random_size(0, test_random_int(0, 1) ? 3 : 14);
    check_product(kernels, workers, size);
}

static void every_tile_and_tail_matches_plain_loops(void)
{
    test_each_table_and_thread_count(300, check_small);
}

static void check_large(const rn_kernels *kernels, rn_workers *workers)
{
    check_product(kernels, workers, (sizes){random_size(700, 900), random_size(30, 70), 1, 1, 17});
    check_product(kernels, workers, (sizes){random_size(1500, 2500), random_size(1, 70), 1, 1, 2});
    check_product(kernels, workers, (sizes){random_size(10, 40), random_size(1, 40), 1, 1, 500});
    check_product(kernels, workers, (sizes){random_size(50, 90), random_size(600, 1100), 1, 1, 1});
    check_product(kernels, workers, (sizes){random_size(5, 30), random_size(520, 600), 1, 1, 30});
}

static void blocks_and_threads_leave_the_bits_alone(void)
{
    test_each_table_and_thread_count(3, check_large);
}

static void check_lists(const rn_kernels *kernels, rn_workers *workers)
{
    sizes size = {.k = 48, .n = random_size(1, 40), .rows = 4};
    size.groups = random_size(1, 3);
    size.problems = random_size(0, MAX_PROBLEMS);
    check_product(kernels, workers, size);
}

static void a_list_of_problems_equals_each_alone(void)
{
    test_each_table_and_thread_count(8, check_lists);
}

const test_case gemm_checks[] = {
    TEST(every_tile_and_tail_matches_plain_loops),
    TEST(blocks_and_threads_leave_the_bits_alone),
    TEST(a_list_of_problems_equals_each_alone),
    {0},
};
