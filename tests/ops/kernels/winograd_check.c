/* Winograd's method against the direct one, which window_check.c holds to the definition. */
#include "ops/kernels/winograd.h"
#include "tests/support/products.h"

#include <math.h>

typedef struct {
    rn_conv_shape shape;
    rn_winograd_form form;
    rn_window_problem problem;
    size_t input_count;
    size_t output_count;
} trial;

static trial random_trial(void)
{
    trial test = {
        .shape.groups = 1, .form = {{1, 1}}, .problem.batch = (size_t)test_random_int(1, 2)};
    rn_taps *taps = &test.shape.taps;
    taps->rank = (int)test_random_int(1, 3);
    test.shape.in_channels = (size_t)test_random_int(1, 40);
    test.shape.out_channels = (size_t)test_random_int(1, test_random_int(0, 3) > 0 ? 40 : 140);

    int first = taps->rank == 3;
    int64_t plain_axis = taps->rank > 1 ? test_random_int(first, 3) : 1;
    for (int axis = 0; axis < taps->rank; axis++) {
        int64_t most_points = plain_axis < 2 + first ? 8 : 6;
        int64_t points = axis == plain_axis ? 1 : 2 * test_random_int(2, most_points / 2);
        int64_t most_taps = first && plain_axis == 3 ? 3 : points - 1;

        taps->kernel[axis] = test_random_int(1, 3);
        taps->strides[axis] = test_random_int(1, 2);
        if (axis >= first) {
            test.form.points[axis - first] = (int32_t)points;
            taps->kernel[axis] =
                points == 1 ? 1 : test_random_int(RN_MAX(points - 3, 3), most_taps);
            taps->strides[axis] = 1;
        }
        taps->dilations[axis] = test_random_int(0, 2) > 0 ? 1 : test_random_int(2, 3);

        int64_t longest = taps->rank == 1 ? 150 : axis < first ? 3 : 13 - 4 * first;
        test.problem.input_size[axis] = test_random_int(1, longest);
        test.problem.output_size[axis] = test_random_int(1, longest);
        test.problem.pads[axis] = test_random_int(0, 3);
    }

    size_t batch = test.problem.batch;
    test.input_count =
        batch * rn_box_volume(test.problem.input_size, taps->rank) * test.shape.in_channels;
    test.output_count =
        batch * rn_box_volume(test.problem.output_size, taps->rank) * test.shape.out_channels;
    test.problem.input = test_guarded_floats(test.input_count);
    test.problem.output = test_guarded_floats(test.output_count);
    test.problem.residual = test_random_int(0, 1) ? test_guarded_floats(test.output_count) : NULL;
    return test;
}

/* The largest input in the window of an output. */
static float largest_read(const trial *test, size_t output)
{
    const rn_taps *taps = &test->shape.taps;
    size_t channels = test->shape.in_channels;
    int64_t point[RN_MAX_WINDOW_RANK];
    size_t image = rn_box_point(output / test->shape.out_channels, test->problem.output_size,
                                taps->rank, point);

    float largest = 0;
    int64_t tap[RN_MAX_WINDOW_RANK] = {0};
    do {
        int64_t position = (int64_t)image;
        bool is_inside = true;
        for (int axis = 0; axis < taps->rank; axis++) {
            int64_t size = test->problem.input_size[axis];
            int64_t along = point[axis] * taps->strides[axis] + tap[axis] * taps->dilations[axis] -
                            test->problem.pads[axis];
            is_inside &= along >= 0 && along < size;
            position = position * size + along;
        }
        for (size_t i = 0; is_inside && i < channels; i++) {
            largest = fmaxf(largest, fabsf(test->problem.input[(size_t)position * channels + i]));
        }
    } while (rn_box_step(tap, taps->kernel, taps->rank));
    return largest;
}

/* `allowed` gives the error that an output may have, for each square root of the depth. */
static void compare_with_direct(const rn_kernels *kernels, rn_workers *workers, trial test,
                                rn_epilogue epilogue, double (*allowed)(const trial *, size_t))
{
    const rn_conv_shape *shape = &test.shape;
    size_t depth = rn_box_volume(shape->taps.kernel, shape->taps.rank) * shape->in_channels;
    const float *copy = NULL;
    const void *weights = test_unaligned_floats(depth * shape->out_channels, &copy);

    rn_window_problem direct = test.problem;
    direct.output = test_guarded_floats(test.output_count);
    const rn_packed_conv *plain =
        rn_conv_pack(kernels, NULL, shape, copy, test_guarded(rn_conv_packed_size(kernels, shape)));
    rn_conv_run(plain, NULL, &epilogue, &direct, 1,
                test_guarded(rn_conv_scratch_size(shape, test.output_count, 1)));

    void *memory = test_guarded(rn_winograd_packed_size(shape, test.form));
    const rn_winograd *conv = rn_winograd_pack(kernels, workers, shape, test.form, weights, memory);
    void *scratch = test_guarded(rn_winograd_scratch_size(conv, rn_workers_count(workers)));
    REQUIRE(rn_winograd_run(conv, workers, &epilogue, &test.problem, scratch));

    for (size_t i = 0; i < test.output_count; i++) {
        REQUIRE(fabsf(test.problem.output[i] - direct.output[i]) <=
                allowed(&test, i) * sqrt((double)depth));
    }

    REQUIRE(rn_winograd_run(conv, NULL, &epilogue, &direct, scratch));
    REQUIRE(test_same_bits(test.problem.output, direct.output, test.output_count));
}

static double usual_error(const trial *test, size_t output)
{
    (void)test;
    (void)output;
    return 4e-6;
}

static void check_trial(const rn_kernels *kernels, rn_workers *workers)
{
    trial test = random_trial();
    compare_with_direct(kernels, workers, test, test_random_epilogue(test.shape.out_channels),
                        usual_error);
}

static void every_form_gives_the_direct_result_whatever_the_threads(void)
{
    test_each_table_and_thread_count(25, check_trial);
}

static double error_of_own_window(const trial *test, size_t output)
{
    return 6e-5 * largest_read(test, output);
}

/* Stretches of positions are zeros, or many orders of magnitude from their neighbours. */
static void check_uneven(const rn_kernels *kernels, rn_workers *workers)
{
    static const float scales[] = {0, 0, 0, 1e-12f, 1e-4f, 1, 1, 1e4f, 1e20f};
    trial test = random_trial();
    float *input = (float *)test.problem.input;
    float scale = 1;

    for (size_t i = 0; i < test.input_count; i++) {
        if (i % test.shape.in_channels == 0 && test_random_int(0, 9) == 0) {
            scale = scales[test_random_int(0, RN_COUNT_OF(scales) - 1)];
        }
        input[i] *= scale;
    }

    test.problem.residual = NULL;
    compare_with_direct(kernels, workers, test, (rn_epilogue){0}, error_of_own_window);
}

static void an_output_errs_only_in_proportion_to_the_inputs_that_it_reads(void)
{
    test_each_table_and_thread_count(15, check_uneven);
}

static void check_infinity(const rn_kernels *kernels)
{
    const size_t side = 6;
    rn_conv_shape shape = {{2, {3, 3}, {1, 1}, {1, 1}}, 1, 1, 1, false};
    rn_winograd_form form = {{6, 6}};
    void *memory = test_guarded(rn_winograd_packed_size(&shape, form));
    const rn_winograd *conv =
        rn_winograd_pack(kernels, NULL, &shape, form, test_guarded_floats(9), memory);
    void *scratch = test_guarded(rn_winograd_scratch_size(conv, 1));

    for (size_t i = 0; i < side * side; i++) {
        float *input = test_guarded_floats(side * side);
        input[i] = i % 2 ? INFINITY : NAN;

        rn_window_problem problem = {1, input, test_guarded_floats(16), .input_size = {6, 6},
                                     .output_size = {4, 4}};
        REQUIRE(!rn_winograd_run(conv, NULL, &(rn_epilogue){0}, &problem, scratch));
    }
    test_release_guarded();
}

static void an_input_that_is_not_finite_is_reported_wherever_it_lies(void)
{
    test_each_table(check_infinity);
}

const test_case winograd_checks[] = {
    TEST(every_form_gives_the_direct_result_whatever_the_threads),
    TEST(an_output_errs_only_in_proportion_to_the_inputs_that_it_reads),
    TEST(an_input_that_is_not_finite_is_reported_wherever_it_lies),
    {0},
};
