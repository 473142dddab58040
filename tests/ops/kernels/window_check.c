/* Convolution and pooling against their definitions, bit for bit. */
#include "ops/kernels/conv_pass.h"
#include "ops/kernels/planes.h"
#include "ops/kernels/pooling.h"
#include "tests/support/products.h"

#include <float.h>
#include <math.h>

enum {
    MAX_PROBLEMS = 12,
    MOST_LANES = 16,
};

static rn_taps random_taps(void)
{
    rn_taps taps = {.rank = (int)test_random_int(1, 3)};
    for (int axis = 0; axis < taps.rank; axis++) {
        taps.kernel[axis] = test_random_int(1, taps.rank == 1 ? 9 : 5 - taps.rank);
        taps.strides[axis] = test_random_int(1, taps.rank == 1 ? 5 : 3);
        taps.dilations[axis] = test_random_int(0, 2) ? 1 : test_random_int(2, 4);
    }
    return taps;
}

/* Sizes and pads are unrelated, as they are for a part of a stream. */
static rn_window_problem random_problem(int rank, size_t in_channels, size_t out_channels,
                                        int64_t longest)
{
    rn_window_problem problem = {.batch = (size_t)test_random_int(1, 2)};
    for (int axis = 0; axis < rank; axis++) {
        int64_t shortest = test_random_int(0, 15) > 0;
        problem.input_size[axis] = test_random_int(shortest, longest);
        problem.output_size[axis] = test_random_int(shortest, longest);
        problem.pads[axis] = test_random_int(-1, 3);
        problem.pads_after[axis] = test_random_int(0, 2);
    }

    size_t inputs = problem.batch * rn_box_volume(problem.input_size, rank);
    size_t outputs = problem.batch * rn_box_volume(problem.output_size, rank);
    problem.input = test_guarded_floats(inputs * in_channels);
    problem.output = test_guarded_floats(outputs * out_channels);
    return problem;
}

/* The input position that a tap joins to an output position, or -1 if there is none. */
static int64_t source_of(const rn_taps *taps, bool transposed, const rn_window_problem *problem,
                         size_t output, size_t tap_index)
{
    int64_t point[RN_MAX_WINDOW_RANK];
    int64_t tap[RN_MAX_WINDOW_RANK];
    int64_t index = (int64_t)rn_box_point(output, problem->output_size, taps->rank, point);
    rn_box_point(tap_index, taps->kernel, taps->rank, tap);

    for (int axis = 0; axis < taps->rank; axis++) {
        int64_t shift = tap[axis] * taps->dilations[axis] - problem->pads[axis];
        int64_t stride = taps->strides[axis];
        int64_t position =
            transposed ? (point[axis] - shift) / stride : point[axis] * stride + shift;

        bool falls_between = transposed && (point[axis] - shift) % stride != 0;
        if (falls_between || position < 0 || position >= problem->input_size[axis]) {
            return -1;
        }
        index = index * problem->input_size[axis] + position;
    }
    return index;
}

typedef struct {
    const rn_kernels *kernels;
    rn_conv_shape shape;
    const float *weights;
    rn_epilogue epilogue;
    bool is_planar; /* the kernel for planes sums any window in order */
} plain_conv;

/* Deals each segment's terms out to the lanes, and joins those as the table does. */
static float sum_in_lanes(const plain_conv *conv, const rn_window_problem *problem, size_t element)
{
    const rn_conv_shape *shape = &conv->shape;
    size_t taps = rn_box_volume(shape->taps.kernel, shape->taps.rank);
    size_t inputs = shape->in_channels;
    float sums[MOST_LANES] = {0};

    for (size_t k = 0; k < taps * inputs; k++) {
        int64_t source =
            source_of(&shape->taps, false, problem, element / shape->out_channels, k / inputs);
        size_t filter = element % shape->out_channels * inputs + k % inputs;
        float *sum = &sums[k % rn_conv_segment_length(shape) % conv->kernels->lanes];
        *sum = test_multiply_add(
            conv->kernels, source >= 0 ? problem->input[(size_t)source * inputs + k % inputs] : 0,
            conv->weights[filter * taps + k / inputs], *sum);
    }

    if (conv->kernels->isa == RN_ISA_NEON) {
        return (sums[0] + sums[1]) + (sums[2] + sums[3]);
    }
    for (size_t half = conv->kernels->lanes / 2; half > 0; half /= 2) {
        for (size_t i = 0; i < half; i++) {
            sums[i] += sums[half + i];
        }
    }
    return sums[0];
}

/* Takes the inputs in the order of their addresses. */
static float sum_in_order(const plain_conv *conv, const rn_window_problem *problem, size_t element)
{
    const rn_conv_shape *shape = &conv->shape;
    size_t taps = rn_box_volume(shape->taps.kernel, shape->taps.rank);
    size_t inputs = shape->in_channels / shape->groups;
    size_t outputs = shape->out_channels / shape->groups;
    size_t channel = element % shape->out_channels;
    size_t first_input = channel / outputs * inputs;

    /* Padding counts towards the blocks. No transposed convolution here has more than one. */
    test_sum sum = test_sum_start(conv->kernels, shape->transposed ? 1 : taps * inputs);
    for (size_t i = 0; i < taps; i++) {
        size_t tap = shape->transposed ? taps - 1 - i : i;
        int64_t source =
            source_of(&shape->taps, shape->transposed, problem, element / shape->out_channels, tap);

        for (size_t c = 0; c < inputs && (source >= 0 || !shape->transposed); c++) {
            size_t filter = shape->transposed ? (first_input + c) * outputs + channel % outputs
                                              : channel * inputs + c;
            size_t place = (size_t)source * shape->in_channels + first_input + c;
            test_sum_add_product(&sum, source >= 0 ? problem->input[place] : 0,
                                 conv->weights[filter * taps + tap]);
        }
    }
    return test_sum_total(&sum);
}

static float convolve(const plain_conv *conv, const rn_window_problem *problem, size_t element)
{
    float sum =
        !conv->is_planar && rn_conv_choose_kernel(conv->kernels, &conv->shape) == RN_CONV_BY_DOTS
            ? sum_in_lanes(conv, problem, element)
            : sum_in_order(conv, problem, element);
    const float *residual = problem->residual != NULL ? problem->residual + element : NULL;
    return test_finish(conv->kernels, &conv->epilogue, element % conv->shape.out_channels, sum,
                       residual);
}

static size_t output_count(const rn_window_problem *problem, int rank, size_t channels)
{
    return problem->batch * rn_box_volume(problem->output_size, rank) * channels;
}

static void check_problems(const rn_kernels *kernels, rn_workers *workers, rn_conv_shape shape,
                           rn_window_problem *problems, size_t count)
{
    int rank = shape.taps.rank;
    plain_conv plain = {kernels, shape, .epilogue = test_random_epilogue(shape.out_channels)};

    size_t filters = shape.in_channels * shape.out_channels / shape.groups;
    const void *weights =
        test_unaligned_floats(filters * rn_box_volume(shape.taps.kernel, rank), &plain.weights);
    void *packed = test_guarded(rn_conv_packed_size(kernels, &shape));
    const rn_packed_conv *conv = rn_conv_pack(kernels, workers, &shape, weights, packed);

    bool has_residual = test_random_int(0, 1);
    size_t positions = 0;
    for (size_t i = 0; i < count; i++) {
        positions += output_count(&problems[i], rank, 1);
        if (has_residual) {
            problems[i].residual =
                test_guarded_floats(output_count(&problems[i], rank, shape.out_channels));
        }
    }

    void *scratch =
        test_guarded(rn_conv_scratch_size(&shape, positions, rn_workers_count(workers)));
    rn_conv_run(conv, workers, &plain.epilogue, problems, count, scratch);

    size_t wrong = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < output_count(&problems[i], rank, shape.out_channels); j++) {
            wrong += problems[i].output[j] != convolve(&plain, &problems[i], j);
        }
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

static void check_conv(const rn_kernels *kernels, rn_workers *workers, rn_conv_shape shape,
                       size_t count, int64_t longest)
{
    rn_window_problem problems[MAX_PROBLEMS];
    for (size_t i = 0; i < count; i++) {
        problems[i] =
            random_problem(shape.taps.rank, shape.in_channels, shape.out_channels, longest);
    }
    check_problems(kernels, workers, shape, problems, count);
}

static void check_random_conv(const rn_kernels *kernels, rn_workers *workers, int64_t groups,
                              int64_t most_channels)
{
    rn_conv_shape shape = {.taps = random_taps(), .groups = (size_t)groups};
    shape.in_channels = (size_t)(groups * test_random_int(1, most_channels));
    shape.out_channels = (size_t)(groups * test_random_int(1, most_channels));
    shape.transposed = test_random_int(0, 1);

    bool is_list = test_random_int(0, 2) == 0;
    size_t count = is_list ? (size_t)test_random_int(2, MAX_PROBLEMS) : 1;
    int64_t longest = is_list ? 2 : 30 / (shape.taps.rank * shape.taps.rank) + 2;
    check_conv(kernels, workers, shape, count, longest);
}

static void check_dense(const rn_kernels *kernels, rn_workers *workers)
{
    check_random_conv(kernels, workers, 1, test_random_int(0, 1) ? 4 : 50);
}

static void dense_convolution_matches_its_definition(void)
{
    test_each_table_and_thread_count(100, check_dense);
}

static void check_sliding(const rn_kernels *kernels, rn_workers *workers)
{
    size_t channels = (size_t)test_random_int(2, 40);
    rn_taps taps = {2,
                    {test_random_int(1, 5), 2 * test_random_int(1, 3) + 1},
                    {1, test_random_int(1, 2)},
                    {1, test_random_int(0, 1) ? 1 : test_random_int(2, 4)}};
    check_conv(kernels, workers, (rn_conv_shape){taps, channels, channels, channels, false}, 1, 24);
}

static void check_grouped(const rn_kernels *kernels, rn_workers *workers)
{
    check_random_conv(kernels, workers, test_random_int(2, 4), 20);
    check_random_conv(kernels, workers, test_random_int(2, 80), 1);
    check_sliding(kernels, workers);

    size_t quads = (size_t)test_random_int(2, 11);
    check_conv(kernels, workers, (rn_conv_shape){random_taps(), quads, 4 * quads, 4 * quads, false},
               (size_t)test_random_int(1, 2), 5);
}

static void grouped_and_depthwise_convolution_match_their_definition(void)
{
    test_each_table_and_thread_count(50, check_grouped);
}

static void check_narrow(const rn_kernels *kernels, rn_workers *workers)
{
    int64_t lanes = (int64_t)kernels->lanes;
    rn_conv_shape shape = {{2, {3, 4}, {1, test_random_int(1, 2)}, {test_random_int(1, 2), 1}},
                           .groups = 1,
                           .in_channels = (size_t)test_random_int(2 * lanes, 6 * lanes),
                           .out_channels = (size_t)test_random_int(1, lanes + lanes / 2)};
    REQUIRE(rn_conv_choose_kernel(kernels, &shape) == RN_CONV_BY_DOTS);
    check_conv(kernels, workers, shape, (size_t)test_random_int(1, 3), 6);
}

static void convolution_to_few_channels_matches_its_definition(void)
{
    test_each_table_and_thread_count(15, check_narrow);
}

/* Whole tiles of rows find only padding at a tap. */
static void check_wide_windows(const rn_kernels *kernels, rn_workers *workers)
{
    int64_t dilation = test_random_int(3, 9);
    size_t groups = (size_t)test_random_int(1, 2);
    rn_conv_shape shape = {{2, {3, 3}, {1, test_random_int(1, 2)}, {dilation, dilation}},
                           groups,
                           groups * (size_t)test_random_int(1, 5),
                           .out_channels = groups * (size_t)test_random_int(1, 30)};

    rn_window_problem problem = random_problem(2, shape.in_channels, shape.out_channels, 15);
    problem.pads[0] = dilation;
    problem.pads[1] = test_random_int(0, 3 * dilation);
    check_problems(kernels, workers, shape, &problem, 1);
}

static void windows_that_lie_mostly_in_padding_match_the_definition(void)
{
    test_each_table_and_thread_count(15, check_wide_windows);
}

/* Long kernels on one channel, and back: many blocks of rows, of columns and of k. */
static void check_audio(const rn_kernels *kernels, rn_workers *workers)
{
    check_conv(kernels, workers, (rn_conv_shape){{1, {450}, {2}, {1}}, 1, 1, 9, false}, 1, 500);
    check_conv(kernels, workers, (rn_conv_shape){{1, {130}, {50}, {1}}, 1, 30, 12, true}, 2, 130);
    check_conv(kernels, workers, (rn_conv_shape){{1, {1700}, {9}, {1}}, 3, 3, 3, false}, 1, 2000);
    check_conv(kernels, workers, (rn_conv_shape){{1, {7}, {1}, {1}}, 1, 250, 5, false}, 1, 20);
    check_conv(kernels, workers, (rn_conv_shape){{1, {3}, {1}, {2}}, 1, 150, 20, false}, 1, 200);
}

static void long_signals_match_the_definition(void)
{
    test_each_table_and_thread_count(2, check_audio);
}

/* Few channels, and windows that all lie in the input, as a stream's do. */
static void check_segment(const rn_kernels *kernels, rn_workers *workers)
{
    rn_conv_shape shape = {
        .taps = {1, {test_random_int(1, 4)}, {test_random_int(1, 2)}, {test_random_int(1, 5)}},
        .groups = 1,
        .in_channels = (size_t)test_random_int(1, 17),
        .out_channels =
            (size_t)(test_random_int(0, 1) ? 1 << test_random_int(0, 5) : test_random_int(1, 36)),
    };

    int64_t outputs = test_random_int(1, test_random_int(0, 9) > 0 ? 30 : 400);
    int64_t inputs = (outputs - 1) * shape.taps.strides[0] +
                     (shape.taps.kernel[0] - 1) * shape.taps.dilations[0] + 1;
    rn_window_problem problem = {
        .batch = 1,
        .input = test_guarded_floats((size_t)inputs * shape.in_channels),
        .output = test_guarded_floats((size_t)outputs * shape.out_channels),
        .input_size = {inputs},
        .output_size = {outputs},
    };
    check_problems(kernels, workers, shape, &problem, 1);
}

static void small_segments_match_the_definition(void)
{
    test_each_table_and_thread_count(100, check_segment);
}

/* How many taps of an output's window lie before the end of the padding. */
static float padded_count(const rn_taps *taps, const rn_window_problem *problem, size_t output)
{
    int64_t point[RN_MAX_WINDOW_RANK];
    rn_box_point(output, problem->output_size, taps->rank, point);

    float count = 1;
    for (int axis = 0; axis < taps->rank; axis++) {
        int64_t end = problem->pads[axis] + problem->input_size[axis] + problem->pads_after[axis];
        float along = 0;
        for (int64_t tap = 0; tap < taps->kernel[axis]; tap++) {
            along += (float)(point[axis] * taps->strides[axis] + tap * taps->dilations[axis] < end);
        }
        count *= along;
    }
    return count;
}

static float pool_plainly(const rn_kernels *kernels, const rn_pooling *pooling,
                          const rn_window_problem *problem, size_t element)
{
    const rn_taps *taps = &pooling->taps;
    size_t output = element / pooling->channels;
    float largest = -FLT_MAX;
    float sum = 0;
    float sizes = 0;
    float squares = 0;
    float count = 0;

    for (size_t tap = 0; tap < rn_box_volume(taps->kernel, taps->rank); tap++) {
        int64_t source = source_of(taps, false, problem, output, tap);
        if (source >= 0) {
            float x =
                problem->input[(size_t)source * pooling->channels + element % pooling->channels];
            largest = fmaxf(largest, x);
            sum += x;
            sizes += fabsf(x);
            squares = test_multiply_add(kernels, x, x, squares);
            count++;
        }
    }

    const float results[] = {
        [RN_POOLING_MAX] = largest,
        [RN_POOLING_AVERAGE] = sum / fmaxf(count, 1),
        [RN_POOLING_PADDED_AVERAGE] = sum / fmaxf(padded_count(taps, problem, output), 1),
        [RN_POOLING_L1] = sizes,
        [RN_POOLING_L2] = sqrtf(squares),
    };
    return results[pooling->kind];
}

static void check_pooling(const rn_kernels *kernels, rn_workers *workers)
{
    rn_pooling pooling = {.taps = random_taps()};
    pooling.kind = (rn_pooling_kind)test_random_int(RN_POOLING_MAX, RN_POOLING_L2);
    pooling.channels = (size_t)test_random_int(1, 80);

    int rank = pooling.taps.rank;
    rn_window_problem problem =
        random_problem(rank, pooling.channels, pooling.channels, 100 / (rank * rank * rank) + 1);
    rn_pooling_run(kernels, workers, &pooling, &problem);

    size_t wrong = 0;
    for (size_t i = 0; i < output_count(&problem, rank, pooling.channels); i++) {
        wrong += problem.output[i] != pool_plainly(kernels, &pooling, &problem, i);
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

static void pooling_matches_its_definition(void)
{
    test_each_table_and_thread_count(60, check_pooling);
}

static void check_planes(const rn_kernels *kernels, rn_workers *workers)
{
    rn_plane_filter filter = {.taps.rank = (int)test_random_int(1, 2), .channels = 1};
    filter.pooling = (rn_pooling_kind)test_random_int(RN_POOLING_MAX, RN_POOLING_PADDED_AVERAGE);
    rn_taps *taps = &filter.taps;
    bool convolves = test_random_int(0, 1);

    for (int axis = 0; axis < taps->rank; axis++) {
        taps->dilations[axis] = convolves ? test_random_int(1, 2) : 1;
        taps->kernel[axis] =
            test_random_int(1, test_random_int(0, 7) > 0 ? 4 : 16 / taps->dilations[axis] + 1);
        taps->strides[axis] = test_random_int(1, 2);
    }
    REQUIRE(rn_planes_take(taps));

    rn_pooling pooling = {filter.pooling, *taps, 1};
    rn_window_problem problem;
    do {
        test_release_guarded();
        problem = random_problem(taps->rank, 1, 1, taps->rank == 1 ? 400 : 45);
    } while (!convolves && !rn_planes_can_pool(&pooling, &problem));

    plain_conv plain = {kernels, {*taps, 1, 1, 1, false}, .epilogue = test_random_epilogue(1)};
    plain.is_planar = true;
    filter.epilogue = plain.epilogue;
    if (convolves) {
        filter.weights =
            test_unaligned_floats(rn_box_volume(taps->kernel, taps->rank), &plain.weights);
    }
    rn_planes_run(kernels, workers, &filter, &problem,
                  test_guarded(rn_planes_scratch_size(rn_workers_count(workers))));

    size_t wrong = 0;
    for (size_t i = 0; i < output_count(&problem, taps->rank, 1); i++) {
        float expected = convolves ? convolve(&plain, &problem, i)
                                   : pool_plainly(kernels, &pooling, &problem, i);
        bool is_exact = convolves || pooling.kind == RN_POOLING_MAX;
        wrong += !test_is_close(problem.output[i], expected, is_exact ? 0 : 4 * FLT_EPSILON);
    }
    CU_ASSERT_EQUAL(wrong, 0);
}

static void windows_over_planes_match_their_definitions(void)
{
    test_each_table_and_thread_count(40, check_planes);
}

const test_case window_checks[] = {
    TEST(dense_convolution_matches_its_definition),
    TEST(grouped_and_depthwise_convolution_match_their_definition),
    TEST(convolution_to_few_channels_matches_its_definition),
    TEST(windows_that_lie_mostly_in_padding_match_the_definition),
    TEST(long_signals_match_the_definition),
    TEST(small_segments_match_the_definition),
    TEST(pooling_matches_its_definition),
    TEST(windows_over_planes_match_their_definitions),
    {0},
};
